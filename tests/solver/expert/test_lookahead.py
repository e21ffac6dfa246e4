import math
import random
from operator import itemgetter

import pytest

from busyaces import Game
from busyaces.game.moves import DRAW
from busyaces.solver.expert import advisor, lookahead
from busyaces.solver.expert.evaluation import Evaluator
from busyaces.solver.expert.network import ONE
from busyaces.solver.expert.turn_search import draw_points
from busyaces.solver.model.board import board_of, canonical, cards_out, settled
from busyaces.solver.model.card_sets import card_set
from tests.solver.expert.test_advisor import follow, forget


def position_of(game):
    return canonical(settled(board_of(game.view()))), game.view().waste


def evaluator_of(game):
    board, waste = position_of(game)
    return Evaluator(cards_out(board) + card_set(waste), len(game.stock), soft=False)


def places_to_draw(game, *search):
    return list(draw_points((position_of(game), None), evaluator_of(game).for_waste, *search))


@pytest.fixture(scope="module")
def overruled():
    """A game at the first position where a look overrules the network."""
    game = Game("dev-60")
    while True:
        found = places_to_draw(game, 3, 2, 4 * ONE)
        if lookahead.best_draw_point(found, evaluator_of(game)) != max(found, key=itemgetter(0)):
            return game
        game.advance([advisor.advise(game.view()).move])


@pytest.mark.parametrize("log_odds", [-500, -6, -1, -0.01, 0, 0.3, 2, 30])
def test_the_chance_follows_from_the_log_odds(log_odds):
    expected = 1 / (1 + math.exp(-log_odds))
    assert lookahead.chance(int(log_odds * ONE)) / ONE == pytest.approx(expected, abs=0.001)


def test_a_look_adds_up_what_really_drawing_each_stock_card_gives():
    game = follow(Game("dev-60"), 60)
    total = 0
    for index in range(len(game.stock)):
        drawn = game.copy()
        drawn.stock.append(drawn.stock.pop(index))
        drawn.advance([DRAW])
        found = places_to_draw(drawn, 1, 1, lookahead._VALUE_CUTOFF)
        total += lookahead.chance(max(value for value, _ in found))
    seen = evaluator_of(game).seen
    assert lookahead.wins_after_draw(position_of(game), seen, len(game.stock)) == total


def test_a_look_changes_the_advice(overruled, monkeypatch):
    advice = advisor.advise(overruled.view())
    forget(monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(lookahead, "_CLOSE_GAP", 0)
        without = advisor.advise(overruled.view())
    forget(monkeypatch)
    assert advice.move != without.move


def test_a_look_depends_on_neither_the_stocks_order_nor_earlier_looks(overruled, monkeypatch):
    advice = advisor.advise(overruled.view())
    shuffled = overruled.copy()
    random.Random(1).shuffle(shuffled.stock)
    forget(monkeypatch)
    assert advisor.advise(shuffled.view()) == advice
