"""`busyaces tournament run`."""

import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.game.moves import MAX_MOVES
from busyaces.game.seeds import MAX_SEEDS
from busyaces.game.status import Status
from busyaces.text import counted, is_number
from busyaces.tournament.choices import DEFAULT_MARGINS, Rank
from busyaces_client.cli.bot_options import BOT, SECONDS, exit_cleanly_on_signals
from busyaces_client.cli.options import (
    SEEDS,
    encoding_option,
    jobs_option,
    json_option,
    variant_option,
)
from busyaces_client.cli.output import print_note

if TYPE_CHECKING:
    from busyaces_client.bots.bot_spec import BotSpec
    from busyaces_client.results.folder import GameResult

_MAX_BOTS = 100
_LEAST_MARGIN, _MOST_MARGIN = 0.01, 99


@click.command()
@click.option(
    "--bot",
    "bots",
    type=BOT,
    multiple=True,
    help="random, greedy, expert, or NAME=COMMAND. Give it once for each bot.",
)
@click.option(
    "--bots",
    "bots_folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Each entry is a bot: a script, or a folder with a file run, and perhaps build.",
)
@click.option(
    "--sandbox",
    is_flag=True,
    help="Run programs under bubblewrap, with no network and no sight of your files.",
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
@click.option(
    "--max-moves",
    type=click.IntRange(1, MAX_MOVES),
    metavar="N",
    help=f"A bot forfeits a game that reaches this many moves.  [default: {MAX_MOVES}]",
)
@click.option(
    "--game-timeout",
    type=SECONDS,
    help="How long a bot may think in one whole game.  [default: no limit]",
)
@click.option(
    "--rank",
    type=click.Choice([str(rank) for rank in Rank], case_sensitive=False),
    default="wins",
    show_default=True,
    help="Rank by most wins, or by lowest cost in moves.",
)
@click.option(
    "--until-clear",
    is_flag=True,
    help="With two bots, stop when one is better, or when they are within the margin.",
)
@click.option(
    "--margin",
    type=float,
    metavar="X",
    help="For --until-clear, a difference too small to matter.  [default: "
    f"{DEFAULT_MARGINS[Rank.WINS]} points of win rate, "
    f"or {DEFAULT_MARGINS[Rank.MOVES]} moves a deal]",
)
@json_option
@encoding_option
def run(
    bots: tuple["BotSpec", ...],
    bots_folder: Path | None,
    sandbox: bool,
    seeds: list[str],
    out: Path,
    variant: str,
    jobs: int,
    move_timeout: float,
    max_moves: int | None,
    game_timeout: float | None,
    rank: str,
    until_clear: bool,
    margin: float | None,
    as_json: bool,
) -> None:
    """Play bots on the same deals, here, and compare them.

    With the same --out it plays only what is missing, so you can resume a run, or add bots and
    seeds to it. A bot whose file has changed plays again. Use --sandbox for strangers' bots.
    """
    from busyaces_client.bots.sandbox import require_sandbox
    from busyaces_client.cli.tournament.standings_output import print_scoreboard
    from busyaces_client.runner.bots_folder import find_bots
    from busyaces_client.runner.local_run import LocalRun, RunSettings

    if bots_folder:
        bots += tuple(find_bots(bots_folder, out, [bot.name for bot in bots], print_note))
    if not bots:
        raise click.UsageError("Missing option '--bot' or '--bots'.")
    name, times = Counter(bot.name for bot in bots).most_common(1)[0]
    if times > 1:
        raise Failure(f"{times} bots are called {name}: tell them apart with --bot NAME=COMMAND")
    if len(bots) > _MAX_BOTS:
        raise Failure(f"a run takes {_MAX_BOTS} bots at most")
    if until_clear and len(bots) != 2:
        raise Failure(f"--until-clear compares two bots, and this run has {len(bots)}")
    if margin is not None and not until_clear:
        raise Failure("--margin is for --until-clear only")
    margin = _checked_margin(margin, Rank(rank)) if until_clear else None
    if sandbox:
        require_sandbox([out, bots_folder or out, Path(tempfile.gettempdir())])
    elif bots_folder:
        print_note("Without --sandbox, these programs run with all of your rights.")
    exit_cleanly_on_signals()
    settings = RunSettings(
        variant, Rank(rank), move_timeout, max_moves, game_timeout, margin, sandbox
    )
    local_run = LocalRun(out, bots, seeds, settings, print_note)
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
            print_note(f"Resuming: {done:,} of {games} were played already.")
        try:
            with progress("Playing", local_run.total_games, done) as advance:
                scoreboard = local_run.play(jobs, partial(on_game, advance))
        except SystemExit:
            print_note("Stopped. The same command resumes the run.")
            raise
    if (deals := local_run.manifest.deals) < len(seeds):
        print_note(f"Stopped after {deals:,} of {len(seeds):,} deals, since the answer is clear.")
    for entrant in local_run.manifest.entrants:
        if entrant.cannot_start:
            print_note(f"{entrant.player} did not play: see {local_run.log_of(entrant.player)}")
    for player in scoreboard.players:
        if forfeits := scoreboard.games[player].forfeit_count:
            games = counted(forfeits, "game")
            print_note(f"{player} forfeited {games}: see {local_run.log_of(player)}")
    if len(seeds) == 1 and is_number(seed := seeds[0]) and 1 < int(seed) <= MAX_SEEDS:
        print_note(f"Only deal {seed} was played. For {seed} deals, give --seeds 1-{seed}.")
    print_scoreboard(scoreboard, as_json)


def _checked_margin(given: float | None, rank: Rank) -> float:
    """People give a margin of wins in points, and the manifest holds it as a share."""
    margin = DEFAULT_MARGINS[rank] if given is None else given
    if not _LEAST_MARGIN <= margin <= _MOST_MARGIN:
        raise Failure(f"--margin must be from {_LEAST_MARGIN} to {_MOST_MARGIN}, not {margin:g}")
    return margin / 100 if rank is Rank.WINS else margin
