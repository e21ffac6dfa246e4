"""Opening the file: the settings and the migrations."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from busyaces.arena.ports import StoreError
from busyaces.store import schema

MEMORY = ":memory:"
_APPLICATION_ID = int.from_bytes(b"ACES")
_BUSY_SECONDS = 2
_WAL_BYTES = 16 * 2**20


def open_to_write(path: str) -> sqlite3.Connection:
    with explained(path):
        if path != MEMORY and not (os.path.exists(path) and os.path.getsize(path)):
            _create_private(path)
        connection = _connect(path)
        try:
            migrations = _pending(connection, path)
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA fullfsync = ON")  # On macOS, fsync alone is no promise.
            connection.execute(f"PRAGMA journal_size_limit = {_WAL_BYTES}")
            connection.execute("PRAGMA wal_autocheckpoint = 3000")  # Pages, so about 12 MB.
            connection.execute("PRAGMA cache_size = -16384")
            if migrations:
                connection.executescript(
                    f"""BEGIN IMMEDIATE; {"".join(migrations)}
                        PRAGMA application_id = {_APPLICATION_ID};
                        PRAGMA user_version = {len(schema.SQLITE)}; COMMIT"""
                )
        except BaseException:
            connection.close()
            raise
    return connection


def open_to_read(path: str) -> sqlite3.Connection:
    """Safe beside a running server. The store may be of an older schema."""
    if not os.path.isfile(path):
        raise StoreError(f"there is no store at {path}")
    with explained(path):
        connection = _connect(path, "?mode=ro")
        try:
            if _pending(connection, path) == schema.SQLITE:
                raise StoreError(f"{path} is empty: no server has used it")
        except BaseException:
            connection.close()
            raise
    return connection


def _create_private(path: str) -> None:
    """A store holds the secrets of blind tournaments, so only its owner may read it."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    with contextlib.suppress(PermissionError):  # An empty file that another user made for us.
        os.chmod(path, 0o600)


def _connect(path: str, query: str = "") -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < (3, 35):
        raise StoreError(f"busyaces needs SQLite 3.35 or later, not {sqlite3.sqlite_version}")
    uri = "file::memory:" if path == MEMORY else Path(path).absolute().as_uri() + query
    return sqlite3.connect(
        uri, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )


def _pending(connection: sqlite3.Connection, path: str) -> tuple[str, ...]:
    application, version, tables = connection.execute(
        """SELECT *, (SELECT count(*) FROM sqlite_master)
           FROM pragma_application_id, pragma_user_version"""
    ).fetchone()
    if application != _APPLICATION_ID and (tables or application or version):
        raise StoreError(f"{path} is another program's database: give another --store")
    return schema.pending(schema.SQLITE, version, path)


@contextlib.contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        is_damaged = error.sqlite_errorname in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
        advice = " (restore a backup, or move it away to start afresh)" if is_damaged else ""
        raise StoreError(f"cannot use the store {path}: {error}{advice}") from None
