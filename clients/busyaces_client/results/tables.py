"""Reading a results folder's CSV files, and comparing them with what the journals give."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from busyaces.text import counted, decode_lines, quoted
from busyaces.tournament.ranking import Standing
from busyaces_client.files.sheets import MAX_ROW_CHARACTERS, rows_of
from busyaces_client.results.folder import csv_columns, csv_row


class NotATable(Exception):
    """A CSV file is missing or cannot be read. The message says which."""


def read_csv(path: Path, heading: list[str]) -> Iterator[list[str]]:
    """The rows below the heading, one at a time. Raises `NotATable`."""
    if not path.is_file():
        raise NotATable("missing, or not a file")
    wrong_columns = NotATable(f"it is not a table with the columns {','.join(heading)}")
    with open(path, "rb") as file:
        rows = (cells for _, cells in rows_of(decode_lines(file, MAX_ROW_CHARACTERS + 1)))
        try:
            if next(rows, None) != heading:
                raise wrong_columns
            for row in rows:
                if len(row) != len(heading):
                    raise wrong_columns
                yield row
        except ValueError:
            raise wrong_columns from None


def why_not_standings(path: Path, standings: Sequence[Standing]) -> str | None:
    """How the file differs from these standings, or None if it does not."""
    heading = csv_columns(Standing)
    count, fault = 0, None
    try:
        for row, found in zip_longest(read_csv(path, heading), map(csv_row, standings)):
            count += row is not None
            if fault or not row or not found or row == found:
                continue
            if row[1] != found[1]:
                fault = f"{quoted(row[1])} is listed where the journals put {quoted(found[1])}"
            else:
                difference = first_difference(heading, row, found)
                fault = f"the row of {quoted(row[1])} is wrong: {difference}"
    except NotATable as error:
        return str(error)
    if not fault and count != len(standings):
        return f"it has {counted(count, 'row')}, and should have {len(standings)}"
    return fault


def first_difference(heading: list[str], listed: list[str], found: list[str]) -> str:
    name, claimed, actual = next(
        c for c in zip(heading, listed, found, strict=True) if c[1] != c[2]
    )
    return f"{name} is listed as {quoted(claimed)}, and found to be {quoted(actual)}"
