"""Running the solver for `busyaces solve`: on many seeds at once, or from a journal's position."""

import gc
import time
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from busyaces.game.journal import Journal, write_journal
from busyaces.game.rules import Game
from busyaces.solver.postmortem import Postmortem, postmortem
from busyaces.solver.solve import WINNABLE, SolveResult, solve
from busyaces.solver.time_budget import TimeBudget
from busyaces_client.files.atomic import write_atomically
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


def save_win(folder: Path, game: Game, solution: SolveResult) -> None:
    """Write the game's moves and then the solution's as one journal, if that is a win."""
    if solution.verdict == WINNABLE:
        won = Game(game.seed, game.variant)
        won.advance([*game.history, *solution.moves])
        text = write_journal(Journal.of(won))
        write_atomically(folder / f"{game.seed}.{game.variant}.aces", text.encode(), sync=False)


def _solve_seed(variant: str, seconds: float, shortest: bool, seed: str) -> SolvedSeed:
    # A search keeps millions of small objects, which the garbage collector would keep scanning.
    gc.set_threshold(100_000, 20, 20)
    began = time.monotonic()
    solution = solve(Game(seed, variant), seconds, shortest=shortest)
    return SolvedSeed(seed, solution, time.monotonic() - began)
