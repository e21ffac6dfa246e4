"""A list of seeds in a file: typed freely, or the column of a table that is headed `seed`."""

import re
import string
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, zip_longest
from typing import NamedTuple

from busyaces.game.journal import MAX_FILE_BYTES
from busyaces.game.seeds import MAX_SEEDS, parse_seed, parse_seeds
from busyaces.text import is_number, quoted
from busyaces_client.files.reading import read_file
from busyaces_client.files.sheets import MAX_TITLE_ROWS, Row
from busyaces_client.files.tables import TextTable, UserTable, read_table
from busyaces_client.files.workbooks import Worksheet

_HEADINGS = ("seed", "seeds")
_HEADING = re.compile(r"(?<![\w.-])seeds?(?![\w.-])", re.IGNORECASE)
_SEPARATORS = re.compile(r'[\s",;]+')
_WHOLE = re.compile(r"([0-9]+)[.,]0+")
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([,.'\u2019\s])[0-9]{3}(?:\2[0-9]{3})*)(?:(?!\2)[.,]0+)?")
_POINT_OR_GROUP = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_ROUNDED = re.compile(r"[0-9][.,]?[0-9]*E\+[0-9]+", re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"([0-9][0-9,.]*)"\s*')
_LONGER_THAN_ANY_SEED = 100
_LINES_EXAMINED = _CHARACTERS_EXAMINED = 10_000  # To find the heading.
_ITEMS_EXAMINED = 1000  # To find headings and notes that would pass for seeds.
# What programs write where a value is missing.
_MISSING = {"NaN", "nan", "NAN", "NA", "NULL", "null", "None", "Inf", "inf"}
# A spreadsheet's errors are in its own language. Those with a slash or a letter beyond ASCII are
# known by their shape, and the rest by name, since #TODO! has the shape of #REF!.
_ERROR_NAMES = (
    "VALUE|REF|NAME|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|ERROR|WERT|BEZUG|ZAHL|"
    "VALEUR|NOM|NOMBRE|NUL|VALOR|VALORE|RIF|NOME|NULO|NULLO|WAARDE|VERW|NAAM|GETAL|LEEG|ARG|ADR|"
    "NAZWA|LICZBA|ARVO|VIITTAUS|NIMI|LUKU|PUUTTUU|VERDI|NAVN|REFERENCE|REFERENS|NAMN|SAKNAS|"
    "HODNOTA|ODKAZ"
)
_CAPITALS = r"[^\s#a-z]{0,12}"
_ERROR = (
    rf"#(?:NV|{_CAPITALS}/[A-Z\u0410-\u042f]"
    rf"|(?:{_ERROR_NAMES}|{_CAPITALS}(?:/|[^\x00-\x7f]){_CAPITALS})[!?])(?![^\s\",;])"
)
_STARTS_WITH_ERROR = re.compile(_ERROR)
_COMMENT = re.compile(rf"(?!{_ERROR})#")

_Item = tuple[int, str]  # A line's number, and what should be a seed or a range.


class _SeedColumn(NamedTuple):
    heading_line: int
    position: int | None  # None if there are no other headings, so that every cell is a seed.


def read_seed_table(path: str, encoding: str | None = None) -> UserTable:
    return read_table(read_file(path), _is_heading, encoding=encoding, most_bytes=MAX_FILE_BYTES)


def seeds_in(table: UserTable) -> list[str]:
    """Raises ValueError at the first fault, with its line."""
    column = _find_seed_column(table)
    if isinstance(table, TextTable) and not column:
        items = _split(table.lines())
    else:
        items = _cells(table, column or _SeedColumn(0, None))
    if not column or column.position is None:
        items = _only_seeds(items, is_headed=bool(column))
    has_semicolons = (
        bool(column) and isinstance(table, TextTable) and table.saved_as.separator == ";"
    )
    seeds: dict[str, None] = {}
    for line, item in items:
        try:
            for seed in _seeds_of(_as_typed(item, has_semicolons)):
                if seed in seeds:
                    raise ValueError(f"seed {seed} is in the list twice")
                if len(seeds) == MAX_SEEDS:
                    raise ValueError(
                        f"the list has more than {MAX_SEEDS:,} seeds, which is the most"
                    )
                seeds[seed] = None
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    if not seeds:
        raise ValueError("the list has no seeds: write it like 1-1000,xmas")
    return list(seeds)


def _is_heading(cell: str) -> bool:
    return cell.lower() in _HEADINGS


def _seeds_of(item: str) -> list[str]:
    if not item:
        raise ValueError(
            "the seed is blank, a formula that no spreadsheet has worked out, or an error such as "
            "#N/A: mend the row, or delete it"
        )
    if item in _MISSING or _STARTS_WITH_ERROR.match(item):
        raise ValueError(
            f"{quoted(item)} stands for a missing value: put a seed there, or delete it"
        )
    if _SEPARATORS.search(item):
        raise ValueError(f"{quoted(item)} is not one seed or one range")
    return parse_seeds(item) if "-" in item or not item.isascii() else [parse_seed(item)]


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


def _only_seeds(items: Iterator[_Item], is_headed: bool) -> Iterator[_Item]:
    """The items, but for a heading in front. Raises ValueError if they also read as a table."""
    start = list(islice(items, _ITEMS_EXAMINED))
    rows = [list(row) for _, row in groupby(filter(all, start), key=lambda item: item[0])]
    if doubtful := [*([] if is_headed else _like_headings(rows)), *_like_notes(rows)]:
        line, word = doubtful[0]
        raise ValueError(
            f"line {line}: {quoted(word)} may be a seed, or a heading or a note: give each column "
            "a heading, with just 'seed' over the seeds. If all are seeds, put them in that column"
        )
    has_heading_in_front = not is_headed and start and _is_heading(start[0][1])
    return chain(start[1:] if has_heading_in_front else start, items)


def _is_word(item: _Item) -> bool:
    return not any(map(str.isdigit, item[1]))


def _like_headings(rows: list[list[_Item]]) -> list[_Item]:
    """The first row's words, if `seed` is among them, or if they begin a list that has digits."""
    if len(rows) < 2:
        return []
    first, *rest = rows
    has_seed = any(_is_heading(text) for _, text in first)
    is_above_digits = _is_word(first[0]) and not all(map(_is_word, chain(*rest)))
    words = [item for item in first if _is_word(item) and not _is_heading(item[1])]
    return words if has_seed or is_above_digits else []


def _like_notes(rows: list[list[_Item]]) -> list[_Item]:
    """The last column that has only words, among the rows that have several items."""
    wide = [row for row in rows if len(row) > 1]
    columns = [list(filter(None, column)) for column in zip_longest(*wide)]
    return next((c for c in reversed(columns) if len(c) > 1 and all(map(_is_word, c))), [])


def _split(lines: Iterable[str]) -> Iterator[_Item]:
    """A very long line comes in pieces, which may end inside a word or a comment."""
    line, unfinished, in_comment = 1, "", False
    for piece in lines:
        if not unfinished and not in_comment and (cell := _QUOTED_CELL.fullmatch(piece)):
            yield line, cell[1]  # A column with no heading has `"1,500"` for 1500.
        elif not in_comment:
            text, *comment = _COMMENT.split(unfinished + piece, 1)
            in_comment = bool(comment)
            *words, unfinished = _SEPARATORS.split(f"{text} " if comment else text)
            yield from ((line, word) for word in words if word)
            if len(unfinished) > _LONGER_THAN_ANY_SEED:
                break
        if piece.endswith("\n"):
            line, in_comment = line + 1, False
    if unfinished:
        yield line, unfinished


def _uncommented(cells: list[str]) -> list[str]:
    for index, cell in enumerate(cells):
        # By itself, `#` is the heading of the rows' numbers.
        if cell != "#" and (comment := _COMMENT.search(cell)):
            return [*cells[:index], cell[: comment.start()].strip()]
    return cells


def _cells(table: UserTable, column: _SeedColumn) -> Iterator[_Item]:
    # calamine gives an error as a blank, so a blank in a workbook may be a seed that was lost.
    is_workbook = isinstance(table, Worksheet)
    rows: Iterable[Row] = table.all_rows if isinstance(table, Worksheet) else table.rows()
    for line, cells in rows:
        if line <= column.heading_line or _COMMENT.match(cells[0]):
            continue
        own = cells if column.position is None else cells[column.position :][:1]
        yield from ((line, cell) for cell in _uncommented(own) if cell)
        if is_workbook and not any(own):
            yield line, ""


def _find_seed_column(table: UserTable) -> _SeedColumn | None:
    """None if the table starts with no heading `seed`.

    The rest of a table must be skipped, because any word in it would be accepted as a seed.
    """
    if isinstance(table, TextTable) and not _may_have_heading(table):
        return None
    uncommented = ((line, _uncommented(cells)) for line, cells in table.rows())
    rows = list(islice((row for row in uncommented if any(row[1])), MAX_TITLE_ROWS + 3))
    for below, (line, headings) in enumerate(rows[:MAX_TITLE_ROWS], 1):
        named = [i for i, heading in enumerate(headings) if _is_heading(heading)]
        if any(map(is_number, headings)):
            return None  # The list has begun, so `seed` is just a word in it.
        if not named:
            continue
        if sum(map(bool, headings)) > 1:
            return _SeedColumn(line, named[0])
        # If the word comes again just below, this row is a title above the real headings.
        if not any(_is_heading(cell) for _, cells in rows[below : below + 3] for cell in cells):
            return _SeedColumn(line, None)
    return None


def _may_have_heading(table: TextTable) -> bool:
    """A list that was typed freely need not be CSV, and its lines have no limit."""
    lines = (line[:_CHARACTERS_EXAMINED] for line in islice(table.lines(), _LINES_EXAMINED))
    return any(_HEADING.search(line) for line in lines if not line.startswith("# "))
