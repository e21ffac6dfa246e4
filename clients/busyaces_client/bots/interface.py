"""What the referee needs from a bot, whether it is built in or a program."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from busyaces.game.moves import Move
from busyaces.game.status import Status
from busyaces.game.view import View


class Prompt(Struct, frozen=True):
    """All that a bot is shown. Programs read the line and others the view, so each is on demand."""

    n: int
    status: str
    view: Callable[[], View]
    line: Callable[[float | None], str]  # It takes the time left, if the referee keeps a clock.


class Forfeit(Exception):
    """The bot misbehaved, so this game ends. It may still play the next one."""

    def __init__(self, reason: str, status: Status = Status.RESIGNED) -> None:
        super().__init__(reason)
        self.reason = reason
        self.status = status


def out_of_time(seconds: float) -> Forfeit:
    return Forfeit(f"used up its {seconds:g} s for the game", Status.TIMEOUT)


class CannotStart(OSError):
    """A bot's command does not run at all, which is an error in the set-up and no forfeit."""


class RunningBot(Protocol):
    def begin_game(self, seconds: float) -> None:
        """The bot may think for this long in all, which can be `math.inf`."""

    def choose(self, prompt: Prompt) -> Move | None:
        """A move, which may be illegal, or None to resign. Raises `Forfeit`."""

    def game_over(self, prompt: Prompt) -> None:
        """Show the bot the last position of its game."""

    def think_time(self) -> float:
        """The seconds that it was charged since `begin_game`."""

    def last_lines(self) -> tuple[str, ...]:
        """The game's last lines, safe to print: `> ` starts one to the bot, `< ` one from it."""

    def interrupt(self) -> None:
        """From another thread, make a `choose` that is waiting raise `InterruptedError`."""

    def stop(self, gently: bool = False) -> None:
        """End its processes, or with `gently`, first let them exit. `choose` starts them again."""
