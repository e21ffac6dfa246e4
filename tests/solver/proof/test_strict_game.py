"""The verdicts of both easier games, against a search that tries every legal move."""

from collections import Counter

import pytest

from busyaces.solver.model.board import board_of, settled
from busyaces.solver.proof.loose_game import LooseGame
from busyaces.solver.proof.strict_game import StrictGame
from busyaces.solver.time_budget import TimeBudget
from tests.solver.endgames import decided

VARIANTS = pytest.mark.parametrize("variant", ["classic", "soft"])


def strict_game(view, stock):
    budget = TimeBudget(60)
    strict = StrictGame((settled(board_of(view)), view.waste), LooseGame(stock, budget), budget)
    while not (strict.path or strict.is_lost or strict.is_exhausted):
        strict.attempt()
    return strict


@VARIANTS
def test_verdicts_agree_with_plain_search(variant):
    kinds = Counter()
    for view, stock, won in decided(variant):
        loosely = LooseGame(stock, TimeBudget(60)).can_win(0, view.waste)
        strict = strict_game(view, stock)
        assert loosely or not won
        assert (bool(strict.path), strict.is_lost) == (won, not won)
        kinds[won, loosely] += 1
    assert min(kinds[True, True], kinds[False, False]) >= 10
    assert variant == "soft" or kinds[False, True] >= 5  # Only the strict game proves these.
