"""Copying a whole store. A copy is read back and compared before it counts."""

import contextlib
import hashlib
import os
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

import msgspec

from busyaces.arena.ports import StoreError
from busyaces.store import schema, totals
from busyaces.store.snapshot import Rows, Snapshot, of_postgres, of_sqlite, snapshot
from busyaces.store.sqlite import file
from busyaces.store.sqlite.lock import Lock
from busyaces.store.store import is_postgres, require_asyncpg

Writer = Callable[[str, Sequence[str], Rows], Awaitable[object]]


async def back_up(location: str, path: str) -> Counter[str]:
    """Copy a live store of either kind to a new SQLite file. Gives the rows in each table."""
    if any(os.path.lexists(path + end) for end in ("", "-wal")):
        raise StoreError(f"{path} exists: a backup never overwrites, so choose another name")
    folder = os.path.dirname(os.path.abspath(path))
    if not os.path.isdir(folder):
        raise StoreError(f"there is no folder {folder}")
    async with snapshot(location) as source:
        # Under another name until it is whole, so that half a backup never passes for one.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".busyaces-") as scratch:
            partial = os.path.join(scratch, "backup")
            counts = await _to_sqlite(source, partial)
            os.rename(partial, path)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    return counts


async def move_to_postgres(path: str, url: str) -> Counter[str]:
    """Copy an SQLite store that no server is using into an empty database, all or nothing."""
    if is_postgres(path) or not is_postgres(url):
        raise StoreError("--store must be an SQLite file, and --to a postgresql:// URL")
    file.open_to_read(path).close()
    require_asyncpg()
    from busyaces.store.postgres import connecting, migrating

    with Lock(path):  # Moves made after the copy would be lost.
        async with snapshot(path) as source, connecting.session(url) as pg:
            await migrating.migrate(pg, url)
            async with pg.transaction():
                await pg.execute(f"LOCK TABLE {', '.join(schema.COLUMNS)}")
                if await pg.fetchval(_IS_IN_USE):
                    raise StoreError(
                        f"{connecting.safe_url(url)} has games or players, or a server is using "
                        "it: give an empty database"
                    )
                await pg.execute("DELETE FROM heartbeat")

                async def write(table: str, columns: Sequence[str], rows: Rows) -> None:
                    await pg.copy_records_to_table(table, records=rows, columns=columns)

                counts = await _copy(source, write, await of_postgres(pg))
                await pg.execute(totals.REBUILD)
                await pg.execute(
                    """SELECT setval(pg_get_serial_sequence('games', 'serial'), max(serial))
                       FROM games; ANALYZE games"""
                )
    return counts


_IS_IN_USE = """
    SELECT EXISTS (SELECT FROM games) OR EXISTS (SELECT FROM players)
        OR EXISTS (SELECT FROM tournaments) OR EXISTS (
            SELECT FROM pg_stat_activity WHERE datname = current_database()
                AND application_name = 'busyaces' AND pid <> pg_backend_pid())"""


async def _to_sqlite(source: Snapshot, path: str) -> Counter[str]:
    with contextlib.closing(file.open_to_write(path)) as connection, file.explained(path):

        async def write(table: str, columns: Sequence[str], rows: Rows) -> None:
            marks = ", ".join("?" * len(columns))
            connection.executemany(
                f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", rows
            )

        connection.execute("PRAGMA journal_mode = DELETE")  # So the copy is one file, always.
        connection.execute("BEGIN")
        connection.execute("DELETE FROM heartbeat")
        counts = await _copy(source, write, of_sqlite(connection))
        connection.execute(totals.REBUILD)
        connection.execute("COMMIT")
    return counts


async def _copy(source: Snapshot, write: Writer, copy: Snapshot) -> Counter[str]:
    """Columns that an older source lacks take their defaults in the copy."""
    counts: Counter[str] = Counter()
    for table, columns in source.columns.items():
        sent, found = hashlib.sha256(), hashlib.sha256()
        async for page in source.rows(table, columns):
            await write(table, columns, page)
            sent.update(msgspec.msgpack.encode(page))
            counts[table] += len(page)
        async for page in copy.rows(table, columns):
            found.update(msgspec.msgpack.encode(page))
        if sent.digest() != found.digest():
            raise StoreError(f"the copy of {table} differs from the original, so it was not kept")
    return counts
