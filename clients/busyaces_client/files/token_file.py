"""The organiser's file of tokens: `player,token,existing`, and then the roster's own columns."""

import codecs
import csv
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from busyaces.text import SHEET_ENCODING, cell, quoted
from busyaces_client.files.archives import is_archive
from busyaces_client.files.atomic import write_atomically
from busyaces_client.files.people import Cells
from busyaces_client.files.reading import read_file
from busyaces_client.files.roster_columns import account_in
from busyaces_client.files.roster_table import (
    MAX_COLUMNS,
    MAX_ROWS,
    column_names,
    tidy_rows,
)
from busyaces_client.files.rosters import is_summary
from busyaces_client.files.sheets import MAX_ROW_CHARACTERS, MAX_TITLE_ROWS
from busyaces_client.files.tables import MAX_TABLE_BYTES, notes_on, read_table
from busyaces_client.files.workbooks import is_workbook

HEADINGS = ("player", "token", "existing")
PENDING = "pending"  # Under `existing`, from when an invitation is sent until its reply comes.
MAX_TOKEN_FILE_BYTES = 4 * MAX_TABLE_BYTES
_ANY_TOKEN = "x" * 64  # No server makes a longer one.


@dataclass(eq=False)
class Entry:
    player: str  # Blank in a row that the organiser added.
    token: str = ""
    existing: str = ""
    cells: Cells = field(default_factory=dict)


@dataclass
class Tokens:
    columns: list[str] = field(default_factory=list)  # Those after the `HEADINGS`.
    entries: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # On how the file was read.

    def add_columns(self, columns: Iterable[str]) -> None:
        self.columns = list(dict.fromkeys([*self.columns, *columns]))

    def set_token(self, player: str, token: str) -> None:
        entry = next((entry for entry in self.entries if entry.player == player), None)
        if entry is None:
            self.entries.append(entry := Entry(player))
        entry.token = token
        entry.existing = "no" if entry.existing == "no" else "yes"

    def heading_line(self) -> str:
        return csv_line([*HEADINGS, *self.columns])

    def line(self, entry: Entry) -> str:
        own = (entry.cells.get(column) for column in self.columns)
        return csv_line([entry.player, entry.token, entry.existing, *own])


def csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(cell, values))
    return line.getvalue()


def own_name(column: str, reserved: Sequence[str] = HEADINGS) -> str:
    """What to call a roster's column beside the `reserved` ones."""
    return f"{column} (roster)" if column.casefold() in reserved else column


def read_tokens(data: bytes, encoding: str | None = None) -> Tokens | None:
    """None if this is some other table. A spreadsheet may have saved it, or moved its columns."""
    is_as_written = data.removeprefix(codecs.BOM_UTF8).startswith(b"player,token,")
    table = read_table(
        data,
        lambda text: text.casefold() in HEADINGS,
        encoding=encoding,
        separator="," if is_as_written else None,
        most_bytes=MAX_TOKEN_FILE_BYTES,
    )
    rows = tidy_rows(table)
    start = next((i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if _is_heading(row[1])), None)
    if start is None:
        return None if rows else Tokens()
    tokens = Tokens(notes=notes_on(table))
    width = max(len(cells) for _, cells in rows)
    by_player: dict[str, Entry] = {}
    names: list[str] = []
    for number, (line, cells) in enumerate(rows[start:], start + 1):
        if _is_heading(cells):  # It comes again where outputs were joined.
            headings = [c.casefold() if c.casefold() in HEADINGS else c for c in cells]
            names = column_names(headings, width)
            tokens.add_columns(name for name in names[: len(cells)] if name not in HEADINGS)
            continue
        row = {name: text for name, text in zip(names, cells, strict=False) if text}
        written, token, existing = (row.pop(heading, "") for heading in HEADINGS)
        player = account_in(written)
        if token and not player and not is_summary(cells, number == len(rows)):
            raise ValueError(f"line {line}: {quoted(written)} has a token but is not an account")
        if written and (not player or is_summary(cells, number == len(rows))):
            row["note"], player = " ".join(filter(None, (written, token, existing))), None
            token = existing = ""
        tokens.add_columns(row)
        entry = Entry(player or "", token, existing, row)
        if not player or (first := by_player.setdefault(player, entry)) is entry:
            tokens.entries.append(entry)
        elif token and first.token not in ("", token):
            raise ValueError(f"line {line}: {player} has two tokens: delete the row of the older")
        else:
            first.cells |= row
            if not first.token:
                first.token, first.existing = token, existing
    return tokens


