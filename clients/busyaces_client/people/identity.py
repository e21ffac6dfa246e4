"""Who a row is about, in a form that survives platforms and spreadsheets."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from busyaces_client.people.headings import Role, plain_heading, roles_in

Cells = dict[str, str]  # By the column's name. Blank cells are left out.

ADDRESS = re.compile(r"(?<![\w.+'-])\w[\w.+'-]*@[\w-]+(?:\.[\w-]+)*")

# Brightspace writes `#123`, and `="0123"` or `'0123` keeps a spreadsheet from dropping the zero.
_WRAPPING = "#='\" "
_NUMBER = re.compile(r"(?:participant\w* )?(\d{1,3}(?:[,.' ]\d{3})+|\d+)(?:[,.]0+)?")
_SCIENTIFIC = re.compile(r"(\d)[,.]?(\d*)e\+(\d{1,2})")
_WORD_FOR_PARTICIPANT = re.compile(r"^\D{6,}(?=\d+$)")  # Moodle has it in the teacher's language.
# What stands for a missing ID, and a long one that a spreadsheet has rounded to `1.2E+11`.
_NO_ID = re.compile(r"\W*|#\S*[!?]|#?n/?a|nan|inf|none|null|unknown|anonymous|tb[ad]|[\d.,]+e\+\d+")


def key_of(text: str) -> str:
    """The same for all the ways to write one ID, address or name: `Fry, Al` is `al fry`."""
    text = text.casefold()
    if address := ADDRESS.search(text):
        return address[0]
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).strip(_WRAPPING)
    if number := _NUMBER.fullmatch(text):
        return re.sub(r"\D", "", number[1]).lstrip("0")
    return " ".join(sorted(set(text.replace(",", " ").split())))


@dataclass(eq=False)
class Person:
    line: int  # The number of the row in the table.
    cells: Cells
    name: str
    id: str  # The steadiest of their IDs, user names and addresses, as it is written.
    ids: dict[str, str]  # The key of each of those, by its column, in that order.
    account: str | None = None  # The name that the roster gives them, if it is to be used.
    team: str = ""

    @property
    def keys(self) -> list[str]:
        """What to look this person up by. A name serves only where there is nothing else."""
        return list(self.ids.values()) or list(filter(None, [key_of(self.name) or self.account]))

    def contradicts(self, other: "Person") -> bool:
        return any(other.ids.get(column, key) != key for column, key in self.ids.items())


def names_differ(one: str, other: str) -> bool:
    """Whether each has a word that the other lacks. Siblings may share a surname and an address."""
    mine, theirs = (set(re.sub(r"[^\w ]", "", key_of(name)).split()) for name in (one, other))
    return bool(mine - theirs and theirs - mine)


def is_made_of(label: str, name: str) -> bool:
    """Whether the words of a name make up half of a label or more, as `Al Fry` does of `fryal`."""
    rest = letters = re.sub(r"[\W_]", "", key_of(label))
    for word in sorted(re.findall(r"[^\W_]+", key_of(name)), key=len, reverse=True):
        rest = rest.replace(word, "", 1)
    return 2 * len(rest) <= len(letters)


class PeopleIndex:
    """The people of a roster or of a file of tokens, by whatever they can be looked up by."""

    def __init__(self, people: Iterable[Person]) -> None:
        self.by_key: defaultdict[str, list[Person]] = defaultdict(list)
        self.by_name: defaultdict[str, list[Person]] = defaultdict(list)
        self.by_account: defaultdict[str | None, list[Person]] = defaultdict(list)
        for person in people:
            for key in set(person.keys):
                self.by_key[key].append(person)
            if person.name:
                self.by_name[key_of(person.name)].append(person)
            if person.account:
                self.by_account[person.account].append(person)


class PersonColumns:
    """The columns of a table that say who somebody is."""

    def __init__(self, headings: list[str], rows: Sequence[Cells], also: Iterable[str]) -> None:
        """`also` has columns that hold names, unless their headings are known."""
        roles = {headings[index]: role for index, role in roles_in(headings).items()}
        self.roles = dict.fromkeys(also, Role.NAME) | roles
        if Role.ADDRESS not in roles.values():
            self.roles |= dict.fromkeys(_own_addresses(rows, self.roles)[:1], Role.ADDRESS)
        self.names = [column for column, role in self.roles.items() if role is Role.NAME]
        self.ids = sorted(
            (column for column, role in self.roles.items() if role < Role.NAME),
            key=lambda column: (self.roles[column], plain_heading(column)),
        )

    def person(self, line: int, cells: Cells) -> Person:
        ids = {c: key for c in self.ids if c in cells and (key := self._id_in(c, cells[c]))}
        name = " ".join(cells[column] for column in self.names if column in cells)
        written = next((cells[column] for column in ids), "")
        if address := ADDRESS.search(name):  # As in `Al Fry <al@example.org>`.
            ids.setdefault("address", address[0].casefold())
            name, written = ADDRESS.sub("", name).strip(' <>(),;"'), written or address[0]
        return Person(line, cells, name, written, ids)

    def _id_in(self, column: str, cell: str) -> str:
        role, text = self.roles[column], cell.casefold()
        if role is Role.PARTICIPANT:
            text = _WORD_FOR_PARTICIPANT.sub("", text)
        number = _SCIENTIFIC.fullmatch(text)
        if number and len(number[2]) == int(number[3]):  # No digit was lost.
            text = number[1] + number[2]
        is_missing = _NO_ID.fullmatch(text) or (role is Role.ADDRESS and not ADDRESS.search(text))
        return "" if is_missing else key_of(text)


def _own_addresses(rows: Sequence[Cells], known: Mapping[str, Role]) -> list[str]:
    """The other columns in which most rows have an address of their own, unlike a tutor's."""
    found: dict[str, set[str]] = {}
    for cells in rows:
        for column, cell in cells.items():
            if "@" in cell and column not in known and ADDRESS.search(cell):
                found.setdefault(column, set()).add(cell)
    return [column for column, addresses in found.items() if len(addresses) * 2 > len(rows)]
