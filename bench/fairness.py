"""An entrant beside floods of each request and a huge close: python -m bench.fairness"""

import argparse
import asyncio
import contextlib
import multiprocessing
import re
import socket
import time
from collections import Counter
from collections.abc import Callable, Iterator
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Event
from statistics import median
from typing import NamedTuple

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
KIND_OF_REPLY = re.compile(rb"\n(?:ok|err code=(\S+))")


class Flood(NamedTuple):
    first: str  # What each flooder sends once.
    line: str  # What it then repeats.
    gets: str = "ok"  # The kinds of reply that it is meant to get: `ok`, and the codes of errors.


def in_new_games(lines: str, times: int) -> str:
    """Each game is left before it reaches the limit on moves."""
    return "\n".join([lines] * times + ["new 1"])


PRIVILEGED = "admin " + ADMIN + "\nlogin {player} {token}\nnew word"
# An open tournament hides this deal's games from all but their players.
LONG_GAME = "\n".join(["login {player} {token}", "set detail=brief", "new 1", *SHUTTLE])
TURN = " ".join(SHUTTLE[:50])  # The longest that takes the quick route.
LONGEST_TURN = " ".join(SHUTTLE[:818])  # It fills the 4 KiB of a line of moves.
# These requests work once at most, so a flood of them is refused.
WHEN_REPEATED = {
    "resign": "game-over",
    **dict.fromkeys(("register", "tournament create"), "exists"),
    **dict.fromkeys(("tournament delete", "unban", "game delete"), "not-found"),
}
FLOODS = {
    **{
        verb: Flood(PRIVILEGED, line, WHEN_REPEATED.get(verb, "ok"))
        for verb, line in EXAMPLES.items()
        if verb != "quit"
    },
    **{
        f"{verb}, denied": Flood("ping", EXAMPLES[verb], "denied")
        for verb, command in COMMANDS.items()
        if command.access is not Access.ANYONE
    },
    "d and u": Flood("new", in_new_games("d\nu", 4000)),
    "a refused move, then login": Flood("new", "u\nlogin {player} {token}", "illegal-move ok"),
    "a refused move, then next": Flood(
        "set detail=brief\nlogin {player} {token}\nnext timed", "u\nnext timed", "denied ok"
    ),
    "a refused move, then standings": Flood("new", "u\nstandings big", "illegal-move ok"),
    "the longest quick turn": Flood("new 1", in_new_games(TURN, 199)),
    "the longest quick turn, refused at its end": Flood("new 1", f"{TURN} 1-f", "illegal-move"),
    "the longest turn": Flood("new 1", in_new_games(LONGEST_TURN, 12)),
    "an illegal move": Flood("new", "3-3", "illegal-move"),
    "a stale move": Flood("new", "d n=2", "stale"),
    "a move after the end": Flood("new\nresign", "d", "game-over"),
    "brief moves": Flood("set detail=brief\nnew", in_new_games("d\nu", 4000)),
    "a move with no game": Flood("ping", "d", "no-game"),
    "ping, then a move": Flood("new", in_new_games("ping\nd\nping\nu", 4000)),
    "blank lines": Flood("ping", "", ""),
    "comments": Flood("ping", "# A comment.", ""),
    "an unknown command": Flood("ping", "standigns", "unknown-command"),
    "a wrong login": Flood("ping", "login p0 wrong", "denied"),
    "the longest line of quotes": Flood("ping", "ping " + '""' * 65_000, "bad-request"),
    "the longest verify": Flood("ping", f"verify seed=1 moves={','.join(SHUTTLE)}"),
    "the longest submit": Flood(PRIVILEGED, f"submit opened seed=1 moves={','.join(SHUTTLE)}"),
    "resume of the longest game": Flood(LONG_GAME, EXAMPLES["resume"]),
    "journal of the longest game": Flood(LONG_GAME, EXAMPLES["journal"]),
    "watch of the longest game": Flood(LONG_GAME, EXAMPLES["watch"]),
    "all casual games": Flood("ping", "games"),
    "standings of 10,000": Flood("ping", "standings wide"),
    "create with a range, denied": Flood(
        "ping", "tournament create x kind=open seeds=1-100000", "denied"
    ),
    "create with a range": Flood(
        PRIVILEGED, "tournament create x kind=open seeds=1000001-1100000", "exists"
    ),
    "create with a list": Flood(
        PRIVILEGED, f"tournament create y kind=open seeds={LISTED_SEEDS}", "exists"
    ),
    "show of that list": Flood("ping", "tournament show y"),
}

# In these, the connections are all one entrant's, and each has a deal of its own.
OWN_DEAL = f"set detail=full\nlogin p2 {big_store.token_of('p2')}\nnext timed deal={{deal}}"
SENDING_TURNS = Flood(OWN_DEAL, "")  # Its lines depend on the deal.
FLOODS_OF_ONE_ENTRANT = {
    "an entrant with 64 deals, resuming each": Flood(OWN_DEAL, "next timed deal={deal}"),
    "an entrant with 64 deals, moving and resuming": Flood(
        OWN_DEAL, "u\nnext timed deal={deal}", "denied ok"
    ),
    "an entrant with 64 deals, asking for one more": Flood(
        OWN_DEAL, "next timed deal=100000", "limit"
    ),
    "an entrant with 64 deals, sending turns": SENDING_TURNS,
}


