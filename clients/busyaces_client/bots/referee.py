"""The loop that has a bot play one game, and decides when it forfeits, here or on a server."""

from typing import Protocol

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import MAX_MOVES, Move
from busyaces.game.status import PLAYING, Status
from busyaces_client.bots.interface import Forfeit, RunningBot, Turn


class RefereedGame(Protocol):
    """A game in this process (see local.py) or on a server (see online.py)."""

    def turn(self) -> Turn:
        """The position now, as the bot may see it."""

    async def play(self, move: Move) -> None:
        """Raises `Refusal` if the move cannot be played."""

    async def end(self, status: Status) -> None:
        """End the game as resigned or timed out."""


async def referee(game: RefereedGame, bot: RunningBot) -> str | None:
    """Play the game to its end. Returns the reason if the bot forfeits it, and otherwise None."""
    try:
        while (turn := game.turn()).status == PLAYING:
            if turn.n >= MAX_MOVES:
                raise Forfeit(f"reached the limit of {MAX_MOVES:,} moves")
            if move := bot.choose(turn):
                await _play(game, move)
            else:
                await game.end(Status.RESIGNED)
    except Forfeit as forfeit:
        bot.stop()  # If it kept running, a late answer could be taken for a move in its next game.
        await game.end(forfeit.status)
        return forfeit.reason
    bot.game_over(turn)
    return None


async def _play(game: RefereedGame, move: Move) -> None:
    try:
        await game.play(move)
    except Refusal as refusal:
        if refusal.code == ErrorCode.ILLEGAL_MOVE:
            raise Forfeit(f"illegal move {move.text}: {refusal}") from None
        raise
