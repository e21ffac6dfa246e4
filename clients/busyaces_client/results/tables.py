"""A results folder's CSV files: writing them, reading them, and saying where a row is wrong."""

import codecs
import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from msgspec import Struct

from busyaces.atomic import open_atomically
from busyaces.text import cell, counted, quoted
from busyaces.tournament.ranking import Standing
from busyaces_client.files.sheets import SAMPLE_BYTES, SEPARATORS, how_saved, text_rows


class NotATable(Exception):
    """A CSV file is missing or cannot be read. The message says which."""


def csv_columns(kind: type[Struct]) -> list[str]:
    return list(kind.__struct_fields__)


def csv_row(row: Struct, columns: Iterable[str]) -> list[str]:
    return [cell(getattr(row, name)) for name in columns]


@contextmanager
def csv_writer(
    path: Path, columns: list[str], *, private: bool = False, encoding: str = "utf-8"
) -> Iterator[Callable[[Struct], object]]:
    """Gives a function that writes a row. The file is in place only once the block has ended."""
    with open_atomically(path, private=private) as file:
        writer = csv.writer(codecs.getwriter(encoding)(file), lineterminator="\n")
        writer.writerow(columns)
        yield lambda row: writer.writerow(csv_row(row, columns))


def save_csv(
    path: Path,
    columns: list[str],
    rows: Iterable[Struct],
    *,
    private: bool = False,
    encoding: str = "utf-8",
) -> None:
    with csv_writer(path, columns, private=private, encoding=encoding) as write_row:
        for row in rows:
            write_row(row)


def _rows(path: Path) -> Iterator[list[str]]:
    with open(path, "rb") as file:
        # The file may be huge. Its sample ends with a line, as half a character is no UTF-8.
        sample = file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES)
        # None of our headings has a separator in it, so the first is the one that parts them.
        separator = next((c for c in map(chr, sample) if c in SEPARATORS), ",")
        saved_as = how_saved(sample, separator=separator)
        file.seek(0)
        yield from (cells for _, cells in text_rows(file, saved_as))


def heading_of(path: Path) -> list[str]:
    """A damaged or missing file has none."""
    try:
        return next(_rows(path), []) if path.is_file() else []
    except ValueError:
        return []


def read_csv(path: Path, heading: list[str]) -> Iterator[list[str]]:
    """The rows below the heading, one at a time. Raises `NotATable`."""
    if not path.is_file():
        raise NotATable("missing, or not a file")
    wrong_columns = NotATable(f"it is not a table with the columns {','.join(heading)}")
    try:
        rows = _rows(path)
        if next(rows, None) != heading:
            raise wrong_columns
        for row in rows:
            if len(row) != len(heading):
                raise wrong_columns
            yield row
    except ValueError:
        raise wrong_columns from None


def why_not_standings(path: Path, heading: list[str], standings: Sequence[Standing]) -> str | None:
    """How the file differs from these standings, or None if it does not."""
    expected = (csv_row(standing, heading) for standing in standings)
    count, fault = 0, None
    try:
        for row, found in zip_longest(read_csv(path, heading), expected):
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
