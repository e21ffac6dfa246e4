"""Lists of journals and of live games. Choosing one opens it, and escape returns to the list."""

import asyncio
from collections.abc import Callable, Sequence

from msgspec import to_builtins

from busyaces.game.errors import Refusal
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.terminal.replay import Replay
from busyaces_client.terminal.screens.dialogs import Menu
from busyaces_client.terminal.screens.replay_screen import ReplayScreen
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.watching import MAX_LISTED, follow_game
from busyaces_client.terminal.wording import game_summary, reconnecting, sentence


async def replay_one(replay: Replay, move: int | None, window: Window) -> None:
    """Show a replay at `move`. By default it opens at the deal, or at its fault if it has one."""
    start = move if move is not None else replay.game.n if replay.fault else 0
    await ReplayScreen(window, replay, start).run()


async def replay_from_list(
    heading: str, labels: Sequence[str], load: Callable[[int], Replay], window: Window
) -> None:
    """Offer a list of journals until it is closed. `load` gives the replay for an index."""
    await window.browse(heading, labels, lambda index: replay_one(load(index), None, window))


class LiveGameBrowser:
    """The full-screen form of `busyaces watch`."""

    def __init__(self, address: str) -> None:
        self.client = InternalClient(address, patience=float("inf"), on_trouble=self._on_trouble)
        self._window: Window | None = None
        self._screen: ReplayScreen | None = None

    async def run(self, game: str | None, window: Window) -> None:
        """Watch the game, or with none named, offer the live games until the list is closed."""
        self._window = window
        if game:
            return await self._watch(game, window)
        error_text = ""
        while True:
            games = await self.client.casual_games(MAX_LISTED, playing=True)
            choices = [
                *(("", game_summary(to_builtins(row))) for row in games),
                ("r", "Look again"),
            ]
            body = error_text or ("" if games else "Nobody is playing just now.")
            index = await window.ask(Menu("Live games", body, choices))
            if index is None:
                return None
            error_text = ""
            try:
                if index < len(games):
                    await self._watch(str(games[index].game), window)
            except Refusal as refusal:
                error_text = sentence(refusal.message)

    async def _watch(self, game: str, window: Window) -> None:
        updates = follow_game(self.client, game)
        replay = await anext(updates)
        screen = self._screen = ReplayScreen(window, replay, replay.game.n, live=True)

        async def keep_up() -> None:
            try:
                async for _ in updates:
                    screen.show_new_moves()
            except (Refusal, OSError) as error:
                screen.show_error(sentence(str(error)))

        keeping_up = asyncio.create_task(keep_up())
        try:
            await screen.run()
        finally:
            self._screen = None
            keeping_up.cancel()
            await asyncio.wait([keeping_up])
            self.client.disconnect()

    def _on_trouble(self, cause: str | None) -> None:
        words = cause and reconnecting(cause)
        if self._screen:
            self._screen.show_error(words)
        elif self._window:
            self._window.stalled = bool(words)
            self._window.clear_notifications()
            if words:
                self._window.notify(words, severity="error", markup=False)
