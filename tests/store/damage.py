"""A real store that a crash has left, and what each command makes of it when a byte is changed."""

import asyncio
import contextlib
import gzip
import json
import logging
import shutil
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from busyaces import read_journals
from busyaces.app import ServerOptions, running
from busyaces.game.journal import write_journal
from busyaces.store.errors import CORRUPT_REMEDY
from busyaces_client.cli import main
from tests.spawned import Spawned
from tests.wire import ADMIN, Wire, winning_moves

_SECRETS = "SELECT secret FROM tournaments UNION SELECT seed FROM games WHERE tournament = 'cup'"


def run(*args):
    """The command, in this process. Anything that would be a traceback is raised."""
    return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


def exported(store):
    result = run("export", "--store", store)
    journals = read_journals(result.stdout) if result.stdout else []
    return result, {journal.headers["game"]: write_journal(journal) for journal in journals}


def query(store, sql, *args):
    with contextlib.closing(sqlite3.connect(store)) as connection, connection:
        return connection.execute(sql, args).fetchall()


def flip(path, offset, mask=0xFF):
    with open(path, "r+b") as file:
        file.seek(offset)
        byte = file.read(1)[0]
        file.seek(offset)
        file.write(bytes([byte ^ mask]))


@dataclass
class Sample:
    """The tournament `past` is closed, and ada is in the middle of a deal of `cup`."""

    store: object
    login: str
    won: list[str]
    playing: dict[str, str]  # Each one's key. On SQLite, their moves are in the move log.
    past: list[str]
    cup: list[str]

    @property
    def games(self):
        return [*self.won, *self.playing, *self.past, *self.cup]


async def fill(server, size=4):
    wires = [await Wire.open(server.address) for _ in range(size + 1)]
    wire, *others = wires
    login = "login ada " + (await wire.ok("register ada"))["token"]
    sample = Sample(server.store, login, [], {}, [], [])
    await wire.play([f"admin {ADMIN}", "set detail=brief"])
    for name, games in (("past", sample.past), ("cup", sample.cup)):
        await wire.ok(f"tournament create {name} kind=blind deals={size + 1} entry=anyone")
        for _ in range(size):
            games.append((await wire.ok(f"next {name}"))["game"])
            await wire.play(["d", "d", "d"] + ["resign"] * (len(games) < size))
    await wire.ok("tournament close past")
    for other in others:
        sample.won.append((await wire.ok("new 1"))["game"])
        await wire.play(winning_moves())
        dealt = await other.ok("new 1")
        sample.playing[dealt["game"]] = dealt["key"]
    for start in range(0, 30, 10):  # Together, so that a batch has several games.
        await asyncio.gather(*(other.play(winning_moves()[start : start + 10]) for other in others))
    for wire in wires:
        wire.close()
    return sample


def crashed_store(folder, size=4):
    """It has a `-wal`."""
    with Spawned(folder / "store.db", folder / "fill.log", "--admin-token", ADMIN) as server:
        return asyncio.run(fill(server, size))


def saved_sample(folder):
    """What `crashed_store` and `copy_of` once gave, the same in every run."""
    saved = Path(__file__).parent / "crashed"
    store = folder / "saved.db"
    store.write_bytes(gzip.decompress((saved / "store.db.gz").read_bytes()))
    return Sample(store, **json.loads((saved / "sample.json").read_text()))


def copy_of(store, folder, *, with_wal=False):
    """Without the `-wal`, the file has what that held. The move log stays unfolded."""
    folder.mkdir(exist_ok=True)
    copy = folder / "store.db"
    for end in ("", "-wal"):
        shutil.copy(f"{store}{end}", f"{copy}{end}")
    if not with_wal:
        query(copy, "PRAGMA wal_checkpoint")
    return copy


@contextlib.asynccontextmanager
async def served(store, sample):
    options = ServerOptions(port=0, metrics_port=None, store=str(store), admin_token=ADMIN)
    async with running(options) as server:
        with contextlib.closing(await Wire.open(server.address)) as wire:
            for line in (f"admin {ADMIN}", "set detail=brief", sample.login):
                await wire.ask(line)
            yield wire


@dataclass
class Trial:
    is_found: bool  # By `check`.
    is_unopenable: bool
    not_exported: set[str]
    altered: set[str]  # Exported, but not as they were.
    not_served: set[str]
    refused: list[str]  # Requests that were not about one game.
    is_stopped: bool  # `serve` called the store corrupt, and named the remedy.


def try_flip(sample, whole, sound: Path, folder: Path, offset, mask):
    """`whole` has the journals of the store `sound`. It asserts what holds for any byte."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    store = shutil.copy(sound, folder / "store.db")
    flip(store, offset, mask)
    damaged = store.read_bytes()
    checked = run("check", "--store", store)
    export, journals = exported(store)
    backup = run("backup", "--store", store, "--out", folder / "copy.db")
    assert store.read_bytes() == damaged
    missing = whole.keys() - journals.keys()
    if missing:
        assert 0 not in (export.exit_code, checked.exit_code, backup.exit_code)
    assert ("checked" in backup.stdout) == (backup.exit_code == 0)
    if backup.exit_code < 2:
        assert len(exported(folder / "copy.db")[1]) >= len(journals) - 1
    said = checked.output + export.stderr + backup.output
    assert not [secret for (secret,) in query(sound, _SECRETS) if secret[:12] in said]
    not_served, refused, is_stopped = asyncio.run(_serve(store, sample))
    assert checked.exit_code or not is_stopped
    altered = {game for game in journals if journals[game] != whole.get(game)}
    is_found, is_unopenable = bool(checked.exit_code), export.exit_code == 2
    return Trial(is_found, is_unopenable, missing, altered, not_served, refused, is_stopped)


async def _serve(store, sample):
    records = []
    handler = logging.Handler()
    handler.emit = records.append
    loggers = [logging.getLogger(name) for name in ("busyaces", "asyncio")]
    not_served, refused, is_stopped = set(sample.games), ["serve"], False
    lines = ["games", "games status=playing", "tournaments", "next cup", "new 1", "d"]
    lines += ["standings past", "tournament close cup", "tournament games cup", "standings cup"]
    try:
        for logger in loggers:
            logger.addHandler(handler)
        async with served(store, sample) as wire:
            not_served = {g for g in sample.games if not (await wire.ask(f"journal {g}")).ok}
            for game, key in sample.playing.items():
                await wire.ask(f"resume {game} key={key}")
                await wire.ask(winning_moves()[30])
            refused = list(lines)
            for line in lines:
                if (await wire.ask(line)).ok:
                    refused.remove(line)
            await wire.ask("new 1")  # A write, which fails if the last read met corruption.
    except (OSError, EOFError) as error:
        is_stopped = CORRUPT_REMEDY in str(error)
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
    tracebacks = [handler.format(record) for record in records if record.exc_info]
    assert not tracebacks, tracebacks[0]
    is_stopped |= any(CORRUPT_REMEDY in record.getMessage() for record in records)
    return not_served, refused, is_stopped
