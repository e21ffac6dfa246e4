"""The base class for a bot that is written in Python."""

from abc import ABC, abstractmethod

from busyaces.game.errors import ErrorCode, Refusal, require_type
from busyaces.game.moves import MAX_MOVES
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING, Status
from busyaces_client.sdk.bot_streams import bot_streams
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
        with bot_streams() as (positions, answers):
            for line in positions:
                position = from_line(line)
                if position.status == PLAYING:
                    print(self.choose(position), file=answers, flush=True)
                else:
                    self.game_over(position)

    def play(self, game: Game) -> Game:
        """Play a game to its end in this process, and return it.

        Nothing is timed or caught: an illegal answer raises `busyaces.Refusal`. A game that
        reaches 10,000 moves is resigned.
        """
        require_type(game, Game, "play needs a game such as busyaces.Game(1)")
        while game.status is PLAYING:
            answer = self.choose(Position.of(game)) if game.n < MAX_MOVES else "resign"
            if answer is None:
                message = "None is not a move: choose must return one of position.legal, or resign"
                raise Refusal(ErrorCode.BAD_REQUEST, message, game.n + 1)
            if (answer := str(answer).strip().lower()) == "resign":
                game.end(Status.RESIGNED)
            elif answer in ("u", "undo"):
                raise Refusal(ErrorCode.ILLEGAL_MOVE, "a bot has no undo", game.n + 1)
            else:
                game.play(answer)
        self.game_over(Position.of(game))
        return game
