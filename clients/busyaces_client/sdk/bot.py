"""The base class for a bot that is written in Python."""

import sys
from abc import ABC, abstractmethod
from contextlib import redirect_stdout

from busyaces.game.status import Status
from busyaces_client.sdk.position import Position, from_line


class Bot(ABC):
    """Write `choose`, and end your script with `YourBot().run()`."""

    @abstractmethod
    def choose(self, position: Position) -> str:
        """One of `position.legal`, or `resign`."""

    def game_over(self, position: Position) -> None:  # noqa: B027 (overriding it is optional)
        """Called with the last position of each game."""

    def run(self) -> None:
        """Play on stdin and stdout until the input ends. What you `print` goes to stderr."""
        answers = sys.stdout
        with redirect_stdout(sys.stderr):
            for line in sys.stdin:
                position = from_line(line)
                if position.status == Status.PLAYING:
                    print(self.choose(position), file=answers, flush=True)
                else:
                    self.game_over(position)
