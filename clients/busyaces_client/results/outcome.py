"""What a contest's games add up to, for the terminal and the report alike."""

from collections.abc import Iterable, Set
from itertools import combinations, pairwise

from busyaces.tournament.choices import Dealing
from busyaces.tournament.statistics import Comparison
from busyaces_client.results.folder import Manifest, Result, counting, standings_of

_MOST_FOR_ALL_PAIRS = 4
_MOST_COMPARED = 12


class Outcome:
    def __init__(self, manifest: Manifest, results: Iterable[Result]) -> None:
        self.manifest = manifest
        self.games = counting(manifest, results)
        self.standings = standings_of(manifest, (g for gs in self.games.values() for g in gs))
        self.players = [standing.player for standing in self.standings]
        self.is_paired = manifest.dealing != Dealing.PRIVATE and len(self.players) > 1
        self._won: dict[str, Set[int]] = {
            player: {game.deal for game in games if game.status == "won"}
            for player, games in self.games.items()
        }

    def forfeits(self, player: str) -> list[Result]:
        return [game for game in self.games[player] if game.reason]

    def compare(self, first: str, second: str) -> Comparison:
        """Over all deals: one that was not played was not won."""
        return Comparison.of(first, second, self._won, self.manifest.deals)

    def comparisons(self) -> list[Comparison]:
        """Every pair of a few players. Of many, each of the best with the next."""
        if not self.is_paired:
            return []
        few = len(self.players) <= _MOST_FOR_ALL_PAIRS
        pairs = combinations(self.players, 2) if few else pairwise(self.players[:_MOST_COMPARED])
        return [self.compare(*pair) for pair in pairs]
