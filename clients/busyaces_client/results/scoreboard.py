"""The standings and comparisons of a results folder, for both the terminal and the report."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from math import comb
from pathlib import Path

from msgspec.structs import replace

from busyaces.game.status import Status
from busyaces.tournament.choices import DEFAULT_MARGINS, Dealing, DealPool, Kind, Rank
from busyaces.tournament.comparisons import (
    FURTHER_LOOKS,
    Comparison,
    Measure,
    PlayerDeals,
    compare_all,
    compare_sequentially,
    paired,
)
from busyaces.tournament.ranking import Standing, cost_of_game, rank, total_cost
from busyaces.tournament.sequential import anytime_mean
from busyaces.tournament.statistics import Estimate, win_rate
from busyaces_client.results.entrant_games import CountedGame, EntrantGames
from busyaces_client.results.folder import GameResult
from busyaces_client.results.manifest import LocalManifest, Manifest
from busyaces_client.results.think_times import ThinkTime, load_think_time

MAX_COMPARED = 12
_MAX_FOR_ALL_PAIRS = 4

# Leaders who win this share of their deals leave too few losses to tell them apart by.
_STRONG_WIN_RATE = 0.9


def deciding_measure(manifest: Manifest) -> Measure:
    return Measure.COST if manifest.rank == Rank.MOVES else Measure.WINS


def default_margin(manifest: Manifest) -> float:
    return DEFAULT_MARGINS[manifest.rank] / deciding_measure(manifest).scale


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
        self.measure = deciding_measure(manifest)
        local = manifest if isinstance(manifest, LocalManifest) else None
        self.is_unfinished = local is not None and any(
            len(self.games.get(e.player, ())) < local.deals and not (e.cannot_start or e.removed)
            for e in local.entrants
        )
        self.standings = rank(manifest, (games.totals for games in self.games.values()))
        if self.is_unfinished:
            self.standings = self._standings_so_far()
        self.players = [standing.player for standing in self.standings]
        # Players can be compared deal by deal only if they had the same deals. A retry has its own.
        self.paired_players = [s.player for s in self.standings if not s.retries]
        self.is_paired = manifest.dealing != Dealing.PRIVATE and len(self.paired_players) > 1
        self._margin = local.margin if local else None
        is_further_look = bool(local and local.grown) or (self.is_unfinished and not self._margin)
        self._strictness = FURTHER_LOOKS if is_further_look else 1
        self.is_sequential = is_further_look or self._margin is not None

    def deals_of(self, player: str) -> int:
        """The deals over which their means are taken. One that is still to be played is not."""
        return max(1, len(self.games[player])) if self.is_unfinished else self.manifest.deals

    def win_rate(self, player: str) -> Estimate:
        wins, deals = self.games[player].totals.wins, self.deals_of(player)
        if self.is_sequential:
            return anytime_mean(Counter({1: wins, 0: deals - wins}), 0, 1)
        return win_rate(wins, deals)

    def mean_cost(self, player: str) -> float:
        deals = self.deals_of(player)
        return total_cost(self.games[player].totals, deals) / deals

    def think_time(self, player: str) -> ThinkTime | None:
        return load_think_time(self._folder, player, self.manifest.deals)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Every pair of the leaders, in order of rank."""
        if not self.is_paired:
            return []
        leaders = [_figures(p, self.games[p]) for p in self.paired_players[:MAX_COMPARED]]
        return self._compare(leaders, len(self.paired_players))

    def against(self, player: str, rival: str, games: Iterable[CountedGame]) -> list[Comparison]:
        """Compare a player with one who is not ranked, if they have any deals in common."""
        return self._compare([_figures(player, self.games[player]), _figures(rival, games)], 2)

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
            method = "The intervals are at 95%, and hold wherever the run stops."
            return method + corrected
        return f"Each interval is at 95%.{corrected}"

    def advice(self) -> str | None:
        """What to do if the first two are not told apart."""
        if not self.comparisons or (top := self.comparisons[0]).better:
            return None
        if [top.first, top.second] != self.players[:2]:
            return None
        text = f"The leaders, {top.first} and {top.second}, are not told apart. "
        is_strong = self.win_rate(top.second).value >= _STRONG_WIN_RATE
        if self.is_unfinished:
            return f"{text}Finish the run."
        if not is_strong:
            return f"{text}Try {self._more_deals()}."
        remedy = self._more_deals()
        if self.measure is Measure.WINS and self.manifest.kind != Kind.OPEN:
            remedy = "--rank moves"
        text += "Both win nearly every deal. "
        if self.manifest.pool is DealPool.TIGHT:
            return f"{text}Try {remedy}."
        tight = "busyaces seeds N --tight" if self.manifest.kind != Kind.BLIND else "--tight"
        return f"{text}Try tight deals ({tight}), which separate strong bots, or {remedy}."

    def _more_deals(self) -> str:
        if self.manifest.kind != Kind.LOCAL:
            return "more deals"
        if len(self.players) > 2:
            return "these two alone in a new --out, with --until-clear and more seeds"
        return "--until-clear with more seeds"

    def _compare(self, players: list[PlayerDeals], field: int) -> list[Comparison]:
        if not self.is_sequential:
            return compare_all(players, self.measure, field)
        margin = self._margin or default_margin(self.manifest)
        tests = comb(field, 2) * self._strictness
        return [
            compare_sequentially(first, second, self.measure, margin, tests)
            for first, second in paired(players)
        ]

    def _standings_so_far(self) -> list[Standing]:
        """Ranked by their means, since some have played more deals than others."""

        def means(standing: Standing) -> tuple[float, ...]:
            totals, deals = self.games[standing.player].totals, self.deals_of(standing.player)
            if self.measure is Measure.COST:
                return (self.mean_cost(standing.player),)
            return -totals.wins / deals, -totals.score / deals

        standings = sorted(self.standings, key=means)
        ranks: dict[tuple[float, ...], int] = {}
        for place, standing in enumerate(standings, 1):
            standing.rank = ranks.setdefault(means(standing), place)
            if self.measure is Measure.COST:
                standing.cost = total_cost(self.games[standing.player].totals, standing.played)
        return standings


def _figures(player: str, games: Iterable[CountedGame]) -> PlayerDeals:
    """The games must be in order of deal."""
    columns, deals = {measure: array("H") for measure in Measure}, array("I")
    for game in games:
        deals.append(game.deal)
        for measure, column in columns.items():
            column.append(figure_of(game, measure))
    wins, score, cost = columns.values()
    return PlayerDeals(player, wins, score, cost, deals)
