"""The dialogs that open over the table: a menu, a question and a page of text."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from busyaces.game.errors import Refusal
from busyaces.text import printable
from busyaces_client.terminal.screens.input_queue import InputQueue
from busyaces_client.terminal.screens.theme import GOLD, Theme
from busyaces_client.terminal.wording import sentence

T = TypeVar("T")


class Dialog(ModalScreen[None], Generic[T]):
    """A box that takes keys from the input queue until it has an answer."""

    def __init__(self, heading: str, body: str) -> None:
        super().__init__()
        self._heading, self._body = heading, body
        self._input_queue = InputQueue()
        self._answers: list[T | None] = []

    async def answer(self, input_queue: InputQueue) -> T | None:
        """Wait for the answer. Returns None if the player presses escape."""
        self._input_queue = input_queue
        self.set_focus(self.focus_chain[0])
        while not self._answers:
            key = await input_queue.get()
            if key == "escape":
                return None
            # Other keys, such as the arrows, run the focused widget's own bindings.
            if isinstance(key, str) and not self._handle_key(key) and key in self.active_bindings:
                bound = self.active_bindings[key]
                await self.app.run_action(bound.binding.action, bound.node)
        return self._answers[0]

    def _handle_key(self, key: str) -> bool:
        """Act on a key. Returns False to leave it to the focused widget."""
        raise NotImplementedError

    def _set_answer(self, answer: T | None) -> None:
        self._answers.append(answer)
        self._input_queue.wake()

    def _box(self, footer: str) -> Vertical:
        box = Vertical(classes="box")
        box.border_title = Text(printable(self._heading))
        box.border_subtitle = Text(footer)
        return box

    def _text(self, text: str) -> Text:
        lines = "\n".join(map(printable, text.splitlines()))
        return Text(Theme(colourless=self.app.no_color).with_suits(lines))


class Menu(Dialog[int]):
    """Answers with the index of a choice. Each is a shortcut key, or "" for none, and a label."""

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
        self._set_answer(event.option_index)

    def _handle_key(self, key: str) -> bool:
        keys = [shortcut for shortcut, _ in self._choices]
        highlighted = self.query_one(OptionList).highlighted
        if key.lower() in keys:
            self._set_answer(keys.index(key.lower()))
        elif key == "enter" and highlighted is not None:
            self._set_answer(highlighted)
        elif key == "q":
            self._set_answer(None)
        return bool(self._answers)


class TextDialog(Dialog[T]):
    """Asks for a line of text. If `parse` refuses it, the dialog shows why and stays open."""

    def __init__(
        self,
        heading: str,
        body: str,
        parse: Callable[[str], T],
        default: str = "",
        max_length: int = 80,
    ) -> None:
        super().__init__(heading, body)
        self._parse, self._default, self._max_length = parse, default, max_length

    def compose(self) -> ComposeResult:
        with self._box("enter confirms, esc closes"):
            yield Static(self._text(self._body), classes="body")
            yield Input(
                self._default,
                max_length=self._max_length,
                restrict=r"[^\x00-\x1f\x7f-\x9f]*",
                select_on_focus=False,
            )

    def on_mount(self) -> None:
        self.query_one(Input).select_all()

    def _handle_key(self, key: str) -> bool:
        field = self.query_one(Input)
        if len(key) == 1:
            field.replace(key, *field.selection)
        elif key == "enter":
            try:
                self._set_answer(self._parse(field.value.strip()))
            except Refusal as refusal:
                self.query_one(".body", Static).update(Text(printable(sentence(refusal.message))))
        return len(key) == 1 or key == "enter"


class Page(Dialog[str]):
    """Shows text. If `load` is given, its result replaces the body once it is ready.

    It answers with the key that closed it. The caller may add to `closing_keys`.
    """

    def __init__(
        self,
        heading: str,
        body: str,
        load: Callable[[], Awaitable[str]] | None = None,
        *,
        of_keys: bool = False,
    ) -> None:
        super().__init__(heading, body)
        self._load, self._of_keys = load, of_keys
        self.closing_keys = {"q", "enter", " ", "?"}

    def compose(self) -> ComposeResult:
        text = self._text(self._body)
        if self._of_keys:  # Each line starts with the names of its keys.
            text.highlight_regex(r"(?m)^  \S+( \S+)*(?=  )", f"bold {GOLD}")
        with self._box("↑ ↓ scroll, esc closes" if "\n\n" in self._body else "esc closes") as box:
            box.set_class(not self._load, "full")
            yield VerticalScroll(Static(text))

    def on_mount(self) -> None:
        if self._load:
            self.run_worker(self._show_loaded(self._load))

    def on_click(self) -> None:
        self._set_answer(None)

    async def _show_loaded(self, load: Callable[[], Awaitable[str]]) -> None:
        try:
            text = await load()
        except (Refusal, OSError) as error:
            text = sentence(str(error))
        self.query_one(Static).update(self._text(text))

    def _handle_key(self, key: str) -> bool:
        if key in self.closing_keys:
            self._set_answer(key)
        return bool(self._answers)
