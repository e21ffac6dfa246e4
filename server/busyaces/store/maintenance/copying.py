"""Copying a whole store. A copy is read back and compared before it counts."""

import contextlib
import hashlib
import os
import sqlite3
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence

import msgspec

from busyaces.store import best_games, schema, totals
from busyaces.store.database import insert_into
from busyaces.store.erasures import NO_TOKEN
from busyaces.store.errors import StoreError
from busyaces.store.maintenance.checking import check
from busyaces.store.maintenance.feedback import Feedback
from busyaces.store.maintenance.references import KEEP_NAMES, PREPARE_AGAIN
from busyaces.store.maintenance.scratch import partial_file
from busyaces.store.maintenance.snapshot import Snapshot, snapshot
from busyaces.store.reader import Reader, Rows
from busyaces.store.sqlite import dialect, file
from busyaces.store.sqlite.lock import Lock
from busyaces.store.sqlite.reading import SqliteReader
from busyaces.store.store import is_postgres, require_asyncpg

# It takes a table, columns and rows, and gives the rows that it wrote.
Writer = Callable[[str, Sequence[str], Rows], Awaitable[Rows]]


async def back_up(location: str, path: str, feedback: Feedback) -> Counter[str]:
    """Copy a live store of either kind to a new SQLite file. Gives the rows in each table."""
    _require_free(path)
    folder = os.path.dirname(os.path.abspath(path))
    if not os.path.isdir(folder):
        raise StoreError(f"there is no folder {folder}")
    with partial_file(folder, feedback.note) as partial:
        async with snapshot(location, feedback.damage) as source:
            await source.reader.check_structure()
            with file.writing_in(folder):
                await _to_sqlite(source, partial, feedback)
        # The games are replayed from the copy, so that the live store is read only briefly.
        async with snapshot(partial, feedback.damage) as copy:
            rows = (await check(copy, feedback)).rows
        if feedback.faults:
            with file.writing_in(folder), contextlib.closing(sqlite3.connect(partial)) as mending:
                mending.executescript(PREPARE_AGAIN)
        _require_free(path)
        os.rename(partial, path)
    file.sync(folder)
    return rows


async def move_to_postgres(path: str, url: str, feedback: Feedback) -> Counter[str]:
    """Copy an SQLite store that no server is using into an empty database, all or nothing."""
    if is_postgres(path) or not is_postgres(url):
        raise StoreError("--store must be an SQLite file, and --to a postgresql:// URL")
    file.require(path)
    require_asyncpg()
    from busyaces.store.postgres import connecting, schema_upgrade
    from busyaces.store.postgres.reading import PostgresReader

    async def require_unused() -> None:
        if await pg.fetchval(_IS_IN_USE):
            raise StoreError(
                f"{connecting.safe_url(url)} has games or players, or a server is using it: "
                "give an empty database"
            )

    # Moves made after the copy would be lost. No server can start in a read-only folder.
    is_writable = os.access(os.path.dirname(os.path.realpath(path)), os.W_OK)
    with Lock(path) if is_writable or os.path.exists(f"{path}.lock") else contextlib.nullcontext():
        async with snapshot(path, feedback.damage) as source, connecting.session(url) as pg:
            async with pg.transaction():  # A database that is refused keeps its schema.
                await schema_upgrade.migrate(pg, url)
                await require_unused()  # Asked first too, to spare a long check.
            rows = (await check(source, feedback)).rows
            async with pg.transaction():
                await pg.execute(f"LOCK TABLE {', '.join(schema.COLUMNS)}")
                await require_unused()
                await pg.execute("DELETE FROM heartbeat")

                async def write(table: str, columns: Sequence[str], rows: Rows) -> Rows:
                    try:
                        await pg.copy_records_to_table(table, records=rows, columns=columns)
                    except (TypeError, ValueError, OverflowError):
                        raise StoreError(
                            f"the table {table} is too damaged for PostgreSQL, so nothing was "
                            "copied: restore a backup first"
                        ) from None
                    return rows

                copy = PostgresReader(pg, len(schema.POSTGRES), feedback.damage)
                await _copy(source, write, copy, feedback)
                _name_kept(await pg.fetch(KEEP_NAMES, NO_TOKEN), feedback)
                if feedback.faults:
                    await pg.execute(PREPARE_AGAIN)
                await pg.execute(f"{totals.REBUILD}; {best_games.REBUILD}")
                await pg.execute(
                    f"""{_START_HEARTBEAT};
                        SELECT setval(pg_get_serial_sequence('games', 'serial'), max(serial))
                        FROM games; ANALYZE games"""
                )
    return rows


_IS_IN_USE = """
    SELECT EXISTS (SELECT FROM games) OR EXISTS (SELECT FROM players)
        OR EXISTS (SELECT FROM tournaments) OR EXISTS (
            SELECT FROM pg_stat_activity WHERE datname = current_database()
                AND application_name = 'busyaces' AND pid <> pg_backend_pid())"""
# Where damage took its row. Uptime then begins again, which only gives players more time.
_START_HEARTBEAT = "INSERT INTO heartbeat SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM heartbeat)"


def _require_free(path: str) -> None:
    if any(os.path.lexists(path + end) for end in ("", "-wal")):
        raise StoreError(f"{path} exists: a backup never overwrites, so choose another name")


async def _to_sqlite(source: Snapshot, path: str, feedback: Feedback) -> None:
    with contextlib.closing(file.open_to_write(path)) as connection:

        async def write(table: str, columns: Sequence[str], rows: Rows) -> Rows:
            sql = dialect.translate(insert_into(table, columns))
            written = []
            for row in rows:
                try:
                    connection.execute(sql, row)
                except sqlite3.IntegrityError:
                    what = f"game {row[columns.index('id')]}" if table == "games" else "a row"
                    feedback.damage(f"{what} does not fit in the table {table}, and was left out")
                else:
                    written.append(row)
            return written

        connection.execute("PRAGMA journal_mode = DELETE")  # So the copy is one file, always.
        connection.execute("BEGIN")
        connection.execute("DELETE FROM heartbeat")
        await _copy(source, write, SqliteReader(connection, path, feedback.damage), feedback)
        _name_kept(dialect.execute(connection, KEEP_NAMES, [NO_TOKEN]).fetchall(), feedback)
        for sql in (totals.REBUILD, best_games.REBUILD, _START_HEARTBEAT, "COMMIT"):
            connection.execute(sql)


def _name_kept(accounts: Rows, feedback: Feedback) -> None:
    for (name,) in accounts:
        feedback.damage(
            f"the token of {name!s:.32} is lost: on the copy, run busyaces tournament reset "
            f"{name!s:.32}"
        )


async def _copy(source: Snapshot, write: Writer, copy: Reader, feedback: Feedback) -> None:
    """Columns that an older source lacks take their defaults in the copy."""
    with feedback.progress("Copying", await source.count_games()) as advance:
        for table, columns in source.columns.items():
            balance, is_whole = 0, True
            async for page in source.rows(table, columns):
                balance += _fingerprint(await write(table, columns, page))
                if table == "games":
                    advance(len(page))
                else:
                    is_whole &= not any(source.misfits(table, row) for row in page)
            async for page in copy.rows(table, columns):
                balance -= _fingerprint(page)
            if balance and is_whole:  # A database may convert a value of the wrong type.
                raise StoreError(f"the copy of {table} differs from the original: it was not kept")


def _fingerprint(rows: Rows) -> int:
    """A sum, so that it does not depend on the order in which a database gives the rows."""
    return sum(int.from_bytes(hashlib.sha256(msgspec.msgpack.encode(r)).digest()) for r in rows)
