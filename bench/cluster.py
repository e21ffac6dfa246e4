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

from bench.harness import Bench, benchmark
from busyaces import Refusal, read_journals
from busyaces_client import Client, Position, Reply
from tests.deploy.balancer import balancer
from tests.postgres import Postgres
from tests.spawned import BUSYACES, Spawned
from tests.wire import ADMIN

DEALS, JOBS, MOST_SECONDS = 8, 4, 400
FAULTS = ("kill", "freeze", "kill", "restart PostgreSQL", "drain", "freeze")

Seen = dict[tuple[str, int], tuple[str | None, list[str]]]


def turn_from(position: Position, most: int) -> list[str]:
    """Up to `most` moves that score or leave the waste, or a draw, which ends the turn."""
    moves: list[str] = []
    while position.status == "playing" and len(moves) < most:
        move = position.legal[0]
        if move == "d":
            return [*moves, move]
        if move[0] != "w" and move[-1] != "f":
            break
        moves.append(move)
        position = position.after(move)
    return moves


async def bot(
    client: Client, name: str, deal: int | None, seen: Seen, troubles: Counter[str]
) -> None:
    """Plays every deal move by move, or one `deal` by turns. Notes each acknowledged move."""
    unsure: list[str] = []
    while position := await client.next("cup", deal):
        game, moves = seen.setdefault((name, position.deal or 0), (position.game, []))
        assert game == position.game, "a deal was dealt twice"
        if position.n == len(moves) + len(unsure):
            moves += unsure
        try:
            while position.status == "playing":
                assert position.n == len(moves), "a move was lost or doubled"
                if not (unsure := turn_from(position, 1000 if deal else 1)):
                    position = await client.resign()
                    continue
                position = await client.play(*unsure)
                moves += unsure
                unsure = []
                # So that the tournament outlasts many faults.
                await asyncio.sleep(0.2 if deal else 0.02)
        except Refusal as refusal:
            if refusal.code != "taken":  # A node that wakes may still run an old `resume`.
                raise
            troubles["taken"] += 1


async def entrant(
    address: str, invited: Reply, by_turns: bool, seen: Seen, troubles: Counter[str]
) -> None:
    """One who sends turns also plays several deals at once, from the last to the first."""
    deals = iter(range(DEALS, 0, -1) if by_turns else [None])

    def note(cause: str | None) -> None:
        troubles["retries"] += bool(cause)

    async def job() -> None:
        async with Client(address, on_trouble=note) as client:
            await client.login(invited["player"], invited["token"])
            for deal in deals:
                await bot(client, invited["player"], deal, seen, troubles)

    await asyncio.gather(*(job() for _ in range(JOBS if by_turns else 1)))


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
    seen: Seen = {}
    troubles: Counter[str] = Counter()
    out = bench.folder / "export"
    async with balancer(nodes) as front, Client(front.address) as admin:
        await admin.admin(ADMIN)
        await admin.request(f"tournament create cup kind=blind deals={DEALS} clock=300")
        invited = [await admin.request(f"tournament invite cup bot{i}") for i in range(bots)]
        began = time.monotonic()
        faults = asyncio.create_task(sabotage(nodes, postgres, troubles))
        async with asyncio.timeout(MOST_SECONDS):
            await asyncio.gather(
                *(
                    entrant(front.address, one, i % 2 == 0, seen, troubles)
                    for i, one in enumerate(invited)
                )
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
    if stored != seen or len(journals) != bots * DEALS:
        sys.exit("the journals are not what the bots were told")
    moves = sum(len(journal.moves) for journal in journals)
    print(f"{len(journals):,} games, one for each deal, hold the {moves:,} acknowledged moves")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=200, help="half of them send turns")
    options = parser.parse_args()
    with benchmark() as bench, Postgres() as postgres, contextlib.ExitStack() as stack:
        flags = ("--proxy-protocol", "--drain-seconds", 3, "--admin-token", ADMIN)
        url = postgres.new_database()
        nodes = [stack.enter_context(bench.server(*flags, store=url)) for _ in range(3)]
        asyncio.run(run_tournament(bench, nodes, postgres, options.bots))
        if any("Traceback" in node.log for node in nodes):
            sys.exit("\n".join(node.log for node in nodes))
