"""Drives the full screen as a player would: reads it, types and clicks."""

import re
from contextlib import asynccontextmanager
from functools import partial

from textual import events

from busyaces_client.terminal.play_session import PlayOptions, open_session
from busyaces_client.terminal.screens.play_screen import PlayScreen
from busyaces_client.terminal.screens.window import Window
from tests.wire import until


class ScreenDriver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        with self.app._context():
            return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    async def sees(self, pattern):
        try:
            return await until(lambda: re.search(pattern, self.text))
        except AssertionError:
            raise AssertionError(f"{pattern!r} is not on the screen:\n{self.text}") from None

    def type(self, text):
        """Send all the keys at once, without waiting for the screen."""
        for character in text:
            self.app.post_message(
                events.Key("enter" if character == "\n" else character, character)
            )

    def press(self, *keys):
        for key in keys:
            self.app.post_message(events.Key(key, None))

    def find(self, text, below=0):
        lines = self.lines
        return next(
            (row.index(text), y) for y, row in enumerate(lines) if y >= below and text in row
        )

    def places(self):
        """A point to click in each place, found from the labels. A column's is its label."""
        y, row = next((y, row) for y, row in enumerate(self.lines) if re.match(r" +1 +2 +3 ", row))
        columns = {label[0]: (label.start(), y) for label in re.finditer(r"\d+", row)}
        top = self.find("stock")[1]
        above = {"d": "1", "w": "3", "f": "8"}
        return columns | {place: (columns[column][0], top) for place, column in above.items()}

    def mouse(self, kind, point, button=1):
        self.app.post_message(kind(None, *point, 0, 0, button, False, False, False, *point))

    def click(self, point, button=1):
        self.mouse(events.MouseDown, point, button)
        self.mouse(events.MouseUp, point, button)

    def drag(self, start, end):
        self.mouse(events.MouseDown, start)
        self.mouse(events.MouseMove, end)
        self.mouse(events.MouseUp, end)

    async def leaves(self):
        await until(lambda: self.app._exit)


@asynccontextmanager
async def open_window(script, size=(80, 24), state_file=None):
    async with Window(script, state_file).run_test(size=size) as pilot:
        yield ScreenDriver(pilot)


@asynccontextmanager
async def playing(size=(80, 24), **options):
    async with (
        open_session(PlayOptions(**options), 60) as session,
        open_window(partial(PlayScreen.run, session), size, session.state_file) as screen,
    ):
        screen.session = session
        await screen.sees("Score|Too small")
        yield screen