def _is_heading(cells: list[str]) -> bool:
    names = {text.casefold() for text in cells}
    return "player" in names and bool(names & {"token", "existing"})


class TokenFile:
    """Whenever the program is killed, the file has every token that it was given."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path.resolve()  # Replacing a link would leave the real file out of date.
        is_there = self.path.exists()
        if is_there and not self.path.is_file():
            raise ValueError("--out takes an ordinary file")
        data = read_file(str(self.path), MAX_TOKEN_FILE_BYTES) if is_there else b""
        if (
            is_workbook(data)
            or is_archive(data)
            or path.suffix.lower() in (".xlsx", ".xls", ".ods")
        ):
            raise ValueError("--out writes CSV: save the sheet as CSV, or name a .csv file")
        tokens = read_tokens(data, encoding)
        if tokens is None:
            raise ValueError("this has no columns player and token, so it was left as it is")
        self.tokens = tokens
        self.is_new = not is_there
        self._pending: tuple[Entry, int] | None = None  # With the place of its row.

    def check_room(self, invited: Iterable[Entry]) -> None:
        """Raises ValueError if inviting these would make a file too large to be opened again."""
        columns = self.tokens.columns
        heading = self.tokens.heading_line()
        lengths, file_bytes = [len(heading)], len(heading.encode(SHEET_ENCODING))
        # Until the last save, an old row with a new token is in the file twice.
        for entry in (*self.tokens.entries, *(entry for entry in invited if not entry.token)):
            line = csv_line([entry.player, _ANY_TOKEN, PENDING, *entry.cells.values()])
            blanks = len(columns) - len(entry.cells)
            lengths.append(len(line) + blanks)
            file_bytes += len(line.encode()) + blanks
        for size, most, limit in (
            (len(HEADINGS) + len(columns), MAX_COLUMNS, f"{MAX_COLUMNS:,} columns"),
            (len(lengths), MAX_ROWS, f"{MAX_ROWS:,} rows"),
            (max(lengths), MAX_ROW_CHARACTERS, f"{MAX_ROW_CHARACTERS:,} characters in a row"),
            (file_bytes, MAX_TOKEN_FILE_BYTES, f"{MAX_TOKEN_FILE_BYTES >> 20} MiB"),
        ):
            if size > most:
                raise ValueError(
                    f"the file of tokens would have more than {limit}, and not open again"
                )

    def save(self) -> None:
        lines = [self.tokens.heading_line(), *map(self.tokens.line, self.tokens.entries)]
        write_atomically(self.path, "".join(lines).encode(SHEET_ENCODING), private=True)
        self._pending = None

    def append(self, entry: Entry) -> None:
        """Quicker than `save`. The row takes the place of the same entry's pending one."""
        with open(self.path, "r+b") as file:
            place = file.seek(0, os.SEEK_END)
            if self._pending and self._pending[0] is entry:
                place = file.seek(self._pending[1])
                if not entry.token:
                    file.truncate()  # Only a row with a token is longer than the pending one.
            file.write(self.tokens.line(entry).encode())
            file.flush()
            os.fsync(file.fileno())
        self._pending = (entry, place) if entry.existing == PENDING else None


@contextmanager
def locked_folder(path: Path) -> Iterator[None]:
    """Make a second command wait, or each would save the file without the other's tokens."""
    try:
        import fcntl
    except ImportError:  # Windows has no such lock.
        yield
        return
    folder = os.open(path.resolve().parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # Nor have some network drives.
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
