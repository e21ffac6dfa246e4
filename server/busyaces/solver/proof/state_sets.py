"""Sets of the states that one suit may be in, followed move by move under the real rules."""

from collections.abc import Iterable

from busyaces.solver.model.runs import Runs, add_cards, legal_shifts, remove_cards, shifted
from busyaces.solver.time_budget import TimeBudget

SuitState = tuple[int, int, Runs]  # The ranks on a suit's two foundations, and its runs.


def _with_card_up(high: int, low: int, rank: int, runs: Runs) -> SuitState:
    """The state after a card has gone up, and then every card that this leaves spare."""
    high, low = (rank, low) if rank == high + 1 else (high, rank)
    for run in runs:
        if run[0] <= low + 2 and run[0] - 1 in (high, low):
            return _with_card_up(high, low, run[0], remove_cards(runs, run))
    return high, low, runs


class StateSet:
    """The states that one suit may be in. Get one from `StateSetCache.shared`."""

    __slots__ = ("fewest_columns", "lowest_foundation", "members")

    def __init__(self, members: frozenset[SuitState]) -> None:
        self.members = members
        self.fewest_columns = min([len(runs) for _, _, runs in members])
        self.lowest_foundation = min([low for _, low, _ in members])


class StateSetCache:
    """Computes and remembers the sets of states that moves lead to. Equal sets are one object."""

    def __init__(self, soft: bool, budget: TimeBudget) -> None:
        self.size = 0  # The memory in use, in units of about 50 bytes.
        self._soft, self._budget = soft, budget
        self._sets: dict[frozenset[SuitState], StateSet] = {}
        self._moves: dict[tuple[SuitState, bool], list[SuitState]] = {}
        self._reachable: dict[tuple[StateSet, int], StateSet] = {}
        self._lifted: dict[tuple[StateSet, int, int], StateSet | None] = {}

    def shared(self, states: Iterable[SuitState]) -> StateSet:
        members = frozenset(states)
        self._budget.check(1 + len(members) // 16)
        if (result := self._sets.get(members)) is None:
            result = self._sets[members] = StateSet(members)
            self.size += 10 + 3 * len(members)
        return result

    def reachable(self, source: StateSet, max_columns: int) -> StateSet:
        """The states that fit in `max_columns` columns, and all that they can reach in them."""
        if (result := self._reachable.get((source, max_columns))) is None:
            found = [state for state in source.members if len(state[2]) <= max_columns]
            seen = set(found)
            for state in found:
                for after in self._after_one_move(state, max_columns):
                    if after not in seen:
                        seen.add(after)
                        found.append(after)
            result = self._reachable[source, max_columns] = self.shared(seen)
            self._reachable[result, max_columns] = result
            self.size += 4
        return result

    def after_lift(self, source: StateSet, rank: int, max_columns: int) -> StateSet | None:
        """The states after a card is lifted off the waste, or None if it has no place in any."""
        key = source, rank, max_columns
        if key not in self._lifted:
            found = []
            for high, low, runs in source.members:
                if rank - 1 in (high, low):
                    found.append(_with_card_up(high, low, rank, runs))
                    if rank <= low + 2:
                        continue
                places = [onto for onto in runs if onto[0] == rank + 1]
                for onto in [*places, None] if len(runs) < max_columns else places:
                    found.append((high, low, add_cards(runs, (rank, rank), onto)))
            self._lifted[key] = self.shared(found) if found else None
            self.size += 2
        return self._lifted[key]

    def _after_one_move(self, state: SuitState, max_columns: int) -> list[SuitState]:
        high, low, runs = state
        key = state, len(runs) < max_columns
        if (moved := self._moves.get(key)) is None:
            self._budget.check(2)
            moved = [
                (high, low, shifted(runs, shift))
                for shift in legal_shifts(runs, max_columns, self._soft)
            ]
            moved += [
                _with_card_up(high, low, r[0], remove_cards(runs, r))
                for r in runs
                if r[0] == high + 1
            ]
            self._moves[key] = moved
            self.size += 5 + 6 * len(moved)
        return moved
