"""The loop that has a bot play one game, and decides when it forfeits, here or on a server."""

import math
from typing import NamedTuple, Protocol

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import MAX_MOVES, Move
from busyaces.game.status import PLAYING, Status
from busyaces.text import counted
from busyaces_client.bots.interface import Forfeit, Prompt, RunningBot


class Caps(NamedTuple):
    """A bot that reaches one of these forfeits the game."""

    moves: int = MAX_MOVES
    seconds: float = math.inf  # The bot's think time in the whole game.


NO_CAPS = Caps()


class GameReport(NamedTuple):
    """What the referee knows of a finished game, besides its moves."""

    reason: str | None  # Why the bot forfeited, or None if it did not.
    think_time: float  # Seconds, charged as they are for the move timeout.
    last_lines: tuple[str, ...] = ()  # Only for a forfeit. See `RunningBot.last_lines`.


class NoFirstMove(Exception):
    """The bot failed before it had made a move, and the game was left as it was."""

    def __init__(self, report: GameReport) -> None:
        super().__init__(report.reason)
        self.report = report


class RefereedGame(Protocol):
    """A game in this process (see local.py) or on a server (see turns.py)."""

    def prompt(self) -> Prompt:
        """The position now, as the bot may see it."""

    async def choose(self, bot: RunningBot, prompt: Prompt) -> Move | None:
        """The bot's answer. An online game has moves to send while it thinks."""

    async def play(self, move: Move) -> None:
        """Raises `Refusal` if the move cannot be played."""

    async def end(self, status: Status) -> None:
        """End the game as resigned or timed out."""


async def referee(
    game: RefereedGame, bot: RunningBot, caps: Caps = NO_CAPS, *, is_only_try: bool = False
) -> GameReport:
    """Play the game to its end. An only try is not forfeited for a failure at the first move."""
    first_n = game.prompt().n
    max_moves = min(caps.moves, MAX_MOVES)
    bot.begin_game(caps.seconds)
    try:
        while (prompt := game.prompt()).status == PLAYING:
            if prompt.n >= max_moves:
                raise Forfeit(f"reached the limit of {counted(max_moves, 'move')}")
            move = await game.choose(bot, prompt)
            try:
                await (game.play(move) if move else game.end(Status.RESIGNED))
            except Refusal as refusal:
                if move and refusal.code == ErrorCode.ILLEGAL_MOVE:
                    raise Forfeit(f"illegal move {move.text}: {refusal}") from None
                raise
    except Forfeit as forfeit:
        report = GameReport(forfeit.reason, bot.think_time(), bot.last_lines())
        bot.stop()  # If it kept running, a late answer could be taken for a move in its next game.
        if is_only_try and prompt.n == first_n:
            raise NoFirstMove(report) from None
        await game.end(forfeit.status)
        return report
    report = GameReport(None, bot.think_time())
    bot.game_over(prompt)
    return report
