"""The loose game with any number of columns. FROZEN: see the package's docstring.

proof/loose_game.py explains the game, and why each rule that prunes it loses no win. A set of cards
is one integer, in which two bits count each card's copies.
"""

from busyaces.solver.tight.work import WorkLimit

_ONE_COPY = [1 << 2 * card for card in range(64)]
_ONE_OF_EACH = sum([_ONE_COPY[card] for card in range(64) if 1 <= card & 15 <= 13])
_FOUNDATIONS = sum([3 << 32 * suit for suit in range(4)])  # Both bits of each suit's rank 0.
# For each card, one copy of every lower card in its suit.
_LOWER = [_ONE_OF_EACH & _ONE_COPY[card] - _ONE_COPY[card & 48] for card in range(64)]


def columns_to_lift(out: int, card: int) -> int:
    """The fewest columns in use just after `card` is lifted, if the cards `out` are out."""
    # A rank has its low bit for one copy, and both bits for two. A pile starts at each bit that the
    # rank below lacks. Eight of the piles are the foundations.
    bits = out | out >> 1 & _ONE_OF_EACH | _FOUNDATIONS
    columns = (bits & ~(bits << 2)).bit_count() - 8
    near = bits >> 2 * card - 2
    below, own, above = near & 3, near >> 2 & 3, near >> 4 & 3
    if above > own or (below > own and bits & _LOWER[card] == _LOWER[card]):
        return columns
    return columns + 1


class FrozenLooseGame:
    def __init__(self, stock: bytes, columns: int, work: WorkLimit) -> None:
        """`stock` is in draw order."""
        self._stock, self._columns, self._work = stock, columns, work
        # Item n is the set of all the cards seen after n draws.
        self._seen = [2 * _ONE_OF_EACH - sum([_ONE_COPY[card] for card in stock])]
        for card in stock:
            self._seen.append(self._seen[-1] + _ONE_COPY[card])
        self._deadlines = {b"": (len(stock), 0)}
        self._latest: dict[bytes, int] = {}  # Deadlines that `_may_wait` has brought forward.
        self._results: list[dict[bytes, bool]] = [{} for _ in stock]

    def can_win(self, drawn: int, waste: bytes) -> bool:
        deadline, in_waste = self.deadline(waste)
        if deadline < drawn:
            return False
        if drawn == len(self._stock):
            return True  # Each card's deadline is now, so each can be lifted in its turn.
        results = self._results[drawn]
        if (won := results.get(waste)) is not None:
            return won
        self._work.spend(1)
        won, must_draw = False, True
        if waste:
            card, seen = waste[-1], self._seen[drawn]
            out = seen - in_waste
            if columns_to_lift(out, card) <= self._columns:
                won = self.can_win(drawn, waste[:-1])
                must_draw = not won and _may_gain_by_waiting(card, out, seen)
        if must_draw and self._may_wait(drawn, waste):
            won = self.can_win(drawn + 1, waste + self._stock[drawn : drawn + 1])
        results[waste] = won
        return won

    def deadline(self, waste: bytes) -> tuple[int, int]:
        """The most cards that may be drawn while this waste is there, or -1, and its cards."""
        if known := self._deadlines.get(waste):
            return known
        drawn, in_waste = self.deadline(waste[:-1])
        card, seen, stock = waste[-1], self._seen, self._stock
        if drawn >= 0 and not seen[drawn] - in_waste >> 2 * card & 3:
            drawn = -1  # The cards beneath had to leave before this card was drawn.
        in_waste += _ONE_COPY[card]
        tried = 1
        # Try earlier and earlier times, but none before the draw of a card that is in this waste.
        while drawn >= 0 and columns_to_lift(out := seen[drawn] - in_waste, card) > self._columns:
            drawn = drawn - 1 if drawn and out >> 2 * stock[drawn - 1] & 3 else -1
            tried += 1
        self._work.spend(tried)
        self._deadlines[waste] = drawn, in_waste
        return drawn, in_waste

    def _may_wait(self, drawn: int, waste: bytes) -> bool:
        """Whether lifting the top card wins after some later draw, once the cards above are out."""
        deadline, in_waste = self._deadlines[waste]
        if deadline == len(self._stock):
            return True
        for later in range(self._latest.get(waste, deadline), drawn, -1):
            self._work.spend(1)
            columns = columns_to_lift(self._seen[later] - in_waste, waste[-1])
            if columns <= self._columns and self.can_win(later, waste[:-1]):
                self._latest[waste] = later
                return True
            self._latest[waste] = later - 1
        return False


def _may_gain_by_waiting(card: int, out: int, seen: int) -> bool:
    """False for a card that is sure of a holder, or whose lower ranks are all out twice."""
    own, above, unseen = out >> 2 * card & 3, out >> 2 * card + 2 & 3, 2 - (seen >> 2 * card & 3)
    return above <= own + unseen and out >> 1 & _LOWER[card] != _LOWER[card]
