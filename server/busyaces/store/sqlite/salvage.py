"""Reading around the damaged pages of a file, for the commands that check and copy it."""

import sqlite3
from collections.abc import Callable, Collection, Iterator
from typing import Any

from busyaces.store.sqlite.corruption import FAILURES, is_corruption

_LAST_ROWID = 2**63 - 1

StoredRow = tuple[Any, ...]


def readable_rows(
    connection: sqlite3.Connection,
    table: str,
    columns: str,
    on_gap: Callable[[], None],
    all_columns: Collection[str] = (),
) -> Iterator[StoredRow]:
    """Every row that can be reached, in order, each with its rowid first.

    If a column's name is damaged, `all_columns` names the table's columns by their places.
    """
    select = f"SELECT rowid, {columns} FROM {table} NOT INDEXED WHERE rowid >= ?"
    if all_columns and attempt(connection, f"{select} LIMIT 0", 0) is None:
        select = f"""
            WITH renamed (rowid, {", ".join(all_columns)})
                AS (SELECT rowid, * FROM {table} NOT INDEXED)
            SELECT rowid, {columns} FROM renamed WHERE rowid >= ?"""

    def first_from(rowid: int) -> list[StoredRow] | None:
        return attempt(connection, f"{select} LIMIT 1", rowid)

    start = floor = 0
    while start < _LAST_ROWID:
        try:
            for row in connection.execute(select, [start]):
                start = min(row[0] + 1, _LAST_ROWID)
                yield row
            return
        except FAILURES as error:
            if not is_corruption(error, connection):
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


def attempt(connection: sqlite3.Connection, sql: str, *args: object) -> list[StoredRow] | None:
    """The rows, or None if corruption is in the way."""
    try:
        return connection.execute(sql, args).fetchall()
    except FAILURES as error:
        if not is_corruption(error, connection):
            raise
        return None
