"""Moves go to a log, one row a batch, and are folded into their games' rows later.

A row for each move makes a commit dirty a page for each game. A row for the batch dirties one.
A change of status goes straight to the game's row, so results never wait in the log.

Memory changes only after the transaction that it mirrors has committed.
"""

import contextlib
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from busyaces.arena.records import Append, GameRecord, Outcome
from busyaces.store import game_rows
from busyaces.store.sqlite import dialect

_FOLD_AFTER_ENTRIES = 50_000
_FOLD_AFTER_SECONDS = 10.0
_GAMES_A_FOLD = 200

# The stored form of a batch: its minute, then (game, n before, moves, n, score, deadline) each.
Entry = tuple[str, int, bytes, int, int, float | None]
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(tuple[int, list[Entry]]).decode

_INSERT_GAME = dialect.translate(game_rows.INSERT)
_UPDATE_GAME = """
    UPDATE games SET moves = CAST(moves || ? AS blob), n = ?, score = ?, deadline = ?, touched = ?
    WHERE id = ?"""


class Head(msgspec.Struct, gc=False):
    """A game as it stands. `tail` is the moves that its row lacks."""

    epoch: int
    n: int
    status: str
    score: int
    deadline: float | None
    tournament: str | None
    touched: int
    tail: bytes = b""


class Log:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._heads: dict[str, Head] = {}
        self._entries = 0
        self._folded_at = time.monotonic()
        self._to_fold: list[str] = []
        self._fold_through: int | None = None
        self._recovered = False

    def distrust(self) -> None:
        """A transaction may or may not have committed: read everything from the file again."""
        self._recovered = False

    def recover(self) -> None:
        """Rebuild the tails from the log. It writes nothing, so it works on a full disk."""
        if self._recovered:
            return
        self._heads, self._to_fold, self._fold_through, self._entries = {}, [], None, 0
        for (batch,) in self._connection.execute("SELECT batch FROM log ORDER BY serial"):
            self._apply(*_decode(batch))
        self._recovered = True

    def commit(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> list[Outcome]:
        heads, done, minute = self._heads, Outcome.DONE, game_rows.minute(now)
        over: dict[str, bool] = {}
        outcomes: list[Outcome] = []
        entries: list[Entry] = []
        ends: list[Append] = []
        for a in appends:
            if not (head := heads.get(a.game) or self._head(a.game)):
                outcomes.append(Outcome.TAKEN)
                continue
            if (name := head.tournament) and name not in over:
                over[name] = self._is_over(name, now)
            outcome = game_rows.judge(a, head.epoch, head.n, head.status, bool(name and over[name]))
            outcomes.append(outcome)
            if outcome is not done:
                continue
            if a.status != head.status:
                ends.append(a)
            elif a.moves or (a.deadline != head.deadline and a.status == "playing"):
                entries.append((a.game, a.expected_n, a.moves, a.n, a.score, a.deadline))
        if dealt or ends:
            with self.transaction():
                self._connection.executemany(
                    _INSERT_GAME, [game_rows.row_of(g, now) for g in dealt]
                )
                self._write_ends(ends, now)
                self._write_entries(minute, entries)
            self.forget(a.game for a in ends)
        else:
            self._write_entries(minute, entries)
        self._apply(minute, entries)
        return outcomes

    def bring_up_to_date(self, record: GameRecord) -> GameRecord:
        if head := self._heads.get(record.id):
            record.moves += head.tail
            record.n, record.score, record.deadline = head.n, head.score, head.deadline
        return record

    def write_rows(self, games: Iterable[str]) -> None:
        """Call inside a transaction, once for each game, and `forget` them when it commits."""
        self._connection.executemany(
            _UPDATE_GAME,
            [
                (head.tail, head.n, head.score, head.deadline, head.touched, game)
                for game in games
                if (head := self._heads.get(game))
            ],
        )

    def forget(self, games: Iterable[str]) -> None:
        for game in games:
            self._heads.pop(game, None)

    def fold(self, *, at_once: bool = False) -> bool:
        """One short step, so that commits go on between steps. True if more is left."""
        if self._fold_through is None:
            is_old = time.monotonic() > self._folded_at + _FOLD_AFTER_SECONDS
            is_due = at_once or is_old or self._entries >= _FOLD_AFTER_ENTRIES
            if not is_due or not (self._heads or self._entries):
                return False
            self._to_fold, self._entries = list(self._heads), 0
            last = self._connection.execute("SELECT max(serial) FROM log").fetchone()[0]
            self._fold_through = last or 0
        games = self._to_fold[-_GAMES_A_FOLD:]
        is_last = len(games) == len(self._to_fold)
        with self.transaction():
            self.write_rows(games)
            if is_last:
                self._connection.execute("DELETE FROM log WHERE serial <= ?", [self._fold_through])
        self.forget(games)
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

    def _write_ends(self, ends: list[Append], now: float) -> None:
        for a in ends:
            moves = self._heads[a.game].tail + a.moves
            finished = None if a.status == "playing" else int(now)
            self._connection.execute(
                """UPDATE games SET moves = CAST(moves || ? AS blob), n = ?, score = ?,
                       deadline = ?, touched = ?, status = ?, reason = ?, finished = ?
                   WHERE id = ?""",
                (
                    *(moves, a.n, a.score, a.deadline, game_rows.minute(now)),
                    *(a.status, a.reason, finished, a.game),
                ),
            )

    def _apply(self, minute: int, entries: list[Entry]) -> None:
        heads = self._heads
        self._entries += len(entries)
        for game, n_before, moves, n, score, deadline in entries:
            head = heads.get(game) or self._head(game)
            if head and head.n == n_before:  # Otherwise its row has this entry already.
                head.tail += moves
                head.n, head.score, head.touched = n, score, minute
                if deadline is not None:
                    head.deadline = max(deadline, head.deadline or deadline)

    def _head(self, game: str) -> Head | None:
        row = self._connection.execute(
            """SELECT epoch, n, status, score, deadline, tournament, touched
               FROM games WHERE id = ?""",
            (game,),
        ).fetchone()
        return row and self._heads.setdefault(game, Head(*row))

    def _is_over(self, tournament: str, now: float) -> bool:
        sql = "SELECT closed IS NOT NULL OR closes <= ? FROM tournaments WHERE name = ?"
        return bool(self._connection.execute(sql, (now, tournament)).fetchone()[0])
