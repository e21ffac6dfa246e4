"""One suit's foundations and columns, and the steps that are worth choosing between.

A step may stand for many moves. What never needs choosing is done at once: cards that nothing
needs go up, and runs that fit together are joined.
"""

from functools import cached_property
from typing import NamedTuple

from busyaces.solver.runs import Run, Runs, adding, shifted, without

NEVER = 99  # More empty columns than there are.


class Step(NamedTuple):
    """Rearrange a suit's columns, and then play at most one card for good."""

    after: "Suit"
    empties: int  # How many empty columns it takes.
    runs: Runs  # The arrangement that the card is played from.
    rank: int = 0
    source: Run | None = None  # None is the waste.
    target: Run | None = None  # None is an empty column, unless the card goes up.
    up: bool = False


class Suit:
    """Made by `suit`, which shares equal ones so that each works out its steps only once."""

    def __init__(self, high: int, low: int, runs: Runs, soft: bool) -> None:
        self.high = high  # The ranks on the two foundations.
        self.low = low
        self.runs = runs
        self.soft = soft
        self.state = high, low, runs
        self.columns = len(runs)
        self._takes: dict[int, list[Step]] = {}
        # The shortest run that fits on another, and the empty columns that moving it takes.
        self._join = min(
            ((b - t + 1, (t, b), onto) for t, b in runs for onto in runs if onto[0] == b + 1),
            default=None,
        )
        self.asks = self._empties_to_move(self._join[0]) if self._join else NEVER

    def __repr__(self) -> str:
        return f"<Suit {self.high} {self.low} {self.runs}>"

    @cached_property
    def joined(self) -> "Suit":
        """After the join that takes `asks` empty columns."""
        assert self._join
        count, run, onto = self._join
        return self._with(shifted(self.runs, (run, count, onto)))

    @cached_property
    def cards(self) -> int:
        """Two bits for each rank, which count its copies on columns and foundations."""
        spans = (*self.runs, (1, self.high), (1, self.low))
        return sum([(4 << 2 * bottom) - (1 << 2 * top) for top, bottom in spans]) // 3

    def wants(self, rank: int) -> bool:
        return rank - 1 in (self.high, self.low)

    def is_spare(self, rank: int) -> bool:
        """Whether a card can go up and is no use on the table, as any it could hold can go up."""
        return self.wants(rank) and rank <= self.low + 2

    def raised(self, rank: int, runs: Runs) -> "Suit":
        if rank == self.high + 1:
            return suit(rank, self.low, runs, self.soft)
        return suit(self.high, rank, runs, self.soft)

    def takes(self, rank: int) -> list[Step]:
        """The ways to take a card of this suit off the waste."""
        if (steps := self._takes.get(rank)) is None:
            runs, card = self.runs, (rank, rank)
            steps = self._takes[rank] = []
            if self.wants(rank):
                steps.append(Step(self.raised(rank, runs).cleared(), 0, runs, rank, up=True))
            if not self.is_spare(rank):
                holders: list[Run | None] = [r for r in dict.fromkeys(runs) if r[0] == rank + 1]
                for onto in holders or [None]:
                    after = self._with(adding(runs, card, onto))
                    steps.append(Step(after, 0 if onto else 1, runs, rank, target=onto))
        return steps

    @cached_property
    def steps(self) -> list[Step]:
        """The steps that leave the waste alone."""
        runs, rank = self.runs, self.high + 1
        steps = []
        for run in dict.fromkeys(runs):
            top, bottom = run
            if top == rank:
                after = self.raised(rank, without(runs, run)).cleared()
                steps.append(Step(after, 0, runs, rank, run, up=True))
            elif top < rank <= bottom:
                # Dig the card out: what covers it goes to an empty column.
                apart, rest = shifted(runs, (run, rank - top, None)), (rank, bottom)
                after = self.raised(rank, without(apart, rest)).cleared()
                empties = 1 + self._empties_to_move(rank - top)
                steps.append(Step(after, empties, apart, rank, rest, up=True))
            for onto in runs:
                if top < onto[0] <= bottom != onto[1]:
                    swapped = shifted(runs, (run, onto[0] - top, onto))
                    empties = self._empties_to_move(onto[0] - top)
                    steps.append(Step(self._with(swapped), empties, swapped))
        return steps

    @cached_property
    def staggerings(self) -> list[Step]:
        """The steps that trade cards between a run and a shorter one whose ranks lie inside it."""
        spread = _spread(self.runs)
        return [step for step in self.steps if not step.rank and _spread(step.runs) < spread]

    def forget_steps(self) -> None:
        self._takes = {}
        for name in ("joined", "steps", "staggerings"):
            vars(self).pop(name, None)

    def cleared(self) -> "Suit":
        """Once every spare card has gone up."""
        for run in self.runs:
            if run[0] > self.low + 2:
                break
            if self.wants(run[0]):
                return self.raised(run[0], without(self.runs, run)).cleared()
        return self

    def _with(self, runs: Runs) -> "Suit":
        return suit(self.high, self.low, runs, self.soft)

    def _empties_to_move(self, count: int) -> int:
        """Card by card, each further empty column doubles the length of run that can move."""
        return 0 if self.soft else (count - 1).bit_length()


def _spread(runs: Runs) -> int:
    return sum([(bottom - top) ** 2 for top, bottom in runs])


_made: dict[tuple[int, int, Runs, bool], Suit] = {}
MAX_SUITS = 50_000


def suit(high: int, low: int, runs: Runs, soft: bool) -> Suit:
    key = high, low, runs, soft
    if (made := _made.get(key)) is None:
        made = _made[key] = Suit(*key)
    return made


def trim() -> None:
    """Free the shared suits if there are many.

    Those in use stay right, but are no longer the same objects as their equals, so a search may
    then look at a position twice.
    """
    if len(_made) > MAX_SUITS:
        forgotten = list(_made.values())
        _made.clear()
        for part in forgotten:
            part.forget_steps()
