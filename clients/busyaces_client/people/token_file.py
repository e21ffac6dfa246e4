"""The organiser's file of tokens: `player,token,existing`, and then the roster's own columns."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from busyaces.atomic import write_atomically
from busyaces.text import SHEET_ENCODING, quoted
from busyaces_client.files.archives import is_archive
from busyaces_client.files.reading import read_file
from busyaces_client.files.sheets import MAX_ROW_CHARACTERS, MAX_TITLE_ROWS, csv_line
from busyaces_client.files.tables import MAX_TABLE_BYTES, notes_on, read_table
from busyaces_client.files.workbooks import is_workbook
from busyaces_client.people.headings import SUMMARY
from busyaces_client.people.identity import Cells
from busyaces_client.people.names import account_in
from busyaces_client.people.roster_layout import MAX_COLUMNS, MAX_ROWS, column_names, tidy_rows

HEADINGS = ("player", "token", "existing")
PENDING = "pending"  # Under `existing`, from before an invitation is sent until its reply comes.
MAX_TOKEN_FILE_BYTES = 4 * MAX_TABLE_BYTES
_ANY_TOKEN = "x" * 64  # No server makes a longer one.


@dataclass(eq=False)
class Entry:
    """One person's row. The members of a team have the same player and token."""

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

    def by_player(self) -> dict[str, list[Entry]]:
        rows: dict[str, list[Entry]] = {}
        for entry in self.entries:
            if entry.player:
                rows.setdefault(entry.player, []).append(entry)
        return rows

    def set_token(self, player: str, token: str) -> None:
        if player not in self.by_player():
            self.entries.append(Entry(player))
        for entry in self.by_player()[player]:
            entry.token, entry.existing = token, "no" if entry.existing == "no" else "yes"

    def heading_line(self) -> str:
        return csv_line([*HEADINGS, *self.columns])

    def line(self, entry: Entry) -> str:
        own = (entry.cells.get(column) for column in self.columns)
        return csv_line([entry.player, entry.token, entry.existing, *own])

    def save(self, path: Path) -> None:
        lines = [self.heading_line(), *map(self.line, self.entries)]
        write_atomically(path, "".join(lines).encode(SHEET_ENCODING), private=True)

    def check_room(self) -> None:
        """Raises ValueError if a token in each row would make a file too large to open again."""
        heading = self.heading_line()
        lengths, file_bytes = [len(heading)], len(heading.encode(SHEET_ENCODING))
        for entry in self.entries:
            line = csv_line([entry.player, _ANY_TOKEN, PENDING, *entry.cells.values()])
            blanks = len(self.columns) - len(entry.cells)
            lengths.append(len(line) + blanks)
            file_bytes += len(line.encode()) + blanks
        for size, most, limit in (
            (len(HEADINGS) + len(self.columns), MAX_COLUMNS, f"{MAX_COLUMNS:,} columns"),
            (len(lengths), MAX_ROWS, f"{MAX_ROWS:,} rows"),
            (max(lengths), MAX_ROW_CHARACTERS, f"{MAX_ROW_CHARACTERS:,} characters in a row"),
            (file_bytes, MAX_TOKEN_FILE_BYTES, f"{MAX_TOKEN_FILE_BYTES >> 20} MiB"),
        ):
            if size > most:
                raise ValueError(
                    f"the file of tokens would have more than {limit}, and not open again"
                )


def own_name(column: str, reserved: Sequence[str] = HEADINGS) -> str:
    """What to call a roster's column beside the `reserved` ones."""
    return f"{column} (roster)" if column.casefold() in reserved else column


def is_as_written(data: bytes) -> bool:
    return data.startswith((b"player,token,", codecs.BOM_UTF8 + b"player,token,"))


def has_token_headings(cells: list[str]) -> bool:
    names = {text.casefold() for text in cells}
    return "player" in names and bool(names & {"token", "existing"})


def open_tokens(path: Path, encoding: str | None = None) -> Tokens:
    """To be saved in the same place. Raises ValueError if that would destroy something else."""
    if path.exists() and not path.is_file():
        raise ValueError("--out takes an ordinary file")
    data = read_file(str(path), MAX_TOKEN_FILE_BYTES) if path.exists() else b""
    if is_workbook(data) or is_archive(data) or path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise ValueError("--out writes CSV: save the sheet as CSV, or name a .csv file")
    tokens = read_tokens(data, encoding)
    if tokens is None:
        raise ValueError("this has no columns player and token, so it was left as it is")
    return tokens


def read_tokens(data: bytes, encoding: str | None = None) -> Tokens | None:
    """None if this is some other table. A spreadsheet may have saved it, or moved its columns."""
    table = read_table(
        data,
        lambda text: text.casefold() in HEADINGS,
        encoding=encoding,
        separator="," if is_as_written(data) else None,
        most_bytes=MAX_TOKEN_FILE_BYTES,
    )
    rows = tidy_rows(table)
    top = rows[:MAX_TITLE_ROWS]
    start = next((index for index, row in enumerate(top) if has_token_headings(row[1])), None)
    if start is None:
        return None if rows else Tokens()
    tokens = Tokens(notes=notes_on(table))
    width = max(len(cells) for _, cells in rows)
    latest: dict[str, Entry] = {}
    names: list[str] = []
    for line, cells in rows[start:]:
        if has_token_headings(cells):  # They come again where outputs were joined.
            headings = [c.casefold() if c.casefold() in HEADINGS else c for c in cells]
            names = column_names(headings, width)
            tokens.add_columns(name for name in names[: len(cells)] if name not in HEADINGS)
            continue
        entry = _entry(line, {name: text for name, text in zip(names, cells, strict=False) if text})
        tokens.add_columns(entry.cells)
        earlier = latest.get(entry.player) if entry.player else None
        if earlier and entry.token and earlier.token not in ("", entry.token):
            raise ValueError(f"line {line}: {entry.player} has two tokens: delete the older's row")
        if earlier and earlier.token:
            entry.token, entry.existing = earlier.token, earlier.existing
        if earlier and earlier.cells | entry.cells == entry.cells | earlier.cells:
            earlier.token, earlier.existing = entry.token, entry.existing
            earlier.cells |= entry.cells
        else:
            tokens.entries.append(entry)
            latest[entry.player] = entry
    return tokens


def _entry(line: int, cells: Cells) -> Entry:
    written, token, existing = (cells.pop(heading, "") for heading in HEADINGS)
    player = account_in(written)
    is_total = SUMMARY.fullmatch(written) and existing not in ("yes", "no") and len(token) < 20
    if token and not player and not is_total:
        raise ValueError(f"line {line}: {quoted(written)} has a token but is not an account")
    if written and (is_total or not player):
        return Entry("", cells=cells | {"note": " ".join(filter(None, (written, token, existing)))})
    return Entry(player or "", token, existing, cells)
