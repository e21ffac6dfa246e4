"""Noticing a bot that goes round in circles, while its game goes on."""

from collections.abc import Callable

from busyaces.game.moves import DRAW, FOUNDATION, Move
from busyaces_client.bots.interface import Prompt, RunningBot

# No plan needs this many moves without a draw or a score.
STALL_MOVES = 500


class StallWatch:
    """A `RunningBot` that plays as `bot` does, and describes its first stall to `on_stall`."""

    def __init__(self, bot: RunningBot, on_stall: Callable[[str], None]) -> None:
        self._bot = bot
        self._on_stall: Callable[[str], None] | None = on_stall
        self._idle_moves: list[str] = []

    def begin_game(self, seconds: float) -> None:
        self._idle_moves.clear()
        self._bot.begin_game(seconds)

    def choose(self, prompt: Prompt) -> Move | None:
        move = self._bot.choose(prompt)
        if move is None or move is DRAW or move.target == FOUNDATION:
            self._idle_moves.clear()
        elif self._on_stall:
            self._idle_moves.append(move.text)
            if len(self._idle_moves) == STALL_MOVES:
                lately = " ".join(self._idle_moves[-4:])
                self._on_stall(f"{STALL_MOVES} moves without a draw or a score, lately {lately}")
                self._on_stall = None
        return move

    def game_over(self, prompt: Prompt) -> None:
        self._bot.game_over(prompt)

    def think_time(self) -> float:
        return self._bot.think_time()

    def last_lines(self) -> tuple[str, ...]:
        return self._bot.last_lines()

    def interrupt(self) -> None:
        self._bot.interrupt()

    def stop(self, gently: bool = False) -> None:
        self._bot.stop(gently)
