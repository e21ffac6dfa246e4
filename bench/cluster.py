"""200 bots in a blind tournament on three nodes that keep failing: python -m bench.cluster"""

import asyncio
import contextlib
import random
import signal
import subprocess
import sys
import time
from collections import Counter

from bench.harness import Bench, benchmark
from busyaces import Refusal, read_journals
from busyaces_client import Client
from tests.deploy.balancer import balancer
from tests.postgres import Postgres
from tests.spawned import BUSYACES, Spawned
from tests.wire import ADMIN

BOTS, DEALS, MOST_SECONDS = 200, 8, 400
FAULTS = ("kill", "freeze", "kill", "restart PostgreSQL", "drain", "freeze")

Seen = dict[tuple[str, int], tuple[str | None, list[str]]]


async def bot(address: str, name: str, token: str, seen: Seen, troubles: Counter[str]) -> None:
    """Plays every deal, and notes each move that was acknowledged."""

    def note(cause: str | None) -> None:
        troubles["retries"] += bool(cause)

    async with Client(address, on_trouble=note) as client:
        await client.login(name, token)
        unsure: list[str] = []
        while position := await client.next("cup"):
            game, moves = seen.setdefault((name, position.deal or 0), (position.game, []))
            assert game == position.game, "a deal was dealt twice"
            if position.n == len(moves) + 1:
                moves += unsure
            try:
                while position.status == "playing":
                    assert position.n == len(moves), "a move was lost or doubled"
                    move = position.legal[0]
                    if move[0] not in "dw" and move[-1] != "f":
                        position = await client.resign()
                        continue
                    unsure = [move]
                    position = await client.play(move)
                    moves.append(move)
                    await asyncio.sleep(0.02)  # So that the tournament outlasts many faults.
            except Refusal as refusal:
                if refusal.code != "taken":  # A node that wakes may still run an old `resume`.
                    raise
                troubles["taken"] += 1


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


async def run_tournament(bench: Bench, nodes: list[Spawned], postgres: Postgres) -> None:
    seen: Seen = {}
    troubles: Counter[str] = Counter()
    out = bench.folder / "export"
    async with balancer(nodes) as front, Client(front.address) as admin:
        await admin.admin(ADMIN)
        await admin.request(f"tournament create cup kind=blind deals={DEALS} clock=300")
        invited = [await admin.request(f"tournament invite cup bot{i}") for i in range(BOTS)]
        began = time.monotonic()
        faults = asyncio.create_task(sabotage(nodes, postgres, troubles))
        async with asyncio.timeout(MOST_SECONDS):
            await asyncio.gather(
                *(bot(front.address, i["player"], i["token"], seen, troubles) for i in invited)
            )
        if faults.done():
            faults.result()
        faults.cancel()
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
    if stored != seen or len(journals) != BOTS * DEALS:
        sys.exit("the journals are not what the bots were told")
    moves = sum(len(journal.moves) for journal in journals)
    print(f"{len(journals):,} games, one for each deal, hold the {moves:,} acknowledged moves")


if __name__ == "__main__":
    with benchmark() as bench, Postgres() as postgres, contextlib.ExitStack() as stack:
        flags = ("--proxy-protocol", "--drain-seconds", 3, "--admin-token", ADMIN)
        url = postgres.new_database()
        nodes = [stack.enter_context(bench.server(*flags, store=url)) for _ in range(3)]
        asyncio.run(run_tournament(bench, nodes, postgres))
        if any("Traceback" in node.log for node in nodes):
            sys.exit("\n".join(node.log for node in nodes))
