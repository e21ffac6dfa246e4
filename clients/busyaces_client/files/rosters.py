"""The players' names in a roster, as a spreadsheet or a person saved it."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice

from busyaces.game.errors import Refusal
from busyaces.text import is_number, quoted
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces.values import parse_name
from busyaces_client.files.reading import OFFICE_SIGNATURES
from busyaces_client.files.sheets import MAX_TITLE_ROWS, Row, lines_of, rows_of

MAX_ROSTER_BYTES = 16 * 2**20
MAX_COLUMNS = 16_384  # As many as a spreadsheet has.

_ROWS_EXAMINED = 1000  # To find the column of names.

# In order of preference. If a roster has both `username` and `name`, the latter has full names.
_HEADINGS = (
    *("player", "playername", "username", "user", "login", "handle", "nickname", "account"),
    *("entrant", "bot", "botname", "name", "team", "teamname"),
)


def read_roster(data: bytes, column: str | None = None) -> list[str]:
    """The names, each once. Any bad row raises ValueError, so that no roster is half invited.

    `column` is a heading or, for a table that has none, a number from 1.
    """
    if data.startswith(OFFICE_SIGNATURES):
        raise ValueError("this is a workbook: save the sheet as CSV")
    if len(data) > MAX_ROSTER_BYTES:
        raise ValueError(f"a roster has {MAX_ROSTER_BYTES >> 20} MiB at most")
    rows = _rows(data)
    first_rows = list(islice(rows, _ROWS_EXAMINED))
    start, index = _locate_names(first_rows, column)
    names: dict[str, tuple[int, str]] = {}  # Each one's first line, and the details on it.
    for line, cells in chain(first_rows[start:], rows):
        if start and cells == first_rows[start - 1][1]:
            continue  # The headings come again where two rosters were joined.
        try:
            name = parse_name(cells[index] if index < len(cells) else "")
        except Refusal as refusal:
            raise ValueError(f"line {line}: {refusal}") from None
        details = "\0".join(cells).casefold()
        first_line, first_details = names.setdefault(name, (line, details))
        if first_details != details:
            raise ValueError(
                f"line {line}: {name} is on line {first_line} too, with other details: "
                "two players cannot share a name"
            )
        if len(names) > MAX_ENTRANTS:
            raise ValueError(f"line {line}: a tournament takes {MAX_ENTRANTS:,} entrants at most")
    if not names:
        raise ValueError(f"a roster has 1 to {MAX_ENTRANTS:,} players, and this has 0")
    return list(names)


def _rows(data: bytes) -> Iterator[Row]:
    for line, cells in rows_of(lines_of(io.BufferedReader(io.BytesIO(data)), MAX_ROSTER_BYTES)):
        if len(cells) > MAX_COLUMNS:
            raise ValueError(f"line {line}: a roster has {MAX_COLUMNS:,} columns at most")
        yield line, cells


def _locate_names(rows: list[Row], column: str | None) -> tuple[int, int]:
    """The index of the first row of names, and that of their column."""
    if column and is_number(column) and int(column):
        return 0, int(column) - 1
    used = {index for _, cells in rows for index, cell in enumerate(cells) if cell}
    for number, (line, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        normalised = [_normalised(cell) for cell in cells]
        for heading in [_normalised(column)] if column else _HEADINGS:
            index = next(
                (i for i, c in enumerate(normalised) if c in (heading, heading + "s")), None
            )
            if index is None:
                continue
            if not column and len(used) > 1 and sum(map(bool, cells)) == 1:
                break  # This row is a title such as "Players", above the real headings.
            if not column and number and len(used) == 1 and _is_name(rows[number - 1][1][index]):
                raise ValueError(
                    f"line {line}: {quoted(cells[index])} may be a heading or a player: "
                    "make the first line the heading player"
                )
            return number + 1, index
    if column:
        raise ValueError(f"no column has the heading {quoted(column)}")
    if len(used) > 1:
        raise ValueError(
            "no column is headed player or name: give --column with the heading of the names, "
            "or with their column's number if there are no headings"
        )
    return 0, min(used, default=0)


def _normalised(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _is_name(text: str) -> bool:
    try:
        return bool(parse_name(text))
    except Refusal:
        return False
