"""Opening the file: the settings and the migrations."""

import contextlib
import logging
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from busyaces.store import schema
from busyaces.store.errors import CORRUPT_REMEDY, StoreDamaged, StoreError
from busyaces.store.sqlite import wal
from busyaces.store.sqlite.corruption import is_corruption, primary_code

log = logging.getLogger("busyaces")

MEMORY = ":memory:"
_APPLICATION_ID = int.from_bytes(b"ACES")
BUSY_SECONDS = 2
_WAL_KEPT = {"event": "wal_kept"}
_WAL_BYTES = 16 * 2**20
# SQLite's ways to read a stopped store without writing beside it. Neither takes a lock.
_FILE_ALONE = "?immutable=1"
_WAL_WITHOUT_SHM = "?mode=ro&vfs=unix-none"
_CANNOT_WRITE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)
_READ_FAILURES = ("SQLITE_IOERR_READ", "SQLITE_IOERR_SHORT_READ")


def open_to_write(path: str) -> sqlite3.Connection:
    with _explained(path):
        if path != MEMORY and os.path.exists(path) and os.path.getsize(path):
            _make_wal_safe(path)
        elif path != MEMORY:
            _keep_orphaned_wal(path)
            create_private(path)
        connection = _connect(path)
        try:
            migrations = schema.SQLITE[version(connection, path) :]
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA fullfsync = ON")  # On macOS, fsync alone is no promise.
            connection.execute("PRAGMA secure_delete = ON")  # What is erased is overwritten.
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
    """A further connection to a store that this process has open to write."""
    with _explained(path):
        connection = _connect(path, "?mode=ro")
        connection.execute("PRAGMA user_version")  # The first read makes the `-wal`.
        return connection


@contextlib.contextmanager
def reading(path: str, on_damage: Callable[[str], None]) -> Iterator[sqlite3.Connection]:
    """One read transaction, beside a server or in a read-only folder, on a store of any schema."""
    require(path)
    with _explained(path):
        if not os.path.getsize(path):  # Even to read it, SQLite would delete its `-wal`.
            raise _empty(path)
        query, dropped = _inspect(path)
        if dropped:
            on_damage(_wal_is_damaged(path, dropped))
        before = _stamps(path)
        with contextlib.closing(_connect(path, query)) as connection:
            connection.execute("PRAGMA writable_schema = ON")  # Pass over a damaged definition.
            connection.execute("BEGIN")
            if not version(connection, path):
                raise _empty(path)
            yield connection
        if query in (_FILE_ALONE, _WAL_WITHOUT_SHM) and _stamps(path) != before:
            raise StoreError(f"{path} changed while it was being read: try again")


def require(path: str) -> None:
    if not os.path.isfile(path):
        raise StoreError(f"there is no store at {path}")


def version(connection: sqlite3.Connection, path: str) -> int:
    application, found, tables = connection.execute(
        """SELECT *, (SELECT count(*) FROM sqlite_master)
           FROM pragma_application_id, pragma_user_version"""
    ).fetchone()
    if application != _APPLICATION_ID and (tables or application or found):
        raise StoreError(f"{path} is another program's database: give another file")
    schema.pending(schema.SQLITE, found, path)
    return int(found)


