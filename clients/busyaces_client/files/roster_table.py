"""The cells of a roster or a file of tokens, from CSV or a workbook."""

import io
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from busyaces.text import decode, printable
from busyaces_client.files.reading import OFFICE_SIGNATURES
from busyaces_client.files.sheets import Row, lines_of, rows_of

MAX_ROSTER_BYTES = 16 * 2**20
MAX_COLUMNS = 16_384  # As many as a spreadsheet has.
MAX_ROWS = 100_000

_ZIP, _OLD_OFFICE = OFFICE_SIGNATURES
_GUARDED = re.compile(r"'\s*[=+@-]")  # What `text.cell` does to keep a formula from running.


class Sheet(NamedTuple):
    rows: list[Row]
    title: str | None = None  # Only a workbook's sheets have one.


def read_sheet(
    data: bytes, is_heading: Callable[[str], bool], most_bytes: int = MAX_ROSTER_BYTES
) -> Sheet:
    """Each cell is one line of printable text, as it will be when it is written and read again."""
    if len(data) > most_bytes:
        raise ValueError(f"a roster has {most_bytes >> 20} MiB at most")
    if data.startswith(_OLD_OFFICE):
        raise ValueError("this workbook is old or has a password: save the sheet as CSV or .xlsx")
    if data.startswith(_ZIP):
        from busyaces_client.files.workbooks import read_workbook

        worksheet = read_workbook(data, is_heading)
        return Sheet(_tidied(worksheet.rows), worksheet.title)
    if "\0" in decode(data[:4000]):
        raise ValueError("this is not text: save the sheet as CSV or .xlsx")
    lines = lines_of(io.BufferedReader(io.BytesIO(data)), most_bytes)
    delimiter = "," if data.startswith(b"player,token,") else None
    rows = rows_of(lines, delimiter=delimiter, keep_comments=True)
    return Sheet(_tidied(rows, has_stray_quote=data.count(b'"') % 2 == 1))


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


def _tidied(rows: Iterable[Row], has_stray_quote: bool = False) -> list[Row]:
    tidied: list[Row] = []
    for line, cells in rows:
        if len(cells) > MAX_COLUMNS:
            raise ValueError(f"line {line}: a roster has {MAX_COLUMNS:,} columns at most")
        if len(tidied) == MAX_ROWS:
            raise ValueError(f"line {line}: a roster has {MAX_ROWS:,} rows at most")
        if has_stray_quote and (swallowed := sum(cell.count("\n") for cell in cells)):
            raise ValueError(f'line {line - swallowed}: a " is not closed, and hides later rows')
        while not cells[-1]:
            cells.pop()
        tidied.append((line, [cell and _tidy(cell) for cell in cells]))
    return tidied


def _tidy(cell: str) -> str:
    return printable(" ".join((cell[1:] if _GUARDED.match(cell) else cell).split()))
