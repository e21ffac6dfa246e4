"""What opens over the table: a menu, a question, a page to read."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from busyaces.game.errors import Refusal
from busyaces.game.text import printable
from busyaces_client.terminal.screens.look import GOLD, Look
from busyaces_client.terminal.wording import sentence

T = TypeVar("T")


class _Dialog(ModalScreen[T | None], Generic[T]):
    """Escape gives None."""

    def __init__(self, heading: str, body: str) -> None:
        super().__init__()
        self._heading, self._body = heading, body

    def _box(self, footing: str) -> Vertical:
        box = Vertical(classes="box")
        box.border_title = Text(printable(self._heading))
        box.border_subtitle = Text(footing)
        return box

    def _text(self, text: str) -> Text:
        lines = "\n".join(map(printable, text.splitlines()))
        return Text(Look(colourless=self.app.no_color).with_suits(lines))

    def _close(self, answer: T | None = None) -> None:
        if self.is_active:  # A second key may have been on its way.
            self.dismiss(answer)

    def key_escape(self) -> None:
        self._close()


class Menu(_Dialog[int]):
    """Gives the index of the choice. A choice is its key, which may be empty, and its words."""

    def __init__(
        self, heading: str, body: str, choices: Sequence[tuple[str, str]], start: int = 0
    ) -> None:
        super().__init__(heading, body)
        self._choices, self._start = choices, start

    def compose(self) -> ComposeResult:
        with self._box("esc closes") as box:
            box.set_class(any(len(words) > 56 for _, words in self._choices), "wide")
            if self._body:
                yield Static(self._text(self._body), classes="body")
            options = OptionList(
                *(
                    Text.assemble((f"{key}  " if key else "", "bold"), printable(words))
                    for key, words in self._choices
                )
            )
            options.highlighted = self._start
            yield options

    def on_key(self, event: events.Key) -> None:
        keys = [key for key, _ in self._choices]
        if event.key in keys:
            self._close(keys.index(event.key))
        elif event.key == "q":
            self._close()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._close(event.option_index)


class Question(_Dialog[T]):
    """Stays open, with the cause, for as long as `read` refuses the answer."""

    def __init__(
        self, heading: str, body: str, read: Callable[[str], T], proposal: str = "", most: int = 80
    ) -> None:
        super().__init__(heading, body)
        self._read, self._proposal, self._most = read, proposal, most

    def compose(self) -> ComposeResult:
        with self._box("enter confirms, esc closes"):
            yield Static(self._text(self._body), classes="body")
            yield Input(self._proposal, max_length=self._most, restrict=r"[^\x00-\x1f\x7f-\x9f]*")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self._close(self._read(event.value.strip()))
        except Refusal as refusal:
            self.query_one(".body", Static).update(self._text(sentence(refusal.message)))


class Page(_Dialog[None]):
    """Text to read. With `later`, that text takes its place once it is ready."""

    def __init__(
        self, heading: str, body: str, later: Callable[[], Awaitable[str]] | None = None
    ) -> None:
        super().__init__(heading, body)
        self._later = later

    def compose(self) -> ComposeResult:
        text = self._text(self._body)
        text.highlight_regex(r"(?m)^  \S+( \S+)*(?=  )", f"bold {GOLD}")  # The keys in a list.
        with self._box("↑ ↓ scroll, esc closes" if "\n\n" in self._body else "esc closes"):
            yield VerticalScroll(Static(text))

    def on_mount(self) -> None:
        if self._later:
            self.run_worker(self._fill(self._later))

    async def _fill(self, later: Callable[[], Awaitable[str]]) -> None:
        try:
            text = await later()
        except (Refusal, OSError) as error:
            text = sentence(str(error))
        self.query_one(Static).update(self._text(text))

    def on_key(self, event: events.Key) -> None:
        if event.key in ("q", "enter", "space", "question_mark"):
            self._close()

    def on_click(self) -> None:
        self._close()
