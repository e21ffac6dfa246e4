"""entrants.csv, where a teacher sees whose each hand-in is, and says so where that is not known."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from busyaces.atomic import write_atomically
from busyaces.values import parse_name
from busyaces_client.files.reading import read_file
from busyaces_client.files.sheets import as_sheet, unguarded
from busyaces_client.files.tables import MAX_TABLE_BYTES, read_table
from busyaces_client.results.folder import FolderError, make_private_folder, private_folder

ENTRANTS = "entrants.csv"
NOBODY = "-"  # As a `player`, it leaves the hand-in out.
# The statuses that the reader gives. A row with one of the first two has no `source`.
ABSENT, SHARED = "nothing handed in", "shares a hand-in"
GONE, EARLIER, LEFT_OUT = "not in this run", "earlier", "left out"
QUESTION = "question: "
# Those that `judge` and a run give. The last three keep a program from playing.
JUDGED, LATE, PLAYED, CANNOT_START = "judged", "late", "played", "cannot start"
UNCLEAR, MACHINE_FAULT = "unclear", "machine fault"

_NEEDED = ("player", "name", "id")  # Release 1.1.0 wrote only these, with a row for each sender.


class HandInRow(Struct):
    player: str = ""
    name: str = ""
    id: str = ""
    source: str = ""
    program: str = ""
    status: str = ""
    notes: dict[str, str] = {}  # The cells of any columns that the teacher has added.


COLUMNS = ["player", "name", "id", "source", "program", "status"]


def entrants_file(results: Path) -> Path:
    """Release 1.1.0 kept it among the results. It may not exist."""
    private, public = private_folder(results) / ENTRANTS, results / ENTRANTS
    return public if public.is_file() and not private.exists() else private


def read_entrants(file: Path, encoding: str | None = None) -> list[HandInRow]:
    """As any spreadsheet saves it, with its columns in any order. Raises `FolderError`."""
    try:
        rows = read_table(read_file(str(file), MAX_TABLE_BYTES), encoding=encoding).rows()
        lines = ((line, cells) for line, cells in rows if not cells[0].startswith("# "))
        _, heading = next(lines, (0, []))
        heading = [name.lower() if name.lower() in COLUMNS else name for name in heading]
        if any(heading.count(name) != 1 for name in _NEEDED):
            raise ValueError(f"its first row must name the columns {', '.join(COLUMNS)}")
        return [_row(line, heading, cells) for line, cells in lines]
    except ValueError as error:
        raise FolderError(f"{file}: {error}. Mend it, or delete it") from None


def _row(line: int, heading: list[str], cells: list[str]) -> HandInRow:
    if any(cells[len(heading) :]):
        raise ValueError(f"line {line} has more cells than the first row has names")
    named = dict(zip(heading, map(unguarded, cells), strict=False))
    known = {column: named.pop(column, "") for column in COLUMNS}
    row = HandInRow(**known, notes=named)
    try:
        row.player = row.player if row.player in ("", NOBODY) else parse_name(row.player)
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None
    return row


def save_entrants(results: Path, rows: Iterable[HandInRow]) -> Path:
    rows = sorted(rows, key=lambda row: row.player)  # So the questions come first.
    added = list(dict.fromkeys(name for row in rows for name in row.notes))
    table = (
        [*(getattr(row, name) for name in COLUMNS), *map(row.notes.get, added)] for row in rows
    )
    file = make_private_folder(results) / ENTRANTS
    write_atomically(file, as_sheet([[*COLUMNS, *added], *table]), private=True)
    return file
