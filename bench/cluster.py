"""200 bots in a blind tournament on three nodes that keep failing: python -m bench.cluster"""

import argparse
import asyncio
import contextlib
import random
import signal
import subprocess
import sys
import time
from collections import Counter

from bench.entrants import Entrant
from bench.harness import Bench, benchmark
from busyaces import read_journals
from busyaces_client import Client
from tests.deploy.balancer import balancer
from tests.postgres import Postgres
from tests.spawned import BUSYACES, Spawned
from tests.wire import ADMIN

DEALS, JOBS, MOST_SECONDS = 8, 4, 400
FAULTS = ("kill", "freeze", "kill", "restart PostgreSQL", "drain", "freeze")


async def play(address: str, entrant: Entrant, jobs: int) -> None:
    """Several jobs take the deals by number, from the last to the first."""
    deals = iter(range(DEALS, 0, -1) if jobs > 1 else [None])

    def note(cause: str | None) -> None:
        entrant.troubles["retries"] += bool(cause)

    async def job() -> None:
        async with Client(address, on_trouble=note) as client:
            await client.login(entrant.name, entrant.token)
            for deal in deals:
                await entrant.play(client, deal)

    await asyncio.gather(*(job() for _ in range(jobs)))


async def sabotage(nodes: list[Spawned], postgres: Postgres, troubles: Counter[str]) -> None:
    rng = random.Random(1)
    for fault in FAULTS * 10:
        await asyncio.sleep(rng.uniform(2, 5))
        node = rng.choice(nodes)
        troubles[fault] += 1
        if fault == "freeze":
            node.process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(rng.uniform(3, 9))
            node.process.send_signal(signal.SIGCONT)
        elif fault == "restart PostgreSQL":
            postgres.stop()
            postgres.start()
        else:
            node.process.send_signal(signal.SIGKILL if fault == "kill" else signal.SIGTERM)
            await asyncio.to_thread(node.process.wait)
            node.start()


async def run_tournament(bench: Bench, nodes: list[Spawned], postgres: Postgres, bots: int) -> None:
    troubles: Counter[str] = Counter()
    out = bench.folder / "export"
    async with balancer(nodes) as front, Client(front.address) as admin:
        await admin.admin(ADMIN)
        await admin.request(f"tournament create cup kind=blind deals={DEALS} clock=300")
        jobs = {}
        for number in range(bots):
            token = (await admin.request(f"tournament invite cup bot{number}"))["token"]
            by_turns = number % 2 == 0
            pause = 0.2 if by_turns else 0.02  # So that the tournament outlasts many faults.
            entrant = Entrant(f"bot{number}", token, by_turns=by_turns, pause=pause)
            jobs[entrant] = JOBS if by_turns else 1
        began = time.monotonic()
        faults = asyncio.create_task(sabotage(nodes, postgres, troubles))
        async with asyncio.timeout(MOST_SECONDS):
            await asyncio.gather(*(play(front.address, one, jobs[one]) for one in jobs))
        if faults.done():
            faults.result()
        faults.cancel()
        troubles = sum((one.troubles for one in jobs), troubles)
        print(f"{time.monotonic() - began:.0f} s, with {dict(troubles)}")
        await admin.request("tournament close cup", repeatable=True)
        export = ["tournament", "export", "cup", "--connect", front.address, "--out", str(out)]
        subprocess.run([*BUSYACES, *export], check=True)
    subprocess.run([*BUSYACES, "tournament", "audit", out], check=True)
    journals = [j for path in out.rglob("*.aces") for j in read_journals(path.read_bytes())]
    stored = {
        (j.headers["player"], int(j.headers["deal"])): (j.headers["game"], j.moves)
        for j in journals
    }
    seen = {(one.name, k): (told.game, told.moves) for one in jobs for k, told in one.told.items()}
    if stored != seen or len(journals) != bots * DEALS:
        sys.exit("the journals are not what the bots were told")
    moves = sum(len(journal.moves) for journal in journals)
    print(f"{len(journals):,} games, one for each deal, hold the {moves:,} acknowledged moves")
    bench.judge("requests of several moves", sum(one.turns for one in jobs), least=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=200, help="half play 4 deals at once, by turns")
    options = parser.parse_args()
    with benchmark() as bench, Postgres() as postgres, contextlib.ExitStack() as stack:
        flags = ("--proxy-protocol", "--drain-seconds", 3, "--admin-token", ADMIN)
        url = postgres.new_database()
        nodes = [stack.enter_context(bench.server(*flags, store=url)) for _ in range(3)]
        asyncio.run(run_tournament(bench, nodes, postgres, options.bots))
        if any("Traceback" in node.log for node in nodes):
            sys.exit("\n".join(node.log for node in nodes))
