"""What the move log knows of each game that is being played."""

import contextlib
import json
import sqlite3

import msgspec

from busyaces.game.status import PLAYING, Status
from busyaces.store.damage import MARK
from busyaces.store.records import GameRecord
from busyaces.store.sqlite.log_entries import LogEntry

# JSON cannot hold a blob, which a damaged row may have anywhere.
_SELECT_HEADS = """
    SELECT json_group_object(id, json_array(epoch, n, status, score, deadline, tournament, 0))
    FROM games {} WHERE id IN (SELECT value FROM json_each(?)) AND 'blob' NOT IN (
        typeof(id), typeof(epoch), typeof(n), typeof(status), typeof(score), typeof(deadline),
        typeof(tournament))"""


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


_decode_heads = msgspec.json.Decoder(dict[str, Head]).decode


def fetch_heads(connection: sqlite3.Connection, games: list[str], how: str = "") -> dict[str, Head]:
    """From their rows. A game whose row is damaged gets none."""
    if not games:
        return {}
    (found,) = connection.execute(_SELECT_HEADS.format(how), [json.dumps(games)]).fetchone()
    with contextlib.suppress(msgspec.DecodeError):
        return _decode_heads(found)
    heads: dict[str, Head] = {}
    if len(games) > 1:
        for game in games:
            heads |= fetch_heads(connection, [game], how)
    return heads


def apply_entries(
    heads: dict[str, Head], minute: int, entries: list[LogEntry], second: int
) -> None:
    for game, n_before, moves, n, score, deadline in entries:
        h = heads[game]
        if h.n != n_before or h.status is not PLAYING:
            continue  # Its row has this entry already.
        if deadline is not None and h.deadline is not None and deadline < h.deadline:
            deadline = h.deadline
        tail = h.tail + moves if h.tail else moves
        moved = second if moves and h.tournament else h.moved
        heads[game] = Head(h.epoch, n, PLAYING, score, deadline, h.tournament, minute, tail, moved)
