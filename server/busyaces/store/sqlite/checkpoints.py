"""Copying the `-wal` into the store's file, when the store is idle or a name has been erased.

A copy of the file alone is then whole. By itself SQLite does that only when the `-wal` is large,
which on a quiet server takes long, and it leaves the old pages in the `-wal`.
"""

import math
import sqlite3
import time

from busyaces.store.sqlite.file import BUSY_SECONDS

_IDLE_SECONDS = 5.0  # Long enough that moves seldom have to wait behind a checkpoint.


class Checkpoints:
    """It is for the writer's thread."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._changes = connection.total_changes
        self._due = time.monotonic() + _IDLE_SECONDS  # A crash may have left a `-wal`.
        self._must_empty = False  # This is the exception, since a file that grows is slow to sync.

    def ignore_one_change(self) -> None:
        """For the heartbeat, which goes on while a player thinks."""
        self._changes += 1

    def empty_wal(self) -> None:
        """At once, or else as soon as no reader is in the way, however busy the store is."""
        self._must_empty = True
        self.run_if_due()

    def run_if_due(self) -> None:
        now = time.monotonic()
        if self._must_empty:
            self._must_empty = not self._checkpoint("TRUNCATE")
        elif self._changes != self._connection.total_changes:
            self._changes, self._due = self._connection.total_changes, now + _IDLE_SECONDS
        elif now >= self._due:
            self._due = now + _IDLE_SECONDS  # It may fail, or a reader may hold some frames back.
            if self._checkpoint("PASSIVE"):
                self._due = math.inf

    def _checkpoint(self, mode: str) -> bool:
        """False if it could not finish."""
        execute = self._connection.execute
        execute("PRAGMA busy_timeout = 0")  # No move may wait for a backup to end.
        try:
            is_busy, frames, copied = execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
        finally:
            execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
        return not is_busy and copied == frames
