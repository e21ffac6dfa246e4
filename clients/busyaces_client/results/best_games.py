"""The best game that was handed in for a seed, and how another game compares with it."""

from typing import NamedTuple

from busyaces.game.status import Status
from busyaces_client.results.entrant_games import CountedGame
from busyaces_client.results.pages import NO_GAME, Marked
from busyaces_client.results.scoreboard import Scoreboard

_MAX_SEED_HEADING = 12


class BestGame(NamedTuple):
    deal: int
    seed: str
    game: CountedGame | None
    players: list[str]  # Who made it.
    wins: int  # Among all the games on this seed.

    @classmethod
    def on(cls, scoreboard: Scoreboard, deal: int, seed: str) -> "BestGame":
        games = {p: game for p in scoreboard.players if (game := scoreboard.games[p].get(deal))}
        best = max(games.values(), key=_merit, default=None)
        players = [p for p, game in games.items() if best and _merit(game) == _merit(best)]
        wins = sum(game.status is Status.WON for game in games.values())
        return cls(deal, seed, best, players, wins)

    @property
    def heading(self) -> str:
        is_long = len(self.seed) > _MAX_SEED_HEADING
        return f"Seed …{self.seed[-_MAX_SEED_HEADING:]}" if is_long else f"Seed {self.seed}"

    @property
    def result(self) -> str:
        if not (game := self.game):
            return NO_GAME
        return f"{game.moves} moves" if game.status is Status.WON else f"score {game.score}"

    def compared(self, game: CountedGame | None) -> str | Marked:
        if not (game and self.game):
            return NO_GAME
        is_won = game.status is Status.WON
        text = str(game.moves) if is_won else f"score {game.score}"
        if _merit(game) == _merit(self.game):
            return Marked(text)
        return f"{text} (+{game.moves - self.game.moves})" if is_won else text


def _merit(game: CountedGame) -> tuple[int, int]:
    return game.score, -game.moves
