"""Copying an idle store's `-wal` into its file, so that a copy of the file alone is whole.

By itself SQLite does that only when the `-wal` is large, which on a quiet server takes long.
"""

import math
import sqlite3
import time

_IDLE_SECONDS = 5.0  # Long enough that moves seldom have to wait behind a checkpoint.


class IdleCheckpoints:
    """It is for the writer's thread."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._changes = connection.total_changes
        self._due = time.monotonic() + _IDLE_SECONDS  # A crash may have left a `-wal`.

    def ignore_one_change(self) -> None:
        """For the heartbeat, which an idle server writes too."""
        self._changes += 1

    def run_if_due(self) -> None:
        now = time.monotonic()
        if self._changes != self._connection.total_changes:
            self._changes, self._due = self._connection.total_changes, now + _IDLE_SECONDS
        elif now >= self._due:
            self._due = now + _IDLE_SECONDS  # It may fail, or a reader may hold some frames back.
            sql = "PRAGMA wal_checkpoint(PASSIVE)"
            is_busy, frames, copied = self._connection.execute(sql).fetchone()
            if not is_busy and copied == frames:
                self._due = math.inf
