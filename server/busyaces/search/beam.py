"""Looking for a win with the stock in view: the best few positions are kept after each draw."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush, nsmallest
from itertools import count

from busyaces.search.crowding import Deadlines
from busyaces.search.tables import Position, empties_of, onward

Line = tuple[Position, "Line | None"]  # A position, and the line that led to it.


def unrolled(line: Line | None) -> list[Position]:
    positions = []
    while line:
        position, line = line
        positions.append(position)
    return positions[::-1]


def cost(position: Position) -> float:
    table, waste = position
    return sum([20 - (c & 15) for c in waste]) - 30 * empties_of(table)


def beam(
    start: Position, stock: bytes, width: int, tick: Callable[[], None]
) -> list[Position] | None:
    deadlines = Deadlines(stock)
    order = count()
    lines: list[Line] = [(start, None)]
    for drawn in range(len(stock) + 1):
        last = drawn == len(stock)
        frontier = [(cost(line[0]), next(order), line) for line in lines]
        heapify(frontier)
        found = frontier.copy()
        seen = {line[0] for line in lines}
        for _ in range(width * (200 if last else 6)):
            if not frontier:
                break
            tick()
            line = heappop(frontier)[2]
            if last and not line[0][1]:
                return unrolled(line)
            for position, _, _ in onward(line[0]):
                if position not in seen:
                    seen.add(position)
                    entry = cost(position), next(order), (position, line)
                    heappush(frontier, entry)
                    found.append(entry)
        card = stock[drawn : drawn + 1]
        found = [e for e in found if deadlines[e[2][0][1] + card][0] > drawn]
        lines = [((l[0][0], l[0][1] + card), l) for _, _, l in nsmallest(width, found)]
    return None
