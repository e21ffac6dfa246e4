"""The latest draw by which a waste must be lifted, which rules out most lost positions cheaply."""

from busyaces.solver.model.board import COLUMN_COUNT
from busyaces.solver.model.card_sets import ALL_CARDS, ONE_COPY, card_set, copies
from busyaces.solver.model.column_bounds import columns_to_lift

_MAX_CACHED = 300_000


class Deadlines(dict[bytes, tuple[int, int]]):
    """A cache that maps a waste to its deadline and its card set.

    The deadline is the most cards that may have been drawn while this waste is still there. Its top
    card must be lifted at a time when there are enough columns, and no later than the card beneath
    it must be. A waste with no such time has the deadline -1.
    """

    def __init__(self, stock: bytes) -> None:
        """`stock` is in draw order."""
        # Item n is the card set of all the cards seen after n draws.
        self.seen = [ALL_CARDS - card_set(stock)]
        for card in stock:
            self.seen.append(self.seen[-1] + ONE_COPY[card])
        self._stock = stock

    def __missing__(self, waste: bytes) -> tuple[int, int]:
        if not waste:
            return len(self._stock), 0
        if len(self) > _MAX_CACHED:
            self.clear()
        drawn, in_waste = self[waste[:-1]]
        card, seen = waste[-1], self.seen
        if drawn >= 0 and not copies(seen[drawn] - in_waste, card):
            drawn = -1  # The cards beneath had to leave before this card was drawn.
        in_waste += ONE_COPY[card]
        # Try earlier and earlier times, but none before the draw of a card that is in this waste.
        while drawn >= 0 and columns_to_lift(out := seen[drawn] - in_waste, card) > COLUMN_COUNT:
            drawn = drawn - 1 if drawn and copies(out, self._stock[drawn - 1]) else -1
        self[waste] = drawn, in_waste
        return drawn, in_waste
