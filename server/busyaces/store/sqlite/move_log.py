"""Moves go to a log, one row a batch, and are folded into their games' rows later.

Updating each game's row would write a page for each game. One log row writes one page in all.
A change of status goes straight to the game's row, so results never wait in the log.

Memory changes only after the transaction that it mirrors has committed. Many rows are read or
written in one statement, because each step of SQLite hands the GIL to the event loop, and a busy
loop is slow to hand it back.

A damaged entry goes to its game's row after `MARK`, with all of that game's later entries. One
that has no row to go to stays in the log.
"""

import contextlib
import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from busyaces.arena.damage import MARK, UNREADABLE, report
from busyaces.arena.records import DONE, Append, AppendResult, GameRecord
from busyaces.game.moves import count_packed
from busyaces.game.status import PLAYING, Status
from busyaces.store import game_rows, schema
from busyaces.store.sqlite import log_entries, salvage
from busyaces.store.sqlite.log_entries import Entry

_FOLD_AFTER_ENTRIES = 50_000
_FOLD_AFTER_SECONDS = 10.0
_GAMES_A_FOLD = 200
_ROWS_A_STATEMENT = 200

_INSERT_GAMES = f"INSERT INTO games ({', '.join(game_rows.INSERT_COLUMNS)}) VALUES {{}}"
_UPDATE_GAMES = """
    UPDATE games SET moves = CAST(moves || column2 AS blob), n = column3, score = column4,
        deadline = column5, touched = column6, status = column7, reason = column8,
        finished = column9, moved = coalesce(column10, moved)
    FROM (VALUES {}) WHERE id = column1"""
_SELECT_HEADS = """
    SELECT json_group_object(id, json_array(epoch, n, status, score, deadline, tournament, 0))
    FROM games {} WHERE id IN (SELECT value FROM json_each(?))"""
# It takes the id from the row, since a damaged index may lead to another game's.
_SELECT_MOVES = """
    SELECT id, n, CAST(moves AS blob) FROM games
    WHERE serial IN (SELECT serial FROM games WHERE id IN (SELECT value FROM json_each(?)))"""
# One damaged byte leaves half of an id whole.
_SELECT_NAMED_IN = """
    SELECT id FROM games WHERE status = 'playing' AND length(id) > 16 AND (
        instr(?1, CAST(substr(id, 1, 10) AS blob)) OR instr(?1, CAST(substr(id, -9) AS blob)))"""
_DELETE_FOLDED = """
    DELETE FROM log WHERE serial <= ?
        AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE instr(hex(batch), value))"""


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
    touched: int  # This counts only with a tail.
    tail: bytes | None = None  # The moves that its row lacks. None if its row lacks nothing.
    moved: int | None = None  # For a tournament game, when the last of those was made.

    def bring_up_to_date(self, record: GameRecord) -> None:
        """The record must have been read no earlier than this head was."""
        if self.tail and (record.n < self.n or MARK in self.tail):
            record.moves += self.tail
            record.n, record.score = self.n, self.score
            if record.dealt:  # A store of an older schema has neither time.
                record.moved = self.moved or record.moved
        if self.deadline is not None and record.deadline is not None:
            record.deadline = max(record.deadline, self.deadline)


