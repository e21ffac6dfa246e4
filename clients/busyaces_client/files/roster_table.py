"""The cells of a roster or a file of tokens, and the names of its columns."""

import re

from busyaces.text import inert
from busyaces_client.files.sheets import Row
from busyaces_client.files.tables import Table

MAX_COLUMNS = 16_384  # As many as a spreadsheet has.
MAX_ROWS = 100_000

_GUARDED = re.compile(r"'\s*[=+@-]")  # What `text.cell` does to keep a formula from running.


def plain_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def column_names(headings: list[str], width: int) -> list[str]:
    """A name of its own for each column, also where headings are missing or repeated."""
    names: dict[str, None] = {}
    for number, heading in enumerate(headings + [""] * (width - len(headings)), 1):
        name = heading or f"column {number}"
        while name in names:
            name += f" ({number})"
        names[name] = None
    return list(names)


def tidy_rows(table: Table) -> list[Row]:
    """Each cell is one line of inert text, as it will be when it is written and read again."""
    tidied: list[Row] = []
    for line, cells in table.rows():
        if len(cells) > MAX_COLUMNS:
            raise ValueError(f"line {line}: a roster has {MAX_COLUMNS:,} columns at most")
        if len(tidied) == MAX_ROWS:
            raise ValueError(f"line {line}: a roster has {MAX_ROWS:,} rows at most")
        while not cells[-1]:
            cells.pop()
        tidied.append((line, [cell and _tidy(cell) for cell in cells]))
    return tidied


def _tidy(cell: str) -> str:
    return inert(" ".join((cell[1:] if _GUARDED.match(cell) else cell).split()))
