"""`busyaces solve`."""

import json
import math
import sys
from collections import Counter, deque
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from busyaces.cli.options import Failure
from busyaces.cli.progress import progress
from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal, write_journal
from busyaces.game.rules import Game
from busyaces.game.verify import opening, replay, verify_journal
from busyaces.solver.time_budget import MAX_SECONDS
from busyaces.text import counted
from busyaces_client.cli.options import SEEDS, VARIANT, jobs_option, json_option
from busyaces_client.files.journals import journals_in

if TYPE_CHECKING:
    from busyaces.solver.solve import Solution
    from busyaces_client.cli.solve_jobs import Solved

MIN_SECONDS = 0.01


@click.command()
@click.argument("seeds", type=SEEDS, required=False)
@click.option(
    "--journal",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False),
    help="Solve on from this journal, or find the move that lost it.",
)
@click.option("--index", type=click.IntRange(1, 10**9), metavar="N", help="The file's Nth journal.")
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
    help="Write each win there as a journal.",
)
@jobs_option
@json_option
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
    as_json: bool,
) -> None:
    """Find a win for each seed, or prove that there is none.

    SEEDS is a list such as 1-1000,xmas, or @FILE. The solver sees the stock. The verdict is
    winnable, unwinnable, or unknown if the time ran out. Exits 0 if all are winnable, else 1.
    """
    if math.isnan(seconds):
        raise click.BadParameter("nan is not a time", param_hint="--seconds")
    if (seeds is None) == (journal is None):
        raise click.UsageError("give either SEEDS, such as 1-100,xmas, or --journal FILE")
    if journal is None and (index or move is not None):
        raise click.UsageError("--index and --move go with --journal")
    game = None if journal is None else _game_of(journal, index, move, variant)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    report = _Report(out, as_json, shows_moves=not out and len(seeds or ()) <= 1)
    if game:
        _solve_game(game, seconds, shortest, report)
    elif seeds:
        _solve_seeds(seeds, variant or "classic", seconds, shortest, jobs, report)
    sys.exit(report.verdicts["winnable"] < report.verdicts.total())


class _Report:
    def __init__(self, out: Path | None, as_json: bool, shows_moves: bool) -> None:
        self._out, self._as_json, self._shows_moves = out, as_json, shows_moves
        self.verdicts: Counter[str] = Counter()
        self._moves = 0

    def save(self, game: Game, solution: "Solution") -> None:
        if self._out and solution.verdict == "winnable":
            won = Game(game.seed, game.variant)
            won.advance([*game.history, *solution.moves])
            path = self._out / f"{game.seed}.{game.variant}.aces"
            unfinished = path.with_suffix(".part")  # So that Ctrl-C leaves no half of a journal.
            unfinished.write_text(write_journal(Journal.of(won, player="solver")))
            unfinished.replace(path)

    def show(self, game: Game, solution: "Solution", fields: dict[str, Any]) -> None:
        moves = [move.text for move in solution.moves]
        self.verdicts[solution.verdict] += 1
        self._moves += len(moves)
        if self._as_json:
            found = {"seed": game.seed, "variant": game.variant, "verdict": solution.verdict}
            bound = {"lower_bound": solution.lower_bound}
            print(json.dumps({**found, **fields, **bound, "moves": moves}), flush=True)
            return
        line = f"seed {game.seed}{f' after move {game.n}' if game.n else ''}: {solution.verdict}"
        if solution.verdict == "winnable":
            line += f" in {counted(len(moves), 'move')}"
        elif solution.verdict == "unknown":
            line += ": try more --seconds"
        if solution.lower_bound:
            line += f" (no win has fewer than {solution.lower_bound})"
        lines = [line, fields.get("postmortem"), " ".join(moves) if self._shows_moves else None]
        print("\n".join(filter(None, lines)), flush=True)

    def sum_up(self) -> None:
        verdicts, wins = self.verdicts, self.verdicts["winnable"]
        mean = f" (in {self._moves / wins:.1f} moves on average)" if wins else ""
        if verdicts.total() > 1 or self._as_json:
            print(
                f"{counted(verdicts.total(), 'seed')}: {wins:,} winnable{mean}, "
                f"{verdicts['unwinnable']:,} unwinnable, {verdicts['unknown']:,} unknown",
                file=sys.stderr if self._as_json else sys.stdout,
                flush=True,
            )


def _solve_seeds(
    seeds: list[str], variant: str, seconds: float, shortest: bool, jobs: int, report: _Report
) -> None:
    from busyaces_client.cli.solve_jobs import solve_all, solve_seed

    def show(solved: "Solved") -> None:
        fields = {"seconds": round(solved.seconds, 3)}
        report.show(Game(solved.seed, variant), solved.solution, fields)

    # Each is saved when it is done, and shown in the order given.
    unshown = deque(seeds)
    early: dict[str, Solved] = {}
    results = solve_all(partial(solve_seed, variant, seconds, shortest), seeds, jobs)
    try:
        with progress("Solving", len(seeds)) as advance, closing(results):
            for solved in results:
                report.save(Game(solved.seed, variant), solved.solution)
                early[solved.seed] = solved
                while unshown and unshown[0] in early:
                    show(early.pop(unshown.popleft()))
                advance(1)
    except KeyboardInterrupt:
        for solved in early.values():
            show(solved)
        report.sum_up()
        raise
    report.sum_up()


def _solve_game(game: Game, seconds: float, shortest: bool, report: _Report) -> None:
    from busyaces.solver import solve as solver
    from busyaces.solver.postmortem import postmortem
    from busyaces.solver.time_budget import TimeBudget

    budget = TimeBudget(seconds)
    found = postmortem(game, seconds)
    solution = found.end
    fields = {"n": game.n, "open_until": found.open_until, "lost_by": found.lost_by}
    if shortest and solution.verdict == solver.WINNABLE:
        shorter = solver.solve(game, budget.left(), shortest=True)
        solution = shorter if shorter.verdict == solver.WINNABLE else solution
    text = None if solution.verdict == solver.WINNABLE else str(found)
    report.save(game, solution)
    report.show(game, solution, fields | {"postmortem": text})


def _game_of(file: str, index: int | None, move: int | None, variant: str | None) -> Game:
    found = list(
        islice(journals_in(file), index - 1, index) if index else islice(journals_in(file), 2)
    )
    if not found:
        raise Failure(f"{file} has no journal {index}")
    if len(found) > 1:
        raise Failure(f"{file} has several journals: choose one with --index")
    (journal,) = found
    if isinstance(journal, JournalError):
        raise Failure(f"{file}: {journal}")
    if move is not None:
        if move > len(journal.moves):
            raise Failure(f"{file} has only {counted(len(journal.moves), 'move')}")
        del journal.moves[move:]
    # Only the moves matter here, so what the headers claim of the end is not held against them.
    for claim in ("status", "score", "n"):
        journal.headers.pop(claim, None)
    if fault := verify_journal(journal, variant=variant).error:
        raise Failure(f"{file}: {fault}")
    game = opening(journal, variant=variant)
    replay(game, journal.moves)
    return game
