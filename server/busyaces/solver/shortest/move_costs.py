"""One suit's steps with their costs, for a search that counts moves.

Every win draws the whole stock and puts every card up once. So wins differ only in their moves to
columns, and a step's cost is the number of those. A join costs moves, so here it is a step of its
own and is never automatic.
"""

from functools import cache, lru_cache

from busyaces.solver.model.runs import add_cards, remove_cards, shifted
from busyaces.solver.model.suits import NEVER, Step, Suit, shared_suit


@cache
def moves_to_carry(count: int, empties: int) -> int:
    """Enough moves to carry a run onto another card by card, or NEVER if columns are too few."""
    if count == 1:
        return 1
    splits = range(1, count if empties else 0)
    moves = [
        2 * moves_to_carry(n, empties - 1) + moves_to_carry(count - n, empties - 1) for n in splits
    ]
    return min([NEVER, *moves])


@lru_cache(maxsize=50_000)
def waste_steps_with_costs(suit: Suit, rank: int, has_empty: bool) -> list[tuple[int, Step]]:
    """The steps that lift a card of this suit off the waste, each after its cost."""
    steps = [step for step in suit.waste_steps(rank) if not step.empties]
    if has_empty:
        alone = shared_suit(
            suit.high, suit.low, add_cards(suit.runs, (rank, rank), None), suit.soft
        )
        steps.append(Step(alone, 1, suit.runs, rank))
    return [(0 if step.up else 1, step) for step in steps]


@lru_cache(maxsize=50_000)
def column_steps_with_costs(suit: Suit, empties: int) -> list[tuple[int, Step]]:
    """The steps that leave the waste alone, each after its cost."""

    def cost(count: int, free: int) -> int:
        return NEVER if free < 0 else 1 if suit.soft else moves_to_carry(count, free)

    runs, rank = suit.runs, suit.high + 1
    steps = []
    for run in dict.fromkeys(runs):
        top, bottom = run
        if top <= rank <= bottom:
            rest, moves, split = (rank, bottom), 0, runs
            if top < rank:
                moves, split = (
                    cost(rank - top, empties - 1),
                    shifted(runs, (run, rank - top, None)),
                )
            if moves < NEVER:
                after = suit.with_card_up(rank, remove_cards(split, rest)).with_spares_up()
                steps.append((moves, Step(after, empties, split, rank, rest, up=True)))
        for onto in runs:
            fits = top < onto[0] <= bottom + 1 and bottom != onto[1]
            if fits and (moves := cost(onto[0] - top, empties)) < NEVER:
                moved = shifted(runs, (run, onto[0] - top, onto))
                after = shared_suit(suit.high, suit.low, moved, suit.soft)
                steps.append((moves, Step(after, empties, moved)))
    return steps
