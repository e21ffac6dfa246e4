"""Running the solver for `busyaces solve`: on many seeds at once, or from a journal's position."""

import gc
import operator
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from busyaces.atomic import write_atomically
from busyaces.game.journal import Journal, write_journal
from busyaces.game.journal_files import place_for
from busyaces.game.rules import Game
from busyaces.game.verify import verify_journal
from busyaces.solver.postmortem import Postmortem, postmortem
from busyaces.solver.solve import WINNABLE, SolveResult, solve
from busyaces.solver.time_budget import TimeBudget
from busyaces_client.workers import Workers


class SolvedSeed(NamedTuple):
    seed: str
    solution: SolveResult
    seconds: float


def solve_seeds(
    seeds: Sequence[str], variant: str, seconds: float, shortest: bool, workers: Workers
) -> Generator[SolvedSeed, None, None]:
    """Yield each seed as soon as it is done."""
    solve_one = partial(_solve_seed, variant, seconds, shortest)
    return workers.map(solve_one, seeds, in_order=False)


def solve_game(game: Game, seconds: float, shortest: bool) -> Postmortem:
    """Find a win from the game's position, or else the move that lost the game."""
    budget = TimeBudget(seconds)
    found = postmortem(game, seconds)
    if shortest and found.end.verdict == WINNABLE:
        shorter = solve(game, budget.left(), shortest=True)
        if shorter.verdict == WINNABLE:
            return replace(found, end=shorter)
    return found


def save_win(
    folder: Path, game: Game, solution: SolveResult, tell: Callable[[str], None], *, replaces: bool
) -> None:
    """Write the game's moves and then the solution's as one journal, if that is a win.

    If it `replaces`, the folder is left with the shorter of this win and one that `solve` saved.
    """
    if solution.verdict != WINNABLE:
        return
    won = Game(game.seed, game.variant)
    won.advance([*game.history, *solution.moves])
    journal, usual = Journal.of(won), folder / f"{game.seed}.{game.variant}.aces"
    path, is_wanted = place_for(journal, usual, _is_as_short if replaces else operator.eq)
    if not is_wanted:
        tell(f"{path} is kept, since this win is no shorter.")
        return
    # Only a file that takes the place of another has anything to lose in a power cut.
    write_atomically(path, write_journal(journal).encode(), sync=path.exists())
    if path != usual:
        tell(f"{usual} is kept, and this win is in {path}.")


def _is_as_short(win: Journal, other: Journal) -> bool:
    """False unless both are wins of one deal that `solve` saved, and so have no other headers."""

    def headers(journal: Journal) -> set[tuple[str, str]]:
        # The first releases named the solver as the player.
        return journal.headers.items() - {("n", str(len(journal.moves))), ("player", "solver")}

    is_no_longer = len(win.moves) <= len(other.moves)
    return is_no_longer and headers(win) == headers(other) and verify_journal(win).valid


def _solve_seed(variant: str, seconds: float, shortest: bool, seed: str) -> SolvedSeed:
    # A search keeps millions of small objects, which the garbage collector would keep scanning.
    gc.set_threshold(100_000, 20, 20)
    began = time.monotonic()
    solution = solve(Game(seed, variant), seconds, shortest=shortest)
    return SolvedSeed(seed, solution, time.monotonic() - began)
