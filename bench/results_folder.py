"""Export, audit and report of a million games, and of a tenth: python -m bench.results_folder"""

import asyncio
import os
import shutil
import subprocess
import sys
import time
from typing import NamedTuple

from bench.harness import Bench, benchmark
from tests.big_store import add_blind
from tests.spawned import BUSYACES
from tests.wire import ADMIN

ENTRANTS = 1000
DEALS = (100, 1000)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def cost_of(*arguments: object) -> Cost:
    began = time.perf_counter()
    command = [*BUSYACES, "tournament", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"tournament {arguments[0]} failed")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - began, cpu_seconds, usage.ru_maxrss * 1024 / 1e6)


def fill(store: str, deals: int) -> None:
    asyncio.run(add_blind(store, "cup", ENTRANTS, deals))


def costs(bench: Bench, deals: int) -> dict[str, Cost]:
    store, out = bench.folder / f"{deals}.db", bench.folder / f"export-{deals}"
    # A child's peak memory starts from its parent's, so this process must stay small.
    script = f"from bench.results_folder import fill; fill({str(store)!r}, {deals})"
    subprocess.run([sys.executable, "-c", script], check=True)
    with bench.server("--admin-token", ADMIN, store=store) as server:
        flags = ("--connect", server.address, "--admin-token", ADMIN)
        found = {"close": cost_of("close", "cup", *flags)}
        found["export"] = cost_of("export", "cup", "--out", out, *flags)
    found |= {command: cost_of(command, out) for command in ("audit", "report")}
    shutil.rmtree(out)
    for command, (seconds, cpu_seconds, megabytes) in found.items():
        figures = f"{seconds:.0f} s, {cpu_seconds:.1f} s of CPU, {megabytes:.0f} MB"
        print(f"{command}, {ENTRANTS * deals:,} games: {figures}", flush=True)
    return found


if __name__ == "__main__":
    with benchmark() as bench:
        small, large = (costs(bench, deals) for deals in DEALS)
        for command in ("export", "audit", "report"):
            bench.judge(f"{command}, MB", large[command].megabytes, most=300)
            growth = large[command].cpu_seconds / small[command].cpu_seconds * DEALS[0] / DEALS[1]
            bench.judge(f"{command}, CPU for each game, over that of a tenth", growth, most=2)
