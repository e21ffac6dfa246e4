"""What the server's benchmarks share: real games, the load generator, Redis, and the verdict."""

import asyncio
import contextlib
import json
import resource
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from busyaces import Game, Journal, read_journals, verify_journal
from busyaces.protocol.encode import encode
from busyaces.protocol.replies import GameLine
from tests.deploy.balancer import process
from tests.postgres import free_port
from tests.spawned import BUSYACES, Spawned
from tests.wire import Wire, until


class Figures(NamedTuple):
    rate: float  # Moves a second.
    p50: float  # Milliseconds.
    p99: float
    busy: float  # The share of a core that the load generator used.


class Bench:
    """A scratch folder on the disk of $TMPDIR, and the targets met or missed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.missed: list[str] = []
        self._games: dict[str, Journal] = {}
        self._servers = self._loads = 0

    def journals(self, count: int) -> Path:
        """A folder with the greedy bot's games on deals 1 to `count`."""
        out = self.folder / f"games-{count}"
        run = ["tournament", "run", "--bot", "greedy", "--seeds", f"1-{count}", "--out", str(out)]
        subprocess.run([*BUSYACES, *run], check=True, capture_output=True)
        return out

    @property
    def games(self) -> dict[str, Journal]:
        if not self._games:
            for path in sorted(self.journals(300).rglob("*.aces")):
                (journal,) = read_journals(path.read_bytes())
                self._games[journal.headers["seed"]] = journal
        return self._games

    def server(self, *flags: object, store: object = None, **options: object) -> Spawned:
        self._servers += 1
        name = self.folder / f"server-{self._servers}"
        return Spawned(store or f"{name}.db", name.with_suffix(".log"), *flags, **options)

    def start_load(
        self,
        address: str,
        connections: int,
        seconds: float,
        *,
        depth: int = 1,
        pace_ms: float = 0,
        detail: str = "brief",
        peer: str = "aces",
    ) -> "subprocess.Popen[bytes]":
        greetings = [f"set detail={detail}"] * connections
        return self.start_script(
            address, self._script(detail), greetings, seconds, depth, pace_ms, peer
        )

    def start_script(
        self,
        address: str,
        script: Path,
        greetings: list[str],
        seconds: float,
        depth: int = 1,
        pace_ms: float = 0,
        peer: str = "aces",
    ) -> "subprocess.Popen[bytes]":
        """One connection for each greeting. load.c describes the two files."""
        self._loads += 1
        path = self.folder / f"greetings-{self._loads}"
        path.write_text("\n".join(greetings) + "\n")
        words = (peer, address.split(":")[1], script, len(greetings), depth, seconds, pace_ms, path)
        return subprocess.Popen([self.compiled("load"), *map(str, words)], stdout=subprocess.PIPE)

    def compiled(self, name: str) -> Path:
        """The program from the C file of that name in this folder."""
        program = self.folder / name
        if not program.exists():
            source = Path(__file__).with_name(f"{name}.c")
            subprocess.run(["cc", "-O2", "-Wall", "-o", program, source], check=True)
        return program

    def load(self, address: str, connections: int, seconds: float, **how: Any) -> Figures:
        return figures_of(self.start_load(address, connections, seconds, **how))

    def check_journals(self, address: str) -> int:
        """Verify the newest stored games, and compare them with what was sent."""

        async def check() -> int:
            with contextlib.closing(await Wire.open(address)) as wire:
                rows = [row for row in (await wire.ok("games")).rows if row["seed"] in self.games]
                for row in rows:
                    headers = await wire.ok(f"journal {row['game']}")
                    moves = [move for move in headers.pop("moves").split(",") if move != "-"]
                    sent = self.games[headers["seed"]].moves[: len(moves)]
                    if moves != sent or not verify_journal(Journal(headers, moves)).valid:
                        sys.exit(f"the journal of {row['game']} is wrong")
            return len(rows) or sys.exit("no game was stored")

        return asyncio.run(check())

    def judge(self, what: str, value: float, *, least: float = 0, most: float = 0) -> None:
        is_met = value >= least if least else value <= most
        bound = f"at least {least:,g}" if least else f"at most {most:,g}"
        print(f"{what}: {value:,.2f} ({bound}{'' if is_met else ', MISSED'})", flush=True)
        if not is_met:
            self.missed.append(what)

    def _script(self, detail: str) -> Path:
        path = self.folder / f"script-{detail}"
        if not path.exists():
            lines = []
            for seed, journal in self.games.items():
                game = Game(seed)
                dealt = replace(GameLine.position(game), game="*", key="*", seed=seed)
                lines.append(f"new {seed}\t" + encode([replace(dealt, variant=game.variant)]))
                for move in journal.moves:
                    card = game.play(move)
                    line = (GameLine.position if detail == "full" else GameLine.brief)(game)
                    line.move, line.card = move, card
                    lines.append(f"{move}\t{encode([line])}")
            path.write_text("".join(lines))
        return path


def figures_of(load: "subprocess.Popen[bytes]") -> Figures:
    output = load.communicate()[0]
    if load.returncode:
        sys.exit("the load generator failed")
    return Figures(**json.loads(output))


def memory_of(server: Spawned) -> int:
    pages = Path(f"/proc/{server.process.pid}/statm").read_text().split()[1]
    return int(pages) * resource.getpagesize()


def cpu_of(server: Spawned) -> float:
    ticks = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return sum(map(int, ticks)) / 100


@contextlib.contextmanager
def redis(folder: Path) -> Iterator[str]:
    """Syncing every write before its reply, with no snapshots or rewrites to slow it."""
    port = free_port()
    flags = f"--port {port} --bind 127.0.0.1 --appendonly yes --appendfsync always"
    flags += " --auto-aof-rewrite-percentage 0 --save"

    def is_up() -> bool:
        with socket.socket() as sock:
            return not sock.connect_ex(("127.0.0.1", port))

    with process("redis-server", *flags.split(), "", cwd=folder, stdout=subprocess.DEVNULL):
        asyncio.run(until(is_up))
        yield f"127.0.0.1:{port}"


@contextlib.contextmanager
def benchmark() -> Iterator[Bench]:
    """Exits 1 at the end if a target was missed."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with tempfile.TemporaryDirectory(prefix="busyaces-bench-") as folder:
        bench = Bench(Path(folder))
        yield bench
    if bench.missed:
        sys.exit("missed: " + "; ".join(bench.missed))