class MoveLog:
    def __init__(
        self, connection: sqlite3.Connection, on_damage: Callable[[str], None] = report
    ) -> None:
        self._connection = connection
        self._on_damage = on_damage
        self._kept: set[bytes] = set()  # A batch that holds any of these is never deleted.
        self._has_damaged_pages = False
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
        self._kept = set()
        doubts: dict[str, bytes] = {}  # For a game, its entries from the first damaged one on.
        minute = game_rows.minute(time.time())
        columns = "CAST(coalesce(batch, '') AS blob)"
        for _, batch in salvage.readable_rows(self._connection, "log", columns, self._note_gap):
            stated, pieces = log_entries.decode(batch)
            minute = stated or minute
            named = {piece[0] for piece in pieces if not isinstance(piece, bytes)}
            self._fetch_sound_heads(named)
            for piece in pieces:
                self._recover_piece(piece, minute, doubts)
        for game, data in doubts.items():
            head = self._heads[game]
            tail = (head.tail or b"") + MARK + data
            self._heads[game] = replace(head, tail=tail, touched=minute)
            self._on_damage(f"game {game} is damaged: {UNREADABLE}")
        self._recovered = True

    def _recover_piece(self, piece: Entry | bytes, minute: int, doubts: dict[str, bytes]) -> None:
        if isinstance(piece, bytes):
            self._blame(piece, piece, doubts)
            return
        game, n_before, _, n, _, _ = piece
        if not (head := self._heads.get(game)):
            self._blame(log_entries.encode(piece), game.encode(), doubts)
        elif n_before == head.n or n <= head.n:
            doubts.pop(game, None)  # No move is missing, so the row had the damaged entry already.
            self._apply(minute, [piece], minute - 60)  # The log has only the minute.
        elif head.status == PLAYING:
            doubts[game] = doubts.get(game, b"") + log_entries.encode(piece)
        else:
            self._blame(log_entries.encode(piece), game.encode(), doubts)

    def _blame(self, data: bytes, key: bytes, doubts: dict[str, bytes]) -> None:
        """Find the game that a damaged entry belongs to, or else keep the batches with `key`."""
        if key in self._kept:
            return
        named = [row[0] for row in salvage.attempt(self._connection, _SELECT_NAMED_IN, data) or []]
        self._fetch_sound_heads(named)
        for game in (games := [game for game in named if game in self._heads]):
            doubts[game] = doubts.get(game, b"") + data
        if not games:
            self._kept.add(key)
            self._on_damage(
                f"game {key.decode(errors='replace'):.64} has moves in the log, but no whole row"
                if key is not data
                else "the move log has a damaged part that belongs to no game in play"
            )

    def _note_gap(self) -> None:
        self._has_damaged_pages = True
        self._on_damage("a page of the move log cannot be read, so games may lack their last moves")

    def _set_damaged_log_aside(self) -> None:
        """SQLite can neither add to a table with a damaged page, nor drop it."""
        games = list(self._heads)
        with self.transaction():
            self.write_rows(games)
            self._connection.execute(f"ALTER TABLE log RENAME TO damaged_log_{time.time_ns()}")
            self._connection.execute(schema.SQLITE_LOG)
        self.forget(games)
        self._has_damaged_pages = False

    def heads(self, games: Iterable[str]) -> dict[str, Head] | None:
        """Those that may be ahead of their rows, or None until `recover`. Safe on any thread."""
        heads = self._heads
        if not self._recovered:
            return None
        return {game: head for game in games if (head := heads.get(game))}

    def commit(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> list[AppendResult]:
        if self._has_damaged_pages:
            self._set_damaged_log_aside()
        heads, minute = self._heads, game_rows.minute(now)
        self._fetch_heads([a.game for a in appends if a.game not in heads])
        is_due: dict[str, bool] = {}
        outcomes: list[AppendResult] = []
        entries: list[Entry] = []
        ends: list[tuple[object, ...]] = []
        for a in appends:
            if not (head := heads.get(a.game)):
                outcomes.append(AppendResult.TAKEN)
                continue
            if (name := head.tournament) and name not in is_due:
                is_due[name] = self._is_due(name, now)
            is_over = bool(name and is_due[name]) and not self._is_extended(a.game, now)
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
        self._apply(minute, entries, int(now))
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

    def forget(self, games: Iterable[str]) -> None:
        for game in games:
            self._heads.pop(game, None)

    def fold(self, *, at_once: bool = False) -> bool:
        """One short step, so that commits go on between steps. True if more is left."""
        if self._has_damaged_pages:
            self._set_damaged_log_aside()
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
        for game in self._fold_rows(games):
            if (head := heads.get(game)) and head.tail is not None:
                heads[game] = replace(head, tail=None)
            elif head:
                del heads[game]  # Nobody has moved since the fold before.
        del self._to_fold[-_GAMES_A_FOLD:]
        if is_last:
            through, self._fold_through, self._folded_at = (
                self._fold_through,
                None,
                time.monotonic(),
            )
            kept = json.dumps([key.hex().upper() for key in self._kept])
            if salvage.attempt(self._connection, _DELETE_FOLDED, through, kept) is None:
                self._note_gap()
        return not is_last

    def _fold_rows(self, games: list[str]) -> list[str]:
        """Gives those that were written. The moves of any other stay in the log."""
        games = [game for game in games if game.encode() not in self._kept]
        try:
            with self.transaction():
                self.write_rows(games)
        except salvage.FAILURES as error:
            if not salvage.is_damage(error):
                raise
            if len(games) > 1:
                return [written for game in games for written in self._fold_rows([game])]
            self._kept.add(games[0].encode())
            self._on_damage(f"game {games[0]} is on a damaged page, so its row cannot be written")
            return []
        return games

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
            batch = log_entries.encode((minute, entries))
            try:
                self._connection.execute("INSERT INTO log (batch) VALUES (?)", (batch,))
            except salvage.FAILURES as error:
                self._has_damaged_pages = salvage.is_damage(error)
                raise

    def _write(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            values = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
            self._connection.execute(sql.format(values), [value for row in some for value in row])

    def _apply(self, minute: int, entries: list[Entry], second: int) -> None:
        heads = self._heads
        self._entries += len(entries)
        for game, n_before, moves, n, score, deadline in entries:
            h = heads[game]
            if h.n != n_before or h.status != PLAYING:
                continue  # Its row has this entry already.
            if deadline is not None and h.deadline is not None:
                deadline = max(deadline, h.deadline)
            tail = h.tail + moves if h.tail else moves
            moved = second if moves and h.tournament else h.moved
            heads[game] = Head(
                h.epoch, n, PLAYING, score, deadline, h.tournament, minute, tail, moved
            )

    def _fetch_heads(self, games: list[str], how: str = "") -> None:
        """A game whose row is damaged gets none."""
        if not games:
            return
        if found := salvage.attempt(self._connection, _SELECT_HEADS.format(how), json.dumps(games)):
            with contextlib.suppress(msgspec.DecodeError):
                self._heads.update(msgspec.json.decode(found[0][0], type=dict[str, Head]))
                return
        if len(games) > 1:
            for game in games:
                self._fetch_heads([game], how)

    def _fetch_sound_heads(self, games: Iterable[str]) -> None:
        """The entries of a game that cannot be trusted to take them are kept in the log."""
        if not (new := [g for g in games if g not in self._heads and g.encode() not in self._kept]):
            return
        self._fetch_heads(new)
        rows = salvage.attempt(self._connection, _SELECT_MOVES, json.dumps(new))
        if rows is None and len(new) > 1:
            self.forget(new)
            for game in new:
                self._fetch_sound_heads([game])
            return
        # Where `n` is damaged, it cannot tell which entries the row has already.
        is_sound = {game: n == count_packed(moves or b"") for game, n, moves in rows or ()}
        self.forget(game for game in new if not is_sound.get(game))
        if unindexed := [game for game in new if game not in is_sound]:
            self._fetch_heads(unindexed, "NOT INDEXED")
            self._kept.update(game.encode() for game in unindexed if game in self._heads)

    def _is_extended(self, game: str, now: float) -> bool:
        sql = """SELECT 1 FROM games g JOIN entrants e USING (tournament, player)
                 JOIN tournaments t ON t.name = g.tournament
                 WHERE g.id = ? AND e.closes > ? AND t.closed IS NULL"""
        return bool(salvage.attempt(self._connection, sql, game, now))

    def _is_due(self, tournament: str, now: float) -> bool:
        sql = "SELECT closed IS NOT NULL OR closes <= ? FROM tournaments WHERE name = ?"
        found = salvage.attempt(self._connection, sql, now, tournament)
        return not found or bool(found[0][0])
