"""A deleted player's name leaves SQLite's files."""

import contextlib
import sqlite3

from tests.wire import ADMIN, until


def files_with(name, server):
    files = server.store.parent.glob(f"{server.store.name}*")
    return [file.name for file in files if name.encode() in file.read_bytes()]


async def test_a_deleted_name_is_in_no_file_when_the_reply_comes(spawn, dial):
    server = spawn()
    wire = await dial(server)
    names = [f"player-{number:02}-of-many" for number in range(12)]
    for name in names:
        await wire.play([f"register {name}", *["new", "d", "resign"] * 25, "new", "d"])
    await wire.ok(f"admin {ADMIN}")
    for name in names[::2]:
        assert files_with(name, server)
        await wire.ok(f"player delete {name}")
        assert not files_with(name, server)
    assert len((await wire.ok(f"games player={names[1]}")).rows) == 26


async def test_a_reader_only_delays_that_and_holds_up_no_move(spawn, dial):
    server = spawn()
    wire = await dial(server)
    await wire.play(["register mallory", "new", f"admin {ADMIN}"])
    with contextlib.closing(sqlite3.connect(server.store, isolation_level=None)) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM players").fetchall()
        await wire.play(["player delete mallory", "new", "d"])
    await until(lambda: not files_with("mallory", server))
