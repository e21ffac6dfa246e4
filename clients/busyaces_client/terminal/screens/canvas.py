"""A grid of character cells to paint on, which also records what a click on each means."""

from functools import lru_cache
from itertools import groupby

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from busyaces.game.typed_moves.places import Spot
from busyaces.text import printable

CanvasRow = list[tuple[str, Style]]


class Canvas:
    def __init__(self, width: int, height: int, background: Style) -> None:
        self.width, self.height = width, height
        self.rows: list[CanvasRow] = [[(" ", background)] * width for _ in range(height)]
        self._click_areas: list[tuple[range, range, Spot | str]] = []

    def put(self, x: int, y: int, text: str, style: Style) -> int:
        """Write as much of the text as fits, and return the x position after its end."""
        cells = _cells(text, style)
        start, end = max(x, 0), min(x + len(cells), self.width)
        if 0 <= y < self.height and start < end:
            self.rows[y][start:end] = cells[start - x : end - x]
        return x + len(cells)

    def mark(self, x: int, y: int, width: int, height: int, meaning: Spot | str) -> None:
        """Make a click in this area mean a spot or a key. Later areas cover earlier ones."""
        self._click_areas.append((range(x, x + width), range(y, y + height), meaning))

    def at(self, x: int, y: int) -> Spot | str | None:
        """The spot or key that a click on this cell means, if any."""
        return next(
            (meaning for xs, ys, meaning in reversed(self._click_areas) if x in xs and y in ys),
            None,
        )

    def segments(self, y: int) -> list[Segment]:
        return [
            Segment("".join(character for character, _ in cells), style)
            for style, cells in groupby(self.rows[y], lambda cell: cell[1])
        ]


@lru_cache(4096)
def _cells(text: str, style: Style) -> CanvasRow:
    """Split text into cells. A wide character takes two, and the second is empty."""
    return [(part, style) for c in printable(text) for part in (c, "")[: cell_len(c)]]
