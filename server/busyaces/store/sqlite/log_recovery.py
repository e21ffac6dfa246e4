"""Reading the move log back, in spite of damage.

A damaged entry goes to its game's row after `MARK`, with all of that game's later entries. One
that has no row to go to stays in the log. A corrupt page is another matter: a server stops there,
and only the commands that check and copy a store read on.
"""

import contextlib
import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from busyaces.game.moves import count_packed
from busyaces.game.status import PLAYING
from busyaces.store import game_rows
from busyaces.store.damage import MARK, UNREADABLE
from busyaces.store.sqlite import log_entries, salvage
from busyaces.store.sqlite.corruption import FAILURES, is_corruption
from busyaces.store.sqlite.heads import Head, apply_entries, fetch_heads
from busyaces.store.sqlite.log_entries import LogEntry

# It takes the id from the row, since a damaged index may lead to another game's.
_SELECT_MOVES = """
    SELECT id, n, CAST(moves AS blob) FROM games
    WHERE serial IN (SELECT serial FROM games WHERE id IN (SELECT value FROM json_each(?)))"""
# One damaged byte leaves half of an id whole.
_SELECT_NAMED_IN = """
    SELECT id FROM games
    WHERE status = 'playing' AND typeof(id) = 'text' AND length(id) > 16 AND (
        instr(?1, CAST(substr(id, 1, 10) AS blob)) OR instr(?1, CAST(substr(id, -9) AS blob)))"""


class Recovery:
    def __init__(
        self,
        connection: sqlite3.Connection,
        on_damage: Callable[[str], None],
        on_corruption: Callable[[str], None],
    ) -> None:
        self.heads: dict[str, Head] = {}
        self.entries = 0
        self.kept: set[bytes] = set()  # A batch that holds any of these must never be deleted.
        self._connection = connection
        self._on_damage = on_damage
        self._on_corruption = on_corruption
        self._doubts: dict[str, bytes] = {}  # A game's entries, from the first damaged one on.

    def read_log(self) -> None:
        minute = game_rows.minute(time.time())
        columns = "CAST(coalesce(batch, '') AS blob)"
        rows = salvage.readable_rows(self._connection, "log", columns, self._note_gap)
        batches = [log_entries.decode(batch) for _, batch in rows]
        erased = {
            piece[0]
            for _, pieces in batches
            for piece in pieces
            if not isinstance(piece, bytes) and piece == log_entries.erasure(piece[0])
        }
        for stated, pieces in batches:
            minute = stated or minute
            self.entries += len(pieces)
            pieces = [piece for piece in pieces if piece[0] not in erased]
            self._fetch_heads({piece[0] for piece in pieces if not isinstance(piece, bytes)})
            for piece in pieces:
                if not isinstance(piece, bytes):
                    self._take(piece, minute)
                elif not self._blame(piece, piece):
                    self._on_damage("the move log has a damaged part that fits no game in play")
        for game, data in self._doubts.items():
            head = self.heads[game]
            self.heads[game] = replace(head, tail=(head.tail or b"") + MARK + data, touched=minute)
            self._on_damage(f"game {game} is damaged: {UNREADABLE}")

    def _take(self, entry: LogEntry, minute: int) -> None:
        game, n_before, _, n, _, _ = entry
        head = self.heads.get(game)
        if head and (n_before == head.n or n <= head.n):
            self._doubts.pop(game, None)  # No move is missing, so the row had the damaged entry.
            apply_entries(self.heads, minute, [entry], minute - 60)  # The log has only the minute.
        elif head and head.status == PLAYING:
            self._doubt(game, log_entries.encode(entry))
        elif not self._blame(log_entries.encode(entry), game.encode()):
            self._on_damage(f"game {game:.64} has moves in the log, but no whole row")

    def _blame(self, data: bytes, key: bytes) -> bool:
        """Find the game that a damaged entry belongs to, or else keep the batches with `key`."""
        if key in self.kept:
            return False
        named = []
        with self._reading_games():
            named = [game for (game,) in self._connection.execute(_SELECT_NAMED_IN, [data])]
        self._fetch_heads(named)
        for game in (games := [game for game in named if game in self.heads]):
            self._doubt(game, data)
        if not games:
            self.kept.add(key)
        return bool(games)

    def _doubt(self, game: str, data: bytes) -> None:
        self._doubts[game] = self._doubts.get(game, b"") + data

    def _fetch_heads(self, games: Iterable[str]) -> None:
        """A game gets none if its `n` is damaged, since that tells which entries its row has."""
        if not (new := [g for g in games if g not in self.heads and g.encode() not in self.kept]):
            return
        is_sound = None
        with self._reading_games():
            rows = self._connection.execute(_SELECT_MOVES, [json.dumps(new)]).fetchall()
            is_sound = {game: n == count_packed(moves or b"") for game, n, moves in rows}
            self.heads |= fetch_heads(self._connection, [g for g in new if is_sound.get(g)])
        if is_sound is None and len(new) > 1:
            for game in new:
                self._fetch_heads([game])
            return
        unlisted = [game for game in new if game not in (is_sound or ())]
        with self._reading_games():
            for game, head in fetch_heads(self._connection, unlisted, "NOT INDEXED").items():
                self.heads[game] = head
                self._on_corruption(f"game {game} is missing from the index of games")

    @contextlib.contextmanager
    def _reading_games(self) -> Iterator[None]:
        try:
            yield
        except FAILURES as error:
            if not is_corruption(error, self._connection):
                raise
            self._on_corruption("a part of the table games cannot be read")

    def _note_gap(self) -> None:
        self._on_corruption("a page of the move log cannot be read, so games may lack moves")
