"""Choosing a journal or a live game from a list, and coming back to it."""

import asyncio
from collections.abc import Callable, Sequence

from msgspec import to_builtins

from busyaces.game.errors import JournalError, Refusal
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.terminal.replay import Reel
from busyaces_client.terminal.screens.dialogs import Menu
from busyaces_client.terminal.screens.replay_screen import Viewing
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.watching import MAX_LISTED, follow
from busyaces_client.terminal.wording import listed, reconnecting, sentence


async def replay_one(reel: Reel, move: int | None, window: Window) -> None:
    """An invalid journal opens at its fault."""
    start = move if move is not None else reel.game.n if reel.fault else 0
    await Viewing(window, reel, start).run()


async def replay_any(
    heading: str, labels: Sequence[str], load: Callable[[int], Reel], window: Window
) -> None:
    choices = [("", label) for label in labels]
    index, fault = 0, ""
    while (chosen := await window.ask(Menu(heading, fault, choices, index))) is not None:
        index, fault = chosen, ""
        try:
            await replay_one(load(index), None, window)
        except JournalError as error:
            fault = sentence(str(error))


class Watching:
    def __init__(self, address: str) -> None:
        self.client = InternalClient(address, patience=float("inf"), on_trouble=self._on_trouble)
        self._window: Window | None = None
        self._screen: Viewing | None = None

    async def run(self, game: str | None, window: Window) -> None:
        self._window = window
        if game:
            return await self._watch(game, window)
        fault = ""
        while True:
            games = await self.client.live_games(MAX_LISTED)
            choices = [*(("", listed(to_builtins(row))) for row in games), ("r", "Look again")]
            body = fault or ("" if games else "Nobody is playing just now.")
            index = await window.ask(Menu("Live games", body, choices))
            if index is None:
                return None
            fault = ""
            try:
                if index < len(games):
                    await self._watch(str(games[index].game), window)
            except Refusal as refusal:
                fault = sentence(refusal.message)

    async def _watch(self, game: str, window: Window) -> None:
        reels = follow(self.client, game)
        reel = await anext(reels)
        screen = self._screen = Viewing(window, reel, reel.game.n, live=True)

        async def keep_up() -> None:
            try:
                async for _ in reels:
                    screen.grown()
            except (Refusal, OSError) as error:
                screen.troubled(sentence(str(error)))

        keeping_up = asyncio.create_task(keep_up())
        try:
            await screen.run()
        finally:
            self._screen = None
            keeping_up.cancel()
            await asyncio.wait([keeping_up])
            self.client.stop_watching()

    def _on_trouble(self, cause: str | None) -> None:
        words = cause and reconnecting(cause)
        if self._screen:
            self._screen.troubled(words)
        elif self._window:
            self._window.stalled = bool(words)
            self._window.clear_notifications()
            if words:
                self._window.notify(words, severity="error", markup=False)
