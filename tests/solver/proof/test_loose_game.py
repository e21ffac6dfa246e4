"""The loose game's pruning rules, against a search without them and against real wins."""

import random
from collections import Counter
from functools import cache

import pytest

from busyaces import Game
from busyaces.game.cards import CARDS
from busyaces.solver.model.card_sets import ALL_CARDS, card_set
from busyaces.solver.model.column_bounds import columns_to_lift
from busyaces.solver.proof.loose_game import LooseGame
from busyaces.solver.solve import solve
from busyaces.solver.time_budget import TimeBudget


def wins_unpruned(stock, waste):
    @cache
    def wins(drawn, waste):
        out = ALL_CARDS - card_set(stock[drawn:] + waste)
        if waste and columns_to_lift(out, waste[-1]) <= 12 and wins(drawn, waste[:-1]):
            return True
        return wins(drawn + 1, waste + stock[drawn : drawn + 1]) if stock[drawn:] else not waste

    return wins(0, waste)


def test_deadlines_and_forced_lifts_change_no_answer_of_the_loose_game():
    rng = random.Random(2)
    answers = Counter()
    for _ in range(500):
        cards = bytes(rng.sample(2 * list(CARDS.values()), rng.randint(24, 36)))
        stock, waste = cards[:12], cards[12:]
        won = LooseGame(stock, TimeBudget(60)).can_win(0, waste)
        assert won == wins_unpruned(stock, waste)
        answers[won] += 1
    assert min(answers[True], answers[False]) > 50


@pytest.mark.parametrize("seed", [4, 94, 104])
def test_the_loose_game_rules_out_no_position_of_a_real_win(seed):
    game = Game(seed)
    loose = LooseGame(bytes(game.stock[::-1]), TimeBudget(100))
    moves = solve(game, 100).moves
    assert moves
    for move in moves:
        assert loose.can_win(92 - len(game.stock), game.view().waste)
        game.advance([move])
