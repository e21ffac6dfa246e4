"""Rows that are read for every deal or batch, and kept until a write that could change them.

Python's `sqlite3` hands the GIL over for each column that it reads. Beside a busy event loop, one
small query therefore costs as much as several moves.
"""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Any

from busyaces.store.sqlite import dialect

_MAX_KEPT = 20_000


class KeptRows:
    """Safe on any thread. A query that finds nothing is not kept."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, tuple[object, ...]], list[Any]] | None = {}

    def get(self, sql: str, args: tuple[object, ...]) -> list[Any] | None:
        kept = self._rows
        return kept.get((sql, args)) if kept else None

    def read(self, connection: sqlite3.Connection, sql: str, args: tuple[object, ...]) -> list[Any]:
        kept = self._rows  # If a write overtakes this read, the rows go where nobody looks again.
        if not (rows := self.get(sql, args)):
            rows = dialect.rows(connection, sql, args)
            if rows and kept is not None and len(kept) < _MAX_KEPT:
                kept[sql, args] = rows
        return rows

    def forget(self) -> None:
        self._rows = {}

    @contextlib.contextmanager
    def while_changing(self) -> Iterator[None]:
        """Nothing is kept meanwhile, so no reader sees a row that is older than the file's."""
        self._rows = None
        try:
            yield
        finally:
            self.forget()
