"""One suit's foundations and columns, and the steps that a search chooses between.

A step may stand for many moves. Moves that are never wrong are not offered as choices but made at
once: spare cards go up, and runs that fit together are joined.
"""

from functools import cached_property
from typing import NamedTuple

from busyaces.solver.model.runs import Run, Runs, add_cards, remove_cards, shifted

NEVER = 99  # Stands for "impossible" in a count of columns, moves or draws.


class Step(NamedTuple):
    """A rearrangement of one suit's columns, followed by at most one irreversible move."""

    after: "Suit"
    empties: int  # The number of empty columns that the step needs.
    runs: Runs  # The arrangement that the card is played from.
    rank: int = 0  # The card that is played, or 0 if the step only rearranges.
    source: Run | None = None  # None is the waste.
    target: Run | None = None  # None is an empty column, unless the card goes up.
    up: bool = False  # Whether the card goes to a foundation.


class Suit:
    """The cards of one suit on the foundations and the columns.

    Get one from `shared_suit`, so that equal suits are one object and compute their steps once.
    """

    def __init__(self, high: int, low: int, runs: Runs, soft: bool) -> None:
        self.high = high  # The ranks on the two foundations.
        self.low = low
        self.runs = runs
        self.soft = soft
        self.state = high, low, runs
        self.columns = len(runs)
        self._waste_steps: dict[int, list[Step]] = {}
        # The easiest join moves the shortest run that fits on another.
        self._join = min(
            ((b - t + 1, (t, b), onto) for t, b in runs for onto in runs if onto[0] == b + 1),
            default=None,
        )
        self.empties_to_join = self._empties_to_move(self._join[0]) if self._join else NEVER

    def __repr__(self) -> str:
        return f"<Suit {self.high} {self.low} {self.runs}>"

    @cached_property
    def joined(self) -> "Suit":
        """This suit after its easiest join, which needs `empties_to_join` empty columns."""
        assert self._join
        count, run, onto = self._join
        return self._with_runs(shifted(self.runs, (run, count, onto)))

    @cached_property
    def cards(self) -> int:
        """The suit's cards on columns and foundations, as a card set of ranks."""
        spans = (*self.runs, (1, self.high), (1, self.low))
        return sum([(4 << 2 * bottom) - (1 << 2 * top) for top, bottom in spans]) // 3

    def can_go_up(self, rank: int) -> bool:
        return rank - 1 in (self.high, self.low)

    def is_spare(self, rank: int) -> bool:
        """Whether a card can go up and is of no use on a column.

        That is so when every card that could be put on it can go up too.
        """
        return self.can_go_up(rank) and rank <= self.low + 2

    def with_card_up(self, rank: int, runs: Runs) -> "Suit":
        """This suit with `rank` on a foundation, and with `runs` as its columns."""
        if rank == self.high + 1:
            return shared_suit(rank, self.low, runs, self.soft)
        return shared_suit(self.high, rank, runs, self.soft)

    def waste_steps(self, rank: int) -> list[Step]:
        """The steps that lift a card of this suit off the waste."""
        if (steps := self._waste_steps.get(rank)) is None:
            runs, card = self.runs, (rank, rank)
            steps = self._waste_steps[rank] = []
            if self.can_go_up(rank):
                steps.append(
                    Step(self.with_card_up(rank, runs).with_spares_up(), 0, runs, rank, up=True)
                )
            if not self.is_spare(rank):
                holders: list[Run | None] = [r for r in dict.fromkeys(runs) if r[0] == rank + 1]
                for onto in holders or [None]:
                    after = self._with_runs(add_cards(runs, card, onto))
                    steps.append(Step(after, 0 if onto else 1, runs, rank, target=onto))
        return steps

    @cached_property
    def column_steps(self) -> list[Step]:
        """The steps that move cards from columns only, and leave the waste alone."""
        runs, rank = self.runs, self.high + 1
        steps = []
        for run in dict.fromkeys(runs):
            top, bottom = run
            if top == rank:
                after = self.with_card_up(rank, remove_cards(runs, run)).with_spares_up()
                steps.append(Step(after, 0, runs, rank, run, up=True))
            elif top < rank <= bottom:
                # Uncover the card by moving the cards on top of it to an empty column.
                split, rest = shifted(runs, (run, rank - top, None)), (rank, bottom)
                after = self.with_card_up(rank, remove_cards(split, rest)).with_spares_up()
                empties = 1 + self._empties_to_move(rank - top)
                steps.append(Step(after, empties, split, rank, rest, up=True))
            for onto in runs:
                if top < onto[0] <= bottom != onto[1]:
                    swapped = shifted(runs, (run, onto[0] - top, onto))
                    empties = self._empties_to_move(onto[0] - top)
                    steps.append(Step(self._with_runs(swapped), empties, swapped))
        return steps

    @cached_property
    def unnesting_steps(self) -> list[Step]:
        """The steps that swap cards between a run and a shorter one whose ranks lie inside it."""
        lengths = _squared_lengths(self.runs)
        return [
            step
            for step in self.column_steps
            if not step.rank and _squared_lengths(step.runs) < lengths
        ]

    def forget_steps(self) -> None:
        self._waste_steps = {}
        for name in ("joined", "column_steps", "unnesting_steps"):
            vars(self).pop(name, None)

    def with_spares_up(self) -> "Suit":
        """This suit after every spare card on its columns has gone up."""
        for run in self.runs:
            if run[0] > self.low + 2:
                break
            if self.can_go_up(run[0]):
                return self.with_card_up(run[0], remove_cards(self.runs, run)).with_spares_up()
        return self

    def _with_runs(self, runs: Runs) -> "Suit":
        return shared_suit(self.high, self.low, runs, self.soft)

    def _empties_to_move(self, count: int) -> int:
        """The empty columns needed to move a run. Each one doubles the length that can move."""
        return 0 if self.soft else (count - 1).bit_length()


def _squared_lengths(runs: Runs) -> int:
    return sum([(bottom - top) ** 2 for top, bottom in runs])


_cache: dict[tuple[int, int, Runs, bool], Suit] = {}
MAX_SUITS = 50_000


def shared_suit(high: int, low: int, runs: Runs, soft: bool) -> Suit:
    key = high, low, runs, soft
    if (suit := _cache.get(key)) is None:
        suit = _cache[key] = Suit(*key)
    return suit


def trim_cache() -> None:
    """Empty the cache of shared suits if it has grown too large.

    Suits that are in use stay valid, but are no longer the same objects as their equals, so a
    search may then look at a position twice.
    """
    if len(_cache) > MAX_SUITS:
        forgotten = list(_cache.values())
        _cache.clear()
        for suit in forgotten:
            suit.forget_steps()
