"""When a run has played enough deals."""

from busyaces.tournament.comparisons import FURTHER_LOOKS
from busyaces.tournament.sequential import SequentialTest
from busyaces_client.results.manifest import LocalManifest
from busyaces_client.results.scoreboard import deciding_measure, figure_of
from busyaces_client.runner.saved_games import SavedGames


class StoppingRule:
    """A run with a margin stops when the sequential test is decided, and any other at its end."""

    def __init__(self, manifest: LocalManifest, games: SavedGames, margin: float | None) -> None:
        self._games = games
        self._bots = [entrant.player for entrant in manifest.entrants]
        self._measure = deciding_measure(manifest)
        tests = FURTHER_LOOKS if manifest.grown else 1
        self._test = SequentialTest(self._measure.most, margin, tests) if margin else None
        self._tested = 0
        self.deals = manifest.deals  # The number that count.
        self.has_stopped = False
        # Every deal that both bots have played already counts, even if fewer would have done.
        while self._test_next_deal():
            pass
        self._stop_if_decided()

    def look(self) -> None:
        """Call this after saving a game."""
        while not self.has_stopped and self._test_next_deal():
            self._stop_if_decided()

    def _test_next_deal(self) -> bool:
        if self._test is None:
            return False
        first, second = (self._games.get(bot, self._tested + 1) for bot in self._bots)
        if first is None or second is None:
            return False
        self._test.add(figure_of(first, self._measure) - figure_of(second, self._measure))
        self._tested += 1
        return True

    def _stop_if_decided(self) -> None:
        if self._test and self._test.is_decided:
            self.deals, self.has_stopped = self._tested, True
