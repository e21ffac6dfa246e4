"""What a referee needs from a bot, built in or not."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from busyaces.game.moves import Move
from busyaces.game.status import Status
from busyaces.game.view import View
from busyaces.protocol.replies import GameLine


class Turn(NamedTuple):
    """All that a bot is shown. Built-in bots read the view, so the line is made on demand."""

    n: int
    status: str
    view: View
    line: Callable[[], GameLine]


class Forfeit(Exception):
    """The bot loses this game, and no other."""

    def __init__(self, reason: str, status: Status = Status.RESIGNED) -> None:
        super().__init__(reason)
        self.reason = reason
        self.status = status


class CannotStart(OSError):
    """A bot's command does not run at all, which is a fault of the set-up and not of its play."""


class Player(Protocol):
    def choose(self, turn: Turn) -> Move | None:
        """A move, which may be illegal, or None to resign. Raises `Forfeit`."""

    def game_over(self, turn: Turn) -> None: ...

    def stop(self, gently: bool = False) -> None:
        """End whatever it runs. It starts afresh if it is asked again."""
