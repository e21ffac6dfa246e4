"""A whole screen: the table, with the bars and the message around it."""

import textwrap

from rich.cells import cell_len, set_cell_size

from busyaces.text import printable
from busyaces_client.terminal.screens.canvas import Canvas
from busyaces_client.terminal.screens.scene import Scene
from busyaces_client.terminal.screens.table_painter import Table
from busyaces_client.terminal.screens.theme import Look

LEAST_WIDTH, LEAST_HEIGHT = 80, 24

_KEY_NAMES = {" ": "space", "escape": "esc", "left": "←", "right": "→"}
_MESSAGE_ROWS = 4


def fits(width: int, height: int) -> bool:
    return width >= LEAST_WIDTH and height >= LEAST_HEIGHT


def picture(scene: Scene, look: Look, width: int, height: int) -> Canvas:
    canvas = Canvas(width, height, look.part("felt"))
    if not fits(width, height):
        need = (
            f"Too small: {width}x{height}. Enlarge to {LEAST_WIDTH}x{LEAST_HEIGHT}, or use --plain."
        )
        for y, line in enumerate(textwrap.wrap(need, max(width, 1))):
            canvas.put(0, y, line, look.part("strong"))
        return canvas
    Table(canvas, look, scene).paint()
    _heading(canvas, look, scene)
    _message(canvas, look, scene)
    _keys(canvas, look, scene)
    return canvas


def _heading(canvas: Canvas, look: Look, scene: Scene) -> None:
    canvas.put(0, 0, " " * canvas.width, look.part("bar"))
    end = canvas.width - sum(len(label + value) + 3 for label, value in scene.figures)
    x = canvas.put(1, 0, "Busy Aces", look.part("key")) + 2
    title = printable(scene.title)
    if cell_len(title) > end - x:
        title = set_cell_size(title, end - x - 1) + "…"
    canvas.put(x, 0, title, look.part("bar"))
    for label, value in scene.figures:
        end = canvas.put(end + 1, 0, label + " ", look.part("bar"))
        end = canvas.put(end, 0, value, look.part("figure")) + 1


def _message(canvas: Canvas, look: Look, scene: Scene) -> None:
    text = look.with_suits(scene.message[:1000])
    lines = textwrap.wrap(text, canvas.width - 2, max_lines=_MESSAGE_ROWS, placeholder="…")
    style = look.part("alarm" if scene.alarm else "felt")
    for y, line in enumerate(lines, canvas.height - 1 - len(lines)):
        canvas.put(0, y, f" {line}".ljust(canvas.width), style)


def _keys(canvas: Canvas, look: Look, scene: Scene) -> None:
    x, y = 1, canvas.height - 1
    canvas.put(0, y, " " * canvas.width, look.part("bar"))
    for key, deed in scene.keys:
        start = x
        x = canvas.put(x, y, _KEY_NAMES.get(key, key), look.part("key"))
        x = canvas.put(x + 1, y, look.with_suits(deed), look.part("bar"))
        canvas.mark(start, y, x - start, 1, key)
        x += 2
    room = canvas.width - x - 1
    if scene.progress is not None and room > 4:
        done = round(room * scene.progress)
        x = canvas.put(x, y, "━" * done, look.part("figure"))
        canvas.put(x, y, "─" * (room - done), look.part("bar"))
