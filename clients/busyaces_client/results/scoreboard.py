"""The standings and comparisons of a results folder, for both the terminal and the report."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from math import comb
from pathlib import Path

from msgspec.structs import replace

from busyaces.game.status import Status
from busyaces.tournament.choices import Dealing, DealPool, Kind, Rank
from busyaces.tournament.comparisons import (
    Comparison,
    Measure,
    PlayerDeals,
    compare_all,
    compare_sequentially,
)
from busyaces.tournament.ranking import cost_of_game, rank, total_cost
from busyaces.tournament.sequential import anytime_mean
from busyaces.tournament.statistics import Estimate, win_rate
from busyaces_client.results.entrant_games import CountedGame, EntrantGames
from busyaces_client.results.folder import GameResult
from busyaces_client.results.manifest import LocalManifest, Manifest
from busyaces_client.results.think_times import ThinkTime, load_think_time

MAX_COMPARED = 12
_MAX_FOR_ALL_PAIRS = 4

# Leaders who win this share of their deals leave too few losses to tell them apart by.
_EASY_WIN_RATE = 0.9

_NOT_PLAYED = CountedGame(0, Status.RESIGNED, 0, 0)


def deciding_measure(manifest: Manifest) -> Measure:
    return Measure.COST if manifest.rank == Rank.MOVES else Measure.WINS


def figure_of(game: CountedGame | GameResult, measure: Measure) -> int:
    is_won = game.status == Status.WON
    if measure is Measure.COST:
        return cost_of_game(is_won, game.score, game.moves)
    return int(is_won) if measure is Measure.WINS else game.score


def _games_that_count(manifest: Manifest, results: Iterable[GameResult]) -> dict[str, EntrantGames]:
    """For each entrant in the standings, the games that count. The results must be verified."""
    attempts, games = {}, {}
    for entrant in manifest.entrants:
        if not entrant.removed:
            attempts[entrant.player] = entrant.attempt
            games[entrant.player] = EntrantGames(entrant.player)
            games[entrant.player].totals.retries = entrant.retries
    for result in results:
        if attempts.get(result.player) == result.attempt:
            game = CountedGame(result.deal, Status(result.status), result.score, result.moves)
            games[result.player].add(game, result.reason, result.sequence)
    return games


class Scoreboard:
    """Reads the results once, and keeps a few bytes of each game that counts in `games`.

    Given `rounds`, it joins theirs. The deals are then numbered on from one round to the next.
    """

    def __init__(
        self,
        manifest: Manifest,
        results: Iterable[GameResult],
        folder: Path,
        rounds: Sequence["Scoreboard"] = (),
    ) -> None:
        if rounds:
            manifest = replace(manifest, deals=sum(one.manifest.deals for one in rounds))
        self.manifest: Manifest = manifest
        self._folder = folder
        self.games = _games_that_count(manifest, results)
        deals_before = 0
        for one in rounds:
            for player in one.games.keys() & self.games.keys():
                self.games[player].add_round(one.games[player], deals_before)
            deals_before += one.manifest.deals
        self.standings = rank(manifest, (games.totals for games in self.games.values()))
        self.players = [standing.player for standing in self.standings]
        self.measure = deciding_measure(manifest)
        # Players can be compared deal by deal only if they had the same deals. A retry has its own.
        self.paired_players = [s.player for s in self.standings if not s.retries]
        self.is_paired = manifest.dealing != Dealing.PRIVATE and len(self.paired_players) > 1
        self._margin = manifest.margin if isinstance(manifest, LocalManifest) else None
        self.is_sequential = self._margin is not None

    def win_rate(self, player: str) -> Estimate:
        wins, deals = self.games[player].totals.wins, self.manifest.deals
        if self.is_sequential:
            return anytime_mean(Counter({1: wins, 0: deals - wins}), 0, 1)
        return win_rate(wins, deals)

    def mean_cost(self, player: str) -> float:
        return total_cost(self.games[player].totals, self.manifest.deals) / self.manifest.deals

    def think_time(self, player: str) -> ThinkTime | None:
        return load_think_time(self._folder, player, self.manifest.deals)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Every pair of the leaders, in order of rank."""
        if not self.is_paired:
            return []
        leaders = [self._deals_of(player) for player in self.paired_players[:MAX_COMPARED]]
        if margin := self._margin:
            return [
                compare_sequentially(first, second, self.measure, margin, len(self.paired_players))
                for first, second in combinations(leaders, 2)
            ]
        return compare_all(leaders, self.measure, len(self.paired_players))

    def main_comparisons(self) -> list[Comparison]:
        """All pairs if there are few players, and otherwise each leader with the next."""
        if len(self.paired_players) <= _MAX_FOR_ALL_PAIRS:
            return self.comparisons
        neighbours = set(pairwise(self.paired_players))
        return [pair for pair in self.comparisons if (pair.first, pair.second) in neighbours]

    def method(self) -> str:
        """How to read the comparisons."""
        pairs = comb(len(self.paired_players), 2)
        what = "verdicts" if self.is_sequential else "p-values"
        corrected = f" The {what} are corrected for {pairs:,} pairs." if pairs > 1 else ""
        if self.is_sequential:
            method = "The intervals are at 95%, and hold wherever a sequential test stops."
            return method + corrected
        return f"Each interval is at 95%.{corrected}"

    def advice(self) -> str | None:
        """What to do if the first two are not told apart."""
        if not self.comparisons or (top := self.comparisons[0]).better:
            return None
        if [top.first, top.second] != self.players[:2]:
            return None
        text = f"The leaders, {top.first} and {top.second}, are not told apart. "
        is_easy = self.win_rate(top.second).value >= _EASY_WIN_RATE
        if is_easy:
            text += "Both win nearly every deal. "
        remedy = self._remedy(is_easy)
        if self.manifest.pool is DealPool.TIGHT:
            return f"{text}Try {remedy}."
        tight = "busyaces seeds N --tight" if self.manifest.kind != Kind.BLIND else "--tight"
        return f"{text}Try tight deals ({tight}), which separate strong bots, or {remedy}."

    def _remedy(self, is_easy: bool) -> str:
        if is_easy and self.measure is Measure.WINS and self.manifest.kind != Kind.OPEN:
            return "--rank moves"
        if self.manifest.kind != Kind.LOCAL:
            return "more deals"
        # Adding deals until a test of a fixed size is convinced would find false differences.
        if len(self.players) > 2:
            return "these two alone, with --until-clear and more seeds"
        return "--until-clear with more seeds"

    def _deals_of(self, player: str) -> PlayerDeals:
        columns = []
        for measure in Measure:
            column = array("H", [figure_of(_NOT_PLAYED, measure)]) * self.manifest.deals
            for game in self.games[player]:
                column[game.deal - 1] = figure_of(game, measure)
            columns.append(column)
        return PlayerDeals(player, *columns)
