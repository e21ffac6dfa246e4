"""The Textual widget that displays a `Scene`."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from busyaces_client.terminal.screens.canvas import Canvas
from busyaces_client.terminal.screens.layout import draw_scene
from busyaces_client.terminal.screens.scene import Scene
from busyaces_client.terminal.screens.theme import Part, Theme


class TableWidget(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "TableWidget { width: 100%; height: 100%; }"

    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas(0, 0, Theme().part(Part.FELT))
        self._shown: tuple[Scene, Theme] | None = None

    def show(self, scene: Scene, four_colours: bool) -> None:
        shown = scene, Theme(four_colours, self.app.no_color)
        if shown != self._shown:
            self._shown = shown
            self._paint()

    def on_resize(self) -> None:
        self._paint()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if y >= self.canvas.height:
            return Strip.blank(self.size.width, self.rich_style)
        return Strip(self.canvas.segments(y), self.canvas.width)

    def _paint(self) -> None:
        if not self._shown:
            return
        before, self.canvas = self.canvas, draw_scene(*self._shown, *self.size)
        # Redraw only the rows that changed, which keeps play quick over ssh.
        for y, row in enumerate(self.canvas.rows):
            if y >= before.height or row != before.rows[y]:
                self.refresh(Region(0, y, self.canvas.width, 1))
