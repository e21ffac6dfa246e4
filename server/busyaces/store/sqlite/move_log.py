"""Moves go to a log, one row a batch, and are folded into their games' rows later.

Updating each game's row would write a page for each game. One log row writes one page in all.
A change of status goes straight to the game's row, so results never wait in the log.

Memory changes only after the transaction that it mirrors has committed. Many rows are read or
written in one statement, because each step of SQLite hands the GIL to the event loop, and a busy
loop is slow to hand it back.
"""

import contextlib
import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NoReturn

from msgspec.structs import replace

from busyaces.game.status import PLAYING
from busyaces.store import game_rows
from busyaces.store.damage import report
from busyaces.store.errors import Corrupt
from busyaces.store.records import DONE, Append, AppendResult, GameRecord
from busyaces.store.sqlite import log_entries
from busyaces.store.sqlite.batched_writes import BatchedWrite
from busyaces.store.sqlite.heads import Head, apply_entries, fetch_heads
from busyaces.store.sqlite.kept_rows import KeptRows
from busyaces.store.sqlite.log_entries import LogEntry
from busyaces.store.sqlite.log_recovery import Recovery

_FOLD_AFTER_ENTRIES = 50_000
_FOLD_AFTER_SECONDS = 10.0
_GAMES_A_FOLD = 200
_ROWS_A_STATEMENT = 200

_INSERT_GAMES = f"INSERT INTO games ({', '.join(game_rows.INSERT_COLUMNS)}) VALUES {{}}"
_UPDATE_GAMES = """
    UPDATE games SET moves = CAST(coalesce(moves, '') || column2 AS blob), n = column3,
        score = column4, deadline = column5, touched = column6, status = column7,
        reason = column8, finished = column9, moved = coalesce(column10, moved)
    FROM (VALUES {}) WHERE id = column1"""
_DELETE_FOLDED = """
    DELETE FROM log WHERE serial <= ?
        AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE instr(hex(batch), value))"""


