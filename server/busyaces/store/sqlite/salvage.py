"""Reading around the damaged pages of a file."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from typing import Any

# SQLite runs out of memory on a damaged length, and quotes damaged bytes in its messages.
FAILURES = (sqlite3.Error, MemoryError, UnicodeDecodeError)

_DAMAGE_CODES = (
    *(sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_TOOBIG),
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_ERROR,  # Such as a column whose name is damaged.
)
_LAST_ROWID = 2**63 - 1
# This index alone tells which games there should be.
LISTED_GAMES = "SELECT serial, id FROM main.games INDEXED BY sqlite_autoindex_games_1"

Row = tuple[Any, ...]


def is_damage(error: Exception) -> bool:
    """Whether one of `FAILURES` comes from the file's contents, and not from a lock or the disk."""
    if not isinstance(error, sqlite3.Error):
        return True
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE_CODES


def readable_rows(
    connection: sqlite3.Connection,
    table: str,
    columns: str,
    on_gap: Callable[[], None],
    all_columns: Collection[str] = (),
) -> Iterator[Row]:
    """Every row that can be reached, in order, each with its rowid first.

    If a column's name is damaged, `all_columns` names the table's columns by their places.
    """
    select = f"SELECT rowid, {columns} FROM {table} NOT INDEXED WHERE rowid >= ?"
    if all_columns and attempt(connection, f"{select} LIMIT 0", 0) is None:
        select = f"""
            WITH renamed (rowid, {", ".join(all_columns)})
                AS (SELECT rowid, * FROM {table} NOT INDEXED)
            SELECT rowid, {columns} FROM renamed WHERE rowid >= ?"""

    def first_from(rowid: int) -> list[Row] | None:
        return attempt(connection, f"{select} LIMIT 1", rowid)

    start = floor = 0
    while start < _LAST_ROWID:
        try:
            for row in connection.execute(select, [start]):
                start = min(row[0] + 1, _LAST_ROWID)
                yield row
            return
        except FAILURES as error:
            if not is_damage(error):
                raise
        on_gap()
        start = max(start, floor)  # A damaged rowid must not send us round in a circle.
        if not (rows := first_from(start)):  # A cursor reads ahead, so it lost the last good row.
            start = _end_of_gap(start, lambda rowid: first_from(rowid) is not None)
            rows = first_from(start)
        if not rows:
            return
        yield rows[0]
        start = floor = max(start, rows[0][0]) + 1


def _end_of_gap(bad: int, works: Callable[[int], bool]) -> int:
    step = 1
    while not works(good := min(bad + step, _LAST_ROWID)) and good < _LAST_ROWID:
        bad, step = good, 2 * step
    while good - bad > 1:
        middle = (good + bad) // 2
        bad, good = (bad, middle) if works(middle) else (middle, good)
    return good


def attempt(connection: sqlite3.Connection, sql: str, *args: object) -> list[Row] | None:
    """The rows, or None if damage is in the way."""
    try:
        return connection.execute(sql, args).fetchall()
    except FAILURES as error:
        if not is_damage(error):
            raise
        return None
