"""Finding a roster's headings, and the column that has account names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from busyaces.game.errors import Refusal
from busyaces.text import is_number, quoted
from busyaces.values import parse_name
from busyaces_client.files.people import ADDRESS, is_about_people
from busyaces_client.files.roster_table import plain_heading
from busyaces_client.files.sheets import MAX_TITLE_ROWS, Row

# A column under one of these is meant for this tournament, so a bad name in it is a mistake.
PLAYER_HEADINGS = ("player", "playername", "entrant", "bot", "botname")
# Under these, two people may well have the same word.
SHARED_HEADINGS = ("name", "team", "teamname")

# In order of preference. If a roster has both `username` and `name`, the latter has full names.
_HEADINGS = (
    *("player", "playername", "username", "user", "login", "handle", "nickname", "account"),
    *("entrant", "bot", "botname", "githubusername", *SHARED_HEADINGS),
)
_STUDENT_NUMBER = re.compile(r"[0-9]{4,}|[a-z]{1,2}[-_]?(?!0[0-9]{4}$)[0-9]{5,}[a-z]?", re.I)


class Layout(NamedTuple):
    start: int  # The index of the first row under the headings, or 0 if there are none.
    column: int | None  # That of the account names, if any column may have them.


def find_layout(rows: list[Row], column: str | None) -> Layout:
    """`column` is a heading or, for a table that has none, a number from 1."""
    top = rows[:MAX_TITLE_ROWS]
    if column and is_number(column) and int(column):
        is_headed = top and sum(map(is_heading, top[0][1])) > 1
        return Layout(int(bool(is_headed)), int(column) - 1)
    if column:
        for number, (_, cells) in enumerate(top):
            if (index := _find(cells, [plain_heading(column)])) is not None:
                return Layout(number + 1, index)
        raise ValueError(f"no column has the heading {quoted(column)}")
    used = {index for _, cells in rows for index, cell in enumerate(cells) if cell}
    if len(used) <= 1:
        return _layout_of_list(top, min(used, default=0))
    headed = [
        (number, index)
        for number, (_, cells) in enumerate(top)
        if sum(map(bool, cells)) > 1  # A single cell is a title such as "Players".
        and ((index := _find(cells, _HEADINGS)) is not None or any(map(is_about_people, cells)))
    ]
    if headed:
        # `Name:,AI 101` above the table is not its headings, so the row that has most wins.
        number, index = max(headed, key=lambda found: sum(map(is_heading, top[found[0]][1])))
        return Layout(number + 1, index)
    for number, (_, cells) in enumerate(top):
        if any(map(ADDRESS.search, cells)):
            return Layout(number, None)
    raise ValueError(
        "no column is headed player, name or email: give --column with the heading of the names, "
        "or with their column's number if there are no headings"
    )


def account_in(cell: str) -> str | None:
    try:
        return parse_name(cell)
    except Refusal:
        return None


def are_student_numbers(cells: Sequence[str]) -> bool:
    return sum(bool(_STUDENT_NUMBER.fullmatch(cell)) for cell in cells) * 2 > len(cells)


def may_be_student_number(name: str) -> bool:
    """Schools have many forms, such as `21CS10045`, but all are mostly digits."""
    digits = sum(map(str.isdigit, name))
    return are_student_numbers([name]) or (digits >= 5 and digits * 2 > len(name))


def is_one_of(heading: str, headings: Sequence[str]) -> bool:
    return _find([heading], headings) is not None


def _layout_of_list(rows: list[Row], index: int) -> Layout:
    after_a_name = False
    for number, (line, cells) in enumerate(rows):
        if after_a_name and is_one_of(cells[index], _HEADINGS):
            raise ValueError(
                f"line {line}: {quoted(cells[index])} may be a heading or a player: "
                "make the first line the heading player"
            )
        if not after_a_name and is_heading(cells[index]):
            return Layout(number + 1, index)
        after_a_name = bool(account_in(cells[index]))
    return Layout(0, index)


def is_heading(cell: str) -> bool:
    return is_one_of(cell, _HEADINGS) or is_about_people(cell)


def _find(cells: list[str], headings: Sequence[str]) -> int | None:
    plain = [plain_heading(cell) for cell in cells]
    matches = (i for h in headings for i, cell in enumerate(plain) if cell in (h, h + "s"))
    return next(matches, None)
