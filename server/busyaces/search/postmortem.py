"""Could a game still have been won, and at which move was it lost?"""

from dataclasses import dataclass

from busyaces.game.rules import Game
from busyaces.search.solver import solve


@dataclass(frozen=True, slots=True)
class Postmortem:
    text: str

    def __str__(self) -> str:
        return self.text


def postmortem(game: Game, seconds: float) -> Postmortem:
    if game.status == "won":
        return Postmortem("You won.")
    if solve(game, seconds / 2).verdict == "winnable":
        return Postmortem("You could still have won from here.")
    if solve(Game(game.seed, game.variant), seconds / 2).verdict == "winnable":
        return Postmortem("This deal can be won.")
    return Postmortem("The time was too short to tell whether this deal can be won.")
