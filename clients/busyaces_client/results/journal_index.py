"""What an audit has learnt of each file, kept in a temporary database to save memory.

Journals may have any names, and results.csv any order, so both have to be looked up and sorted.
"""

import marshal
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from msgspec.structs import astuple

from busyaces_client.results.folder import FolderError, GameResult

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -20000;
CREATE TABLE files (
    file BLOB NOT NULL UNIQUE,
    slot TEXT UNIQUE,  -- This and the result are NULL if the file is not the journal of a slot.
    result BLOB,
    is_sound INTEGER NOT NULL,
    is_listed INTEGER NOT NULL DEFAULT 0
);
"""


class JournalIndex:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, result: GameResult, *, is_sound: bool) -> None:
        self._db.execute(
            "INSERT INTO files (file, slot, result, is_sound) VALUES (?, ?, ?, ?)",
            (_file_key(result.file), _slot_key(result), marshal.dumps(astuple(result)), is_sound),
        )

    def add_faulty(self, file: str) -> None:
        """Record a file that is missing, unreadable or doubled, so that it is named only once."""
        sql = "INSERT OR IGNORE INTO files (file, is_sound) VALUES (?, 0)"
        self._db.execute(sql, [_file_key(file)])

    def is_faulty(self, file: str) -> bool:
        sql = "SELECT 1 FROM files WHERE file = ? AND NOT is_sound"
        return bool(self._db.execute(sql, [_file_key(file)]).fetchone())

    def file_in_slot_of(self, result: GameResult) -> str | None:
        sql = "SELECT file FROM files WHERE slot = ?"
        row = self._db.execute(sql, [_slot_key(result)]).fetchone()
        return row[0].decode(errors="surrogatepass") if row else None

    def tick_off(self, file: str) -> GameResult | None:
        """The result of a sound journal, the first time that results.csv names it."""
        sql = "SELECT rowid, result FROM files WHERE file = ? AND is_sound AND NOT is_listed"
        if not (row := self._db.execute(sql, [_file_key(file)]).fetchone()):
            return None
        self._db.execute("UPDATE files SET is_listed = 1 WHERE rowid = ?", row[:1])
        return GameResult(*marshal.loads(row[1]))

    def claimed(self) -> Iterator[GameResult]:
        """The result that each journal claims. This and the next two are in order of slot."""
        return self._results("slot IS NOT NULL")

    def sound(self) -> Iterator[GameResult]:
        return self._results("is_sound")

    def not_ticked_off(self) -> Iterator[GameResult]:
        return self._results("is_sound AND NOT is_listed")

    def _results(self, condition: str) -> Iterator[GameResult]:
        rows = self._db.execute(f"SELECT result FROM files WHERE {condition} ORDER BY slot")
        return (GameResult(*marshal.loads(result)) for (result,) in rows)


@contextmanager
def journal_index() -> Iterator[JournalIndex]:
    """SQLite makes a file for it only when it outgrows the cache, and that file has no name."""
    try:
        with closing(sqlite3.connect("")) as db:
            db.executescript(_SCHEMA)
            yield JournalIndex(db)
    except sqlite3.OperationalError as error:
        advice = "set TMPDIR to a folder with more room"
        raise FolderError(f"the audit's temporary file failed ({error}): {advice}") from None


def _slot_key(result: GameResult) -> str:
    """Text that sorts as the slot does. A forged number may be too large for SQLite's integers."""
    return f"{result.player}\1{result.attempt:020}{result.deal:020}"


def _file_key(file: str) -> bytes:
    """A file's name need not be UTF-8, but SQLite's text must be."""
    return file.encode(errors="surrogatepass")
