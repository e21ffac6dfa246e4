"""The verifier, beside `random.shuffle`: python -m bench.verify"""

import json
import random
import subprocess
import time
from collections.abc import Callable
from statistics import median

from bench.harness import benchmark
from tests.spawned import BUSYACES

JOURNALS = 10_000
REPEATS = 7


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def shuffle() -> None:
    cards = list(range(104))
    for _ in range(JOURNALS):
        random.shuffle(cards)


def verify(*arguments: object) -> bytes:
    command = [*BUSYACES, "verify", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


if __name__ == "__main__":
    with benchmark() as bench:
        folder = bench.journals(JOURNALS)
        found = [json.loads(line) for line in verify(folder, "--json").splitlines()]
        moves = sum(verdict["n"] for verdict in found)
        print(f"{len(found):,} journals in as many files, {moves / len(found):.0f} moves each")
        works = (shuffle, lambda: verify(folder, "--jobs", 1), lambda: verify(folder))
        runs = [[seconds(work) for work in works] for _ in range(REPEATS)]
        peer, one, every = (median(times) for times in zip(*runs, strict=True))
        print(f"shuffles {peer:.3f} s; the whole command {one:.2f} s, on all cores {every:.2f} s")
        bench.judge("moves a second on one core", moves / one, least=300_000)
        print(f"times the shuffles, on one core: {median(r[1] / r[0] for r in runs):.1f}")
