import asyncio
import contextlib
import os
import random
import re
import resource
import signal
import sqlite3
import threading
from functools import partial

import pytest

from busyaces.app import ServerOptions, running
from busyaces.store.sqlite.move_log import MoveLog
from tests.postgres import program
from tests.store.crashes import crash_repeatedly
from tests.store.damage import exported
from tests.wire import ADMIN, health, until, winning_moves


async def becomes(server, status):
    async def is_so():
        return await health(server) == status

    await until(is_so)


async def test_every_acknowledged_move_survives_kill_9(spawn):
    assert await crash_repeatedly(spawn(), 6, random.Random(1)) > 300


async def test_a_tournament_survives_kill_9(spawn, dial):
    server = spawn()
    wire = await dial(server)
    await wire.play([f"admin {ADMIN}", "tournament create cup kind=blind deals=2 clock=600"])
    login = "login ada " + (await wire.ok("tournament invite cup ada"))["token"]
    before = await wire.play([login, "next cup", "resign", "next cup", "d", "state"])
    server.restart()
    after = await (await dial(server)).play([login, "next cup"])
    assert [after[name] for name in ("game", "deal", "waste")] == [
        before["game"],
        "2",
        before["waste"],
    ]


async def test_no_reply_is_written_before_its_move_is_written_and_synced(spawn, dial, tmp_path):
    trace = tmp_path / "trace"
    calls = "trace=fsync,fdatasync,pwrite64,write,writev,sendto"
    server = spawn(prefix=[program("strace"), "-D", "-f", "-s", "9000", "-e", calls, "-o", trace])
    wire = await dial(server)
    await wire.ok("set detail=brief")
    game = (await wire.ok("new 1"))["game"]
    for move in winning_moves()[:30]:
        await wire.ok(move)
    await until(lambda: "ok n=30 " in trace.read_text())
    steps = ""
    for line in trace.read_text().splitlines():
        if "pwrite64(" in line and game in line:
            steps += "w"
        elif re.search(r"sync(\(\d+| resumed>)\) += 0", line):
            steps += "s"
        elif re.search(r'"ok (n|game)=', line):
            steps += "r"
    assert re.fullmatch(r"s*(w[ws]*sr[s]*){31}[ws]*", steps), steps


@pytest.fixture
def disk(monkeypatch):
    """`disk.clear()` makes the next commit of moves hang until `disk.set()`."""
    gate, commit = threading.Event(), MoveLog.commit
    gate.set()
    gate.reached = False

    def held(self, *args):
        gate.reached = not gate.is_set()
        gate.wait(60)
        return commit(self, *args)

    monkeypatch.setattr(MoveLog, "commit", held)
    yield gate
    gate.set()


async def test_nothing_made_from_a_move_leaves_before_its_sync(server, dial, disk):
    player, fan, other = [await dial(server) for _ in range(3)]
    game = (await player.ok("new 1"))["game"]
    await fan.ok(f"watch {game}")
    disk.clear()
    player.send("d\nw-1\nstate")
    await until(lambda: disk.reached)
    lines = [asyncio.ensure_future(wire.line()) for wire in (player, fan)]
    for line in (f"journal {game}", f"watch {game}"):
        assert (await other.ok(line))["n"] == "0"
    assert [line.done() for line in lines] == [False] * 2
    disk.set()
    await asyncio.wait(lines)
    assert "card=6C" in lines[1].result()


async def test_a_stalled_disk(server, dial, disk, monkeypatch):
    caught, behind = await dial(server), await dial(server)
    dealt = await caught.ok("new 1")
    await behind.ok("new 1")
    disk.clear()
    caught.send("d")
    await until(lambda: disk.reached)
    with monkeypatch.context() as patch:
        patch.setattr("busyaces.store.sqlite.worker.STALL_SECONDS", 0.2)
        behind.send("d\nd\nnew\nping")
        assert [(await behind.answer()).code for _ in range(4)] == ["unavailable"] * 3 + [None]
    assert await caught.line() == ""  # Its move may yet be written, so no reply would be true.
    assert await health(server) == 503
    disk.set()
    await becomes(server, 200)
    assert (await behind.ok("d"))["n"] == "1"
    assert (await behind.ok(f"resume {dealt['game']} key={dealt['key']}"))["n"] == "1"


async def test_a_failed_sync_is_an_unknown_outcome(server, dial, monkeypatch):
    wire = await dial(server)
    dealt = await wire.ok("new 1")
    write = MoveLog._write_entries

    def written_but_failed(self, *args):
        write(self, *args)
        error = sqlite3.OperationalError("disk I/O error")
        error.sqlite_errorname = "SQLITE_IOERR_FSYNC"
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(MoveLog, "_write_entries", written_but_failed)
        wire.send("d")
        assert await wire.line() == ""
    wire = await dial(server)
    assert (await wire.ok(f"resume {dealt['game']} key={dealt['key']}"))["waste"] == "6C"


@contextlib.contextmanager
def full_disk(server):
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs prlimit")
    pid, size = server.process.pid, resource.RLIMIT_FSIZE
    before = resource.prlimit(
        pid, size, (os.path.getsize(f"{server.store}-wal"), resource.RLIM_INFINITY)
    )
    yield
    resource.prlimit(pid, size, before)


