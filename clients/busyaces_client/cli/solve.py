"""`busyaces solve`."""

import math
import sys
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.game.rules import Game
from busyaces.game.verify import opening, replay, verify_journal
from busyaces.solver.time_budget import MAX_SECONDS
from busyaces.text import counted
from busyaces_client.cli.journal_picker import index_option, only_journal, pick_journals
from busyaces_client.cli.options import (
    SEEDS,
    VARIANT,
    cluster_option,
    encoding_option,
    jobs_option,
    json_option,
)
from busyaces_client.cli.output import print_note

if TYPE_CHECKING:
    from busyaces_client.cli.solution_printer import SolutionPrinter

MIN_SECONDS = 0.01


@click.command()
@click.argument("seeds", type=SEEDS, required=False)
@click.option(
    "--journal",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False),
    help="Solve on from this journal, or find the move that lost it.",
)
@index_option
@click.option("--move", type=click.IntRange(0), metavar="N", help="Solve from after its Nth move.")
@click.option("--variant", type=VARIANT, help="In soft, a run moves as one.  [default: classic]")
@click.option(
    "--seconds",
    type=click.FloatRange(MIN_SECONDS, MAX_SECONDS),
    default=10,
    show_default=True,
    metavar="S",
    help="The most time for each seed.",
)
@click.option("--shortest", is_flag=True, help="Spend all of that time on fewer moves.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write each win there as a journal, unless a shorter one is there.",
)
@jobs_option
@cluster_option
@json_option
@encoding_option
def solve(
    seeds: list[str] | None,
    journal: str | None,
    index: int | None,
    move: int | None,
    variant: str | None,
    seconds: float,
    shortest: bool,
    out: Path | None,
    jobs: int,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Find a win for each seed, or prove that there is none.

    SEEDS is a list such as 1-1000,xmas, or @FILE. The solver sees the stock. The verdict is
    winnable, unwinnable, or unknown if the time ran out. Exits 0 if all are winnable, else 1.
    """
    from busyaces_client.cli.solution_printer import SolutionPrinter

    if math.isnan(seconds):
        raise click.BadParameter("nan is not a time", param_hint="--seconds")
    if (seeds is None) == (journal is None):
        raise click.UsageError("give either SEEDS, such as 1-100,xmas, or --journal FILE")
    if journal is None and (index or move is not None):
        raise click.UsageError("--index and --move go with --journal")
    game = None if journal is None else _game_of(journal, index, move, variant)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    printer = SolutionPrinter(as_json, shows_moves=not out and len(seeds or ()) <= 1)
    if game:
        _solve_game(game, seconds, shortest, out, printer)
    elif seeds:
        _solve_seeds(seeds, variant or "classic", seconds, shortest, jobs, cluster, out, printer)
    sys.exit(0 if printer.all_winnable else 1)


def _solve_seeds(
    seeds: list[str],
    variant: str,
    seconds: float,
    shortest: bool,
    jobs: int,
    cluster: str | None,
    out: Path | None,
    printer: "SolutionPrinter",
) -> None:
    from busyaces_client.solving import SolvedSeed, save_win, solve_seeds
    from busyaces_client.workers import open_workers

    def show(solved: SolvedSeed) -> None:
        fields = {"seconds": round(solved.seconds, 3)}
        printer.show(Game(solved.seed, variant), solved.solution, fields)

    # Each win is saved at once, so that Ctrl-C loses none, but seeds are shown in the order given.
    unshown = deque(seeds)
    waiting: dict[str, SolvedSeed] = {}
    jobs = min(jobs, len(seeds))
    try:
        with (
            open_workers(jobs, cluster=cluster, tell=print_note) as workers,
            progress("Solving", len(seeds)) as advance,
        ):
            for solved in solve_seeds(seeds, variant, seconds, shortest, workers):
                if out:
                    game = Game(solved.seed, variant)
                    save_win(out, game, solved.solution, print_note, replaces=True)
                waiting[solved.seed] = solved
                while unshown and unshown[0] in waiting:
                    show(waiting.pop(unshown.popleft()))
                advance(1)
    except (KeyboardInterrupt, OSError):
        for solved in waiting.values():
            show(solved)
        printer.show_summary()
        raise
    printer.show_summary()


def _solve_game(
    game: Game, seconds: float, shortest: bool, out: Path | None, printer: "SolutionPrinter"
) -> None:
    from busyaces.solver.solve import WINNABLE
    from busyaces_client.solving import save_win, solve_game

    found = solve_game(game, seconds, shortest)
    if out:
        # The file that it would replace may be the very journal that it was given.
        save_win(out, game, found.end, print_note, replaces=False)
    fields = {"n": game.n, "open_until": found.open_until, "lost_by": found.lost_by}
    text = None if found.end.verdict == WINNABLE else str(found)
    printer.show(game, found.end, fields | {"postmortem": text})


def _game_of(file: str, index: int | None, move: int | None, variant: str | None) -> Game:
    """The position that `--journal`, `--index` and `--move` name."""
    journal = only_journal(file, pick_journals(file, index))
    if move is not None:
        if move > len(journal.moves):
            raise Failure(f"{file} has only {counted(len(journal.moves), 'move')}")
        del journal.moves[move:]
    # Only the moves matter here, so the headers that describe the end of the game are not checked.
    for claim in ("status", "score", "n"):
        journal.headers.pop(claim, None)
    if fault := verify_journal(journal, variant=variant).error:
        raise Failure(f"{file}: {fault}")
    game = opening(journal, variant=variant)
    replay(game, journal.moves)
    return game
