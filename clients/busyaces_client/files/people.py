"""Who a row of a roster is about, whatever its columns are called and however they are ordered."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from busyaces_client.files.roster_table import plain_heading

Cells = dict[str, str]  # By the column's name. Blank cells are left out.

ADDRESS = re.compile(r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)*")

_NAME = re.compile(
    r"(your|student|participant|whatisyour)?(full|display|preferred|sortable)?names?"
    r"|(student|participant|pupil|person|member)s?|nom(bre)?|nome|naam|имя|фио|姓名|氏名"
)
_PART_OF_NAME = re.compile(
    r"(your|student)?((first|last|given|family|sur|fore)names?|first|last)"
    r"|(vor|nach|familien)name|prénom|nomdefamille|apellidos?|cognome|фамилия"
)
_MAIL = re.compile(r"(your|student|school)?e?mail(address?e?)?")
_NUMBER = re.compile(
    r"(sis|student|user|github|orgdefined|school|university|candidate|your)*"
    r"(id|identifier|number|no)+|[sup]id|matri[ck]\w*"
)
_LOGIN = re.compile(r"(sis|github|gitlab|your)?(login|user|net|account|handle)(name|id)?")
_SOMEBODY_ELSES = re.compile("teacher|tutor|instructor|parent|guardian|advis[eo]r|partner")


@dataclass(frozen=True)
class Identity:
    name: str  # Its words in alphabetical order, so that `Birch, Tom` is `Tom Birch`.
    initials: str
    marks: dict[str, str]  # What only one person has, such as an address, by its kind.

    @property
    def keys(self) -> list[str]:
        """What to look this person up by, the surest first."""
        return [*self.marks.values(), *([f"name {self.name}"] if self.name else [])]

    def likeness(self, other: "Identity") -> int:
        """Above 0 for the same person. A name alone decides only if nothing else can."""
        shared = set(self.marks.values()) & set(other.marks.values())
        if self.name != other.name and all(mark.startswith("number ") for mark in shared):
            return 0  # A short number may be only a place in a list.
        same = len(shared)
        different = sum(other.marks.get(kind, mark) != mark for kind, mark in self.marks.items())
        if not same:
            return int(not different and bool(self.name) and self.name == other.name)
        if self.name and other.name:
            same += self.name == other.name
            different += self.has_other_name(other)
        return 2 + same - different if same >= different else 0

    def has_other_name(self, other: "Identity") -> bool:
        shared = set(self.name.split()) & set(other.name.split())
        return bool(self.name and other.name and not shared)


@dataclass
class PersonColumns:
    """The columns that say who somebody is."""

    names: list[str]
    marks: dict[str, str]  # The kind of mark in each column.

    def identity(self, cells: Mapping[str, str]) -> Identity:
        written = " ".join(cells.get(column, "") for column in self.names)
        words = re.findall(r"[^\s,.;<>()\"-]+", _folded(ADDRESS.sub("", written)))
        marks = {
            kind: mark
            for column, kind in self.marks.items()
            if (mark := _mark(kind, cells.get(column, "")))
        }
        letters = [word[0] for word in words if word[0].isalpha()]
        return Identity(" ".join(sorted(words)), "".join(letters[:1] + letters[1:][-1:]), marks)


def is_about_people(heading: str) -> bool:
    plain = plain_heading(heading)
    return any(kind.fullmatch(plain) for kind in (_NAME, _PART_OF_NAME, _MAIL, _NUMBER, _LOGIN))


def is_number_heading(heading: str) -> bool:
    return bool(_NUMBER.fullmatch(plain_heading(heading)))


def is_part_of_name(heading: str) -> bool:
    return bool(_PART_OF_NAME.fullmatch(plain_heading(heading)))


def person_columns(rows: Sequence[Cells], also_names: Iterable[str] = ()) -> PersonColumns:
    """Addresses are known by their look, and the rest by their headings."""
    values: dict[str, list[str]] = {}
    for cells in rows:
        for column, cell in cells.items():
            values.setdefault(column, []).append(cell)
    names, addresses, others = [], [], {}
    for column, filled in values.items():
        plain = plain_heading(column)
        if _NAME.fullmatch(plain) or _PART_OF_NAME.fullmatch(plain):
            names.append(column)
        if _SOMEBODY_ELSES.search(plain) or (len(filled) > 3 and len(set(filled)) == 1):
            continue
        if sum(bool(ADDRESS.search(cell)) for cell in filled) * 2 >= len(filled):
            addresses.append(column)
        elif _LOGIN.fullmatch(plain) and not _NUMBER.fullmatch(plain):
            others[column] = f"login {plain}"
        elif _NUMBER.fullmatch(plain) and not _counts_rows(filled):
            others[column] = f"number {plain}"
    addresses.sort(key=lambda column: not _MAIL.fullmatch(plain_heading(column)))
    marks = dict.fromkeys(addresses[:1], "address") | others
    return PersonColumns(names or [column for column in also_names if column not in marks], marks)


def _counts_rows(cells: list[str]) -> bool:
    """A column that runs 1, 2, 3 gives people other numbers when the rows are sorted anew."""
    return all(cell == str(number) for number, cell in enumerate(cells, 1))


def _mark(kind: str, cell: str) -> str | None:
    if kind == "address":
        found = ADDRESS.search(cell)
        return found and found[0].casefold()
    # A spreadsheet drops leading zeros, adds `.0` or commas, and rounds long numbers to `1.2E+11`.
    mark = re.sub(r"\.0+$|[\s,']", "", cell.casefold()).lstrip("0")
    if re.fullmatch(r"\W*|#.*[!?]|#?n/?a|nan|none|null|unknown|tb[ad]|[\d.]+e\+\d+", mark):
        return None
    # Short numbers of different kinds would often be equal by chance.
    return f"{kind} {mark}" if mark.isdigit() and len(mark) < 4 else mark


def _folded(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
