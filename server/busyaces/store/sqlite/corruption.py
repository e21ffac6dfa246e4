"""Telling a corrupt file from SQLite's other errors, such as a full disk or a wrong query."""

import contextlib
import sqlite3

from busyaces.store.reader import empty_store

# SQLite runs out of memory on a damaged length, and quotes damaged bytes in its messages.
FAILURES = (sqlite3.Error, MemoryError, UnicodeDecodeError)

_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_TOOBIG)
_DEFINITIONS = """
    SELECT name, type, tbl_name, replace(replace(sql, ' ', ''), char(10), '') FROM sqlite_master"""


def is_corruption(error: Exception, connection: sqlite3.Connection | None = None) -> bool:
    """Whether one of `FAILURES` comes from the file's bytes.

    A damaged column name gives the same error as a wrong query. Only the definitions in the file
    tell them apart, so without a connection it counts as a wrong query.
    """
    if not isinstance(error, sqlite3.Error):
        return True
    if primary_code(error) == sqlite3.SQLITE_ERROR and connection:
        return bool(altered_definitions(connection))
    return primary_code(error) in _CODES


def primary_code(error: Exception) -> int:
    """SQLite's result code, without the detail that its upper bits add."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def altered_definitions(connection: sqlite3.Connection) -> list[str]:
    """The tables, indexes and triggers that are not as the file's migrations made them."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    try:
        stored = set(connection.execute(_DEFINITIONS))
    except FAILURES as error:
        if not is_corruption(error):
            raise
        stored = set()
    with contextlib.closing(empty_store(version)) as sound:
        return [row[0] for row in sound.execute(_DEFINITIONS) if row not in stored]
