"""A list of seeds in a file: typed freely, or the column of a table that is headed `seed`."""

import io
import os
import re
import string
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from busyaces.game.journal import MAX_FILE_BYTES
from busyaces.game.seeds import MAX_SEEDS, parse_seed, parse_seeds
from busyaces.text import is_number, quoted
from busyaces_client.files.reading import open_named
from busyaces_client.files.sheets import MAX_TITLE_ROWS, lines_of, peek_text, rows_of

_HEADINGS = ("seed", "seeds")
_SEPARATORS = re.compile(r'[\s",;]+')
_WHOLE = re.compile(r"([0-9]+)[.,]0+")
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([,.'\u2019\s])[0-9]{3}(?:\2[0-9]{3})*)(?:(?!\2)[.,]0+)?")
_POINT_OR_GROUP = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_ROUNDED = re.compile(r"[0-9][.,]?[0-9]*E\+[0-9]+", re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"([0-9][0-9,.]*)"\s*')
_CHARACTERS_EXAMINED = 100_000  # To find the heading.
_LONGER_THAN_ANY_SEED = 100


class _SeedColumn(NamedTuple):
    first_row: int
    cells: slice
    has_semicolons: bool


def read_seed_file(path: str) -> list[str]:
    with open_named(path) as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise ValueError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB")
        return read_seeds(lines_of(file, MAX_FILE_BYTES))


def read_seeds(lines: Iterable[str]) -> list[str]:
    """Reading stops at the first fault. The lines keep their ends, and may come in pieces."""
    start, lines = peek_text(_without_comments(lines), _CHARACTERS_EXAMINED)
    column = _find_seed_column(start)
    seeds: dict[str, None] = {}
    for item in _cells(lines, column) if column else _words(lines):
        may_be_range = "-" in item or not item.isascii()
        for seed in parse_seeds(item) if may_be_range else (parse_seed(item),):
            if seed in seeds:
                raise ValueError(f"seed {seed} is in the list twice")
            if len(seeds) == MAX_SEEDS:
                raise ValueError(f"the list has more than {MAX_SEEDS:,} seeds, which is the most")
            seeds[seed] = None
    if not seeds:
        raise ValueError("the list has no seeds: write it like 1-1000,xmas")
    return list(seeds)


def _as_typed(cell: str, has_semicolons: bool = False) -> str:
    """A whole number without the format that a spreadsheet gave it, and any other cell as it is."""
    if not cell[:1].isdigit() or cell.isdigit():
        return cell
    advice = "format the column as text, and save it again"
    if _ROUNDED.fullmatch(cell):
        raise ValueError(f"{quoted(cell)} may have lost some of its digits: {advice}")
    # Where cells are parted by semicolons, a comma may be the decimal mark.
    if _POINT_OR_GROUP.fullmatch(cell) or (
        has_semicolons and cell[1:].lstrip(string.digits) == ",000"
    ):
        raise ValueError(f"{quoted(cell)} may have decimals or thousands: {advice}")
    if number := _GROUPED.fullmatch(cell) or _WHOLE.fullmatch(cell):
        return re.sub("[^0-9]", "", number[1])
    return cell


def _without_comments(lines: Iterable[str]) -> Iterator[str]:
    in_comment = False
    for piece in lines:
        if in_comment or "#" in piece:
            kept = "" if in_comment else piece.partition("#")[0]
            in_comment = not piece.endswith("\n")
            yield kept if in_comment else kept + "\n"
        else:
            yield piece


def _words(lines: Iterable[str]) -> Iterator[str]:
    """The items of a list that was typed freely, but for a heading in front."""
    words = map(_as_typed, filter(None, _split(lines)))
    if (first := next(words, None)) and first.lower() not in _HEADINGS:
        yield first
    yield from words


def _split(lines: Iterable[str]) -> Iterator[str]:
    unfinished = ""
    for piece in lines:
        if not unfinished and (cell := _QUOTED_CELL.fullmatch(piece)):
            piece = _as_typed(cell[1]) + "\n"  # A column with no heading has `"1,500"` for 1500.
        *words, unfinished = _SEPARATORS.split(unfinished + piece)
        yield from words
        if len(unfinished) > _LONGER_THAN_ANY_SEED:
            break
    yield unfinished


def _cells(lines: Iterable[str], column: _SeedColumn) -> Iterator[str]:
    for line, cells in islice(rows_of(lines), column.first_row, None):
        for cell in filter(None, cells[column.cells]):
            try:
                item = _as_typed(cell, column.has_semicolons)
            except ValueError as error:
                raise ValueError(f"line {line}: {error}") from None
            if _SEPARATORS.search(item):
                raise ValueError(f"line {line}: {quoted(cell)} is not one seed or one range")
            yield item


def _find_seed_column(start: str) -> _SeedColumn | None:
    """The cells below the heading `seed`, or None if the text starts with no such heading.

    The rest of a table must be skipped, because any word in it would be accepted as a seed.
    """
    if "seed" not in start[:10_000].lower():
        return None
    if len(start) == _CHARACTERS_EXAMINED:
        start = start.rstrip(string.ascii_letters)  # `seed-12` may have been cut to `seed`.
    rows = [cells for _, cells in islice(rows_of(io.StringIO(start)), MAX_TITLE_ROWS + 3)]
    for below, headings in enumerate(rows[:MAX_TITLE_ROWS], 1):
        named = [i for i, heading in enumerate(headings) if heading.lower() in _HEADINGS]
        if any(map(is_number, headings)):
            return None  # The list has begun, so `seed` is just a word in it.
        if not named:
            continue
        if sum(map(bool, headings)) > 1:
            return _SeedColumn(below, slice(named[0], named[0] + 1), ";" in start)
        # If the word comes again just below, this row is a title above the real headings.
        if not any(cell.lower() in _HEADINGS for row in rows[below : below + 3] for cell in row):
            return _SeedColumn(below, slice(None), ";" in start)
    return None
