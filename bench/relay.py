"""A tournament over a slow network, beside another release: python -m bench.relay ITS_BUSYACES"""

import argparse
import asyncio
import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench.harness import Bench, benchmark
from busyaces import read_journals
from tests.relay import Relay
from tests.spawned import BUSYACES
from tests.wire import ADMIN, Wire

ROUND_TRIP = 0.04


class Run(NamedTuple):
    seconds: float  # Of the whole command, with its start.
    requests: int
    games: list[list[str]]  # The moves of each deal, in order.

    def count(self, only: str | None = None) -> int:
        return sum(game.count(only) if only else len(game) for game in self.games)

    def __str__(self) -> str:
        return (
            f"{len(self.games)} deals in {self.seconds:.1f} s, with {self.count():,} moves, "
            f"{self.count('d'):,} draws and {self.requests:,} requests"
        )


async def ask(address: str, *lines: str) -> list[dict[str, str]]:
    with contextlib.closing(await Wire.open(address)) as wire:
        return [await wire.ok(line) for line in (f"admin {ADMIN}", *lines)][1:]


async def round_trip(address: str) -> float:
    times = []
    with contextlib.closing(await Wire.open(address)) as wire:
        for _ in range(21):
            began = time.perf_counter()
            await wire.ok("ping")
            times.append(time.perf_counter() - began)
    return median(times)


def play(bench: Bench, relay: Relay, program: Sequence[str], name: str, *flags: object) -> Run:
    """As a new entrant of `cup`, in which everybody has the same deals."""
    (invited,) = asyncio.run(ask(relay.address, f"tournament invite cup {name}"))
    out = bench.folder / name
    flags += ("--connect", relay.address, "--tournament", "cup", "--name", name, "--out", out)
    env = os.environ | {"BUSYACES_TOKEN": invited["token"], "XDG_DATA_HOME": f"{out}-data"}
    relay.requests.clear()
    began = time.perf_counter()
    done = subprocess.run([*program, "bot", *map(str, flags)], env=env, capture_output=True)
    seconds = time.perf_counter() - began
    if done.returncode:
        sys.exit(done.stderr.decode())
    games = [read_journals(path.read_bytes())[0].moves for path in sorted(out.glob("*.aces"))]
    return Run(seconds, len(relay.requests), games)


def compare(
    bench: Bench, relay: Relay, other: Path, bot: str, deals: tuple[int, int], jobs: int
) -> tuple[Run, float]:
    """Our run, and how many times as fast it made its moves. The other plays the first `deals`."""
    theirs = play(bench, relay, [str(other)], f"{bot}-other", bot, "--games", deals[0])
    ours = play(bench, relay, BUSYACES, bot, bot, "--games", deals[1], "--jobs", jobs)
    print(f"{bot}\n  the other release: {theirs}\n  this one, with --jobs {jobs}: {ours}")
    if ours.games[: len(theirs.games)] != theirs.games:
        sys.exit("the two releases did not play the same games")
    return ours, (ours.count() / ours.seconds) / (theirs.count() / theirs.seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the `busyaces` command of the other release")
    parser.add_argument("--deals", type=int, default=10, help="for each run with one job")
    parser.add_argument("--many-deals", type=int, default=208, help="for the run with 16 jobs")
    options = parser.parse_args()
    few, many = options.deals, options.many_deals
    with (
        benchmark() as bench,
        bench.server("--admin-token", ADMIN) as server,
        Relay(server.address, ROUND_TRIP) as relay,
    ):
        create = f"tournament create cup kind=blind deals={max(few, many)} clock=600"
        asyncio.run(ask(server.address, create))
        trip = asyncio.run(round_trip(relay.address))
        print(f"A round trip takes {1000 * trip:.1f} ms.")
        run, ratio = compare(bench, relay, options.other, "expert", (few, few), jobs=1)
        bench.judge("  times as fast", ratio, least=2.8)
        draws = run.count("d")
        print(f"  requests a draw (goal 1.1): {run.requests / draws:.2f}")
        print(f"  time a draw, with thinking, in round trips: {run.seconds / trip / draws:.2f}")
        run, ratio = compare(bench, relay, options.other, "greedy", (few, many), jobs=16)
        bench.judge("  times as fast (goal 35)", ratio, least=22)
