"""Lays out the whole screen: the top bar, the table, the message and the key bar."""

import textwrap

from rich.cells import cell_len, set_cell_size

from busyaces.text import printable
from busyaces_client.terminal.screens.canvas import Canvas
from busyaces_client.terminal.screens.scene import Scene
from busyaces_client.terminal.screens.table_painter import TablePainter
from busyaces_client.terminal.screens.theme import Part, Theme

MIN_WIDTH, MIN_HEIGHT = 80, 24

_KEY_NAMES = {" ": "space", "escape": "esc", "left": "←", "right": "→"}
_MESSAGE_ROWS = 4


def fits(width: int, height: int) -> bool:
    return width >= MIN_WIDTH and height >= MIN_HEIGHT


def draw_scene(scene: Scene, theme: Theme, width: int, height: int) -> Canvas:
    """Paint the scene on a new canvas. If that is too small, paint a request to enlarge it."""
    canvas = Canvas(width, height, theme.part(Part.FELT))
    if not fits(width, height):
        complaint = (
            f"Too small: {width}x{height}. Enlarge to {MIN_WIDTH}x{MIN_HEIGHT}, or use --plain."
        )
        for y, line in enumerate(textwrap.wrap(complaint, max(width, 1))):
            canvas.put(0, y, line, theme.part(Part.STRONG))
        return canvas
    TablePainter(canvas, theme, scene).paint()
    _draw_top_bar(canvas, theme, scene)
    _draw_message(canvas, theme, scene)
    _draw_key_bar(canvas, theme, scene)
    return canvas


def _draw_top_bar(canvas: Canvas, theme: Theme, scene: Scene) -> None:
    canvas.put(0, 0, " " * canvas.width, theme.part(Part.BAR))
    end = canvas.width - sum(len(label + value) + 3 for label, value in scene.figures)
    x = canvas.put(1, 0, "Busy Aces", theme.part(Part.KEY)) + 2
    title = printable(scene.title)
    if cell_len(title) > end - x:
        title = set_cell_size(title, end - x - 1) + "…"
    canvas.put(x, 0, title, theme.part(Part.BAR))
    for label, value in scene.figures:
        end = canvas.put(end + 1, 0, label + " ", theme.part(Part.BAR))
        end = canvas.put(end, 0, value, theme.part(Part.FIGURE)) + 1


def _draw_message(canvas: Canvas, theme: Theme, scene: Scene) -> None:
    text = theme.with_suits(scene.message[:1000])
    lines = textwrap.wrap(text, canvas.width - 2, max_lines=_MESSAGE_ROWS, placeholder="…")
    style = theme.part(Part.ALARM if scene.alarm else Part.FELT)
    for y, line in enumerate(lines, canvas.height - 1 - len(lines)):
        canvas.put(0, y, f" {line}".ljust(canvas.width), style)


def _draw_key_bar(canvas: Canvas, theme: Theme, scene: Scene) -> None:
    x, y = 1, canvas.height - 1
    canvas.put(0, y, " " * canvas.width, theme.part(Part.BAR))
    for key, label in scene.keys:
        start = x
        x = canvas.put(x, y, _KEY_NAMES.get(key, key), theme.part(Part.KEY))
        x = canvas.put(x + 1, y, theme.with_suits(label), theme.part(Part.BAR))
        canvas.mark(start, y, x - start, 1, key)
        x += 2
    room = canvas.width - x - 1
    if scene.progress is not None and room > 4:
        done = round(room * scene.progress)
        x = canvas.put(x, y, "━" * done, theme.part(Part.FIGURE))
        canvas.put(x, y, "─" * (room - done), theme.part(Part.BAR))
