"""A complete search of the loose game, in which runs move whole and foundations give cards back.

Its only choice is between lifting the top waste card and drawing, so a position is just the number
of cards drawn and the waste. Every real win is a win here, so a loss here is a real loss.

The cards that are out need a column wherever a rank has more cards on the columns than the rank
above, with the foundations at their best heights. A card may be lifted if that number, plus one if
the card has no place, is 12 at most.

These rules lose no win:

- An empty stock and waste is a win, since the lowest card left in a suit is on top of its column.
- A waste that is past its deadline is lost. When a card is lifted, all that were drawn after it are
  out, so the cards that are out depend only on the time. Cards leave from the top down.
- A draw is tried only if lifting the top card wins after some later draw. The card must be lifted
  at some time, and the position after that depends only on the time.
- A card that is sure of a holder is lifted at once. More cards of the next rank are out than of its
  own, counting a copy in the stock, so it adds no column while it would have waited.
- A card whose lower ranks are all up twice is lifted at once. It goes up, can hold nothing, and
  leaves its twin a foundation.

The first two and the last hold in the strict game too.
"""

from busyaces.solver.model.board import COLUMN_COUNT
from busyaces.solver.model.card_sets import ALL_CARDS, copies
from busyaces.solver.model.column_bounds import columns_to_lift
from busyaces.solver.proof.waste_deadlines import Deadlines
from busyaces.solver.time_budget import TimeBudget

_MAX_CACHED = 500_000
# For each card, the card set of both copies of every lower card in its suit.
_LOWER_CARDS = [ALL_CARDS & (1 << 2 * card) - (1 << 2 * (card & 48)) for card in range(64)]


class LooseGame:
    def __init__(self, stock: bytes, budget: TimeBudget) -> None:
        """`stock` is in draw order."""
        self.stock = stock
        self.deadlines = Deadlines(stock)
        self._budget = budget
        self._results: list[dict[bytes, bool]] = [{} for _ in range(len(stock) + 1)]
        self._latest: dict[bytes, int] = {}  # Deadlines that `_may_wait` has brought forward.
        self._searched = 0

    def meets_deadline(self, drawn: int, waste: bytes) -> bool:
        """A quick test that every position which can be won passes."""
        return self.deadlines[waste][0] >= drawn

    def can_win(self, drawn: int, waste: bytes) -> bool:
        deadline, in_waste = self.deadlines[waste]
        if deadline < drawn:
            return False
        if drawn == len(self.stock):
            return True  # Each card's deadline is now, so each can be lifted in its turn.
        results = self._results[drawn]
        if (won := results.get(waste)) is not None:
            return won
        self._count_position()
        won, must_draw = False, True
        if waste:
            card, seen = waste[-1], self.deadlines.seen[drawn]
            out = seen - in_waste
            if columns_to_lift(out, card) <= COLUMN_COUNT:
                won = self.can_win(drawn, waste[:-1])
                # Waiting gains nothing if the card is sure to have a place from now on.
                holders = copies(out, card + 1) - copies(out, card) - (2 - copies(seen, card))
                must_draw = holders <= 0 and out & _LOWER_CARDS[card] != _LOWER_CARDS[card]
        if must_draw and not won and self._may_wait(drawn, waste):
            won = self.can_win(drawn + 1, waste + self.stock[drawn : drawn + 1])
        results[waste] = won
        return won

    def _may_wait(self, drawn: int, waste: bytes) -> bool:
        """Whether lifting the top card wins after some later draw, once all cards above it are out.

        This small search stands for every way of playing the cards that are drawn in between.
        """
        deadline, in_waste = self.deadlines[waste]
        if deadline == len(self.stock):
            return True
        seen = self.deadlines.seen
        for later in range(self._latest.get(waste, deadline), drawn, -1):
            has_place = columns_to_lift(seen[later] - in_waste, waste[-1]) <= COLUMN_COUNT
            if has_place and self.can_win(later, waste[:-1]):
                self._latest[waste] = later
                return True
            self._latest[waste] = later - 1
        return False

    def _count_position(self) -> None:
        """Charge the time budget, and empty the caches now and then to bound their memory."""
        self._searched += 1
        if not self._searched % 64:
            self._budget.check(32)
        if not self._searched % _MAX_CACHED:
            self._latest.clear()
            for results in self._results:
                results.clear()
