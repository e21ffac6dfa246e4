"""The runs in one suit's columns, and the fewest moves that rearrange them.

Cards build only in suit, so suits share nothing but the number of columns. Every move between
columns can be played backwards, so rearranging never loses a game.
"""

from collections.abc import Iterator
from functools import lru_cache
from heapq import heappop, heappush

Run = tuple[int, int]  # The ranks of a column's top and bottom cards.
Runs = tuple[Run, ...]  # The runs of one suit, sorted.
# A move between columns: the source, the number of cards, and the target (None if it is empty).
Shift = tuple[Run, int, Run | None]


def remove_cards(runs: Runs, run: Run, count: int = 1) -> Runs:
    """The runs after `count` cards have left the top of `run`."""
    rest = list(runs)
    rest.remove(run)
    if run[0] + count <= run[1]:
        rest.append((run[0] + count, run[1]))
        rest.sort()
    return tuple(rest)


def add_cards(runs: Runs, cards: Run, onto: Run | None) -> Runs:
    """The runs after `cards` have been put on the run `onto`, or in an empty column for None."""
    rest = [*runs, (cards[0], (onto or cards)[1])]
    if onto:
        rest.remove(onto)
    rest.sort()
    return tuple(rest)


def shifted(runs: Runs, shift: Shift) -> Runs:
    run, count, onto = shift
    return add_cards(remove_cards(runs, run, count), (run[0], run[0] + count - 1), onto)


def legal_shifts(runs: Runs, max_columns: int, soft: bool) -> Iterator[Shift]:
    """Every single move that changes the runs, if the suit may use `max_columns` columns."""
    for run in dict.fromkeys(runs):
        top, bottom = run
        max_cards = bottom - top + 1 if soft else 1
        for onto in runs:
            if 0 < onto[0] - top <= max_cards:
                yield run, onto[0] - top, onto
        if len(runs) < max_columns:
            for count in range(1, min(max_cards, bottom - top) + 1):
                yield run, count, None


@lru_cache(maxsize=4096)
def shortest_route(
    start: Runs, goal: Runs, max_columns: int, soft: bool
) -> tuple[Shift, ...] | None:
    """The fewest moves between two arrangements of the same cards, found by A* search.

    The result is None if `max_columns` columns are too few.
    """
    goal_tops = {bottom: top for top, bottom in reversed(goal)}

    def estimate(runs: Runs) -> int:
        misplaced = [max(0, goal_tops.get(bottom, bottom + 1) - top) for top, bottom in runs]
        return sum(map(bool, misplaced) if soft else misplaced)

    frontier: list[tuple[int, int, Runs]] = [(0, 0, start)]
    routes: dict[Runs, tuple[Shift, ...]] = {start: ()}
    while frontier:
        runs = heappop(frontier)[2]
        route = routes[runs]
        if runs == goal:
            return route
        for shift in legal_shifts(runs, max_columns, soft):
            after = shifted(runs, shift)
            if after not in routes or len(routes[after]) > len(route) + 1:
                routes[after] = (*route, shift)
                heappush(frontier, (len(route) + 1 + estimate(after), -len(route), after))
    return None
