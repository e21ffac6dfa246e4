"""How many columns it must take to lift a card off the waste, whatever was played before.

This looks at an easier game, in which runs move whole and cards may come back from the
foundations. There the table is no more than the cards that are *out*: in neither stock nor waste.
A set of cards is one number here, with two bits for each card that count its copies.
"""

from busyaces.game.cards import CARDS, KING
from busyaces.solver.tables import WIDTH

BIT = [1 << 2 * card for card in range(64)]
_SUIT = (1 << 32) - 1
_MAX_KNOWN = 300_000


def tally(cards: bytes | list[int]) -> int:
    return sum([BIT[card] for card in cards])


ALL_CARDS = 2 * tally(list(CARDS.values()))


def copies(cards: int, card: int) -> int:
    return cards >> 2 * card & 3


class _Fewest(dict[int, int]):
    """By one suit's cards that are out, plus a rank << 32: the fewest columns that they lie in,
    with a place for a card of that rank if it is not 0.

    Works on bit masks in which rank r is bit 2r, as this is the inner loop of every search.
    """

    def __missing__(self, key: int) -> int:
        if len(self) > _MAX_KNOWN:
            self.clear()
        card = 1 << 2 * (key >> 32) & ~1
        twice = key >> 1 & 0x5555554
        once = key & 0x5555554 | twice
        # The lower foundation takes all it can. What lies on the table is then `once` and `twice`.
        rank = 4
        while twice & rank:
            twice ^= rank
            once ^= rank
            rank <<= 2
        goes_up = card == rank
        fewest = KING * 2
        while True:
            # A column ends wherever a rank has more cards on the table than the rank above.
            above, above_twice = once >> 2, twice >> 2
            columns = (once & ~above).bit_count() + (twice & ~above_twice).bit_count()
            if not (goes_up or card == rank or card & (above & ~once | above_twice & ~twice)):
                columns += card > 0
            fewest = min(fewest, columns)
            if not once & rank:
                break
            # The higher foundation takes one more, which may part a run as well as free a column.
            if twice & rank:
                twice ^= rank
            else:
                once ^= rank
            rank <<= 2
        self[key] = fewest
        return fewest


_fewest = _Fewest()
_ASKED = [[(card & 15) << 32 if card >> 4 == s else 0 for s in range(4)] for card in range(64)]


def columns_to_lift(out: int, card: int) -> int:
    """The fewest columns in use when `card` leaves the waste, while the cards `out` are out."""
    a, b, c, d = _ASKED[card]
    return (
        _fewest[out & _SUIT | a]
        + _fewest[out >> 32 & _SUIT | b]
        + _fewest[out >> 64 & _SUIT | c]
        + _fewest[out >> 96 | d]
    )


class Deadlines(dict[bytes, tuple[int, int]]):
    """By waste: the most cards that may have been drawn with it still there, and its tally.

    The top card must leave at a time when there are columns enough, and no later than the card
    beneath it must. A waste with no such time has the deadline -1.
    """

    def __init__(self, stock: bytes) -> None:
        """`stock` is in draw order."""
        self.seen = [ALL_CARDS - tally(stock)]  # By the number of cards drawn.
        for card in stock:
            self.seen.append(self.seen[-1] + BIT[card])
        self._stock = stock

    def __missing__(self, waste: bytes) -> tuple[int, int]:
        if not waste:
            return len(self._stock), 0
        if len(self) > _MAX_KNOWN:
            self.clear()
        drawn, held = self[waste[:-1]]
        card, seen = waste[-1], self.seen
        if drawn >= 0 and not copies(seen[drawn] - held, card):
            drawn = -1  # What lies beneath had to leave before this card was drawn.
        held += BIT[card]
        # Going back in time, stop at the latest draw that the waste cannot do without.
        while drawn >= 0 and columns_to_lift(out := seen[drawn] - held, card) > WIDTH:
            drawn = drawn - 1 if drawn and copies(out, self._stock[drawn - 1]) else -1
        self[waste] = drawn, held
        return drawn, held