@contextlib.contextmanager
def locked(server):
    with contextlib.closing(sqlite3.connect(server.store, isolation_level=None)) as outsider:
        outsider.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize("trouble", [full_disk, locked])
async def test_a_failing_store_changes_nothing_and_recovers(spawn, dial, trouble):
    server = spawn()
    wire = await dial(server)
    await wire.play(["new 1", "d"])
    with trouble(server):
        refused = await wire.ask("d")
        assert (refused.code, refused.notes) == ("unavailable", [])
        await becomes(server, 503)
        assert (await wire.ok("state"))["waste"] == "6C"
    await becomes(server, 200)
    assert (await wire.ok("w-11 n=2"))["card"] == "6C"
    server.restart()
    assert (await (await dial(server)).ok("games")).rows[0]["n"] == "2"
    assert "the store works again" in server.log


async def test_a_lock_file_that_is_tidied_away_comes_back_and_a_deleted_store_is_noticed(
    spawn, dial, cli
):
    server = spawn()
    wire = await dial(server)
    await wire.ok("new 1")
    os.unlink(f"{server.store}.lock")
    await until(lambda: os.path.exists(f"{server.store}.lock"))
    second = cli("serve", "--port", 0, "--metrics-port", 0, "--store", server.store)
    assert "in use by another server" in second.stderr
    await wire.ok("d")
    os.unlink(server.store)
    await becomes(server, 503)
    assert (await wire.ask("d")).code == "unavailable"
    assert "was deleted or replaced" in server.log


@pytest.mark.parametrize("leaves_empty_file", [False, True])
async def test_a_store_that_was_moved_without_its_wal_loses_nothing(
    spawn, dial, cli, tmp_path, leaves_empty_file
):
    server = spawn(store=tmp_path / "a.db")
    wire = await dial(server)
    game = (await wire.ok("new 1"))["game"]
    await wire.ok("d")
    server.kill()
    os.rename(server.store, tmp_path / "moved.db")
    if leaves_empty_file:
        (tmp_path / "a.db").touch()
    said = cli("check", "--store", server.store).stderr
    assert ("-wal holds moves" if leaves_empty_file else "there is no store") in said
    server.start()
    (kept,) = tmp_path.glob("a.db.orphaned-wal-*")
    assert kept.name in server.log
    kept.rename(tmp_path / "moved.db-wal")
    moved = await dial(spawn(store=tmp_path / "moved.db"))
    assert (await moved.ok(f"journal {game}"))["moves"] == "d"


async def test_a_copy_of_an_idle_stores_file_alone_is_whole(dial, tmp_path, monkeypatch):
    # Longer than the pause between heartbeats, which must not count as work.
    monkeypatch.setattr("busyaces.store.sqlite.checkpoints._IDLE_SECONDS", 0.6)
    store, copy = tmp_path / "a.db", tmp_path / "copy.db"

    async def copy_has(game):
        for leftover in tmp_path.glob("copy.db*"):
            leftover.unlink()
        # In another process, because closing the file here would drop the server's locks on it.
        await (await asyncio.create_subprocess_exec("cp", store, copy)).wait()
        return "\nd d u\n" in (await asyncio.to_thread(exported, copy))[1].get(game, "")

    async with running(ServerOptions(port=0, metrics_port=None, store=str(store))) as server:
        wire = await dial(server)
        for _ in range(2):
            game = (await wire.ok("new xmas soft"))["game"]
            await wire.play(["d", "d", "u"])
            await until(partial(copy_has, game))


async def test_sigterm_answers_exactly_the_moves_that_it_keeps(spawn, dial):
    server = spawn()
    wire = await dial(server)
    game = (await wire.play(["set detail=brief", "new 1"]))["game"]
    wire.send(b"d\nu\n" * 5000)
    last = await wire.answer()
    server.process.send_signal(signal.SIGTERM)
    with contextlib.suppress(EOFError):
        while True:
            last = await wire.answer()
    wire.close()
    assert await asyncio.to_thread(server.process.wait) == 0
    server.start()
    assert (await (await dial(server)).ok(f"journal {game}"))["n"] == last["n"]


async def test_draining_fails_health_and_serves_on_until_a_second_signal(spawn, dial):
    server = spawn("--drain-seconds", 100)
    wire = await dial(server)
    server.process.send_signal(signal.SIGTERM)
    await becomes(server, 503)
    await wire.play(["new 1", "d"])
    server.process.send_signal(signal.SIGTERM)
    assert await wire.line() == ""


async def test_a_fold_that_keeps_failing_does_not_stop_checkpoints(tmp_path, monkeypatch):
    def fail(log, *, at_once=False):
        if not at_once:
            raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr("busyaces.store.sqlite.move_log.MoveLog.fold", fail)
    monkeypatch.setattr("busyaces.store.sqlite.checkpoints._IDLE_SECONDS", 0.1)
    store = tmp_path / "a.db"
    async with running(ServerOptions(port=0, metrics_port=None, store=str(store))):
        before = store.stat().st_mtime_ns
        await until(lambda: store.stat().st_mtime_ns > before)
