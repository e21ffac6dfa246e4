"""The stored form of a batch of moves, and reading what is left of a damaged one."""

import contextlib
import re
from itertools import pairwise

import msgspec

from busyaces.game.moves import count_packed
from busyaces.store.game_rows import Seconds, StoredCount, Uptime

# The game, its n before, the moves, and then its n, score and deadline.
LogEntry = tuple[str, StoredCount, bytes, StoredCount, StoredCount, Uptime | None]

encode = msgspec.msgpack.Encoder().encode  # Of a batch: its minute, and a list of entries.
_decode = msgspec.msgpack.Decoder(tuple[Seconds, list[LogEntry]]).decode
_decode_entry = msgspec.msgpack.Decoder(LogEntry).decode
_ENTRY_START = re.compile(rb"\x96[\xa0-\xbf]g")  # An array of six, and a game's id.
# An array of two, the minute, and the length of the list.
_BATCH_START = re.compile(rb"\x92\xce.{4}(?:[\x90-\x9f]|\xdc..)", re.DOTALL)
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError)


def erasure(game: str) -> LogEntry:
    """It says that the game's earlier entries have no row on purpose. No move looks like it."""
    return game, 0, b"", 0, 0, None


def decode(batch: bytes) -> tuple[int | None, list[LogEntry | bytes]]:
    """The minute and the entries. What cannot be read is given as its bytes, in its place."""
    try:
        minute, entries = _decode(batch)
    except _UNREADABLE:
        return None, _salvage(batch)
    return minute, [entry if _adds_up(entry) else encode(entry) for entry in entries]


def _salvage(batch: bytes) -> list[LogEntry | bytes]:
    starts = sorted({0, len(batch), *(match.start() for match in _ENTRY_START.finditer(batch))})
    pieces = [piece for start, end in pairwise(starts) for piece in _split(batch[start:end])]
    is_damage_further_on = any(isinstance(piece, bytes) for piece in pieces[1:])
    if is_damage_further_on and _BATCH_START.fullmatch(batch, 0, starts[1]):
        return pieces[1:]
    return pieces


def _split(data: bytes) -> list[LogEntry | bytes]:
    """It may hold a whole entry and then one whose first bytes are damaged."""
    for end in range(len(data), 0, -1):
        with contextlib.suppress(*_UNREADABLE):
            if _adds_up(entry := _decode_entry(data[:end])):
                return [entry, data[end:]] if data[end:] else [entry]
    return [data]


def _adds_up(entry: LogEntry) -> bool:
    _, n_before, moves, n, _, _ = entry
    return n - n_before == count_packed(moves)
