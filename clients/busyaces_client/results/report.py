"""What templates/report.html shows of an audited folder, with nothing private in it."""

import heapq
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from msgspec.structs import replace

from busyaces.game.status import Status
from busyaces.text import counted
from busyaces.tournament.comparisons import Measure
from busyaces.tournament.ranking import MAX_WINNING_MOVES, Standing
from busyaces.tournament.rulings import Ruling
from busyaces_client.results import plots
from busyaces_client.results.analysis import AnalysedGame, first_losses
from busyaces_client.results.audit import NO_RECORD, Audit
from busyaces_client.results.best_games import BestGame
from busyaces_client.results.entrant_games import MAX_FORFEITS_KEPT, CountedGame
from busyaces_client.results.manifest import JudgedManifest
from busyaces_client.results.pages import NO_GAME, Marked, render
from busyaces_client.results.rulings_file import describe
from busyaces_client.results.scoreboard import MAX_COMPARED
from busyaces_client.results.think_times import think_time_cells

_MAX_FAULTS = 10
_MAX_ROWS = MAX_FORFEITS_KEPT
_MAX_CELLS = 50_000
_MAX_PLAYERS_ANALYSED = 4

# A path from the root, the home folder or the working folder. Within quotes it may have spaces.
_PATH_START = r"(?:(?:~|\.\.?)?/|[A-Za-z]:\\)"
_PATH = re.compile(rf"(?<=['\"]){_PATH_START}[^'\"]+|(?<![\w<>/.]){_PATH_START}[^\s'\",:)]+")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)Z")


class DifferingDeals(NamedTuple):
    total: int
    won_by_some: int
    players: list[str]
    rows: list[list[object]]  # The deal, each player's result, and the seed.


def page(audit: Audit) -> str:
    return render(
        "report.html",
        report=Report(audit),
        audit=audit,
        manifest=audit.manifest,
        is_judged=isinstance(audit.manifest, JudgedManifest),
        scoreboard=audit.scoreboard,
        measures=list(Measure),
        plots=plots,
        think_time_cells=think_time_cells,
        MAX_COMPARED=MAX_COMPARED,
        MAX_ROWS=_MAX_ROWS,
        MAX_WINNING_MOVES=MAX_WINNING_MOVES,
        NO_RECORD=NO_RECORD,
    )


class Report:
    """The template calls only the methods for the sections that it shows."""

    def __init__(self, audit: Audit) -> None:
        self._audit = audit
        self._scoreboard = audit.scoreboard

    def first_faults(self) -> Iterator[str]:
        # Only the message of a round that cannot be opened names the folder.
        round_path = os.path.join(self._audit.folder, "round-")
        for fault in self._audit.faults[:_MAX_FAULTS]:
            yield _without_paths(str(fault).replace(round_path, "round-"))

    def unverified_claims(self) -> Iterator[str]:
        """What follows a colon is why a bot could not start, which may name an entrant's file."""
        return (claim.partition(": ")[0] for claim in self._audit.unverified_claims())

    def without_reason(self, ruling: Ruling) -> str:
        return _TIME.sub(r"\1 \2 UTC", describe(replace(ruling, reason=None)))

    def rounds_shown(self) -> dict[str, dict[str, Standing]]:
        """The standings of the latest rounds that fit in the table, by heading and player."""
        return {
            f"Round {one.round}": {s.player: s for s in one.scoreboard.standings}
            for one in self._audit.rounds[-self._most_columns() :]
        }

    def places(self, player: str, rounds: Iterable[dict[str, Standing]]) -> list[str | Marked]:
        return [_place(standings.get(player), self._scoreboard.measure) for standings in rounds]

    def best_games(self) -> list[BestGame]:
        shown = min(self._audit.manifest.deals, _MAX_ROWS, self._most_columns())
        return [
            BestGame.on(self._scoreboard, deal, self._audit.seed_of("", 1, deal))
            for deal in range(1, shown + 1)
        ]

    def against_the_best(self, player: str, bests: Iterable[BestGame]) -> list[str | Marked]:
        return [best.compared(self._scoreboard.games[player].get(best.deal)) for best in bests]

    def differing_deals(self) -> DifferingDeals:
        players = self._scoreboard.paired_players[:MAX_COMPARED]
        entrants = [self._scoreboard.games[player] for player in players]
        counts: Counter[bool] = Counter()  # Of deals that differ, by whether only some won them.

        def sort_keys() -> Iterator[tuple[bool, int, int]]:
            for deal, group in groupby(heapq.merge(*entrants), key=lambda game: game.deal):
                games = list(group)
                scores = [game.score for game in games]
                if spread := max(scores) - min(scores):
                    is_split = 0 < sum(game.status == Status.WON for game in games) < len(games)
                    counts[is_split] += 1
                    yield not is_split, -spread, deal

        seed_of = self._audit.seed_of
        rows = [
            [deal, *(_score(games.get(deal)) for games in entrants), seed_of(players[0], 1, deal)]
            for _, _, deal in heapq.nsmallest(_MAX_ROWS, sort_keys())
        ]
        return DifferingDeals(counts.total(), counts[True], players, rows)

    def lost_games(self) -> dict[str, list[AnalysedGame]]:
        audit, leaders = self._audit, self._scoreboard.players[:_MAX_PLAYERS_ANALYSED]
        found = {
            player: first_losses(audit.folder, audit.manifest, self._scoreboard.games[player])
            for player in leaders
        }
        return {player: games for player, games in found.items() if games}

    def first_forfeits(self) -> Iterator[tuple[str, CountedGame, str]]:
        """The player, the game and the reason."""
        games, commands = self._scoreboard.games, self._audit.manifest.commands
        forfeits = (
            (player, game, _public_reason(reason, commands.get(player)))
            for player in self._scoreboard.players
            for deal, reason in games[player].first_forfeits.items()
            if (game := games[player].get(deal))
        )
        return islice(forfeits, _MAX_ROWS)

    def _most_columns(self) -> int:
        """Of a table with a row for each player."""
        return max(1, _MAX_CELLS // len(self._scoreboard.players))


def _place(standing: Standing | None, measure: Measure) -> str | Marked:
    if standing is None or not (standing.played or standing.retries):
        return NO_GAME
    by_cost = measure is Measure.COST
    figure = f"cost {standing.cost:,}" if by_cost else counted(standing.wins or 0, "win")
    if standing.retries:
        figure += ", retry"
    text = f"{standing.rank} ({figure})"
    return Marked(text) if standing.rank == 1 else text


def _score(game: CountedGame | None) -> object:
    return "not played" if game is None else "won" if game.status == Status.WON else game.score


def _public_reason(reason: str, command: str | None) -> str:
    """A bot's own words may name its command or a file on the organiser's machine."""
    if command:
        reason = re.sub(rf"(?<!\w){re.escape(command)}(?!\w)", "(its command)", reason)
    return _without_paths(reason)


def _without_paths(text: str) -> str:
    return _PATH.sub("(a path)", text)
