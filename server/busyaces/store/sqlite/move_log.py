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
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from busyaces.arena.records import DONE, Append, AppendResult, GameRecord
from busyaces.game.status import PLAYING, Status
from busyaces.store import game_rows

_FOLD_AFTER_ENTRIES = 50_000
_FOLD_AFTER_SECONDS = 10.0
_GAMES_A_FOLD = 200
_ROWS_A_STATEMENT = 200

# The stored form of a batch: its minute, then (game, n before, moves, n, score, deadline) each.
Entry = tuple[str, int, bytes, int, int, float | None]
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[int, list[Entry]]).decode

_INSERT_GAMES = f"INSERT INTO games ({', '.join(game_rows.INSERT_COLUMNS)}) VALUES {{}}"
_UPDATE_GAMES = """
    UPDATE games SET moves = CAST(moves || column2 AS blob), n = column3, score = column4,
        deadline = column5, touched = column6, status = column7, reason = column8,
        finished = column9
    FROM (VALUES {}) WHERE id = column1"""
_SELECT_HEADS = """
    SELECT json_group_object(id, json_array(epoch, n, status, score, deadline, tournament, touched))
    FROM games WHERE id IN (SELECT value FROM json_each(?))"""


class Head(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A game's latest state, which may be ahead of its row.

    It is frozen because the event loop reads heads while the writer thread works.
    """

    epoch: int
    n: int
    status: Status
    score: int
    deadline: float | None
    tournament: str | None
    touched: int
    tail: bytes | None = None  # The moves that its row lacks. None if its row lacks nothing.

    def bring_up_to_date(self, record: GameRecord) -> None:
        """The record must have been read no earlier than this head was."""
        if self.tail and record.n < self.n:
            record.moves += self.tail
            record.n, record.score = self.n, self.score
        if self.deadline is not None and record.deadline is not None:
            record.deadline = max(record.deadline, self.deadline)


class MoveLog:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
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
        self._heads, self._to_fold, self._fold_through, self._entries = {}, [], None, 0
        for (batch,) in self._connection.execute("SELECT batch FROM log ORDER BY serial"):
            minute, entries = _decode(batch)
            self._fetch_heads([entry[0] for entry in entries if entry[0] not in self._heads])
            self._apply(minute, entries)
        self._recovered = True

    def heads(self, games: Iterable[str]) -> dict[str, Head] | None:
        """Those that may be ahead of their rows, or None until `recover`. Safe on any thread."""
        heads = self._heads
        if not self._recovered:
            return None
        return {game: head for game in games if (head := heads.get(game))}

    def commit(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> list[AppendResult]:
        heads, minute = self._heads, game_rows.minute(now)
        self._fetch_heads([a.game for a in appends if a.game not in heads])
        over: dict[str, bool] = {}
        outcomes: list[AppendResult] = []
        entries: list[Entry] = []
        ends: list[tuple[object, ...]] = []
        for a in appends:
            if not (head := heads.get(a.game)):
                outcomes.append(AppendResult.TAKEN)
                continue
            if (name := head.tournament) and name not in over:
                over[name] = self._is_over(name, now)
            outcome = game_rows.check_append(
                a, head.epoch, head.n, head.status, bool(name and over[name])
            )
            outcomes.append(outcome)
            if outcome is not DONE:
                continue
            if a.status != head.status or (a.moves and a.status != PLAYING):
                moves = (head.tail or b"") + a.moves
                end = (a.status, a.reason, None if a.status == PLAYING else int(now))
                ends.append((a.game, moves, a.n, a.score, a.deadline, minute, *end))
            elif a.status == PLAYING and (a.moves or a.deadline != head.deadline):
                entries.append((a.game, a.expected_n, a.moves, a.n, a.score, a.deadline))
        if dealt or ends:
            with self.transaction():
                self._write(_INSERT_GAMES, [game_rows.row_of(game, now) for game in dealt])
                self._write(_UPDATE_GAMES, ends)
                self._write_entries(minute, entries)
            self.forget(str(end[0]) for end in ends)
            for g in dealt:
                heads[g.id] = Head(g.epoch, g.n, g.status, g.score, g.deadline, None, minute)
        else:
            self._write_entries(minute, entries)
        self._apply(minute, entries)
        return outcomes

    def write_rows(self, games: Iterable[str]) -> None:
        """Call inside a transaction, once for each game, and `forget` them when it commits."""
        # Only a game being played has a tail, and such a game has no reason and no finish.
        rows = [
            (game, h.tail, h.n, h.score, h.deadline, h.touched, PLAYING, None, None)
            for game in games
            if (h := self._heads.get(game)) and h.tail is not None
        ]
        self._write(_UPDATE_GAMES, rows)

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
            if is_last:
                self._connection.execute("DELETE FROM log WHERE serial <= ?", [self._fold_through])
        for game in games:
            if (head := heads.get(game)) and head.tail is not None:
                heads[game] = replace(head, tail=None)
            elif head:
                del heads[game]  # Nobody has moved since the fold before.
        del self._to_fold[-_GAMES_A_FOLD:]
        if is_last:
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

    def _write_entries(self, minute: int, entries: list[Entry]) -> None:
        if entries:
            batch = _encode((minute, entries))
            self._connection.execute("INSERT INTO log (batch) VALUES (?)", (batch,))

    def _write(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            values = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
            self._connection.execute(sql.format(values), [value for row in some for value in row])

    def _apply(self, minute: int, entries: list[Entry]) -> None:
        heads = self._heads
        self._entries += len(entries)
        for game, n_before, moves, n, score, deadline in entries:
            h = heads[game]
            if h.n != n_before or h.status != PLAYING:
                continue  # Its row has this entry already.
            if deadline is not None and h.deadline is not None:
                deadline = max(deadline, h.deadline)
            tail = h.tail + moves if h.tail else moves
            heads[game] = Head(h.epoch, n, PLAYING, score, deadline, h.tournament, minute, tail)

    def _fetch_heads(self, games: list[str]) -> None:
        if games:
            found = self._connection.execute(_SELECT_HEADS, [json.dumps(games)]).fetchone()[0]
            self._heads.update(msgspec.json.decode(found, type=dict[str, Head]))

    def _is_over(self, tournament: str, now: float) -> bool:
        sql = "SELECT closed IS NOT NULL OR closes <= ? FROM tournaments WHERE name = ?"
        return bool(self._connection.execute(sql, (now, tournament)).fetchone()[0])
