"""An entrant beside floods of each request and a huge close: python -m bench.fairness"""

import argparse
import asyncio
import contextlib
import multiprocessing
import re
import socket
import time
from collections.abc import Callable, Iterator
from multiprocessing.synchronize import Event
from statistics import median

from bench.harness import Bench, benchmark, cpu_of, memory_of
from busyaces.protocol.commands import COMMANDS, Access
from busyaces.tournament.choices import MAX_UNFINISHED
from busyaces_client.sdk.position import from_line
from tests import big_store
from tests.arena.examples import EXAMPLES
from tests.postgres import Postgres
from tests.spawned import Spawned
from tests.wire import ADMIN, Wire, health

ENTRANTS = 1000
SHUTTLE = ["1-11", "11-1"] * 4999
LISTED_SEEDS = ",".join(map(str, range(100_000, 136_000, 2)))

# What each flooder sends once, and then what it repeats.
PRIVILEGED = "admin " + ADMIN + "\nlogin {player} {token}\nnew word"
LONG_GAME = "\n".join(["set detail=brief", "new 1", *SHUTTLE])
TURN = " ".join(SHUTTLE[:50])  # The longest that takes the quick route.
FLOODS = {
    **{verb: (PRIVILEGED, line) for verb, line in EXAMPLES.items() if verb != "quit"},
    **{
        f"{verb}, denied": ("ping", EXAMPLES[verb])
        for verb, command in COMMANDS.items()
        if command.access is not Access.ANYONE
    },
    "d and u": ("new", "d\nu"),
    "a refused move, then login": ("new", f"u\n{EXAMPLES['login']}"),
    "a refused move, then standings": ("new", "u\nstandings big"),
    # A game takes 200 of these, and then the next begins.
    "the longest quick turn": ("new 1", "\n".join([TURN] * 199 + ["new 1"])),
    "the longest quick turn, refused at its end": ("new 1", f"{TURN} 1-f"),
    "the longest turn": ("new 1", "\n".join([" ".join(SHUTTLE[:1000])] * 9 + ["new 1"])),
    "an illegal move": ("new", "3-3"),
    "a stale move": ("new", "d n=2"),
    "a move after the end": ("new\nresign", "d"),
    "brief moves": ("set detail=brief\nnew", "d\nu"),
    "a move with no game": ("ping", "d"),
    "ping, then a move": ("new", "ping\nd\nping\nu"),
    "blank lines": ("ping", ""),
    "comments": ("ping", "# A comment."),
    "an unknown command": ("ping", "standigns"),
    "a wrong login": ("ping", "login p0 wrong"),
    "the longest line of quotes": ("ping", "ping " + '""' * 65_000),
    "the longest verify": ("ping", f"verify seed=1 moves={','.join(SHUTTLE)}"),
    "the longest submit": (PRIVILEGED, f"submit opened seed=1 moves={','.join(SHUTTLE)}"),
    "resume of the longest game": (LONG_GAME, EXAMPLES["resume"]),
    "journal of the longest game": (LONG_GAME, EXAMPLES["journal"]),
    "watch of the longest game": (LONG_GAME, EXAMPLES["watch"]),
    "all casual games": ("ping", "games"),
    "standings of 10,000": ("ping", "standings wide"),
    "create with a range, denied": ("ping", "tournament create x kind=open seeds=1-100000"),
    "create with a range": (PRIVILEGED, "tournament create x kind=open seeds=1000001-1100000"),
    "create with a list": (PRIVILEGED, f"tournament create y kind=open seeds={LISTED_SEEDS}"),
    "show of that list": ("ping", "tournament show y"),
}

# In these, the connections are all one entrant's, and each has a deal of its own.
OWN_DEAL = f"set detail=full\nlogin p2 {big_store.token_of('p2')}\nnext timed deal={{deal}}"
FLOODS_OF_ONE_ENTRANT = {
    "an entrant with 64 deals, resuming each": (OWN_DEAL, "next timed deal={deal}"),
    "an entrant with 64 deals, asking for one more": (OWN_DEAL, "next timed deal=100000"),
    "an entrant with 64 deals, sending turns": (OWN_DEAL, "{turn}"),
}


