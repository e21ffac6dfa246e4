"""The cells of a roster or a file of tokens, and which row has its headings."""

import re

from busyaces.text import inert, is_number, quoted
from busyaces_client.files.sheets import MAX_TITLE_ROWS, Row, unguarded
from busyaces_client.files.tables import TextTable, UserTable
from busyaces_client.people.headings import plain_heading, roles_in
from busyaces_client.people.identity import ADDRESS

MAX_COLUMNS = 16_384  # As many as a spreadsheet has.
MAX_ROWS = 100_000

_LAST_FIRST = re.compile(r'[^,;|\t"\d]+(, [^,;|\t"\d]+)?|\s*|# .*', re.DOTALL)


def tidy_rows(table: UserTable) -> list[Row]:
    """Each cell is one line of inert text, as it will be when it is written and read again."""
    tidied: list[Row] = []
    for line, cells in table.rows():
        if len(cells) > MAX_COLUMNS:
            raise ValueError(f"line {line}: a roster has {MAX_COLUMNS:,} columns at most")
        if len(tidied) == MAX_ROWS:
            raise ValueError(f"line {line}: a roster has {MAX_ROWS:,} rows at most")
        used = max(index for index, cell in enumerate(cells, 1) if cell)
        tidied.append((line, [cell and _tidy(cell) for cell in cells[:used]]))
    return tidied


def _tidy(cell: str) -> str:
    return inert(" ".join(unguarded(cell).split()))


def column_names(headings: list[str], width: int) -> list[str]:
    """A name of its own for each column, also where headings are missing or repeated."""
    names: dict[str, None] = {}
    for number, heading in enumerate(headings + [""] * (width - len(headings)), 1):
        name = heading or f"column {number}"
        while name in names:
            name += f" ({number})"
        names[name] = None
    return list(names)


def is_position(column: str) -> bool:
    return is_number(column) and int(column) > 0


def find_column(names: list[str], column: str) -> str:
    """`column` is a heading, or a number from 1."""
    if is_position(column) and int(column) <= len(names):
        return names[int(column) - 1]
    for name in sorted(names, key=lambda name: name != column):
        if plain_heading(name) == plain_heading(column):
            return name
    raise ValueError(f"there is no column {quoted(column)}")


def find_headings(rows: list[Row], column: str | None) -> Row | None:
    """The row that has the heading `column`, or else the most known headings."""
    top = rows[:MAX_TITLE_ROWS]
    if column and not is_position(column):
        for row in top:
            if plain_heading(column) in map(plain_heading, row[1]):
                return row
        raise ValueError(f"no column has the heading {quoted(column)}")
    candidates = [row for row in top if _has_known_headings(row[1], top)]
    if not candidates:
        return None
    best = max(candidates, key=lambda row: (len(roles_in(row[1])), _filled(row[1])))
    line, cells = best
    above = top[: top.index(best)]
    # One known word under rows like its own, with no gap between, may be somebody's name.
    is_set_apart = not above or above[-1][0] < line - 1 or _filled(above[-1][1]) < _filled(cells)
    if len(roles_in(cells)) == 1 and not is_set_apart:
        raise ValueError(
            f"line {line}: {shown(cells)} may be headings or a person: "
            "make the headings the first line, or delete this one"
        )
    return best


def _has_known_headings(cells: list[str], top: list[Row]) -> bool:
    roles = roles_in(cells)
    if not roles or any(map(ADDRESS.search, cells)):
        return False
    # A word such as `Student` that other rows have in the same place is a value.
    others = [other for _, other in top if other != cells]
    return len(roles) > 1 or not any(
        other[i : i + 1] == [cells[i]] for i in roles for other in others
    )


def require_no_headings(rows: list[Row], table: UserTable) -> None:
    """Raises ValueError unless the first row, which has no known heading, is plainly a person."""
    line, first = rows[0]
    if any(map(ADDRESS.search, first)):
        return
    is_list = all(_filled(cells) == 1 for _, cells in rows) or (
        len(rows) > 1
        and isinstance(table, TextTable)
        and all(map(_LAST_FIRST.fullmatch, table.lines()))
    )
    if not is_list or (rows[1:] and not _is_like(first, rows[1:])):
        raise ValueError(
            f"line {line}: {shown(first)} may be headings or a person. Make the first line "
            "headings such as name, id and email. Or give --column with the heading of the "
            "account names, or with their column's number if there are no headings"
        )


def _is_like(first: list[str], others: list[Row]) -> bool:
    """A heading's word is usual in a list of `Team Red` and the like, and chance in a few rows."""
    look = _look(first)
    alike = sum(_look(cells) == look for _, cells in others)
    return 2 * alike > len(others) if _has_known_word(first) else alike > 0


def _has_known_word(cells: list[str]) -> bool:
    return any(roles_in([word]) for cell in cells for word in cell.split())


def _look(cells: list[str]) -> tuple[bool, ...]:
    """What a heading seldom shares with any of the entries under it."""
    text = " ".join(cells).strip()
    is_mostly_digits = sum(map(str.isdigit, text)) * 2 > len(text)
    has_capitals = text[0].isupper() and text.split()[-1][0].isupper()
    return "@" in text, is_mostly_digits, " " in text, has_capitals, _has_known_word(cells)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def shown(cells: list[str]) -> str:
    return quoted(", ".join(filter(None, cells)), 60)
