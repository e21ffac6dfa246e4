"""The Textual application, and what its screens have in common."""

import asyncio
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from textual.app import App
from textual.events import Event, Key
from textual.theme import Theme

from busyaces.game.errors import Refusal
from busyaces.game.journal import Journal
from busyaces_client.terminal.postmortem import SECONDS, where_lost
from busyaces_client.terminal.save_journal import MAX_PATH, free_name, save
from busyaces_client.terminal.saved_state import Memory, data_folder
from busyaces_client.terminal.screens.dialogs import Dialog, Page, Question
from busyaces_client.terminal.screens.input_queue import Inbox
from busyaces_client.terminal.screens.theme import CHALK, DARK, FELT, GOLD

T = TypeVar("T")

_THEME = Theme(
    "felt", primary=GOLD, foreground=CHALK, background=FELT, surface=DARK, panel=DARK, dark=True
)


class Window(App[None]):
    """Runs `script`, which opens the screens, and closes when that ends."""

    TITLE = "Busy Aces"
    ENABLE_COMMAND_PALETTE = False
    CSS = f"""
    Screen {{ overflow: hidden; }}
    Menu, Question, Page {{ align: center middle; background: transparent; }}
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
        self, script: Callable[["Window"], Awaitable[object]], memory: Memory | None = None
    ) -> None:
        if os.environ.get("NO_COLOR") == "":  # Empty means unset, but not to Textual.
            del os.environ["NO_COLOR"]
        # With the terminal's own colours Textual sends none for NO_COLOR, rather than greys.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.register_theme(_THEME)
        self.theme = _THEME.name
        self.memory = memory or Memory(data_folder(), partial(print, file=sys.stderr))
        self.inbox = Inbox()
        self.stalled = False  # Whether keys are waiting for a server that cannot be reached.
        self._script = script
        self._failure: Exception | None = None

    async def open(self) -> None:
        """A fault that the script could not get past is raised once the terminal is restored."""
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

    async def on_event(self, event: Event) -> None:
        if not isinstance(event, Key):
            await super().on_event(event)
        else:
            self.press(event.character if event.is_printable and event.character else event.key)

    def press(self, key: str) -> None:
        if key in ("ctrl+c", "ctrl+q") or (self.stalled and key == "q"):
            self.exit()
        elif self.stalled and key == "escape":
            self.inbox.waiting.clear()
        else:
            self.inbox.put(key)

    async def ask(self, dialog: Dialog[T]) -> T | None:
        await self.push_screen(dialog)
        answer = await dialog.answer(self.inbox)
        await self.pop_screen()
        return answer

    async def _run_script(self) -> None:
        try:
            await self._script(self)
        except (Refusal, OSError) as error:
            self._failure = error
        self.exit()

    @property
    def four_colours(self) -> bool:
        return self.memory.state.four_colours

    def switch_colours(self) -> None:
        wanted = not self.four_colours
        with self.memory.changing() as state:
            state.four_colours = wanted

    async def save_journal(self, journal: Journal) -> str:
        """Says what was done."""
        read = partial(save, journal)
        question = Question("Save the journal", "File:", read, str(free_name(journal)), MAX_PATH)
        return await self.ask(question) or ""

    async def ask_solver(self, journal: Journal) -> None:
        waiting = f"The solver is looking, for up to {SECONDS} seconds…"
        page = Page("Where was the game lost?", waiting, partial(where_lost, journal))
        await self.ask(page)
