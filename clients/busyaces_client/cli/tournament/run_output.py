"""What `tournament run` prints while it plays, when it is stopped, and at its end."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from busyaces.cli.progress import progress
from busyaces.game.status import Status
from busyaces.text import counted
from busyaces.tournament.comparisons import Measure
from busyaces_client.cli.output import print_note
from busyaces_client.cli.tournament.standings_output import print_scoreboard
from busyaces_client.results.entrant_games import CountedGame
from busyaces_client.results.folder import GameResult
from busyaces_client.results.scoreboard import Scoreboard
from busyaces_client.runner.local_run import LocalRun

# The wait between two lines of standings doubles, so that a long run does not fill the screen.
FIRST_WAIT, _LONGEST_WAIT = 10, 900
_MAX_LEADERS = 4
_MAX_REASONS = 8


class RunOutput:
    def __init__(self, run: LocalRun, as_json: bool) -> None:
        self._run = run
        self._as_json = as_json
        self._named: set[str] = set()
        self._wait = FIRST_WAIT
        self._printed_at = time.monotonic()

    def play(self, jobs: int, cluster: str | None = None) -> None:
        run = self._run
        with run.opened(jobs, cluster) as done:
            if done:
                games = counted(run.total_games, "game")
                print_note(f"Resuming: {done:,} of {games} were played already.")
            try:
                with progress("Playing", run.total_games, done) as advance:
                    scoreboard = run.play(partial(self._on_game, advance))
            except SystemExit:
                self._print(run.so_far())
                print_note("Stopped. The same command resumes the run.")
                raise
        if (deals := run.manifest.deals) < len(run.seeds):
            print_note(
                f"Stopped after {deals:,} of {len(run.seeds):,} deals, since the answer is clear."
            )
        self._print(scoreboard)

    def _on_game(self, advance: Callable[[int], None], game: GameResult) -> None:
        advance(1)
        # An author hears of a forfeit at once, since they can mend it. A class's are summed up.
        if game.reason and game.player in self._run.own_bots - self._named:
            self._named.add(game.player)
            reason, log = _with_hint(game.reason, game), self._run.log_of(game.player)
            print_note(f"{game.player} forfeits deal {game.deal}: {reason}. See {log}")
        if time.monotonic() - self._printed_at >= self._wait:
            print_note(_leaders(self._run.so_far()))
            self._printed_at, self._wait = time.monotonic(), min(2 * self._wait, _LONGEST_WAIT)

    def _print(self, scoreboard: Scoreboard) -> None:
        self._sum_up_forfeits(scoreboard)
        print_scoreboard(scoreboard, self._as_json, self._run.against_last_versions(scoreboard))

    def _sum_up_forfeits(self, scoreboard: Scoreboard) -> None:
        """Those that have not been named, with a line for each reason of a first forfeit."""
        by_reason: dict[str, list[str]] = defaultdict(list)
        for player, games in scoreboard.games.items():
            if games.forfeit_count and player not in self._named:
                deal, reason = min(games.first_forfeits.items())
                reason = _with_hint(reason, games.get(deal))
                if len(by_reason) >= _MAX_REASONS and reason not in by_reason:
                    reason = "other reasons"
                by_reason[reason].append(player)
        for reason, players in by_reason.items():
            counts = ", ".join(f"{p} ({scoreboard.games[p].forfeit_count:,})" for p in players)
            print_note(f"Games forfeited by {counts}: {reason}")
        for folder in sorted({self._run.log_of(p).parent for ps in by_reason.values() for p in ps}):
            print_note(f"The logs in {folder} have each forfeit.")


def _with_hint(reason: str, game: GameResult | CountedGame | None) -> str:
    is_silent = game and game.status == Status.TIMEOUT and not game.moves
    return f"{reason} (does it flush its output?)" if is_silent else reason


def _leaders(scoreboard: Scoreboard) -> str:
    def figure(player: str) -> str:
        games = scoreboard.games[player]
        if scoreboard.measure is Measure.COST:
            return f"{player} costs {scoreboard.mean_cost(player):.1f} over {len(games):,}"
        return f"{player} wins {games.totals.wins / len(games):.1%} of {len(games):,}"

    leaders = [player for player in scoreboard.players if scoreboard.games[player]]
    return f"So far: {', '.join(map(figure, leaders[:_MAX_LEADERS]))}."
