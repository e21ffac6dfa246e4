"""Every state that one suit may be in, move by move under the real rules."""

from collections.abc import Iterable

from busyaces.solver.runs import Runs, adding, shifted, shifts, without
from busyaces.solver.time_budget import TimeBudget

State = tuple[int, int, Runs]  # The ranks on a suit's two foundations, and its runs.


def _raised(high: int, low: int, rank: int, runs: Runs) -> State:
    """With a card up, and then those that nothing needs on the table."""
    high, low = (rank, low) if rank == high + 1 else (high, rank)
    for run in runs:
        if run[0] <= low + 2 and run[0] - 1 in (high, low):
            return _raised(high, low, run[0], without(runs, run))
    return high, low, runs


class States:
    """Made by `StateBook`, which shares equal ones."""

    __slots__ = ("each", "fewest", "lowest")

    def __init__(self, each: frozenset[State]) -> None:
        self.each = each
        self.fewest = min([len(runs) for _, _, runs in each])  # Columns.
        self.lowest = min([low for _, low, _ in each])  # Rank on a foundation.


class StateBook:
    """Works out where sets of states lead, and remembers."""

    def __init__(self, soft: bool, budget: TimeBudget) -> None:
        self.size = 0  # In units of about 50 bytes.
        self._soft, self._budget = soft, budget
        self._made: dict[frozenset[State], States] = {}
        self._moves: dict[tuple[State, bool], list[State]] = {}
        self._within: dict[tuple[States, int], States] = {}
        self._taken: dict[tuple[States, int, int], States | None] = {}

    def shared(self, states: Iterable[State]) -> States:
        each = frozenset(states)
        self._budget.check(1 + len(each) // 16)
        if (made := self._made.get(each)) is None:
            made = self._made[each] = States(each)
            self.size += 10 + 3 * len(each)
        return made

    def within(self, part: States, room: int) -> States:
        """The states that fit in `room` columns, and all that those can reach in them."""
        if (made := self._within.get((part, room))) is None:
            found = [state for state in part.each if len(state[2]) <= room]
            seen = set(found)
            for state in found:
                for after in self._moved(state, room):
                    if after not in seen:
                        seen.add(after)
                        found.append(after)
            made = self._within[part, room] = self.shared(seen)
            self._within[made, room] = made
            self.size += 4
        return made

    def taking(self, part: States, rank: int, room: int) -> States | None:
        """The states once a card has come from the waste. None if it has no place in any."""
        key = part, rank, room
        if key not in self._taken:
            found = []
            for high, low, runs in part.each:
                if rank - 1 in (high, low):
                    found.append(_raised(high, low, rank, runs))
                    if rank <= low + 2:
                        continue
                places = [onto for onto in runs if onto[0] == rank + 1]
                for onto in [*places, None] if len(runs) < room else places:
                    found.append((high, low, adding(runs, (rank, rank), onto)))
            self._taken[key] = self.shared(found) if found else None
            self.size += 2
        return self._taken[key]

    def _moved(self, state: State, room: int) -> list[State]:
        high, low, runs = state
        key = state, len(runs) < room
        if (moved := self._moves.get(key)) is None:
            self._budget.check(2)
            moved = [(high, low, shifted(runs, shift)) for shift in shifts(runs, room, self._soft)]
            moved += [_raised(high, low, r[0], without(runs, r)) for r in runs if r[0] == high + 1]
            self._moves[key] = moved
            self.size += 5 + 6 * len(moved)
        return moved
