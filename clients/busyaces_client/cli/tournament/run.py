"""`busyaces tournament run`."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.game.status import Status
from busyaces.text import counted
from busyaces_client.cli.bot_options import BOT, SECONDS, exit_cleanly_on_signals
from busyaces_client.cli.options import SEEDS, jobs_option, json_option, variant_option
from busyaces_client.cli.output import print_note

if TYPE_CHECKING:
    from busyaces_client.bots.bot_spec import BotSpec
    from busyaces_client.results.folder import GameResult

_MAX_BOTS = 100


@click.command()
@click.option(
    "--bot",
    "bots",
    type=BOT,
    multiple=True,
    required=True,
    help="random, greedy, expert, or NAME=COMMAND. Give it once for each bot.",
)
@click.option("--seeds", type=SEEDS, required=True, help="Such as 1-1000,xmas or @FILE.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder for journals, tables and logs.",
)
@variant_option
@jobs_option
@click.option(
    "--move-timeout",
    type=SECONDS,
    default="10",
    show_default=True,
    help="How long a program may think about one move.",
)
@json_option
def run(
    bots: tuple["BotSpec", ...],
    seeds: list[str],
    out: Path,
    variant: str,
    jobs: int,
    move_timeout: float,
    as_json: bool,
) -> None:
    """Play bots on the same deals, here, and compare them.

    The same command on the same folder resumes the run. Bots are not sandboxed.
    """
    from busyaces_client.cli.tournament.standings_output import print_scoreboard
    from busyaces_client.results.scoreboard import Scoreboard
    from busyaces_client.runner.local_run import LocalRun

    name, times = Counter(bot.name for bot in bots).most_common(1)[0]
    if times > 1:
        raise Failure(f"{times} bots are called {name}: tell them apart with --bot NAME=COMMAND")
    if len(bots) > _MAX_BOTS:
        raise Failure(f"a run takes {_MAX_BOTS} bots at most")
    exit_cleanly_on_signals()
    local_run = LocalRun(out, bots, seeds, variant, move_timeout)
    warned_about = set()

    def on_game(advance: Callable[[int], None], game: "GameResult") -> None:
        advance(1)
        # Report a bot's first forfeit at once, since the run may go on for hours.
        if game.reason and game.player not in warned_about:
            warned_about.add(game.player)
            hint = " (does it flush its output?)" * (
                game.status == Status.TIMEOUT and not game.moves and game.reason.endswith(" s")
            )
            print_note(f"{game.player} forfeits deal {game.deal}: {game.reason}{hint}")

    with local_run.opened() as done:
        if done:
            games = counted(local_run.total_games, "game")
            print_note(
                f"Resuming: {done:,} of {games} were played already. "
                "If you have changed a bot, choose another --out."
            )
        try:
            with progress("Playing", local_run.total_games, done) as advance:
                local_run.play(jobs, partial(on_game, advance))
        except SystemExit:
            print_note("Stopped. The same command resumes the run.")
            raise
    scoreboard = Scoreboard(local_run.manifest, local_run.results)
    for player in scoreboard.players:
        if forfeits := scoreboard.games[player].forfeit_count:
            games = counted(forfeits, "game")
            print_note(f"{player} forfeited {games}: see {local_run.log_of(player)}")
    print_scoreboard(scoreboard, as_json)
