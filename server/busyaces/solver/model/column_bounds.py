"""The fewest columns that it takes to lift a card off the waste, whatever was played before.

The bound comes from the loose game, in which runs move whole and cards may come back from the
foundations. There it depends only on which cards are out, that is, in neither stock nor waste.
"""

from busyaces.solver.model.card_sets import ALL_CARDS, ONE_COPY

_ONE_OF_EACH = ALL_CARDS >> 1
_FOUNDATIONS = sum([3 << 32 * suit for suit in range(4)])  # Both bits of each suit's rank 0.
# For each card, one copy of every lower card in its suit.
_LOWER = [_ONE_OF_EACH & ONE_COPY[card] - ONE_COPY[card & 48] for card in range(64)]


def columns_to_lift(out: int, card: int) -> int:
    """The fewest columns in use just after `card` is lifted, if the card set `out` is out."""
    # A rank has its low bit for one copy, and both bits for two. A pile starts at each bit that the
    # rank below lacks. Eight of the piles are the foundations.
    bits = out | out >> 1 & _ONE_OF_EACH | _FOUNDATIONS
    columns = (bits & ~(bits << 2)).bit_count() - 8
    near = bits >> 2 * card - 2
    below, own, above = near & 3, near >> 2 & 3, near >> 4 & 3
    has_place = above > own or (below > own and bits & _LOWER[card] == _LOWER[card])
    return columns if has_place else columns + 1
