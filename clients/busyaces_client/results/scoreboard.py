"""The standings and comparisons of a results folder, for both the terminal and the report."""

from collections.abc import Iterable, Set
from itertools import combinations, pairwise

from busyaces.game.status import Status
from busyaces.tournament.choices import Dealing
from busyaces.tournament.statistics import Comparison
from busyaces_client.results.folder import GameResult, Manifest, games_that_count, standings_of

_MAX_FOR_ALL_PAIRS = 4
_MAX_COMPARED = 12


class Scoreboard:
    def __init__(self, manifest: Manifest, results: Iterable[GameResult]) -> None:
        self.manifest = manifest
        self.games = games_that_count(manifest, results)
        self.standings = standings_of(manifest, (g for gs in self.games.values() for g in gs))
        self.players = [standing.player for standing in self.standings]
        # Players can be compared deal by deal only if they had the same deals.
        self.is_paired = manifest.dealing != Dealing.PRIVATE and len(self.players) > 1
        self._won: dict[str, Set[int]] = {
            player: {game.deal for game in games if game.status == Status.WON}
            for player, games in self.games.items()
        }

    def forfeits(self, player: str) -> list[GameResult]:
        return [game for game in self.games[player] if game.reason]

    def compare(self, first: str, second: str) -> Comparison:
        """Compare two players over all deals. A deal that was not played counts as not won."""
        return Comparison.of(first, second, self._won, self.manifest.deals)

    def comparisons(self) -> list[Comparison]:
        """Compare all pairs if there are few players, and otherwise each leader with the next."""
        if not self.is_paired:
            return []
        few = len(self.players) <= _MAX_FOR_ALL_PAIRS
        pairs = combinations(self.players, 2) if few else pairwise(self.players[:_MAX_COMPARED])
        return [self.compare(*pair) for pair in pairs]
