"""A depth-first search of the strict game, which has the real rules with one relaxation.

Each suit is in every state that it could have reached, all at once, and counts as the state that
takes the fewest columns. So the only choice is between lifting the top waste card and drawing.
Every real win is a win here, and nearly every win here can be played for real.

A win is played out under the real rules. If that fails the search goes on, but no proof can follow.
At first a suit may use only one or two of the empty columns. If that ever held the search back, a
failure proves nothing, and it starts again without the limit.

Besides the rules that it shares with the loose game's search, these lose no win:

- A card on a column goes up if it can, once the rank two below is up twice. Any card that it could
  hold can go up too, and if its twin needed the foundation, the twin can take its place.
- What loses the loose game is skipped, since every real win is a loose win.
- Sets of states that lie within sets already lost, with the same stock and waste, are skipped,
  since fewer states give no more moves.
"""

import random

from busyaces.solver.model.board import (
    COLUMN_COUNT,
    Board,
    Node,
    SearchPosition,
    after_column_steps,
    after_lift,
    path_to,
)
from busyaces.solver.proof.loose_game import LooseGame
from busyaces.solver.proof.state_sets import StateSet, StateSetCache
from busyaces.solver.time_budget import TimeBudget

BoardStates = tuple[StateSet, ...]  # A set of states for each suit.

_MAX_SIZE = 2_500_000  # In the units of `StateSetCache.size`.
_MAX_PATH_POSITIONS = 20_000


class _MemoryFull(Exception):
    """The search has used the memory that it may."""


