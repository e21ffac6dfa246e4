"""The fewest columns that it takes to lift a card off the waste, whatever was played before.

The bound comes from the loose game, in which runs move whole and cards may come back from the
foundations. There it depends only on which cards are out, that is, in neither stock nor waste.
"""

from busyaces.game.cards import KING
from busyaces.solver.model.card_sets import SUIT_MASK

_MAX_CACHED = 300_000


class _FewestColumns(dict[int, int]):
    """A cache of the fewest columns that one suit's cards can lie in.

    The key is the card set of the suit's cards that are out, plus `rank << 32` if a card of that
    rank also needs a place. This is the inner loop of every search, so it works on bit masks, in
    which rank r is bit 2r.
    """

    def __missing__(self, key: int) -> int:
        if len(self) > _MAX_CACHED:
            self.clear()
        card = 1 << 2 * (key >> 32) & ~1
        twice = key >> 1 & 0x5555554
        once = key & 0x5555554 | twice
        # The lower foundation takes all it can. `once` and `twice` are then the ranks with at least
        # one copy, and with both copies, on the columns.
        rank = 4
        while twice & rank:
            twice ^= rank
            once ^= rank
            rank <<= 2
        goes_up = card == rank
        fewest = KING * 2
        while True:
            # A column ends wherever a rank has more cards on the columns than the rank above.
            above, above_twice = once >> 2, twice >> 2
            columns = (once & ~above).bit_count() + (twice & ~above_twice).bit_count()
            if not (goes_up or card == rank or card & (above & ~once | above_twice & ~twice)):
                columns += card > 0
            fewest = min(fewest, columns)
            if not once & rank:
                break
            # The higher foundation takes one more card, which may split a run or free a column.
            if twice & rank:
                twice ^= rank
            else:
                once ^= rank
            rank <<= 2
        self[key] = fewest
        return fewest


_fewest_columns = _FewestColumns()
_RANK_KEYS = [[(card & 15) << 32 if card >> 4 == s else 0 for s in range(4)] for card in range(64)]


def columns_to_lift(out: int, card: int) -> int:
    """The fewest columns in use just after `card` is lifted, if the card set `out` is out."""
    a, b, c, d = _RANK_KEYS[card]
    return (
        _fewest_columns[out & SUIT_MASK | a]
        + _fewest_columns[out >> 32 & SUIT_MASK | b]
        + _fewest_columns[out >> 64 & SUIT_MASK | c]
        + _fewest_columns[out >> 96 | d]
    )
