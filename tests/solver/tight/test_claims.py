"""Both facts about a tight deal, checked by code that the frozen searches do not use."""

import random
from collections import Counter
from functools import cache

import pytest

from busyaces import Game
from busyaces.game.cards import CARDS
from busyaces.game.deals import deal
from busyaces.game.moves import DRAW
from busyaces.solver.model.board import board_of
from busyaces.solver.model.card_sets import ALL_CARDS, card_set
from busyaces.solver.model.playback import play_spare, play_step
from busyaces.solver.model.suits import Step
from busyaces.solver.proof import loose_game, waste_deadlines
from busyaces.solver.tight import win
from busyaces.solver.tight.loose import FrozenLooseGame, columns_to_lift
from busyaces.solver.tight.win import find_win
from busyaces.solver.tight.work import WorkLimit
from busyaces.solver.time_budget import TimeBudget

DECKS = 2 * list(CARDS.values())
TIGHT = ["93", "104", "127", "pin-33", "pin-62"]


@cache
def layouts(ranks):
    """Each way to lay out one suit: its number of columns, and the ranks that have a place."""
    found = []
    for high in range(14):
        for low in range(high + 1):
            left = Counter(ranks)
            left.subtract([*range(1, high + 1), *range(1, low + 1)])
            if min(left.values(), default=0) >= 0:
                tops = []
                for rank in sorted(left.elements(), reverse=True):
                    if rank + 1 in tops:
                        tops.remove(rank + 1)
                    tops.append(rank)
                found.append((len(tops), {high + 1, low + 1, *(top - 1 for top in tops)}))
    return found


def plain_columns_to_lift(out, card):
    total = 0
    for suit in range(4):
        ways = layouts(tuple(sorted(c & 15 for c in out if c >> 4 == suit)))
        total += min(n + (card >> 4 == suit and card & 15 not in places) for n, places in ways)
    return total


def test_the_columns_to_lift_a_card_are_the_fewest_of_any_layout():
    rng = random.Random(1)
    for _ in range(300):
        card, *out = rng.sample(DECKS, rng.randint(1, 104))
        assert columns_to_lift(card_set(out), card) == plain_columns_to_lift(out, card)


def wins_unpruned(stock, waste):
    @cache
    def wins(drawn, waste):
        out = ALL_CARDS - card_set(stock[drawn:] + waste)
        if waste and columns_to_lift(out, waste[-1]) <= 11 and wins(drawn, waste[:-1]):
            return True
        return wins(drawn + 1, waste + stock[drawn : drawn + 1]) if stock[drawn:] else not waste

    return wins(0, waste)


def test_the_loose_game_agrees_with_a_search_that_prunes_nothing():
    rng = random.Random(3)
    answers = Counter()
    for _ in range(400):
        cards = bytes(rng.sample(DECKS, rng.randint(14, 30)))
        stock, waste = cards[:12], cards[12:]
        won = FrozenLooseGame(stock, 11, WorkLimit(10**6)).can_win(0, waste)
        assert won == wins_unpruned(stock, waste)
        answers[won] += 1
    assert min(answers[True], answers[False]) > 50


@pytest.mark.parametrize("seed", TIGHT)
def test_the_solver_also_loses_the_loose_game_with_11_columns(seed, monkeypatch):
    monkeypatch.setattr(loose_game, "COLUMN_COUNT", 11)
    monkeypatch.setattr(waste_deadlines, "COLUMN_COUNT", 11)
    assert not loose_game.LooseGame(deal(seed)[12:], TimeBudget(60)).can_win(0, b"")


def position_of(game):
    return tuple(suit.state for suit in board_of(game.view())), game.view().waste


def steps_toward(game, board, waste):
    """The steps that might lead to this position, each with its suit's index."""
    now, view = board_of(game.view()), game.view()
    index = next(i for i in range(4) if now[i].state != board[i])
    suit, rank = now[index], now[index].high + 1
    if waste != view.waste:
        return index, suit.waste_steps(view.waste[-1] & 15)
    if suit.state[:2] == board[index][:2]:
        return index, [Step(suit, 0, board[index][2])]
    return index, [step for step in suit.column_steps if step.rank == rank]


@pytest.mark.parametrize("variant", ["classic", "soft"])
@pytest.mark.parametrize("beams", [win._BEAMS, ()], ids=["beams", "backtracking"])
@pytest.mark.parametrize("seed", TIGHT)
def test_the_rules_play_the_win_to_the_end(seed, beams, variant, monkeypatch):
    monkeypatch.setattr(win, "_BEAMS", beams)
    game = Game(seed, variant)
    play_spare(game)
    start, *path = find_win(deal(seed), variant == "soft", WorkLimit(10**7))
    assert position_of(game) == start
    for board, waste in path:
        if len(waste) > len(game.view().waste):
            game.advance([DRAW])
        else:
            index, steps = steps_toward(game, board, waste)
            before = game
            for step in steps:
                if step.empties <= before.view().tops[1:].count(0):
                    play_step(game := before.copy(), index, step)
                    if position_of(game) == (board, waste):
                        break
        assert position_of(game) == (board, waste)
    while move := game.view().safe_move():
        game.advance([move])
    assert game.status == "won"
