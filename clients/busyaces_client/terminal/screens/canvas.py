"""A grid of character cells to paint on, which remembers what lies under each."""

from functools import lru_cache
from itertools import groupby

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from busyaces.text import printable
from busyaces_client.terminal.places import Spot

Row = list[tuple[str, Style]]


class Canvas:
    def __init__(self, width: int, height: int, ground: Style) -> None:
        self.width, self.height = width, height
        self.rows: list[Row] = [[(" ", ground)] * width for _ in range(height)]
        self._areas: list[tuple[range, range, Spot | str]] = []

    def put(self, x: int, y: int, text: str, style: Style) -> int:
        """Write what fits, and give the column after it."""
        cells = _cells(text, style)
        start, end = max(x, 0), min(x + len(cells), self.width)
        if 0 <= y < self.height and start < end:
            self.rows[y][start:end] = cells[start - x : end - x]
        return x + len(cells)

    def mark(self, x: int, y: int, width: int, height: int, what: Spot | str) -> None:
        """A click here means those cards, or that key. A later mark covers an earlier one."""
        self._areas.append((range(x, x + width), range(y, y + height), what))

    def at(self, x: int, y: int) -> Spot | str | None:
        return next((what for xs, ys, what in reversed(self._areas) if x in xs and y in ys), None)

    def segments(self, y: int) -> list[Segment]:
        return [
            Segment("".join(character for character, _ in cells), style)
            for style, cells in groupby(self.rows[y], lambda cell: cell[1])
        ]


@lru_cache(4096)
def _cells(text: str, style: Style) -> Row:
    """A wide character takes two cells, of which the second is blank."""
    return [(part, style) for c in printable(text) for part in (c, "")[: cell_len(c)]]
