"""The standings and comparisons of a results folder, for both the terminal and the report."""

from collections.abc import Iterable, Set
from itertools import combinations, pairwise

from busyaces.tournament.choices import Dealing
from busyaces.tournament.statistics import Comparison
from busyaces_client.results.folder import GameResult, Manifest, games_that_count, ranked

_MAX_FOR_ALL_PAIRS = 4
_MAX_COMPARED = 12


class Scoreboard:
    """Reads the results once, and keeps a few bytes of each game that counts in `games`."""

    def __init__(self, manifest: Manifest, results: Iterable[GameResult]) -> None:
        self.manifest = manifest
        self.games = games_that_count(manifest, results)
        self.standings = ranked(manifest, self.games)
        self.players = [standing.player for standing in self.standings]
        # Players can be compared deal by deal only if they had the same deals.
        self.is_paired = manifest.dealing != Dealing.PRIVATE and len(self.players) > 1

    def compare(self, first: str, second: str) -> Comparison:
        """Compare two players over all deals. A deal that was not played counts as not won."""
        won: dict[str, Set[int]] = {p: self.games[p].deals_won() for p in (first, second)}
        return Comparison.of(first, second, won, self.manifest.deals)

    def comparisons(self) -> list[Comparison]:
        """Compare all pairs if there are few players, and otherwise each leader with the next."""
        if not self.is_paired:
            return []
        few = len(self.players) <= _MAX_FOR_ALL_PAIRS
        pairs = combinations(self.players, 2) if few else pairwise(self.players[:_MAX_COMPARED])
        return [self.compare(*pair) for pair in pairs]
