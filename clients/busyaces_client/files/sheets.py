"""The rows of a table, as a spreadsheet or a person saved it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from busyaces.text import decode_lines

Row = tuple[int, list[str]]  # A row's line number, and its cells.

MAX_TITLE_ROWS = 20
MAX_ROW_CHARACTERS = 2**20
MAX_LINES = 3_000_000  # A full spreadsheet has 1,048,576 rows, and some programs double line ends.

_SAMPLE_CHARACTERS = 100_000


def rows_of(
    lines: Iterable[str], *, delimiter: str | None = None, keep_comments: bool = False
) -> Iterator[Row]:
    """The rows that are not empty, one at a time. Raises ValueError where the text is not CSV.

    The lines keep their ends. One that is too long for a row may come in pieces.
    """
    sample, lines = peek_text(lines, _SAMPLE_CHARACTERS)
    # csv.Sniffer is misled by titles and by single columns, which most of our tables are.
    unquoted = re.sub(r'"[^"]*"', "", sample).split("\n")
    delimiter = delimiter or max("\t;,|", key=lambda mark: sum(mark in line for line in unquoted))
    row_size = 0

    def measured() -> Iterator[str]:
        nonlocal row_size
        for number, line in enumerate(lines, 1):
            row_size += len(line)
            if row_size > MAX_ROW_CHARACTERS:
                most = f"{MAX_ROW_CHARACTERS:,} characters"
                raise ValueError(f"line {number}: a row of a table has {most} at most")
            yield line

    reader = csv.reader(measured(), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            row_size = 0
            cells = [cell.strip().strip("\u200b") for cell in row]
            if any(cells) and not cells[0].startswith("sep=" if keep_comments else ("sep=", "# ")):
                yield reader.line_num, cells
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None


def lines_of(file: io.BufferedReader, most_characters: int) -> Iterator[str]:
    """The lines of a user's list or table, for `rows_of`. Raises ValueError past a limit."""
    size = 0
    for number, line in enumerate(decode_lines(file, MAX_ROW_CHARACTERS + 1), 1):
        size += len(line)
        if size > most_characters:
            raise ValueError(f"the file is larger than {most_characters >> 20} MiB")
        if number > MAX_LINES:
            raise ValueError(f"the file has more than {MAX_LINES:,} lines")
        yield line


def peek_text(lines: Iterable[str], characters: int) -> tuple[str, Iterator[str]]:
    """The start of the text, and all of its lines still to be read."""
    rest = iter(lines)
    first: list[str] = []
    size = 0
    while size < characters and (line := next(rest, None)) is not None:
        first.append(line)
        size += len(line) or 1
    return "".join(first)[:characters], chain(first, rest)
