"""Putting marks into one column of a gradebook, and leaving every other byte as it was."""

import re
from collections.abc import Callable, Iterator, Sequence

from busyaces.text import counted, quoted
from busyaces_client.files.tables import TextTable
from busyaces_client.people.entrants_file import PLAYED
from busyaces_client.people.marks import Grade, written
from busyaces_client.people.roster import Roster
from busyaces_client.people.roster_layout import find_column

_LINE_END = re.compile(r"\r\n?|\n")
_DECIMAL = re.compile(r"[0-9]+([.,])[0-9]{1,2}")
_MAX_HEADINGS_SHOWN = 50


class Gradebook:
    """Raises ValueError if marks cannot go into that column."""

    def __init__(self, roster: Roster, column: str) -> None:
        if not isinstance(roster.table, TextTable):
            raise ValueError("--into cannot write a workbook: export the gradebook as CSV")
        self._table = roster.table
        names = roster.headings
        try:
            self._column = find_column(names, column)
        except ValueError as error:
            shown = [f"{n} {quoted(name, 80)}" for n, name in enumerate(names, 1)]
            known = ", ".join(shown[:_MAX_HEADINGS_SHOWN])
            raise ValueError(f"{error}: give a heading or its number, from {known}") from None
        self._index = names.index(self._column)
        headings = dict(self._table.rows()).get(roster.heading_line, [])
        if column in headings and headings.count(column) > 1:
            raise ValueError(f"several columns are called {quoted(column)}: give a number, from 1")
        if self._column in (*roster.person_columns, roster.account_column):
            raise ValueError(f"the column {quoted(self._column)} says who people are: name another")
        self.out_of = self._stated_maximum(roster)

    def _stated_maximum(self, roster: Roster) -> float | None:
        """Canvas has it in a row, Moodle in a column, and the others in the heading."""
        rows = (row for _, row in self._table.rows() if len(row) > self._index)
        maximums = [name for name in roster.headings if name.lower() == "maximum grade"]
        cells = [
            *(row[self._index] for row in rows if row[0].strip() == "Points Possible"),
            *(person.cells.get(column, "") for column in maximums for person in roster.people),
            *re.findall(r"(?:Total Pts|MaxPoints):(.*)", self._column),
        ]
        numbers = (re.search(r"[0-9]+(?:[.,][0-9]+)?", cell) for cell in cells)
        return next((float(found[0].replace(",", ".")) for found in numbers if found), None)

    def with_marks(self, grades: Sequence[Grade], tell: Callable[[str], None]) -> bytes:
        """Whoever has no games keeps what their cell has, such as Canvas's `EX` for excused."""
        marks: dict[int, str] = {}
        replaced = 0
        point = self._decimal_point()
        for grade in grades:
            person, mark = grade.student.person, written(grade.mark).replace(".", point)
            old = person.cells.get(self._column, "")
            is_filled = any(map(str.isalnum, old))
            if is_filled and grade.status != PLAYED:
                who = quoted(person.name or person.id)
                tell(f"{who} keeps the {quoted(old)} that the gradebook has: {grade.status}.")
            elif mark:
                marks[person.line] = mark
                replaced += is_filled and old != mark
        if replaced:
            cells = counted(replaced, "cell")
            tell(f"Marks take the place of what {quoted(self._column)} had in {cells}.")
        encoding = self._table.saved_as.encoding
        text = self._table.data.decode(encoding)
        return "".join(self._pieces(text, marks)).encode(encoding)

    def _decimal_point(self) -> str:
        """A platform that writes `10,00` expects the same back."""
        cells = (cell for _, row in self._table.rows() for cell in row)
        points = {found[1] for cell in cells if (found := _DECIMAL.fullmatch(cell))}
        return "," if points == {","} else "."

    def _pieces(self, text: str, marks: dict[int, str]) -> Iterator[str]:
        """`marks` is by a row's last line. The `csv` module cannot say how a cell was quoted."""
        separator = self._table.saved_as.separator
        rest = rf"[^{re.escape(separator)}\r\n\x1a]*"
        field = re.compile(
            rf'(\ufeff* *(?:"[^"]*")*{rest})({re.escape(separator)}|\r\n?|\n|\x1a|\Z)'
        )
        line, cells = 1, []
        for cell, end in (found.groups() for found in field.finditer(text)):
            cells.append(cell)
            line += len(_LINE_END.findall(cell))
            if end == separator:
                continue
            if mark := marks.pop(line, None):
                cells += [""] * (self._index + 1 - len(cells))
                is_quoted = cells[self._index].lstrip().startswith('"') or separator in mark
                cells[self._index] = f'"{mark}"' if is_quoted else mark
            yield separator.join(cells) + end
            line, cells = line + (end != "\x1a"), []
