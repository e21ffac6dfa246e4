"""A bot's game in this process, with no server."""

from collections.abc import Callable

from busyaces.game.cards import NAMES, NONE
from busyaces.game.moves import Move
from busyaces.game.rules import Game
from busyaces.game.status import Status
from busyaces.protocol.replies import GameLine
from busyaces_client.bots.interface import RunningBot, Turn
from busyaces_client.bots.referee import NO_CAPS, Caps, GameReport, referee


def play_out(
    game: Game, bot: RunningBot, caps: Caps = NO_CAPS, on_move: Callable[[], None] = lambda: None
) -> GameReport:
    """Play the game to its end."""
    # The referee is a coroutine for the sake of online games. A local game never has to wait, so
    # the coroutine finishes in its first step, and needs no event loop.
    try:
        referee(_LocalGame(game, on_move), bot, caps).send(None)
    except StopIteration as finished:
        report: GameReport = finished.value
        return report
    raise AssertionError("a local game waited for something")


class _LocalGame:
    def __init__(self, game: Game, on_move: Callable[[], None]) -> None:
        self._game = game
        self._on_move = on_move
        self._card_moved = NONE

    def turn(self) -> Turn:
        game = self._game
        return Turn(game.n, game.status, game.view(), self._line)

    async def play(self, move: Move) -> None:
        self._card_moved = self._game.advance((move,))
        self._on_move()

    async def end(self, status: Status) -> None:
        self._game.end(status)
        self._card_moved = NONE

    def _line(self) -> GameLine:
        game = self._game
        line = GameLine.position(game)
        line.variant = game.variant
        if self._card_moved:
            line.move, line.card = game.history[-1].text, NAMES[self._card_moved]
        return line