class StrictGame:
    """Call `attempt` until one of `path`, `is_lost` and `is_exhausted` is set."""

    def __init__(self, start: SearchPosition, loose: LooseGame, budget: TimeBudget) -> None:
        self.path: list[SearchPosition] | None = None  # A real win, once one is found.
        self.is_lost = False  # Whether there is proved to be no win.
        self.is_exhausted = False  # Whether the search ended with no real win and no proof.
        self._start, self._loose, self._budget = start, loose, budget
        self._random = random.Random(0)
        self._draw_first_chance = 0.0
        # Sets of states grow fast with the empty columns that a suit may use. A low limit at
        # first finds wins sooner, but a search that the limit has affected proves nothing.
        self._max_empties = 1 if start[0][0].soft else 2
        # A false win is one that could not be played for real. No proof can come after one.
        self._had_false_win = False
        self._reset()

    def _reset(self) -> None:
        self._cache = StateSetCache(self._start[0][0].soft, self._budget)
        self._lost: dict[tuple[int, bytes], list[BoardStates]] = {}
        self._was_limited = False

    def attempt(self) -> None:
        """Search from the start in a new random order, skipping positions already found lost.

        It is meant to be cut short and called again, since one early mistake can hide a win for
        hours.
        """
        draw_first_chance = self._draw_first_chance
        self._draw_first_chance = self._random.choice((0.2, 0.5, 0.7, 0.8))
        board, waste = self._start
        sets = tuple(self._cache.shared([suit.state]) for suit in board)
        try:
            if self._search(0, waste, sets, draw_first_chance, []):
                return
        except _MemoryFull:
            self._reset()
            return
        if self._was_limited:
            self._max_empties = COLUMN_COUNT
            self._reset()
        else:
            self.is_exhausted = self._had_false_win
            self.is_lost = not self._had_false_win

    def _expand(self, sets: BoardStates) -> tuple[BoardStates, int]:
        """Add the states that each suit can reach with the columns that the others leave empty.

        Also returns the number of empty columns that a suit may use.
        """
        reachable, empties = self._cache.reachable, -1
        while self._had_false_win and (freed := self._free_a_column(sets)):
            sets = freed
        while empties != (empties := _empty_columns(sets)):
            usable = min(empties, self._max_empties)
            self._was_limited |= usable < empties
            sets = tuple([reachable(states, states.fewest_columns + usable) for states in sets])
        return sets, usable

    def _free_a_column(self, sets: BoardStates) -> BoardStates | None:
        """Free a column in some suit, if one can be freed.

        The other suits lose the states that would leave it too few columns to do so.
        """
        reachable, empties = self._cache.reachable, _empty_columns(sets)
        for used in range(min(empties, self._max_empties) + 1):
            for index, states in enumerate(sets):
                freed = reachable(states, states.fewest_columns + used)
                if freed.fewest_columns < states.fewest_columns:
                    rest = min(empties - used, self._max_empties)
                    others = [reachable(other, other.fewest_columns + rest) for other in sets]
                    return (*others[:index], freed, *others[index + 1 :])
        return None

    def _search(
        self,
        drawn: int,
        waste: bytes,
        sets: BoardStates,
        draw_first_chance: float,
        lifts: list[bool],
    ) -> bool:
        """Whether the attempt ends here with a win.

        `lifts` has the choices so far, with False for a draw. Where lifting takes a column, the
        draw is tried first with the chance `draw_first_chance`.
        """
        loose, cache = self._loose, self._cache
        if drawn == len(loose.stock) and not waste:
            self.path = _real_path(self._start, loose.stock, lifts, self._budget)
            first_failure = not (self.path or self._had_false_win)
            self._had_false_win |= first_failure
            return bool(self.path) or first_failure  # Either ends the attempt.
        self._budget.check(2)
        if cache.size > _MAX_SIZE:
            raise _MemoryFull
        sets, usable = self._expand(sets)
        lost = self._lost.get((drawn, waste), [])
        a, b, c, d = [states.members for states in sets]
        if any(
            a <= w.members and b <= x.members and c <= y.members and d <= z.members
            for w, x, y, z in lost
        ):
            return False
        choices = []
        if drawn < len(loose.stock):
            choices.append((drawn + 1, waste + loose.stock[drawn : drawn + 1], sets))
        if waste:
            index, rank = divmod(waste[-1], 16)
            states = sets[index]
            if after := cache.after_lift(states, rank, states.fewest_columns + usable):
                lift = drawn, waste[:-1], (*sets[:index], after, *sets[index + 1 :])
                if rank == states.lowest_foundation + 1:
                    choices = [lift]  # All lower cards are up twice, so waiting gains nothing.
                elif (
                    after.fewest_columns > states.fewest_columns
                    and self._random.random() < draw_first_chance
                ):
                    choices.append(lift)
                else:
                    choices.insert(0, lift)
        for choice in choices:
            if loose.can_win(*choice[:2]) and self._search(
                *choice, draw_first_chance, [*lifts, choice[0] == drawn]
            ):
                return True
        self._lost[drawn, waste] = [*lost, sets]
        cache.size += 8
        return False


def _empty_columns(sets: BoardStates) -> int:
    return COLUMN_COUNT - sum([states.fewest_columns for states in sets])


def _real_path(
    start: SearchPosition, stock: bytes, lifts: list[bool], budget: TimeBudget
) -> list[SearchPosition] | None:
    """A path under the real rules that lifts and draws in the given order, if one is found."""
    stack: list[tuple[int, int, Node]] = [(0, 0, (start, None))]
    seen: set[tuple[int, Board]] = set()
    while stack and len(seen) < _MAX_PATH_POSITIONS:
        done, drawn, node = stack.pop()
        board, waste = node[0]
        if done == len(lifts):
            return path_to(node)
        if (done, board) in seen:
            continue
        seen.add((done, board))
        # This search is useless if it is cut short, so it does not count as the attempt's work.
        budget.check(0)
        if not lifts[done]:
            stack.append((done + 1, drawn + 1, ((board, waste + stock[drawn : drawn + 1]), node)))
            continue
        if not board[waste[-1] >> 4].is_spare(waste[-1] & 15):
            for index in range(4):
                stack += [
                    (done, drawn, ((b, waste), node)) for b, _ in after_column_steps(board, index)
                ]
        stack += [
            (done + 1, drawn, ((b, waste[:-1]), node)) for b, _ in after_lift(board, waste[-1])
        ]
    return None
