"""One suit's columns, and the fewest moves that rearrange them.

Cards build only in suit, so suits share nothing but the number of columns. Every move between
columns can be played backwards, so rearranging never gives anything up.
"""

from collections.abc import Iterator
from functools import lru_cache
from heapq import heappop, heappush

Run = tuple[int, int]  # The ranks of a column's top and bottom cards.
Runs = tuple[Run, ...]  # Sorted.
Shift = tuple[Run, int, Run | None]  # From a run, so many cards, onto a run or an empty column.


def without(runs: Runs, run: Run, count: int = 1) -> Runs:
    """The runs once `count` cards have left the top of one."""
    rest = list(runs)
    rest.remove(run)
    if run[0] + count <= run[1]:
        rest.append((run[0] + count, run[1]))
        rest.sort()
    return tuple(rest)


def adding(runs: Runs, cards: Run, onto: Run | None) -> Runs:
    """The runs once cards have come onto one, or into an empty column."""
    rest = [*runs, (cards[0], (onto or cards)[1])]
    if onto:
        rest.remove(onto)
    rest.sort()
    return tuple(rest)


def shifted(runs: Runs, shift: Shift) -> Runs:
    run, count, onto = shift
    return adding(without(runs, run, count), (run[0], run[0] + count - 1), onto)


def shifts(runs: Runs, room: int, soft: bool) -> Iterator[Shift]:
    """Every single move that changes the runs, when the suit may use `room` columns."""
    for run in dict.fromkeys(runs):
        top, bottom = run
        most = bottom - top + 1 if soft else 1
        for onto in runs:
            if 0 < onto[0] - top <= most:
                yield run, onto[0] - top, onto
        if len(runs) < room:
            for count in range(1, min(most, bottom - top) + 1):
                yield run, count, None


@lru_cache(maxsize=4096)
def route(start: Runs, goal: Runs, room: int, soft: bool) -> tuple[Shift, ...] | None:
    """A shortest way between two arrangements of the same cards, or None if `room` is too few."""
    kept = {bottom: top for top, bottom in reversed(goal)}

    def least(runs: Runs) -> int:
        misplaced = [max(0, kept.get(bottom, bottom + 1) - top) for top, bottom in runs]
        return sum(map(bool, misplaced) if soft else misplaced)

    frontier: list[tuple[int, int, Runs]] = [(0, 0, start)]
    ways: dict[Runs, tuple[Shift, ...]] = {start: ()}
    while frontier:
        runs = heappop(frontier)[2]
        way = ways[runs]
        if runs == goal:
            return way
        for shift in shifts(runs, room, soft):
            after = shifted(runs, shift)
            if after not in ways or len(ways[after]) > len(way) + 1:
                ways[after] = (*way, shift)
                heappush(frontier, (len(way) + 1 + least(after), -len(way), after))
    return None