class MoveLog:
    def __init__(self, connection: sqlite3.Connection, kept_rows: KeptRows) -> None:
        self._connection = connection
        self._kept_rows = kept_rows
        self._kept: set[bytes] = set()  # A batch that holds any of these is never deleted.
        self._heads: dict[str, Head] = {}
        self._entries = 0
        self._folded_at = time.monotonic()
        self._to_fold: list[str] = []
        self._fold_through: int | None = None
        self._recovered = False

    def invalidate(self) -> None:
        """A transaction may or may not have committed: read everything from the file again."""
        self._recovered = False

    def recover(self) -> None:
        """Rebuild the tails from the log. It writes nothing, so it works on a full disk."""
        if self._recovered:
            return
        found = Recovery(self._connection, report, _stop)
        found.read_log()
        self._heads, self._entries, self._kept = found.heads, found.entries, found.kept
        self._to_fold, self._fold_through = [], None
        self._recovered = True

    def heads(self, games: Iterable[str]) -> dict[str, Head] | None:
        """Those that may be ahead of their rows, or None until `recover`. Safe on any thread."""
        heads = self._heads
        if not self._recovered:
            return None
        return {game: head for game in games if (head := heads.get(game))}

    def commit(
        self,
        appends: Sequence[Append],
        dealt: Sequence[GameRecord],
        now: float,
        writes: Sequence[BatchedWrite] = (),
        before_sync: Callable[[], None] = lambda: None,
    ) -> list[AppendResult]:
        """If it takes several statements, `before_sync` is called when only the sync is left."""
        heads, minute = self._heads, game_rows.minute(now)
        unknown = [a.game for a in appends if a.game not in heads]
        heads.update(fetch_heads(self._connection, unknown))
        is_due: dict[str | None, bool] = {None: False}  # By tournament.
        outcomes: list[AppendResult] = []
        entries: list[LogEntry] = []
        ends: list[tuple[object, ...]] = []
        for a in appends:
            if not (head := heads.get(a.game)):
                outcomes.append(AppendResult.TAKEN)
                continue
            if (name := head.tournament) not in is_due:
                is_due[name] = self._deadline_of(name) <= now
            is_over = is_due[name] and not self._is_extended(a.game, now)
            outcome = game_rows.check_append(a, head.epoch, head.n, head.status, is_over)
            outcomes.append(outcome)
            if outcome is not DONE:
                continue
            if a.status != head.status or (a.moves and a.status != PLAYING):
                moves = (head.tail or b"") + a.moves
                moved = int(now) if name and a.moves else head.moved
                end = (a.status, a.reason, None if a.status == PLAYING else int(now))
                ends.append((a.game, moves, a.n, a.score, a.deadline, minute, *end, moved))
            elif a.status == PLAYING and (a.moves or a.deadline != head.deadline):
                entries.append((a.game, a.expected_n, a.moves, a.n, a.score, a.deadline))
        if dealt or ends or writes:
            with self.transaction():
                self._write(_INSERT_GAMES, [game_rows.row_of(game, now) for game in dealt])
                self._write(_UPDATE_GAMES, ends)
                self._write_entries(minute, entries)
                for write in writes:
                    write.run(self._connection)
                before_sync()
            self.forget(str(end[0]) for end in ends)
            for g in dealt:
                heads[g.id] = Head(g.epoch, g.n, g.status, g.score, g.deadline, None, minute)
        else:
            self._write_entries(minute, entries)
        self._entries += len(entries)
        apply_entries(heads, minute, entries, int(now))
        return outcomes

    def write_rows(self, games: Iterable[str]) -> None:
        """Call inside a transaction, once for each game, and `forget` them when it commits."""
        # Only a game being played has a tail, and such a game has no reason and no finish.
        rows = [
            (game, h.tail, h.n, h.score, h.deadline, h.touched, PLAYING, None, None, h.moved)
            for game in games
            if (h := self._heads.get(game)) and h.tail is not None
        ]
        self._write(_UPDATE_GAMES, rows)

    def note_erased(self, games: Sequence[str]) -> None:
        """Call in the transaction that deletes their rows, and `forget` them when it commits."""
        self._write_entries(game_rows.minute(time.time()), list(map(log_entries.erasure, games)))
        self._entries += len(games)

    def forget(self, games: Iterable[str]) -> None:
        for game in games:
            self._heads.pop(game, None)

    def fold(self, *, at_once: bool = False) -> bool:
        """One short step, so that commits go on between steps. True if more is left."""
        heads = self._heads
        if self._fold_through is None:
            is_old = time.monotonic() > self._folded_at + _FOLD_AFTER_SECONDS
            is_due = at_once or is_old or self._entries >= _FOLD_AFTER_ENTRIES
            if not is_due or not (heads or self._entries):
                return False
            last = self._connection.execute("SELECT max(serial) FROM log").fetchone()[0]
            self._to_fold, self._entries, self._fold_through = list(heads), 0, last or 0
        games = self._to_fold[-_GAMES_A_FOLD:]
        is_last = len(games) == len(self._to_fold)
        with self.transaction():
            self.write_rows(games)
        for game in games:
            if (head := heads.get(game)) and head.tail is not None:
                heads[game] = replace(head, tail=None)
            elif head:
                del heads[game]  # Nobody has moved since the fold before.
        del self._to_fold[-_GAMES_A_FOLD:]
        if is_last:
            kept = json.dumps([key.hex().upper() for key in self._kept])
            self._connection.execute(_DELETE_FOLDED, (self._fold_through, kept))
            self._fold_through, self._folded_at = None, time.monotonic()
        return not is_last

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        connection = self._connection
        connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            connection.execute("COMMIT")
        finally:
            if connection.in_transaction:
                connection.execute("ROLLBACK")

    def _write_entries(self, minute: int, entries: list[LogEntry]) -> None:
        if entries:
            batch = log_entries.encode((minute, entries))
            self._connection.execute("INSERT INTO log (batch) VALUES (?)", (batch,))

    def _write(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            values = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
            self._connection.execute(sql.format(values), [value for row in some for value in row])

    def _is_extended(self, game: str, now: float) -> bool:
        sql = """SELECT 1 FROM games g JOIN entrants e USING (tournament, player)
                 JOIN tournaments t ON t.name = g.tournament
                 WHERE g.id = ? AND e.closes > ? AND t.closed IS NULL"""
        return bool(self._connection.execute(sql, (game, now)).fetchall())

    def _deadline_of(self, tournament: str | None) -> float:
        """It is 0 for one that is closed or gone."""
        sql = """SELECT CAST(coalesce(closes, 9e999) AS real) FROM tournaments
                 WHERE name = ? AND closed IS NULL"""
        found = self._kept_rows.read(self._connection, sql, (tournament,))
        return found[0][0] if found else 0


def _stop(cause: str) -> NoReturn:
    raise Corrupt(cause)
