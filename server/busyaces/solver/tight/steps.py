"""The real game's moves, several at a time. FROZEN: see the package's docstring.

Each function gives only what legal moves can reach. None has to give all of that, because these
steps serve to find a win and never to rule one out.
"""

from collections.abc import Iterator
from functools import lru_cache

FrozenRun = tuple[int, int]  # The ranks of a column's top and bottom cards.
FrozenSuit = tuple[
    int, int, tuple[FrozenRun, ...]
]  # The higher and lower foundations, and the sorted runs.
Option = tuple[int, FrozenSuit]  # The empty columns that a step needs, and the suit after it.
FrozenBoard = tuple[FrozenSuit, ...]
FrozenNode = tuple[
    FrozenBoard, bytes, "FrozenNode | None"
]  # A board, its waste, and the node one step before.

COLUMNS = 12


def columns_used(board: FrozenBoard) -> int:
    a, b, c, d = board
    return len(a[2]) + len(b[2]) + len(c[2]) + len(d[2])


def boards_after(board: FrozenBoard, index: int, rank: int, soft: bool) -> list[FrozenBoard]:
    """The boards after lifting a card of one suit, or after its column steps for rank 0."""
    if not (found := options(board[index], rank, soft)):
        return []
    empties, before, behind = COLUMNS - columns_used(board), board[:index], board[index + 1 :]
    return [(*before, after, *behind) for needed, after in found if needed <= empties]


@lru_cache(maxsize=50_000)  # No work is counted here, so what it remembers changes no answer.
def options(suit: FrozenSuit, rank: int, soft: bool) -> tuple[Option, ...]:
    return tuple(lifts(suit, rank) if rank else column_steps(suit, soft))


def lifts(suit: FrozenSuit, rank: int) -> Iterator[Option]:
    """The ways to lift a card of this suit off the waste."""
    high, low, runs = suit
    if rank - 1 in (high, low):
        yield 0, _with_card_up(high, low, rank, runs)
        if rank <= low + 2:
            return  # Any card that it could hold can go up too.
    holders = [run for run in runs if run[0] == rank + 1]
    for run in holders:
        yield 0, (high, low, _replaced(runs, [run], [(rank, run[1])]))
    if not holders:
        yield 1, (high, low, _replaced(runs, [], [(rank, rank)]))


def column_steps(suit: FrozenSuit, soft: bool) -> Iterator[Option]:
    """The ways to put a card up from a column, or to move cards from one run onto another."""
    high, low, runs = suit
    rank = high + 1
    for run in runs:
        top, bottom = run
        if top <= rank <= bottom:
            # Any cards that cover it go to an empty column first.
            empties = 0 if top == rank else 1 + _empties_to_move(rank - top, soft)
            rest = _replaced(runs, [run], [(top, rank - 1), (rank + 1, bottom)])
            yield empties, _with_card_up(high, low, rank, rest)
        for onto in runs:
            if top < onto[0] <= bottom + 1 and bottom != onto[1]:
                rest = _replaced(runs, [run, onto], [(onto[0], bottom), (top, onto[1])])
                yield _empties_to_move(onto[0] - top, soft), (high, low, rest)


def with_spares_up(suit: FrozenSuit) -> FrozenSuit:
    """The suit after every card that is of no use on a column has gone up."""
    high, low, runs = suit
    for run in runs:
        top, bottom = run
        if top <= low + 2 and top - 1 in (high, low):
            return _with_card_up(high, low, top, _replaced(runs, [run], [(top + 1, bottom)]))
    return suit


def _with_card_up(high: int, low: int, rank: int, runs: tuple[FrozenRun, ...]) -> FrozenSuit:
    return with_spares_up((rank, low, runs) if rank == high + 1 else (high, rank, runs))


def _replaced(
    runs: tuple[FrozenRun, ...], old: list[FrozenRun], new: list[FrozenRun]
) -> tuple[FrozenRun, ...]:
    rest = [*runs, *[run for run in new if run[0] <= run[1]]]
    for run in old:
        rest.remove(run)
    return tuple(sorted(rest))


def _empties_to_move(count: int, soft: bool) -> int:
    """The empty columns needed to move a run. In classic, each one doubles the length."""
    return 0 if soft else (count - 1).bit_length()
