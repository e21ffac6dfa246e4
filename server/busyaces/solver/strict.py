"""The strict game, searched depth first: the real rules, but for one liberty.

Each suit is in every state that it could have reached, all at once, and counts as the one that
takes the fewest columns. So the only choice is between lifting the top waste card and drawing.
Whatever wins the real game wins this one, and the reverse nearly always holds too.
"""

import random

from busyaces.solver.loose import LooseGame
from busyaces.solver.states import StateBook, States
from busyaces.solver.tables import WIDTH, Position, Table, steps_in, taking
from busyaces.solver.time_budget import TimeBudget
from busyaces.solver.turn import Line, unrolled

Parts = tuple[States, ...]

_MAX_SIZE = 2_500_000
_MAX_FOLLOWED = 20_000


class _Full(Exception):
    """The search has used the memory that it may."""


class StrictGame:
    def __init__(self, start: Position, loose: LooseGame, budget: TimeBudget) -> None:
        self.line: list[Position] | None = None  # A real win, once one is found.
        self.is_lost = False  # Proved.
        self.is_spent = False  # Searched to the end, with neither a real win nor a proof.
        self._start, self._loose, self._budget = start, loose, budget
        self._random = random.Random(0)
        self._patience = 0.0
        # Sets of states grow fast with the empty columns that a suit may use. So it gets only
        # this many at first, which finds wins well, but proves nothing where there were more.
        self._reach = 1 if start[0][0].soft else 2
        # Set by a win that could not be played for real. No proof can come after that.
        self._is_careful = False
        self._forget()

    def _forget(self) -> None:
        self._book = StateBook(self._start[0][0].soft, self._budget)
        self._lost: dict[tuple[int, bytes], list[Parts]] = {}
        self._held_back = False

    def attempt(self) -> None:
        """Search from the start, in a new order. What was found lost is not searched again.

        It is meant to be cut short and called again: one early mistake can hide a win for hours.
        """
        patience, self._patience = self._patience, self._random.choice((0.2, 0.5, 0.7, 0.8))
        table, waste = self._start
        parts = tuple(self._book.shared([part.state]) for part in table)
        try:
            if self._search(0, waste, parts, patience, []):
                return
        except _Full:
            self._forget()
            return
        if self._held_back:
            self._reach = WIDTH
            self._forget()
        else:
            self.is_spent = self._is_careful
            self.is_lost = not self._is_careful

    def _spread(self, parts: Parts) -> tuple[Parts, int]:
        """Let each suit use the columns that the others leave. Gives those left empty too."""
        within, empties = self._book.within, -1
        while self._is_careful and (freed := self._freeing(parts)):
            parts = freed
        while empties != (empties := WIDTH - sum([part.fewest for part in parts])):
            reach = min(empties, self._reach)
            self._held_back |= reach < empties
            parts = tuple([within(part, part.fewest + reach) for part in parts])
        return parts, reach

    def _freeing(self, parts: Parts) -> Parts | None:
        """Free a column in some suit. The others lose the states that leave it too little room."""
        within, empties = self._book.within, WIDTH - sum([part.fewest for part in parts])
        for used in range(min(empties, self._reach) + 1):
            for index, part in enumerate(parts):
                if (freed := within(part, part.fewest + used)).fewest < part.fewest:
                    rest = min(empties - used, self._reach)
                    others = [within(other, other.fewest + rest) for other in parts]
                    return (*others[:index], freed, *others[index + 1 :])
        return None

    def _search(
        self, drawn: int, waste: bytes, parts: Parts, patience: float, lifts: list[bool]
    ) -> bool:
        """`patience` is the chance of trying the draw first, where lifting takes a column."""
        loose, book = self._loose, self._book
        if drawn == len(loose.stock) and not waste:
            self.line = _follow(self._start, loose.stock, lifts, self._budget)
            first_failure = not (self.line or self._is_careful)
            self._is_careful |= first_failure
            return bool(self.line) or first_failure  # Either ends the attempt.
        self._budget.check(2)
        if book.size > _MAX_SIZE:
            raise _Full
        parts, reach = self._spread(parts)
        lost = self._lost.get((drawn, waste), [])
        a, b, c, d = [part.each for part in parts]
        if any(a <= w.each and b <= x.each and c <= y.each and d <= z.each for w, x, y, z in lost):
            return False
        ways = []
        if drawn < len(loose.stock):
            ways.append((drawn + 1, waste + loose.stock[drawn : drawn + 1], parts))
        if waste:
            index, rank = divmod(waste[-1], 16)
            part = parts[index]
            if after := book.taking(part, rank, part.fewest + reach):
                lift = drawn, waste[:-1], (*parts[:index], after, *parts[index + 1 :])
                if rank == part.lowest + 1:
                    ways = [lift]  # Both copies of each lower card are up: waiting gains nothing.
                elif after.fewest > part.fewest and self._random.random() < patience:
                    ways.append(lift)
                else:
                    ways.insert(0, lift)
        for way in ways:
            if loose.can_win(*way[:2]) and self._search(*way, patience, [*lifts, way[0] == drawn]):
                return True
        self._lost[drawn, waste] = [*lost, parts]
        book.size += 8
        return False


def _follow(
    start: Position, stock: bytes, lifts: list[bool], budget: TimeBudget
) -> list[Position] | None:
    """A real line that lifts and draws in the given order, if one is found."""
    lines: list[tuple[int, int, Line]] = [(0, 0, (start, None))]
    seen: set[tuple[int, Table]] = set()
    while lines and len(seen) < _MAX_FOLLOWED:
        done, drawn, line = lines.pop()
        table, waste = line[0]
        if done == len(lifts):
            return unrolled(line)
        if (done, table) in seen:
            continue
        seen.add((done, table))
        budget.check(0)  # It is no use half done, so it takes nothing from the attempt's share.
        if not lifts[done]:
            lines.append((done + 1, drawn + 1, ((table, waste + stock[drawn : drawn + 1]), line)))
            continue
        if not table[waste[-1] >> 4].is_spare(waste[-1] & 15):
            for index in range(4):
                lines += [(done, drawn, ((t, waste), line)) for t, _ in steps_in(table, index)]
        lines += [(done + 1, drawn, ((t, waste[:-1]), line)) for t, _ in taking(table, waste[-1])]
    return None
