import random

import pytest

from busyaces import Game
from busyaces.game.moves import MOVES
from busyaces.game.view import View
from busyaces.solver.expert import advisor, lookahead
from busyaces.solver.expert.advisor import advise
from busyaces.solver.model import suits

VARIANTS = pytest.mark.parametrize("variant", ["classic", "soft"])


def follow(game, moves=2000):
    while game.status == "playing" and moves:
        advice = advise(game.view())
        assert 10 < len(advice.reason) < 70
        game.advance([advice.move])
        moves -= 1
    return game


def forget(monkeypatch):
    for cached in (advisor._planned_advice, advisor._plan, advisor._evaluator):
        cached.cache_clear()
    lookahead.wins_after_draw.cache_clear()
    lookahead._evaluator.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(suits, "MAX_SUITS", 0)
        suits.trim_cache()


@VARIANTS
def test_it_wins_most_games(variant):
    assert sum(follow(Game(f"test-{i}", variant)).status == "won" for i in range(4)) >= 3


@VARIANTS
def test_it_chooses_the_same_whatever_the_stock_and_whatever_it_saw_before(variant, monkeypatch):
    game, rng = Game("unseen", variant), random.Random(1)
    while game.stock:
        advice = advise(game.view())
        if game.n % 5 == 0:
            shuffled = game.copy()
            rng.shuffle(shuffled.stock)
            forget(monkeypatch)
            assert advise(shuffled.view()) == advice
        game.advance([advice.move])


@VARIANTS
@pytest.mark.parametrize("seed", range(1, 7))
def test_it_ends_a_game_that_somebody_has_muddled(seed, variant):
    game, rng = follow(Game(seed, variant), 35 * seed), random.Random(seed)
    for _ in range(30 * seed):
        if game.status == "playing":
            game.play(rng.choice(game.legal()))
    assert follow(game).status in ("won", "lost")


@VARIANTS
def test_it_ends_a_game_even_if_its_plans_go_round_in_circles(variant, monkeypatch):
    def circling(view):
        moves = [move for move in view.legal() if move.source > 0 and move.target > 0]
        return advisor.Advice(moves[-1], "it goes nowhere") if moves else None

    monkeypatch.setattr(advisor, "_planned_advice", circling)
    for seed in range(1, 11):
        assert follow(Game(seed, variant)).status in ("won", "lost")


def test_a_waste_of_the_whole_stock():
    game = Game(1)
    game.advance([MOVES["d"]] * 91)
    assert follow(game).status == "lost"


def test_the_reason_names_the_card():
    columns = [[name] for name in "KC KC KD KD KH KH KS KS 9C 9D 9H 9S".split()]  # noqa: SIM905
    view = View.from_names("classic", 91, ["AS"], [None] * 8, columns)
    assert advise(view) == (MOVES["w-f"], "nothing needs AS on the table")