def sync(path: str) -> None:
    """A file's contents, or the names in a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _inspect(path: str) -> tuple[str, int]:
    """How the store can be read, and how many commits are lost behind damage in its `-wal`."""
    store = os.path.realpath(path)
    logged = wal.read(store)
    if wal.is_foreign(store, logged):
        if wal.was_kept(store):
            return _FILE_ALONE, 0
        raise StoreDamaged(
            f"{path}-wal is left from the store that {path} replaced, and would corrupt it: "
            f"run busyaces restore BACKUP --store {path}, or move the -wal and -shm files away"
        )
    try:
        with contextlib.closing(_connect(path, "?mode=ro")) as connection:
            connection.execute("PRAGMA user_version")
    except sqlite3.OperationalError as error:
        if primary_code(error) not in _CANNOT_WRITE:
            raise
        if not os.path.exists(f"{store}-journal"):  # That one must be rolled back first.
            return _WAL_WITHOUT_SHM if logged.frames else _FILE_ALONE, 0
    return "?mode=ro", wal.commits_dropped(store, logged)


def _make_wal_safe(path: str) -> None:
    store = os.path.realpath(path)
    if not os.path.exists(f"{store}-wal"):
        return
    query, dropped = _inspect(path)
    if query == _FILE_ALONE:
        wal.remove(store)
    elif dropped:
        log.error(
            "%s. It is kept as %s",
            _wal_is_damaged(path, dropped),
            _keep_wal(store, "damaged"),
            extra=_WAL_KEPT,
        )


def _keep_orphaned_wal(path: str) -> None:
    """SQLite deletes the `-wal` of a missing or empty file, which may only have been moved."""
    store = os.path.realpath(path)
    if wal.read(store).frames:
        log.error(
            "%s is missing or empty, so a new store begins. The old one's latest moves are kept as "
            "%s. If the old store was moved, and no server has used it since, put that file "
            "beside it, under its name followed by -wal",
            path,
            _keep_wal(store, "orphaned"),
            extra=_WAL_KEPT,
        )


def _keep_wal(store: str, why: str) -> str:
    kept = f"{store}.{why}-wal-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
    shutil.copy(f"{store}-wal", kept)
    sync(kept)
    sync(os.path.dirname(store))
    return kept


def _empty(path: str) -> StoreError:
    if not os.path.getsize(path) and wal.read(os.path.realpath(path)).frames:
        return StoreError(f"{path} is empty, but {path}-wal holds moves: put the real file back")
    return StoreError(f"{path} is empty: no server has used it")


def _wal_is_damaged(path: str, dropped: int) -> str:
    return f"{path}-wal is damaged, so the last {dropped:,} commits before a crash are missing"


def _stamps(path: str) -> list[int]:
    names = [os.path.realpath(path) + end for end in ("", "-wal")]
    return [os.stat(name).st_mtime_ns for name in names if os.path.exists(name)]


def create_private(path: str) -> None:
    """A store holds the secrets of blind tournaments, so only its owner may read it."""
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    with contextlib.suppress(PermissionError):  # An empty file that another user made for us.
        os.chmod(path, 0o600)


def _connect(path: str, query: str = "") -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < (3, 35):
        raise StoreError(f"busyaces needs SQLite 3.35 or later, not {sqlite3.sqlite_version}")
    uri = "file::memory:" if path == MEMORY else Path(path).absolute().as_uri() + query
    connection = sqlite3.connect(
        uri, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    # Otherwise one damaged byte fails a whole query, with a message that may quote a blind seed.
    connection.text_factory = partial(str, encoding="utf-8", errors="backslashreplace")
    if query == _WAL_WITHOUT_SHM:
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


@contextlib.contextmanager
def writing_in(folder: str) -> Iterator[None]:
    """While one store is copied to another, a failed write must not be blamed on the original."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname in _READ_FAILURES:
            raise
        raise StoreError(
            f"cannot write the copy in {folder}, so nothing was changed: {error} (is that "
            "disk full?)"
        ) from None


@contextlib.contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if primary_code(error) == sqlite3.SQLITE_NOTADB:
            raise StoreDamaged(
                f"{path} is not a database, or its header is damaged: give another file, or put "
                "a sound backup in its place with busyaces restore"
            ) from None
        if not is_corruption(error):
            is_denied = os.path.exists(path) and not os.access(path, os.R_OK)
            why = "Permission denied (see who owns it)" if is_denied else error
            raise StoreError(f"cannot use the store {path}: {why}") from None
        cause = error if isinstance(error, sqlite3.Error) else "malformed database schema"
        raise StoreDamaged(f"{path} is corrupt ({cause}): {CORRUPT_REMEDY}") from None