def turns_in(dealt: str) -> bytes:
    """Nearly all the moves that this deal may have, in long turns, and then the next deal."""
    position, turns = from_line(dealt), []
    for there in position.legal:
        back = "-".join(reversed(there.split("-")))
        if there != "d" and back in position.after(there).legal:
            turns = [" ".join([there, back] * 21)] * 230
    return "\n".join(
        [*turns, "resign", f"next timed deal={position.deal + MAX_UNFINISHED}\n"]
    ).encode()


class Flooder:
    """A connection that pipelines as deep as the server lets it."""

    def __init__(
        self, sock: socket.socket, flood: Flood, fields: dict[str, str], last: str
    ) -> None:
        self._sock, self._sends_turns = sock, flood == SENDING_TURNS
        request = (flood.line.format(**fields) + "\n").encode()
        self._requests = b"" if self._sends_turns else request * (1 + 8192 // len(request))
        self._unsent = turns_in(last) if self._sends_turns else b""
        self._unread = b"\n"  # From the last line end on.

    @classmethod
    async def open(cls, address: str, flood: Flood, number: int) -> "Flooder":
        player = f"p{number + 2}"
        fields = {"player": player, "token": big_store.token_of(player), "deal": str(number + 1)}
        lines = flood.first.format(**fields).split("\n")
        with contextlib.closing(await Wire.open(address)) as wire:
            wire.send("\n".join(lines))
            fields |= {"game": "none", "key": "none"}
            for _ in lines:
                answer = await wire.answer()
                assert answer.ok, answer.line
                fields |= answer
            return cls(wire.writer.get_extra_info("socket").dup(), flood, fields, answer.line)

    def pump(self) -> list[bytes]:
        """Gives the kind of each reply that has come."""
        with contextlib.suppress(BlockingIOError):
            data = self._unsent or self._requests
            self._unsent = data[self._sock.send(data) :]
        try:
            data = self._sock.recv(1 << 20)
        except BlockingIOError:
            return []
        if not data:
            raise RuntimeError("the server closed a flooder's connection")
        lines, end, rest = (self._unread + data).rpartition(b"\n")
        self._unread = end + rest
        if self._sends_turns and b" deal=" in (last := lines.rpartition(b"\n")[2]):
            self._unsent = turns_in(last.decode())
        return KIND_OF_REPLY.findall(lines)


def keep_flooding(
    address: str, count: int, flood: Flood, ready: Event, stop: Event, results: SimpleQueue
) -> None:
    async def open_all() -> list[Flooder]:
        return await asyncio.gather(*(Flooder.open(address, flood, k) for k in range(count)))

    flooders, kinds = asyncio.run(open_all()), Counter[bytes]()
    ready.set()
    give_up_at = time.monotonic() + 600
    while not stop.wait(0.01) and time.monotonic() < give_up_at:
        for flooder in flooders:
            kinds.update(flooder.pump())
    results.put({(kind or b"ok").decode(): times for kind, times in kinds.items()})


@contextlib.contextmanager
def flooded(server: Spawned, count: int, flood: Flood) -> Iterator[Counter[str]]:
    """Afterwards, the counter has the flood's replies by their kind."""
    ready, stop = multiprocessing.Event(), multiprocessing.Event()
    results, replies = multiprocessing.SimpleQueue(), Counter[str]()
    flooder = multiprocessing.Process(
        target=keep_flooding, args=(server.address, count, flood, ready, stop, results)
    )
    flooder.start()
    try:
        if not ready.wait(120):
            raise RuntimeError("the flood did not start")
        yield replies
    finally:
        stop.set()
        flooder.join()
    if flooder.exitcode:
        raise RuntimeError("the flood stopped early")
    replies.update(results.get())
    # The flood's last requests must not count in the next, and its sockets can hold minutes' worth.
    server.restart()
    cpu = -1.0
    while cpu_of(server) - cpu > 0.05:
        cpu = cpu_of(server)
        time.sleep(0.3)


def is_as_meant(flood: Flood, replies: Counter[str], flooders: int) -> bool:
    """It got each kind of reply that it should. A flooder's first may be of another."""
    meant = [replies[kind] for kind in flood.gets.split()]
    return all(meant) and replies.total() - sum(meant) <= flooders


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
    for name, flood in (FLOODS | FLOODS_OF_ONE_ENTRANT).items():
        if re.search(options.only, name):
            count = MAX_UNFINISHED if name in FLOODS_OF_ONE_ENTRANT else options.flooders
            with flooded(server, count, flood) as replies:
                end = time.monotonic() + options.seconds
                times = asyncio.run(play(server, lambda end=end: time.monotonic() > end))
            judge_play(bench, f"{name}, {replies.total():,} replies", times)
            if not is_as_meant(flood, replies, count):
                print(f"    MISSED: it should get {flood.gets or 'none'}, and got {dict(replies)}")
                bench.missed.append(f"the replies to {name}")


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
    closing = asyncio.create_task(ask(server, f"tournament close {name} force=yes"))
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
    closing = asyncio.create_task(ask(server, f"tournament close {name} force=yes"))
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
