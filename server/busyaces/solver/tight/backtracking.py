"""A depth-first search for a win that beams miss. FROZEN: see the package's docstring.

It chooses only between lifting and drawing. Each suit is meanwhile in all the states that it could
have reached, and counts as the one that takes the fewest columns. An order that wins like that is
then played for real. Work is counted by the sizes of sets, so their order never matters.
"""

import random
from itertools import count

from busyaces.solver.tight import steps
from busyaces.solver.tight.loose import FrozenLooseGame
from busyaces.solver.tight.steps import COLUMNS, FrozenBoard, FrozenNode, FrozenSuit
from busyaces.solver.tight.work import OutOfWork, WorkLimit

States = frozenset[FrozenSuit]

_TRY_WORK = 20_000
_DRAW_FIRST_CHANCES = (0.0, 0.5, 0.2, 0.8, 0.7)
_MOST_EMPTIES = 2  # More would only make the sets larger.
_MOST_REAL_POSITIONS = 20_000


class Backtracking:
    def __init__(
        self, start: FrozenBoard, stock: bytes, soft: bool, loose: FrozenLooseGame, work: WorkLimit
    ) -> None:
        self._start, self._stock, self._soft = start, stock, soft
        self._loose, self._work = loose, work
        self._random = random.Random(0).random  # Python promises that this never changes.
        self._draw_first_chance, self._stop_at = 0.0, 0
        self._lost: dict[tuple[int, bytes], list[list[States]]] = {}
        self._reached: dict[tuple[States, int, int], States] = {}
        self._fewest: dict[States, int] = {}

    def find_win(self) -> FrozenNode | None:
        """One early mistake can hide a win for hours, so it starts afresh again and again."""
        for attempt in count(1):
            self._draw_first_chance = _DRAW_FIRST_CHANCES[(attempt - 1) % len(_DRAW_FIRST_CHANCES)]
            # The lengths go 1, 2, 1, 4, 1, 2, 1, 8, so each length gets the same work in total.
            self._stop_at = self._work.left - _TRY_WORK * (attempt & -attempt)
            try:
                return self._search(0, b"", [frozenset([suit]) for suit in self._start], b"")
            except OutOfWork:
                self._work.spend(0)
        raise AssertionError

    def _search(
        self, drawn: int, waste: bytes, sets: list[States], lifts: bytes
    ) -> FrozenNode | None:
        """`lifts` has the choices so far: 1 for a lift, and 0 for a draw."""
        if drawn == len(self._stock) and not waste:
            return self._played_for_real(lifts)
        if self._work.left < self._stop_at:
            raise OutOfWork
        sets, empties = self._spread(sets)
        lost = self._lost.get((drawn, waste), [])
        self._work.spend(10 + len(lost))
        if any(all(map(frozenset.issubset, sets, others)) for others in lost):
            return None
        choices = []
        if drawn < len(self._stock):
            choices.append((drawn + 1, waste + self._stock[drawn : drawn + 1], sets, lifts + b"\0"))
        if waste:
            index, rank = divmod(waste[-1], 16)
            before = sets[index]
            if after := self._after(before, rank, self._columns(before) + empties):
                lift = drawn, waste[:-1], [*sets[:index], after, *sets[index + 1 :]], lifts + b"\1"
                takes_column = self._columns(after) > self._columns(before)
                if all(low == rank - 1 for _, low, _ in before):
                    choices = [lift]  # All lower cards are up twice, so waiting gains nothing.
                elif takes_column and self._random() < self._draw_first_chance:
                    choices.append(lift)
                else:
                    choices.insert(0, lift)
        for choice in choices:
            if self._loose.can_win(*choice[:2]) and (win := self._search(*choice)):
                return win
        self._lost[drawn, waste] = [*lost, sets]
        return None

    def _spread(self, sets: list[States]) -> tuple[list[States], int]:
        """Add what column steps lead to. Also gives the empty columns that a suit may use."""
        empties = -1
        while empties != (empties := COLUMNS - sum(map(self._columns, sets))):
            usable = min(empties, _MOST_EMPTIES)
            sets = [self._after(states, 0, self._columns(states) + usable) for states in sets]
        return sets, usable

    def _columns(self, states: States) -> int:
        if (fewest := self._fewest.get(states)) is None:
            fewest = self._fewest[states] = min([len(runs) for _, _, runs in states])
        return fewest

    def _after(self, states: States, rank: int, columns: int) -> States:
        """What a lift leads to within so many columns, or for rank 0, what column steps do."""
        if (known := self._reached.get((states, rank, columns))) is None:
            queue = [suit for suit in states if len(suit[2]) <= columns]
            found = set() if rank else set(queue)
            for suit in queue:
                for needed, after in steps.options(suit, rank, self._soft):
                    if needed <= columns - len(suit[2]) and after not in found:
                        found.add(after)
                        queue += [] if rank else [after]
            known = self._reached[states, rank, columns] = frozenset(found)
            self._work.spend(5 + 5 * len(queue))
        return known

    def _played_for_real(self, lifts: bytes) -> FrozenNode | None:
        """A win that lifts and draws in just this order, if one is found."""
        stack: list[tuple[int, int, FrozenNode]] = [(0, 0, (self._start, b"", None))]
        seen: set[tuple[int, FrozenBoard]] = set()
        while stack and len(seen) < _MOST_REAL_POSITIONS:
            done, drawn, node = stack.pop()
            board, waste, _ = node
            if done == len(lifts):
                return node
            if (done, board) in seen:
                continue
            seen.add((done, board))
            self._work.spend(8)
            if not lifts[done]:
                card = self._stock[drawn : drawn + 1]
                stack.append((done + 1, drawn + 1, (board, waste + card, node)))
                continue
            for index in range(4):
                moved = steps.boards_after(board, index, 0, self._soft)
                stack += [(done, drawn, (after, waste, node)) for after in moved]
            lifted = steps.boards_after(board, *divmod(waste[-1], 16), self._soft)
            stack += [(done + 1, drawn, (after, waste[:-1], node)) for after in lifted]
        return None
