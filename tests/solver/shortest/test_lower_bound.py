"""The lower bound, against a search that tries every legal move."""

from contextlib import suppress

import pytest

from busyaces.solver.shortest.lower_bound import lower_bound, required_moves
from busyaces.solver.time_budget import TimeBudget
from tests.solver.endgames import TooLarge, fewest_to_columns, last_cards

VARIANTS = pytest.mark.parametrize("variant", ["classic", "soft"])


@VARIANTS
def test_no_win_is_shorter_than_the_lower_bound(variant):
    exact = 0
    for seed in range(40):
        view, stock = last_cards(seed, variant)
        with suppress(TooLarge):
            fewest = required_moves(view) + fewest_to_columns(view, stock, 2000)
            least = lower_bound(view, stock, TimeBudget(60))
            assert required_moves(view) <= least <= fewest
            exact += required_moves(view) < least == fewest
    assert exact >= 10
