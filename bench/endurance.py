"""Crashes under load, and a long churn: python -m bench.endurance"""

import argparse
import asyncio
import contextlib
import os
import time
from statistics import median

from bench.harness import Bench, benchmark, figures_of, memory_of
from bench.kills import Kills
from tests.postgres import Postgres
from tests.wire import ADMIN, Wire, metric


def crashes(bench: Bench, postgres: Postgres | None, times: int) -> None:
    kills = Kills(bench, postgres)
    asyncio.run(kills.during_migration(times // 25))
    moves = asyncio.run(kills.during_play(times - times // 25))
    print(
        f"{times:,} times kill -9 on {'PostgreSQL' if postgres else 'SQLite'}:", dict(kills.landed)
    )
    print(f"  all {moves:,} acknowledged moves are there, in order, once, and check is clean")
    for place in ("a close", "a migration", *([] if postgres else ["a fold"])):
        bench.judge(f"  kills during {place}", kills.landed[place], least=1)


async def visit(address: str, number: int) -> None:
    """Some of everything that the load generator does not do, and no goodbye."""
    with contextlib.closing(await Wire.open(address)) as wire:
        dealt = await wire.ok("new")
        await wire.play([f"watch {dealt['game']}", "d", f"register p{number}", "games"])
        await wire.play(
            [
                f"admin {ADMIN}",
                f"tournament create t{number} kind=blind deals=1 clock=0.5 entry=anyone",
            ]
        )
        await wire.play([f"next t{number}", f"standings t{number}"])
        if number % 2:
            await wire.ok(f"tournament close t{number}")
        wire.send(f"resume {dealt['game']} key={dealt['key']}\nd\nnonsense")


def churn(bench: Bench, minutes: float) -> None:
    memory, wal, visits = [], [], 0
    with bench.server("--admin-token", ADMIN) as server:
        end = time.monotonic() + 60 * minutes
        while time.monotonic() < end:
            load = bench.start_load(server.address, 300, 2, depth=4)
            while load.poll() is None:
                asyncio.run(visit(server.address, visits := visits + 1))
                wal.append(os.path.getsize(f"{server.store}-wal"))
                memory.append(memory_of(server))
            figures_of(load)
        moves = asyncio.run(metric(server, "busyaces_moves_total"))
        games = asyncio.run(metric(server, "busyaces_games_started_total"))
        bench.check_journals(server.address)
    fifth = len(memory) // 5
    early, late = median(memory[fifth : 2 * fifth]) / 1e6, median(memory[-fifth:]) / 1e6
    print(f"{minutes:g} minutes: {moves:,.0f} moves, {games:,.0f} games, {visits:,} tournaments")
    bench.judge(
        f"  memory, {early:.0f} MB early and {late:.0f} MB late, ratio", late / early, most=1.1
    )
    bench.judge("  the write-ahead log at its largest, in MB", max(wal) / 1e6, most=64)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="on each store")
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    with benchmark() as bench:
        if options.kills and options.only != "postgres":
            crashes(bench, None, options.kills)
        if options.kills and options.only != "sqlite":
            with Postgres() as postgres:
                crashes(bench, postgres, options.kills)
        if options.minutes:
            churn(bench, options.minutes)
