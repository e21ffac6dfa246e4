"""A suit's steps for a search that counts moves: no runs are joined unasked, and each has a price.

Every win draws the whole stock and puts every card up once. So wins differ only in their moves to
columns, and those are the price.
"""

from functools import cache, lru_cache

from busyaces.solver.runs import adding, shifted, without
from busyaces.solver.suits import NEVER, Step, Suit, suit


@cache
def carrying(count: int, empties: int) -> int:
    """Moves enough to carry a run onto another card by card, or NEVER if columns are too few."""
    if count == 1:
        return 1
    parts = range(1, count if empties else 0)
    moves = [2 * carrying(n, empties - 1) + carrying(count - n, empties - 1) for n in parts]
    return min([NEVER, *moves])


@lru_cache(maxsize=50_000)
def priced_takes(part: Suit, rank: int, has_empty: bool) -> list[tuple[int, Step]]:
    """The ways to take a card of this suit off the waste."""
    steps = [step for step in part.takes(rank) if not step.empties]
    if has_empty:
        alone = suit(part.high, part.low, adding(part.runs, (rank, rank), None), part.soft)
        steps.append(Step(alone, 1, part.runs, rank))
    return [(0 if step.up else 1, step) for step in steps]


@lru_cache(maxsize=50_000)
def priced_steps(part: Suit, empties: int) -> list[tuple[int, Step]]:
    """The steps that leave the waste alone."""

    def price(count: int, spare: int) -> int:
        return NEVER if spare < 0 else 1 if part.soft else carrying(count, spare)

    runs, rank = part.runs, part.high + 1
    steps = []
    for run in dict.fromkeys(runs):
        top, bottom = run
        if top <= rank <= bottom:
            rest, moves, apart = (rank, bottom), 0, runs
            if top < rank:
                moves, apart = (
                    price(rank - top, empties - 1),
                    shifted(runs, (run, rank - top, None)),
                )
            if moves < NEVER:
                after = part.raised(rank, without(apart, rest)).cleared()
                steps.append((moves, Step(after, empties, apart, rank, rest, up=True)))
        for onto in runs:
            fits = top < onto[0] <= bottom + 1 and bottom != onto[1]
            if fits and (moves := price(onto[0] - top, empties)) < NEVER:
                moved = shifted(runs, (run, onto[0] - top, onto))
                after = suit(part.high, part.low, moved, part.soft)
                steps.append((moves, Step(after, empties, moved)))
    return steps