def shuttle_in(reply: str) -> str:
    """A long turn that leaves this position as it was. Where there is none, it is refused."""
    position = from_line(reply)
    for there in position.legal:
        back = "-".join(reversed(there.split("-")))
        if there != "d" and back in position.after(there).legal:
            return " ".join([there, back] * 21)
    return TURN


def flood(address: str, count: int, first: str, line: str, ready: Event, stop: Event) -> None:
    """Each connection pipelines as deep as the server lets it."""

    async def prepare(number: int) -> tuple[socket.socket, bytes]:
        player = f"p{number + 2}"
        wire = await Wire.open(address)
        dealt = {"game": "none", "key": "none"}
        token = big_store.token_of(player)
        lines = first.format(player=player, token=token, deal=number + 1).split("\n")
        wire.send("\n".join(lines))
        for _ in lines:
            answer = await wire.answer()
            assert answer.ok, answer.line
            dealt = answer if "key" in answer else dealt
        sock = wire.writer.get_extra_info("socket").dup()
        wire.close()
        turn = shuttle_in(answer.line) if "{turn}" in line else ""
        request = (line.format(**{**dealt, "turn": turn}) + "\n").encode()
        return sock, request * (1 + 8192 // len(request))

    async def prepare_all() -> list[tuple[socket.socket, bytes]]:
        return await asyncio.gather(*map(prepare, range(count)))

    requests = dict(asyncio.run(prepare_all()))
    unsent = dict.fromkeys(requests, b"")
    ready.set()
    give_up_at = time.monotonic() + 600
    while not stop.wait(0.01) and time.monotonic() < give_up_at:
        for sock, request in requests.items():
            with contextlib.suppress(BlockingIOError):
                data = unsent[sock] or request
                unsent[sock] = data[sock.send(data) :]
            with contextlib.suppress(BlockingIOError):
                if not sock.recv(1 << 20):
                    raise RuntimeError("the server closed a flooder's connection")


@contextlib.contextmanager
def flooded(server: Spawned, count: int, first: str, line: str) -> Iterator[None]:
    ready, stop = multiprocessing.Event(), multiprocessing.Event()
    flooder = multiprocessing.Process(
        target=flood, args=(server.address, count, first, line, ready, stop)
    )
    flooder.start()
    try:
        if not ready.wait(120):
            raise RuntimeError("the flood did not start")
        yield
    finally:
        stop.set()
        flooder.join()
    if flooder.exitcode:
        raise RuntimeError("the flood stopped early")
    cpu = -1.0
    while cpu_of(server) - cpu > 0.05:  # The flood's last requests must not count in the next.
        cpu = cpu_of(server)
        time.sleep(0.3)


async def play(server: Spawned, is_done: Callable[[], bool]) -> dict[str, list[float]]:
    """An entrant of a timed tournament, who logs in again for each deal. Times each reply."""
    times: dict[str, list[float]] = {"login": [], "next": [], "move": []}
    with contextlib.closing(await Wire.open(server.address)) as wire:
        await wire.ok("set detail=full")
        while not is_done():
            for kind, line in zip(times, (EXAMPLES["login"], "next timed", "d"), strict=True):
                began = time.perf_counter()
                await wire.ok(line)
                times[kind].append(time.perf_counter() - began)
            await wire.ok("resign")
            await asyncio.sleep(0.005)
    return times


def judge_play(bench: Bench, what: str, times: dict[str, list[float]]) -> None:
    p99s = {kind: 1000 * sorted(ts)[len(ts) * 99 // 100] for kind, ts in times.items()}
    each = ", ".join(f"{kind} {p99:.0f}" for kind, p99 in p99s.items())
    count = len(times["move"])
    bench.judge(f"  {what} ({count} each; {each}), worst p99 in ms", max(p99s.values()), most=100)


async def ask(server: Spawned, *lines: str) -> float:
    """As the admin. Gives the seconds that the last line took."""
    with contextlib.closing(await Wire.open(server.address)) as wire:
        for line in (f"admin {ADMIN}", *lines):
            began = time.perf_counter()
            wire.send(line)
            while not re.match(rb"ok|err|$", reply := await wire.reader.readline()):
                pass
            assert reply.startswith(b"ok"), reply
    return time.perf_counter() - began


def floods(bench: Bench, server: Spawned, options: argparse.Namespace) -> None:
    for name, (first, line) in (FLOODS | FLOODS_OF_ONE_ENTRANT).items():
        if re.search(options.only, name):
            count = MAX_UNFINISHED if name in FLOODS_OF_ONE_ENTRANT else options.flooders
            with flooded(server, count, first, line):
                end = time.monotonic() + options.seconds
                times = asyncio.run(play(server, lambda end=end: time.monotonic() > end))
            judge_play(bench, name, times)


def standings(bench: Bench, server: Spawned) -> None:
    runs = [
        [asyncio.run(ask(server, f"standings {name}")) for name in ("big", "small")]
        for _ in range(21)
    ]
    big, small = (1000 * median(times) for times in zip(*runs, strict=True))
    bench.judge(f"  standings, {big:.1f} ms over {small:.1f} ms", big / small, most=2)


def starts(server: Spawned) -> float:
    times = []
    for _ in range(5):
        server.kill()
        began = time.perf_counter()
        server.start()
        asyncio.run(ask(server, "ping"))
        times.append(time.perf_counter() - began)
    return 1000 * median(times)


async def while_closing(bench: Bench, server: Spawned, name: str) -> None:
    closing = asyncio.create_task(ask(server, f"tournament close {name}"))
    playing = asyncio.create_task(play(server, closing.done))
    statuses, memory = [], 0
    while not closing.done():
        statuses.append(await health(server))
        memory = max(memory, memory_of(server))
        await asyncio.wait([closing], timeout=0.25)
    print(f"  {name} closed in {await closing:.0f} s, with {memory / 1e6:.0f} MB at most")
    judge_play(bench, "meanwhile", await playing)
    bench.judge(f"  of {len(statuses)} health checks, failed", sum(s != 200 for s in statuses))


async def begin_closing(server: Spawned, name: str) -> None:
    closing = asyncio.create_task(ask(server, f"tournament close {name}"))
    with contextlib.closing(await Wire.open(server.address)) as wire:
        while not any(
            (row["name"], row["status"]) == (name, "closed")
            for row in (await wire.ok("tournaments")).rows
        ):
            await asyncio.sleep(0.01)
    assert not closing.done(), "the close was over too soon to interrupt"
    closing.cancel()


async def fill(store: str, deals: int) -> None:
    await big_store.add_blind(store, "small", ENTRANTS, 10)
    await big_store.add_blind(store, "past", ENTRANTS, 10)
    await big_store.add_blind(store, "wide", 10_000, 2)
    await big_store.add_open(store, "opened", ENTRANTS, deals * 3 // 10)
    await big_store.add_blind(store, "big", ENTRANTS, deals)


def measure(bench: Bench, store: str, options: argparse.Namespace) -> None:
    asyncio.run(fill(store, options.deals))
    with bench.server("--admin-token", ADMIN, store=store) as server:
        timed = "tournament create timed kind=blind deals=100000 clock=600 entry=anyone"
        asyncio.run(ask(server, timed, "tournament close past", "tournament close wide"))
        standings(bench, server)
        floods(bench, server, options)
        if not re.search(options.only, "closing"):
            return
        usual = starts(server)
        asyncio.run(while_closing(bench, server, "opened"))
        asyncio.run(begin_closing(server, "big"))
        closing = starts(server)
        bench.judge(
            f"  start in a close, {closing:.0f} ms over {usual:.0f}", closing / usual, most=2
        )
        asyncio.run(while_closing(bench, server, "big"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=1000, help="of the big tournament")
    parser.add_argument("--flooders", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=4, help="of each flood")
    parser.add_argument("--only", default="", help="a pattern for the floods' names, or closing")
    parser.add_argument("--store", choices=("sqlite", "postgres"), help="by default, both")
    options = parser.parse_args()
    with benchmark() as bench:
        if options.store != "postgres":
            print("SQLite")
            measure(bench, str(bench.folder / "big.db"), options)
        if options.store != "sqlite":
            print("PostgreSQL")
            with Postgres() as postgres:
                measure(bench, postgres.new_database(), options)
