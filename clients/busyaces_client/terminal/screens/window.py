"""The Textual application, with the dialogs and preferences that all its screens share."""

import asyncio
import os
import re
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from textual.app import App
from textual.events import Event, Key
from textual.theme import Theme

from busyaces.game.errors import JournalError, Refusal
from busyaces.game.journal import Journal
from busyaces_client.terminal.postmortem import SOLVER_SECONDS, SolverAnswer, where_lost
from busyaces_client.terminal.save_journal import MAX_PATH, save_journal, unused_path
from busyaces_client.terminal.saved_state import StateFile, data_folder
from busyaces_client.terminal.screens.dialogs import Dialog, Menu, Page, TextDialog
from busyaces_client.terminal.screens.input_queue import InputQueue
from busyaces_client.terminal.screens.theme import CHALK, DARK, FELT, GOLD
from busyaces_client.terminal.wording import sentence

T = TypeVar("T")

_LOOK_SECONDS = 1
# Under kitty's key protocol, a terminal also reports these keys when they are pressed alone.
_MODIFIER = re.compile(
    r"(\w+\+)*((left|right)_(shift|control|alt|super|hyper|meta)|iso_level._shift|\w+_lock)"
)

_THEME = Theme(
    "felt", primary=GOLD, foreground=CHALK, background=FELT, surface=DARK, panel=DARK, dark=True
)


class Window(App[None]):
    """Runs the coroutine function `script`, which opens the screens, and closes when it ends."""

    TITLE = "Busy Aces"
    ENABLE_COMMAND_PALETTE = False
    CSS = f"""
    Screen {{ overflow: hidden; }}
    Menu, TextDialog, Page {{ align: center middle; background: transparent; }}
    .box {{
        width: 58; max-width: 100%; height: auto; max-height: 100%; padding: 1 2;
        background: {DARK}; border: round {GOLD};
        border-title-style: bold; border-subtitle-color: {CHALK};
    }}
    .box.wide {{ width: 80; padding: 1; }}
    .box.full {{ width: 80; padding: 0 0 0 1; }}
    Page VerticalScroll {{ height: auto; max-height: 100vh; scrollbar-size-vertical: 1; }}
    .body {{ margin-bottom: 1; }}
    .box OptionList, .box OptionList:focus {{
        border: none; padding: 0; max-height: 60vh; background: {DARK};
        background-tint: transparent;
        scrollbar-size-vertical: 1; text-wrap: nowrap; text-overflow: ellipsis;
    }}
    .box OptionList:focus > .option-list--option-highlighted {{
        color: {DARK}; background: {GOLD}; text-style: bold underline;
    }}
    .box Input, .box Input:focus {{ border: round {CHALK}; background-tint: transparent; }}
    .box Input > .input--cursor, .box Input > .input--selection {{
        color: {CHALK}; background: {DARK}; text-style: reverse;
    }}
    """

    def __init__(
        self, script: Callable[["Window"], Awaitable[object]], state_file: StateFile | None = None
    ) -> None:
        if os.environ.get("NO_COLOR") == "":  # Textual would count an empty value as set.
            del os.environ["NO_COLOR"]
        # Under NO_COLOR, Textual sends greys by default. With ansi_color it sends no colour.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.state_file = state_file or StateFile(data_folder(), partial(print, file=sys.stderr))
        self.input_queue = InputQueue()
        self.stalled = False  # Whether keys are waiting for a server that cannot be reached.
        self._script = script
        self._failure: Exception | None = None

    async def open(self) -> None:
        """Run the application. A script's error is raised once the terminal is restored."""
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, self.exit)
        await self.run_async()
        if self._failure:
            raise self._failure
        if self.return_code:
            raise SystemExit(self.return_code)

    def on_mount(self) -> None:
        self.run_worker(self._run_script())
        if not self.is_headless:
            self.set_interval(_LOOK_SECONDS, self._leave_without_terminal)

    def _leave_without_terminal(self) -> None:
        """Only a session's own terminal sends SIGHUP. Textual would read any other for ever."""
        if not os.isatty(0):
            self.exit()

    async def on_event(self, event: Event) -> None:
        if not isinstance(event, Key):
            await super().on_event(event)
        elif not _MODIFIER.fullmatch(event.key):
            self.press(event.character if event.is_printable and event.character else event.key)

    def press(self, key: str) -> None:
        """Queue a key, unless it must act at once: quitting, or escape during an outage."""
        if key in ("ctrl+c", "ctrl+q") or (self.stalled and key == "q"):
            self.exit()
        elif self.stalled and key == "escape":
            self.input_queue.waiting.clear()
        else:
            self.input_queue.put(key)

    async def ask(self, dialog: Dialog[T]) -> T | None:
        """Open a dialog, wait for its answer, and close it."""
        await self.push_screen(dialog)
        answer = await dialog.answer(self.input_queue)
        await self.pop_screen()
        return answer

    async def browse(
        self, heading: str, labels: Sequence[str], show: Callable[[int], Awaitable[None]]
    ) -> None:
        """Offer a list until it is closed. If an item cannot be shown, the list says why."""
        choices = [("", label) for label in labels]
        index, cause = 0, ""
        while (chosen := await self.ask(Menu(heading, cause, choices, index))) is not None:
            index, cause = chosen, ""
            try:
                await show(index)
            except (Refusal, JournalError) as error:
                cause = sentence(str(error))

    async def _run_script(self) -> None:
        try:
            await self._script(self)
        except (Refusal, OSError) as error:
            self._failure = error
        self.exit()

    @property
    def four_colours(self) -> bool:
        return self.state_file.state.four_colours

    def switch_colours(self) -> None:
        wanted = not self.four_colours
        with self.state_file.editing() as state:
            state.four_colours = wanted

    async def save_journal(self, journal: Journal) -> str:
        """Ask for a file name and save. Returns a message, which is empty if nothing was saved."""
        save = partial(save_journal, journal)
        question = TextDialog(
            "Save the journal", "File:", save, str(unused_path(journal)), MAX_PATH
        )
        return await self.ask(question) or ""

    async def ask_solver(self, journal: Journal) -> SolverAnswer:
        """The answer has a move to go back to only if the player asks for that."""
        answer = closed = SolverAnswer("", None, None)

        async def load() -> str:
            nonlocal answer
            answer = await where_lost(journal)
            if answer.back_to is None:
                return answer.text
            page.closing_keys.add("g")
            return f"{answer.text}\n\nPress g to go back to where it could be won."

        waiting = f"The solver is looking, for up to {SOLVER_SECONDS} seconds…"
        page = Page("Where was the game lost?", waiting, load)
        return answer if await self.ask(page) == "g" else closed

    async def agrees(self, question: str, warning: str | None) -> bool:
        """With no warning there is nothing to lose, and so no question."""
        if warning is None:
            return True
        return await self.ask(Menu(question, warning, [("n", "No"), ("y", "Yes")])) == 1
