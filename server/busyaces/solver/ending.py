"""Play once the stock is empty, when nothing is hidden any more."""

from busyaces.solver.tables import Position, onward
from busyaces.solver.turn import Line


def _progress(line: Line) -> tuple[bool, int, int]:
    table, waste = line[0]
    return not waste, sum([part.high + part.low for part in table]), -len(waste)


def best_ending(start: Line, most: int, seen: set[Position]) -> Line:
    """A line that clears the waste, which wins. Failing that, the line with the best score.

    It looks at `most` positions, and at none that is in `seen`, to which it adds.
    """
    best, progress = start, _progress(start)
    lines = [start]
    while lines and most and not progress[0]:
        most -= 1
        line = lines.pop()
        if (reached := _progress(line)) > progress:
            best, progress = line, reached
        for position, _, _ in reversed(list(onward(line[0]))):
            if position not in seen:
                seen.add(position)
                lines.append((position, line))
    return best
