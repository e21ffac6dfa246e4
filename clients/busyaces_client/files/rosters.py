"""The people on a roster, as a spreadsheet, a school's system or a person saved it."""

import re
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean, median

from busyaces.game.errors import Refusal
from busyaces.text import quoted
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces.values import parse_name
from busyaces_client.files.people import (
    Cells,
    Identity,
    is_about_people,
    is_number_heading,
    is_part_of_name,
    person_columns,
)
from busyaces_client.files.roster_columns import (
    PLAYER_HEADINGS,
    SHARED_HEADINGS,
    account_in,
    are_student_numbers,
    find_layout,
    is_heading,
    is_one_of,
    may_be_student_number,
)
from busyaces_client.files.roster_table import column_names, plain_heading, tidy_rows
from busyaces_client.files.sheets import Row
from busyaces_client.files.tables import TextTable, notes_on, read_table

_TOTAL = re.compile(
    r"((grand |sub-?)?totals?|gesamt|summe|итого|合计)\b(\W+\d.*|\W*| \w+s:?)", re.I
)
_STATISTIC = re.compile(r"(class )?(sum|average|mean|median|count)\W*", re.I)
_FIGURE = re.compile(r"-?[0-9]{1,15}([.,][0-9]+)?")
_FOOTER = re.compile(r".*(: |\d[-/.:]\d|\d \w)|(exported|generated|printed|end of) ", re.I)
_NOT_STUDENTS = {
    "points possible": "it is not a student",
    "student, test": "it is the test student",
    "test student": "it is the test student",
}
_TIME = re.compile(r"\b(time(stamp)?|date|submitted)\b", re.I)


@dataclass
class Person:
    line: int
    cells: Cells
    identity: Identity
    account: str | None = None  # The name that the roster gives them, if it is to be used.
    number: str | None = None  # A student number that stood where account names do.


@dataclass
class Roster:
    columns: list[str] = field(default_factory=list)  # Those to keep beside the tokens.
    people: list[Person] = field(default_factory=list)
    account_column: str | None = None
    person_columns: list[str] = field(default_factory=list)  # Those that tell people apart.
    skipped: list[tuple[int, str]] = field(default_factory=list)  # Lines, each with its reason.
    notes: list[str] = field(default_factory=list)

    def skip(self, line: int, cells: list[str], why: str) -> None:
        self.skipped.append((line, f"{quoted(', '.join(filter(None, cells)), 60)}: {why}"))


def read_roster(
    data: bytes, column: str | None = None, *, pseudonyms: bool = False, encoding: str | None = None
) -> Roster:
    """Everybody once. Any fault raises ValueError, so that no roster is half invited.

    `column` is a heading or, for a table that has none, a number from 1.
    """
    saved = read_table(
        data, partial(_is_named, column) if column else is_heading, encoding=encoding
    )
    roster = Roster(notes=notes_on(saved))
    rows = tidy_rows(saved)
    for line, cells in rows:
        if cells[0].startswith("# "):
            roster.skip(line, cells, "it is a comment")
    rows = [row for row in rows if not row[1][0].startswith("# ")]
    if isinstance(saved, TextTable) and not column and _is_list_with_commas(saved, rows):
        rows = [(line, [", ".join(cells)]) for line, cells in rows]
    start, index = find_layout(rows, column)
    headings = rows[start - 1][1] if start else []
    for line, cells in rows[: max(start - 1, 0)]:
        roster.skip(line, cells, "it is above the headings")
    body = _without_extra_rows(rows[start:], headings, index, roster)
    names = column_names(headings, max((len(cells) for _, cells in body), default=0))
    if index is not None and body and index >= len(names):
        raise ValueError(f"there is no column {index + 1}")
    table = [
        (line, {n: c for n, c in zip(names, cells, strict=False) if c}) for line, cells in body
    ]
    chosen = names[index] if index is not None and body else None
    used = {name for _, cells in table for name in cells}
    roster.columns = [n for i, n in enumerate(names) if n in used or any(headings[i : i + 1])]

    if chosen and not pseudonyms and _has_accounts(table, chosen, bool(column), roster):
        roster.account_column = chosen
        _warn_of_numbers(table, chosen, roster)
        if len(roster.columns) == 1 or chosen.casefold() == "player":
            roster.columns.remove(chosen)
    _add_people(table, chosen, roster)
    if not roster.people:
        raise ValueError(f"a roster has 1 to {MAX_ENTRANTS:,} players, and this has 0")
    roster.skipped.sort()
    return roster


