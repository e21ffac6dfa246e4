"""`busyaces tournament run`."""

import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.game.moves import MAX_MOVES
from busyaces.game.seeds import MAX_SEEDS
from busyaces.text import is_number, printable
from busyaces.tournament.choices import DEFAULT_MARGINS, Rank
from busyaces_client.cli.bot_options import BOT, SECONDS, exit_cleanly_on_signals
from busyaces_client.cli.options import (
    SEEDS,
    SEEDS_FILE,
    cluster_option,
    encoding_option,
    jobs_option,
    json_option,
    variant_option,
)
from busyaces_client.cli.output import print_note
from busyaces_client.cli.roster_options import load_roster, roster_option, team_option

if TYPE_CHECKING:
    from busyaces_client.bots.bot_spec import BotSpec
    from busyaces_client.people.entrants import Settled
    from busyaces_client.runner.bot_setup import Fault
    from busyaces_client.runner.bots_folder import HandedInBots

_MAX_BOTS = 1000
_LEAST_MARGIN, _MOST_MARGIN = 0.01, 99


@click.command()
@click.option(
    "--bot",
    "bots",
    type=BOT,
    multiple=True,
    help="random, greedy, expert, NAME=COMMAND or NAME=FOLDER. Give it once for each bot.",
)
@click.option(
    "--bots",
    "bots_folder",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="A folder or an archive of what people handed in, such as a platform's download.",
)
@roster_option
@team_option
@click.option(
    "--sandbox/--no-sandbox",
    default=None,
    help="Keep all programs, or none, from your files and the network.  [default: those of --bots]",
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
@cluster_option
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
    roster: str | None,
    team: str | None,
    sandbox: bool | None,
    seeds: list[str],
    out: Path,
    variant: str,
    jobs: int,
    cluster: str | None,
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
    seeds to it. A bot that has changed plays again, and is compared with its last version.
    Exits 1 if somebody who handed in a program is left without a result.
    """
    from busyaces_client.bots.sandbox import require_sandbox
    from busyaces_client.cli.tournament.run_output import RunOutput
    from busyaces_client.files.scratch import scratch_folder
    from busyaces_client.runner.bot_setup import copied
    from busyaces_client.runner.local_run import LocalRun, RunSettings

    if not (bots or bots_folder):
        raise click.UsageError("Missing option '--bot' or '--bots'.")
    if (roster and not bots_folder) or (team and not roster):
        raise Failure("--roster is for --bots, and --team for --roster")
    for name, times in Counter(bot.name for bot in bots).items():
        if times > 1:
            raise Failure(
                f"{times} bots are called {name}: tell them apart with --bot NAME=COMMAND"
            )
    if margin is not None and not until_clear:
        raise Failure("--margin is for --until-clear only")
    margin = _checked_margin(margin, Rank(rank)) if until_clear else None
    exit_cleanly_on_signals()
    copies = click.get_current_context().with_resource(scratch_folder())
    is_confined = bool(bots_folder) if sandbox is None else sandbox
    if is_confined and cluster is None:
        require_sandbox([out, bots_folder or out, copies.parent])
    bots = tuple(bot._replace(is_confined=bool(sandbox)) for bot in bots)
    # On a cluster, each worker checks its own sandbox, and puts a command into it.
    bots = tuple(bot if cluster and bot.argv else copied(bot, copies) for bot in bots)
    handed_in = None
    if bots_folder:
        from busyaces_client.people.entrants import undone_if_refused
        from busyaces_client.runner.bots_folder import HandedInBots

        click.get_current_context().with_resource(undone_if_refused(out))
        settled = _entrants(bots_folder, out, roster, team, [bot.name for bot in bots])
        _check_count(len(bots) + len(settled.entrants), until_clear)
        handed_in = HandedInBots(settled, copies, is_confined)
        bots += tuple(handed_in.bots)
        if not bots:
            sys.exit(_account_for(settled, handed_in, {}))
    _check_count(len(bots), until_clear)
    seeds_file = click.get_current_context().meta.get(SEEDS_FILE)
    inputs = [Path(path) for path in (seeds_file, roster, bots_folder) if path]
    settings = RunSettings(
        variant, Rank(rank), move_timeout, max_moves, game_timeout, margin, is_confined, inputs
    )
    is_missing = handed_in.is_missing if handed_in else None
    local_run = LocalRun(out, bots, seeds, settings, print_note, is_missing)
    if len(seeds) == 1 and is_number(seed := seeds[0]) and 1 < int(seed) <= MAX_SEEDS:
        print_note(f"Only deal {seed} is played. For {seed} deals, give --seeds 1-{seed}.")
    RunOutput(local_run, as_json).play(jobs, cluster)
    if handed_in:
        sys.exit(_account_for(settled, handed_in, local_run.faults))


def _check_count(bots: int, until_clear: bool) -> None:
    if bots > _MAX_BOTS:
        raise Failure(f"a run takes {_MAX_BOTS:,} bots at most")
    if until_clear and bots != 2:
        raise Failure(f"--until-clear compares two bots, and this run has {bots}")


def _entrants(
    path: Path, out: Path, roster: str | None, team: str | None, taken: list[str]
) -> "Settled":
    from busyaces_client.people.entrants import settle
    from busyaces_client.results.writer import locked

    if out.resolve().is_relative_to(path.resolve()) and out.resolve().parent != path.resolve():
        raise Failure(f"{out} is among the bots' own files: choose another --out")
    class_list = load_roster(roster, team=team) if roster else None
    with locked(out):
        settled = settle([str(path)], out, print_note, roster=class_list, taken=taken)
    for item in settled.passed_over:
        print_note(f"Skipped {printable(item.name)}: it is a document.")
    if not settled.entrants:
        raise Failure(f"{printable(str(path))} has no bots: each is a folder, an archive or a file")
    for entrant in settled.entrants:
        if entrant.player in taken:
            raise Failure(f"an entrant is called {entrant.player}: give your --bot another name")
    return settled


def _account_for(
    settled: "Settled", handed_in: "HandedInBots", faults: Mapping[str, "Fault"]
) -> int:
    """Fill in entrants.csv, and say who has no result. Returns the exit status."""
    from busyaces_client.people.entrants_file import CANNOT_START, UNCLEAR

    file = handed_in.save(faults)
    print_note(f"{file} says who each player is, and which file ran.")
    unmarked = {
        p: f for p, f in {**handed_in.unclear, **faults}.items() if f.status != CANNOT_START
    }
    senders = {row.player: row.name for row in settled.rows if row.source}
    for player, fault in sorted(unmarked.items()):
        sender = f"{printable(name)}: " if (name := senders.get(player, player)) != player else ""
        print_note(f"{sender}{player} has no result ({fault.status}): {fault}")
    if any(fault.status == UNCLEAR for fault in unmarked.values()):
        print_note(
            "In that file, write what to start under program, or - as the player of a hand-in "
            "that does not count. Then run this again."
        )
    return 1 if unmarked else 0


def _checked_margin(given: float | None, rank: Rank) -> float:
    """People give a margin of wins in points, and the manifest holds it as a share."""
    margin = DEFAULT_MARGINS[rank] if given is None else given
    if not _LEAST_MARGIN <= margin <= _MOST_MARGIN:
        raise Failure(f"--margin must be from {_LEAST_MARGIN} to {_MOST_MARGIN}, not {margin:g}")
    return margin / 100 if rank is Rank.WINS else margin
