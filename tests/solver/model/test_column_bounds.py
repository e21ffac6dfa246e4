"""The bound on columns, against trying every layout."""

import random
from collections import Counter

from busyaces.game.cards import CARDS
from busyaces.solver.model.card_sets import card_set
from busyaces.solver.model.column_bounds import columns_to_lift


def plain_columns(ranks, lifted):
    """Try every pair of foundations, and lay the other cards out from the top rank down."""
    options = []
    for high in range(14):
        for low in range(high + 1):
            left = Counter(ranks)
            left.subtract([*range(1, high + 1), *range(1, low + 1)])
            if min(left.values(), default=0) < 0:
                break
            tops = []
            for rank in sorted(left.elements(), reverse=True):
                if rank + 1 in tops:
                    tops.remove(rank + 1)
                tops.append(rank)
            has_place = lifted is None or lifted + 1 in tops or lifted - 1 in (high, low)
            options.append(len(tops) + (not has_place))
    return min(options)


def test_columns_to_lift_is_the_fewest_of_any_layout():
    rng = random.Random(1)
    for _ in range(300):
        card, *out = rng.sample(2 * list(CARDS.values()), rng.randint(1, 104))
        assert columns_to_lift(card_set(out), card) == sum(
            plain_columns(
                [c % 16 for c in out if c // 16 == s], card % 16 if card // 16 == s else None
            )
            for s in range(4)
        )
