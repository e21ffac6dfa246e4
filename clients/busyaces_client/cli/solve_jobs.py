"""Solving seeds in worker processes, none of which outlives the command."""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from itertools import islice
from typing import NamedTuple

from busyaces.game.rules import Game
from busyaces.solver.solve import Solution, solve


class Solved(NamedTuple):
    seed: str
    solution: Solution
    seconds: float


def solve_seed(variant: str, seconds: float, shortest: bool, seed: str) -> Solved:
    began = time.monotonic()
    solution = solve(Game(seed, variant), seconds, shortest=shortest)
    return Solved(seed, solution, time.monotonic() - began)


def solve_all(
    work: Callable[[str], Solved], seeds: Sequence[str], jobs: int
) -> Generator[Solved, None, None]:
    """The seeds as they are done. Closing the generator ends every worker."""
    jobs = min(jobs, len(seeds))
    if jobs == 1:
        collect_seldom()
        yield from map(work, seeds)
        return
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _begin)
    waiting = iter(seeds)
    try:
        # Workers start here and inherit this, so that Ctrl-C is never theirs to report.
        on_ctrl_c = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            running: set[Future[Solved]] = {pool.submit(work, s) for s in islice(waiting, 2 * jobs)}
        finally:
            signal.signal(signal.SIGINT, on_ctrl_c)
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(work, seed) for seed in islice(waiting, len(done))}
            yield from (future.result() for future in done)
    except BrokenExecutor:
        raise OSError("a worker was killed: if memory ran out, use fewer --jobs") from None
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()
        pool.shutdown()


def collect_seldom() -> None:
    """A search keeps millions of small objects, which the collector would walk again and again."""
    gc.set_threshold(100_000, 20, 20)


def _begin() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_seldom()
    threading.Thread(target=_end_with_command, daemon=True).start()


def _end_with_command() -> None:
    if command := multiprocessing.parent_process():
        command.join()
        os._exit(1)