def is_summary(cells: list[str], is_last: bool) -> bool:
    """Whether a row adds up the others. A bot may be called `total`, but not in the last row."""
    label, *figures = sorted(filter(None, cells), key=lambda cell: not cell[0].isalpha())
    if any(re.search(r"@|^[^\W\d]{2}", figure) for figure in figures):
        return False
    if _TOTAL.fullmatch(label):
        return is_last or bool(figures) or not account_in(label)
    return is_last and bool(figures) and bool(_STATISTIC.fullmatch(label))


def _is_named(column: str, heading: str) -> bool:
    return is_one_of(heading, [plain_heading(column)])


def _is_list_with_commas(saved: TextTable, rows: list[Row]) -> bool:
    """Whether it is one column of `Last, First`, typed with no quotes."""
    if not rows or any(len(cells) > 2 or "@" in "".join(cells) for _, cells in rows):
        return False
    if any(len(c) == 2 and (is_about_people(c[0]) or is_about_people(c[1])) for _, c in rows):
        return False
    if any(len(c) == 2 and any(is_one_of(h, PLAYER_HEADINGS) for h in c) for _, c in rows[:20]):
        return False
    text = "".join(saved.lines())
    return ", " in text and not re.search(r'[;\t|"]|,\S|, \d', text)


def _players_among(rows: list[Row], column: int | None) -> set[int]:
    """The lines of players called `total`, `mean` or the like, whose other cells add up nothing."""
    named = [(line, c, c[column]) for line, c in rows if column is not None and column < len(c)]
    accounts = [(line, cells, name) for line, cells, name in named if account_in(name)]
    if len(accounts) * 2 <= len(named):
        return set()
    doubtful = [row for row in accounts if is_summary(row[1], True)]
    lines = {line for line, _, _ in doubtful}
    others = [cells for line, cells, _ in named if line not in lines]
    width = max((len(cells) for _, cells, _ in doubtful), default=0)
    sums = [
        _sums([cells[i] for cells in others if i < len(cells)], len(others)) for i in range(width)
    ]
    players = set()
    for line, cells, name in doubtful:
        kind = "total" if _TOTAL.fullmatch(name) else name.lower()
        figures = [(i, _figure(cell)) for i, cell in enumerate(cells) if cell and i != column]
        adds_up = any(
            figure is not None and abs(figure - sums[i][kind]) < 0.051
            for i, figure in figures
            if kind in sums[i]
        )
        if figures and not adds_up:
            players.add(line)
    return players


def _sums(cells: list[str], rows: int) -> dict[str, float]:
    """What a summary would say of a column, wherever a player's own cell is unlikely to match."""
    figures = [figure for figure in map(_figure, cells) if figure is not None]
    if not figures:
        return {"total": rows, "count": rows}
    sums = dict.fromkeys(("total", "sum"), sum(figures)) if len(figures) > 1 else {}
    if len(set(figures)) > 1:
        sums |= {"mean": fmean(figures), "average": fmean(figures), "median": median(figures)}
    return sums


