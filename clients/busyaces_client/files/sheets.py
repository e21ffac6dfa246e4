"""The rows of a table, as a spreadsheet or a person saved it."""

import csv
import io
import re

Row = tuple[int, list[str]]  # A row's line number, and its cells.

MAX_TITLE_ROWS = 20


def rows_of(text: str) -> list[Row]:
    """The rows that are not empty. Raises ValueError if the text cannot be read as CSV."""
    # csv.Sniffer is misled by titles and by single columns, which most of our tables are.
    unquoted = re.sub(r'"[^"]*"', "", text[:100_000]).split("\n")
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in unquoted))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for row in reader:
            cells = [cell.strip().strip("\u200b") for cell in row]
            if any(cells) and not cells[0].startswith(("sep=", "# ")):
                rows.append((reader.line_num, cells))
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None
    return rows
