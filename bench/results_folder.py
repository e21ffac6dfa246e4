"""Export, audit and report of a million games, and of a tenth: python -m bench.results_folder"""

import asyncio
import shutil

from bench.command_cost import Cost, cost_of
from bench.harness import Bench, benchmark
from tests.big_store import add_blind
from tests.wire import ADMIN

ENTRANTS = 1000
DEALS = (100, 1000)


def costs(bench: Bench, deals: int) -> dict[str, Cost]:
    store, out = bench.folder / f"{deals}.db", bench.folder / f"export-{deals}"
    asyncio.run(add_blind(str(store), "cup", ENTRANTS, deals))
    with bench.server("--admin-token", ADMIN, store=store) as server:
        flags = ("--connect", server.address, "--admin-token", ADMIN)
        found = {"close": cost_of("tournament", "close", "cup", *flags)}
        found["export"] = cost_of("tournament", "export", "cup", "--out", out, *flags)
    found |= {command: cost_of("tournament", command, out) for command in ("audit", "report")}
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
