"""A bot's game in this process, with no server."""

from collections.abc import Callable
from functools import partial

from busyaces.game.cards import NONE
from busyaces.game.moves import Move
from busyaces.game.rules import Game
from busyaces.game.status import Status
from busyaces.protocol.move_reply import move_reply
from busyaces.protocol.reply_style import Format
from busyaces_client.bots.builtin import STRATEGIES
from busyaces_client.bots.interface import Prompt, RunningBot
from busyaces_client.bots.referee import NO_CAPS, Caps, GameReport, referee

_ok_line = move_reply(Format.TEXT, with_position=True)


def play_out(game: Game, bot: RunningBot, caps: Caps = NO_CAPS) -> GameReport:
    """Play the game to its end."""
    # The referee is a coroutine for the sake of online games. A local game never has to wait, so
    # the coroutine finishes in its first step, and needs no event loop.
    try:
        referee(_LocalGame(game), bot, caps).send(None)
    except StopIteration as finished:
        report: GameReport = finished.value
        return report
    raise AssertionError("a local game waited for something")


def built_in_bots() -> dict[str, Callable[[Game], Move | None]]:
    """For each built-in bot, a function that gives its next move in a game."""
    return {name: partial(_built_in_move, name) for name in STRATEGIES}


def _built_in_move(name: str, game: Game) -> Move | None:
    return STRATEGIES[name](game.view(), game.n)


class _LocalGame:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._view, self._line = game.view, partial(_line, game)

    def prompt(self) -> Prompt:
        return Prompt(self._game.n, self._game.status, self._view, self._line)

    async def choose(self, bot: RunningBot, prompt: Prompt) -> Move | None:
        return bot.choose(prompt)

    async def play(self, move: Move) -> None:
        self._game.advance((move,))

    async def end(self, status: Status) -> None:
        self._game.end(status)


def prompt_of(game: Game) -> Prompt:
    """The position now. Its view and line must be built before the game moves on."""
    return Prompt(game.n, game.status, game.view, partial(_line, game))


def _line(game: Game, clock_left: float | None) -> str:
    """The reply to a move, with the variant. Where no move led here, it names none."""
    move, card = game.last_move() or (None, NONE)
    line = _ok_line(game, [move] if move else [], card, clock_left, None, False)
    line = line if move else line.replace(" move=- card=-", "")
    return f"ok variant={game.variant}{line[2:]}"
