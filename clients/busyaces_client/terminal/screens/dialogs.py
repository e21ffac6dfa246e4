"""What opens over the table: a menu, a question, a page to read."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from busyaces.game.errors import Refusal
from busyaces.text import printable
from busyaces_client.terminal.screens.input_queue import Inbox
from busyaces_client.terminal.screens.theme import GOLD, Look
from busyaces_client.terminal.wording import sentence

T = TypeVar("T")


class Dialog(ModalScreen[None], Generic[T]):
    def __init__(self, heading: str, body: str) -> None:
        super().__init__()
        self._heading, self._body = heading, body
        self._inbox = Inbox()
        self._answers: list[T | None] = []

    async def answer(self, inbox: Inbox) -> T | None:
        """Escape gives None."""
        self._inbox = inbox
        self.set_focus(self.focus_chain[0])
        while not self._answers:
            key = await inbox.get()
            if key == "escape":
                return None
            # Other keys, such as the arrows, do what they do in the focused widget.
            if isinstance(key, str) and not self._take(key) and key in self.active_bindings:
                bound = self.active_bindings[key]
                await self.app.run_action(bound.binding.action, bound.node)
        return self._answers[0]

    def _take(self, key: str) -> bool:
        """Whether the key has a meaning of its own here."""
        raise NotImplementedError

    def _give(self, answer: T | None) -> None:
        self._answers.append(answer)
        self._inbox.wake()

    def _box(self, footing: str) -> Vertical:
        box = Vertical(classes="box")
        box.border_title = Text(printable(self._heading))
        box.border_subtitle = Text(footing)
        return box

    def _text(self, text: str) -> Text:
        lines = "\n".join(map(printable, text.splitlines()))
        return Text(Look(colourless=self.app.no_color).with_suits(lines))


class Menu(Dialog[int]):
    """Gives the index of the choice. A choice is its key, which may be empty, and its words."""

    def __init__(
        self, heading: str, body: str, choices: Sequence[tuple[str, str]], start: int | None = 0
    ) -> None:
        super().__init__(heading, body)
        self._choices, self._start = choices, start

    def compose(self) -> ComposeResult:
        with self._box("esc closes") as box:
            box.set_class(any(len(words) > 48 for _, words in self._choices), "wide")
            if self._body:
                yield Static(self._text(self._body), classes="body")
            yield OptionList(
                *(
                    Text.assemble((f"{key}  " if key else "", "bold"), printable(words))
                    for key, words in self._choices
                )
            )

    def on_mount(self) -> None:
        self.query_one(OptionList).highlighted = self._start

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._give(event.option_index)

    def _take(self, key: str) -> bool:
        keys = [shortcut for shortcut, _ in self._choices]
        highlighted = self.query_one(OptionList).highlighted
        if key.lower() in keys:
            self._give(keys.index(key.lower()))
        elif key == "enter" and highlighted is not None:
            self._give(highlighted)
        elif key == "q":
            self._give(None)
        return bool(self._answers)


class Question(Dialog[T]):
    """Stays open, with the cause, for as long as `read` refuses the answer."""

    def __init__(
        self, heading: str, body: str, read: Callable[[str], T], proposal: str = "", most: int = 80
    ) -> None:
        super().__init__(heading, body)
        self._read, self._proposal, self._most = read, proposal, most

    def compose(self) -> ComposeResult:
        with self._box("enter confirms, esc closes"):
            yield Static(self._text(self._body), classes="body")
            yield Input(
                self._proposal,
                max_length=self._most,
                restrict=r"[^\x00-\x1f\x7f-\x9f]*",
                select_on_focus=False,
            )

    def on_mount(self) -> None:
        self.query_one(Input).select_all()

    def _take(self, key: str) -> bool:
        field = self.query_one(Input)
        if len(key) == 1:
            field.replace(key, *field.selection)
        elif key == "enter":
            try:
                self._give(self._read(field.value.strip()))
            except Refusal as refusal:
                self.query_one(".body", Static).update(Text(printable(sentence(refusal.message))))
        return len(key) == 1 or key == "enter"


class Page(Dialog[None]):
    """Text to read. With `later`, that text takes its place once it is ready."""

    def __init__(
        self, heading: str, body: str, later: Callable[[], Awaitable[str]] | None = None
    ) -> None:
        super().__init__(heading, body)
        self._later = later

    def compose(self) -> ComposeResult:
        text = self._text(self._body)
        text.highlight_regex(r"(?m)^  \S+( \S+)*(?=  )", f"bold {GOLD}")  # The keys in a list.
        with self._box("↑ ↓ scroll, esc closes" if "\n\n" in self._body else "esc closes") as box:
            box.set_class(not self._later, "full")
            yield VerticalScroll(Static(text))

    def on_mount(self) -> None:
        if self._later:
            self.run_worker(self._fill(self._later))

    def on_click(self) -> None:
        self._give(None)

    async def _fill(self, later: Callable[[], Awaitable[str]]) -> None:
        try:
            text = await later()
        except (Refusal, OSError) as error:
            text = sentence(str(error))
        self.query_one(Static).update(self._text(text))

    def _take(self, key: str) -> bool:
        if key in ("q", "enter", " ", "?"):
            self._give(None)
        return bool(self._answers)