def _figure(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _FIGURE.fullmatch(cell) else None


def _without_extra_rows(
    rows: list[Row], headings: list[str], column: int | None, roster: Roster
) -> list[Row]:
    kept: list[Row] = []
    players = _players_among(rows, column)
    is_table = sum(map(bool, headings)) > 1
    personal = [index for index, heading in enumerate(headings) if is_heading(heading)]
    for line, cells in reversed(rows):
        first, *others = filter(None, cells)
        who = [cells[index] for index in personal if index < len(cells) and cells[index]]
        if cells == headings:
            roster.skip(line, cells, "the headings come again")
        elif why := _NOT_STUDENTS.get(first.casefold()):
            roster.skip(line, cells, why)
        elif first.startswith("```") or not re.search(r"\w", "".join(cells)):
            roster.skip(line, cells, "it names nobody")
        elif line in players:
            kept.append((line, cells))
        elif is_summary(cells, not kept) or (who and not kept and is_summary(who, True)):
            roster.skip(line, cells, "it is a total")
        elif is_table and not (kept or others) and " " in first and _FOOTER.match(first):
            roster.skip(line, cells, "it is a note under the table")
        else:
            kept.append((line, cells))
    return kept[::-1]


def _has_accounts(
    table: list[tuple[int, Cells]], column: str, is_asked_for: bool, roster: Roster
) -> bool:
    """Whether the column's cells are to be the players' public names."""
    cells = [(line, row[column]) for line, row in table if column in row]
    bad = [(line, cell) for line, cell in cells if not account_in(cell)]
    is_for_players = is_one_of(column, PLAYER_HEADINGS)
    if len(bad) == len(cells):
        return False
    if bad:
        line, cell = bad[0]
        if is_for_players:
            try:
                parse_name(cell)
            except Refusal as refusal:
                raise ValueError(f"line {line}: {refusal}") from None
        roster.notes.append(
            f"Did not take {quoted(column)}: {quoted(cell)} on line {line} is not an account name."
        )
        return False
    if _has_numbers(table, column):
        if is_asked_for or is_for_players:
            return True
        roster.notes.append(
            f"Did not take {quoted(column)}, which looks like student numbers: "
            "they would be public. --column takes it all the same."
        )
        return False
    if is_asked_for:
        return True
    if is_part_of_name(column):
        return False
    if not is_one_of(column, SHARED_HEADINGS):
        return True
    if is_one_of(column, ["name"]) and any(map(is_part_of_name, roster.columns)):
        return False  # Beside `Surname`, this has first names.
    distinct_rows = {str(row).casefold() for _, row in table if column in row}
    return len({cell.lower() for _, cell in cells}) == len(distinct_rows)


def _has_numbers(table: list[tuple[int, Cells]], column: str) -> bool:
    """Whether it has student numbers, by its heading, its cells or a twin such as `Student ID`."""
    rows = [row for _, row in table if column in row]
    numbered = list(filter(is_number_heading, {name for row in rows for name in row}))
    return are_student_numbers([row[column] for row in rows]) or any(
        row[column].casefold() == row.get(name, "").casefold() for row in rows for name in numbered
    )


def _warn_of_numbers(table: list[tuple[int, Cells]], column: str, roster: Roster) -> None:
    cells = (row.get(column, "") for _, row in table)
    if _has_numbers(table, column) or any(map(may_be_student_number, cells)):
        roster.notes.append(
            f"Warning: {quoted(column)} looks like student numbers, and they become public."
        )


def _add_people(table: list[tuple[int, Cells]], chosen: str | None, roster: Roster) -> None:
    columns = person_columns([cells for _, cells in table], [chosen] if chosen else [])
    roster.person_columns = list(dict.fromkeys([*columns.names, *columns.marks]))
    seen: dict[str, list[Person]] = {}
    for line, cells in table:
        person = Person(line, cells, columns.identity(cells))
        given = account_in(cells.get(chosen or "", ""))
        if roster.account_column:
            person.account = given
        elif given and are_student_numbers([given]):
            person.number = given
        identity = person.identity
        keys = [f"account {person.account}"] if person.account else identity.keys
        if not keys:
            roster.skip(line, list(cells.values()), "it names nobody")
        elif earlier := _repeated(person, [p for key in keys for p in seen.get(key, ())]):
            roster.skip(line, list(cells.values()), f"the same person is on line {earlier.line}")
        else:
            roster.people.append(person)
            for key in {*keys, *identity.keys}:
                sharing = seen.setdefault(key, [])
                sharing[:] = [*sharing[-20:], person]  # The bound keeps a huge roster quick.
        if len(roster.people) > MAX_ENTRANTS:
            raise ValueError(f"line {line}: a tournament takes {MAX_ENTRANTS:,} entrants at most")


def _repeated(person: Person, others: list[Person]) -> Person | None:
    """The earlier row about the same person, if any. Raises ValueError where that is in doubt."""
    mine = person.identity
    for other in others:
        theirs = other.identity
        if _details(person) == _details(other):
            return other
        where = f"line {person.line}: "
        is_contradicted = any(theirs.marks.get(k, mark) != mark for k, mark in mine.marks.items())
        is_marked = bool(set(mine.marks.values()) & set(theirs.marks.values()))
        if is_marked and not is_contradicted and not mine.has_other_name(theirs):
            return other
        if person.account:
            raise ValueError(
                f"{where}{person.account} is on line {other.line} too, with other details: "
                "two players cannot share a name"
            )
        if not is_contradicted or (is_marked and mine.name and mine.name == theirs.name):
            shared = "address or number, but other details" if is_marked else "name"
            raise ValueError(
                f"{where}line {other.line} has the same {shared}: delete one of the rows, "
                "or give each an e-mail address or ID of its own"
            )
    return None


def _details(person: Person) -> Cells:
    """A form that is sent twice has two times."""
    return {name: cell.casefold() for name, cell in person.cells.items() if not _TIME.search(name)}
