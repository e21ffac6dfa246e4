"""The loose game, searched to the end: runs move whole, and foundations give cards back.

Its only choice is between lifting the top waste card and drawing, so a position is the number of
cards drawn and the waste. Whatever wins the real game wins this one. What loses this one is lost.
"""

from busyaces.solver.crowding import ALL_CARDS, Deadlines, columns_to_lift, copies
from busyaces.solver.tables import WIDTH
from busyaces.solver.time_budget import TimeBudget

_MAX_KNOWN = 500_000
# By card: both copies of each lower card in its suit.
_BELOW = [ALL_CARDS & (1 << 2 * card) - (1 << 2 * (card & 48)) for card in range(64)]


class LooseGame:
    def __init__(self, stock: bytes, budget: TimeBudget) -> None:
        """`stock` is in draw order."""
        self.stock = stock
        self.deadlines = Deadlines(stock)
        self._budget = budget
        self._known: list[dict[bytes, bool]] = [{} for _ in range(len(stock) + 1)]
        self._latest: dict[bytes, int] = {}  # Deadlines that `_may_wait` has brought forward.
        self._searched = 0

    def is_in_time(self, drawn: int, waste: bytes) -> bool:
        """A quick part of `can_win`."""
        return self.deadlines[waste][0] >= drawn

    def can_win(self, drawn: int, waste: bytes) -> bool:
        deadline, held = self.deadlines[waste]
        if deadline < drawn:
            return False
        if drawn == len(self.stock):
            return True  # Each card's deadline is now, so each can be lifted in its turn.
        known = self._known[drawn]
        if (won := known.get(waste)) is not None:
            return won
        self._count()
        won, must_draw = False, True
        if waste:
            card, seen = waste[-1], self.deadlines.seen[drawn]
            out = seen - held
            if columns_to_lift(out, card) <= WIDTH:
                won = self.can_win(drawn, waste[:-1])
                # Waiting gains nothing if the card is sure to have a place from now on.
                holders = copies(out, card + 1) - copies(out, card) - (2 - copies(seen, card))
                must_draw = holders <= 0 and out & _BELOW[card] != _BELOW[card]
        if must_draw and not won and self._may_wait(drawn, waste):
            won = self.can_win(drawn + 1, waste + self.stock[drawn : drawn + 1])
        known[waste] = won
        return won

    def _may_wait(self, drawn: int, waste: bytes) -> bool:
        """Is there a later draw after which lifting the top card wins, with all above it out?

        This small search stands for every way of playing the cards in between.
        """
        deadline, held = self.deadlines[waste]
        if deadline == len(self.stock):
            return True
        seen = self.deadlines.seen
        for later in range(self._latest.get(waste, deadline), drawn, -1):
            has_place = columns_to_lift(seen[later] - held, waste[-1]) <= WIDTH
            if has_place and self.can_win(later, waste[:-1]):
                self._latest[waste] = later
                return True
            self._latest[waste] = later - 1
        return False

    def _count(self) -> None:
        self._searched += 1
        if not self._searched % 64:
            self._budget.check(32)
        if not self._searched % _MAX_KNOWN:
            self._latest.clear()
            for known in self._known:
                known.clear()
