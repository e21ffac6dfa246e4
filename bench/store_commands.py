"""Memory and time of the commands that read a whole store: python -m bench.store_commands"""

import argparse
import asyncio
import contextlib
import os
import time
from pathlib import Path

from bench.command_cost import Cost, cost_of
from bench.harness import Bench, benchmark
from busyaces.store.game_lines import stored_journal
from busyaces.store.store import open_store
from busyaces.tournament.commitments import Digest
from tests import big_store
from tests.postgres import Postgres


async def fill(store: str, entrants: int, deals: int) -> None:
    """A closed tournament, so that `export` writes every game and `check` has a digest to take."""
    await big_store.add_blind(store, "big", entrants, deals)
    async with open_store(store) as opened:
        await opened.tournaments.close("big", time.time(), only_if_due=False)
        big = await opened.tournaments.find("big")
        while await opened.games.end_some_by_close("big", big.closed) is not None:
            pass
        digest, last = Digest(), None
        while page := await opened.tournaments.ended_games("big", last, 1000):
            for last in page:
                digest.add(stored_journal(last))
        await opened.tournaments.publish(big, digest.hex())


def backends_cpu(postgres: Postgres | None) -> float:
    """Of the backends that have ended."""
    if not postgres:
        return 0.0
    time.sleep(1)
    pid = (postgres.folder / "data" / "postmaster.pid").read_text().split()[0]
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(postgres: Postgres | None, *args: object) -> Cost:
    """By CPU, PostgreSQL's included, since the clock depends on the machine's load."""
    before = backends_cpu(postgres)
    cost = cost_of(*args)
    return cost._replace(cpu_seconds=cost.cpu_seconds + backends_cpu(postgres) - before)


def compare(bench: Bench, postgres: Postgres | None, entrants: int, deals: int) -> None:
    costs: dict[str, list[Cost]] = {"export": [], "check": [], "backup": []}
    for size in (entrants // 10, entrants):
        store = postgres.new_database() if postgres else str(bench.folder / f"{size}.db")
        asyncio.run(fill(store, size, deals))
        copy = bench.folder / "copy.db"
        for command, found in costs.items():
            flags = ("--out", copy) if command == "backup" else ()
            found.append(measure(postgres, command, "--store", store, *flags))
        copy.unlink()
    for command, (small, large) in costs.items():
        name = f"{command} on {'PostgreSQL' if postgres else 'SQLite'}"
        bench.judge(f"{name}, {small.megabytes:.0f} MB and then", large.megabytes, most=300)
        bench.judge(
            f"  {small.cpu_seconds:.1f} s and then {large.cpu_seconds:.1f} s, for each game",
            large.cpu_seconds / small.cpu_seconds / 10,
            most=1.5,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=1000)
    parser.add_argument("--deals", type=int, default=1000)
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    options = parser.parse_args()
    with benchmark() as bench:
        for kind in [options.only] if options.only else ["sqlite", "postgres"]:
            with Postgres() if kind == "postgres" else contextlib.nullcontext() as postgres:
                compare(bench, postgres, options.entrants, options.deals)
