"""The people on a class list, a gradebook, a file of tokens or an earlier `entrants.csv`."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from busyaces.game.errors import Refusal
from busyaces.text import quoted
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces.values import parse_name
from busyaces_client.files.sheets import Row
from busyaces_client.files.tables import MAX_TABLE_BYTES, UserTable, notes_on, read_table
from busyaces_client.people.headings import (
    ALSO_NAMES,
    NOT_STUDENTS,
    SUMMARY,
    Role,
    plain_heading,
    roles_in,
)
from busyaces_client.people.identity import (
    ADDRESS,
    PeopleIndex,
    Person,
    PersonColumns,
    key_of,
    names_differ,
)
from busyaces_client.people.names import Pseudonyms, account_in
from busyaces_client.people.roster_layout import (
    column_names,
    find_column,
    find_headings,
    require_no_headings,
    shown,
    tidy_rows,
)
from busyaces_client.people.token_file import (
    MAX_TOKEN_FILE_BYTES,
    has_token_headings,
    is_as_written,
)

_TOKEN = re.compile(r"k[0-9a-f]{32}")  # The organiser may have copied one into another column.
_NOTE = re.compile(r"(?=.*[\d:])(?=.* )[^@]*$")  # Several words, and unlike any name.
_ENTRANTS_HEADINGS = {"player", "source", "status"}


@dataclass
class Roster:
    table: UserTable  # Whole, so that it can be given back with marks in it.
    heading_line: int = 0  # 0 if it has no headings.
    headings: list[str] = field(default_factory=list)  # A distinct name for each column.
    columns: list[str] = field(default_factory=list)  # Those to copy beside tokens or marks.
    account_column: str | None = None
    person_columns: list[str] = field(default_factory=list)  # Those that tell people apart.
    people: list[Person] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)  # Lines, each with its reason.
    notes: list[str] = field(default_factory=list)

    def match(self, text: str) -> list[Person]:
        """Everybody who has this as an ID, a user name, an address or an account."""
        return self.index.by_key[key_of(text)] or self.index.by_account[text.lower()]

    def named(self, name: str) -> list[Person]:
        return self.index.by_name[key_of(name)]

    def entrants(self) -> list[list[Person]]:
        """The members of each team, and each of the others alone."""
        teams: dict[object, list[Person]] = {}
        for person in self.people:
            team = ("team", person.team.casefold()) if person.team else person.account or person
            teams.setdefault(team, []).append(person)
        return list(teams.values())

    def players(self, pseudonyms: Pseudonyms) -> dict[Person, str]:
        return {
            person: person.account or self.pseudonyms_of(person, pseudonyms)[0]
            for person in self.people
        }

    def pseudonyms_of(self, person: Person, pseudonyms: Pseudonyms) -> list[str]:
        """Their own comes first, and then those that a list with fewer columns would give."""
        if person.team:
            return [pseudonyms.name_for_team(person.team)]
        own = [key for key in person.keys if len(self.index.by_key[key]) == 1]
        return list(map(pseudonyms.name_for, own or [str([*person.ids, *person.keys])]))

    @cached_property
    def index(self) -> PeopleIndex:
        return PeopleIndex(self.people)


def read_roster(
    data: bytes,
    column: str | None = None,
    *,
    team: str | None = None,
    pseudonyms: bool = False,
    encoding: str | None = None,
) -> Roster:
    """Each row is a person or is listed as skipped. Any doubt raises ValueError with its remedy.

    `column` has the account names. It and `team` are headings, or numbers from 1.
    """

    def is_heading(cell: str) -> bool:
        return plain_heading(cell) == plain_heading(column) if column else bool(roles_in([cell]))

    is_token_file = is_as_written(data)
    table = read_table(
        data,
        is_heading,
        encoding=encoding,
        separator="," if is_token_file else None,
        most_bytes=MAX_TOKEN_FILE_BYTES if is_token_file else MAX_TABLE_BYTES,
    )
    roster = Roster(table, notes=notes_on(table))
    reader = _Reader(roster, column)
    reader.choose_accounts(column, pseudonyms)
    reader.add_people(team and find_column(roster.headings, team))
    if not roster.people:
        raise ValueError(f"a roster has 1 to {MAX_ENTRANTS:,} players, and this has 0")
    roster.skipped.sort()
    return roster


class _Reader:
    def __init__(self, roster: Roster, column: str | None) -> None:
        self._roster = roster
        headings, rows = self._find_body(column)
        names = column_names(headings, max((len(cells) for _, cells in rows), default=0))
        # In the program's own files, a `player` that comes twice is a team.
        has_tokens = has_token_headings(headings)
        self._is_ours = has_tokens or set(map(plain_heading, headings)) >= _ENTRANTS_HEADINGS
        hidden = {n for n in names if has_tokens and re.search(r"(?i)\btokens?\b|^existing$", n)}
        self._seated = {line for line, cells in rows if has_tokens and {"yes", "no"} & {*cells}}
        table = [
            {
                n: _TOKEN.sub("", c)
                for n, c in zip(names, cells, strict=False)
                if c and n not in hidden
            }
            for _, cells in rows
        ]
        used = {name for cells in table for name in cells} | set(headings)
        roster.headings = names
        roster.columns = [name for name in names if name in used and name not in hidden]
        given = [find_column(names, column)] if column else []
        self._columns = PersonColumns(names, table, given if headings or given else roster.columns)
        roster.person_columns = [*self._columns.names, *self._columns.ids]
        self._rows = [
            self._columns.person(line, cells) for (line, _), cells in zip(rows, table, strict=True)
        ]

    def _find_body(self, column: str | None) -> tuple[list[str], list[Row]]:
        """The headings, if any, and the rows under them."""
        rows = []
        for line, cells in tidy_rows(self._roster.table):
            if cells[0].startswith(("# ", "```")) or not any(map(str.isalnum, "".join(cells))):
                self._skip(line, cells, "it names nobody")
            else:
                rows.append((line, cells))
        heading_line, headings = find_headings(rows, column) or (0, [])
        if rows and not headings and not column:
            require_no_headings(rows, self._roster.table)
            self._roster.notes.append(f"Found no headings, so {shown(rows[0][1])} is a person.")
        self._roster.heading_line = heading_line
        body = []
        for line, cells in rows:
            if line < heading_line:
                self._skip(line, cells, "it is above the headings")
            elif cells != headings:
                body.append((line, cells))
            elif line > heading_line:
                self._skip(line, cells, "the headings come again")
        return headings, body

    def choose_accounts(self, column: str | None, pseudonyms: bool) -> None:
        """Set aside the rows that are nobody, and see whether the rest have account names."""
        roster = self._roster
        players = [name for name, role in self._columns.roles.items() if role is Role.PLAYER]
        chosen = find_column(roster.headings, column) if column else next(iter(players), "")
        kept: list[Person] = []
        for person in reversed(self._rows):
            if why := self._why_nobody(person, chosen, is_last=not kept):
                self._skip(person.line, list(person.cells.values()), why)
            else:
                kept.append(person)
        self._rows = kept[::-1]
        named = [(person, person.cells[chosen]) for person in self._rows if chosen in person.cells]
        if pseudonyms or not any(account_in(cell) for _, cell in named):
            for person, cell in named:
                person.name = person.name or cell
            return
        for person, cell in named:
            try:
                person.account = parse_name(cell)
            except Refusal as refusal:
                raise ValueError(f"line {person.line}: {refusal}") from None
        roster.account_column = chosen
        if chosen in players or roster.columns == [chosen]:
            roster.columns.remove(chosen)

    def _why_nobody(self, person: Person, chosen: str, is_last: bool) -> str | None:
        account = person.cells.get(chosen, "")
        if person.line in self._seated:
            return None
        if self._is_ours and account == "-":
            return "it counts for nobody"
        who = [c for name, c in person.cells.items() if name in self._columns.roles]
        if not who:
            return "it names nobody"
        for name, why in NOT_STUDENTS.items():
            if re.fullmatch(name, key_of(person.name)):
                return why
        words = [cell for cell in person.cells.values() if cell[:1].isalpha() or "@" in cell]
        if is_last and len(words) == 1 and SUMMARY.fullmatch(words[0]):
            if not self._is_ours and (account_in(account) or words[0].lower() in ALSO_NAMES):
                raise ValueError(
                    f"line {person.line}: {quoted(words[0])} may be a total or a player: "
                    "delete the row, or move it up"
                )
            return "it is a total"
        is_alone = len(person.cells) == 1 and len(self._roster.columns) > 1
        if is_alone and not account and _NOTE.match(who[0]):
            return "it is a note"
        if not (person.ids or person.name or account):
            raise ValueError(
                f"line {person.line}: {shown(who)} is no address or ID: mend or delete the row"
            )
        return None

    def add_people(self, team_column: str | None) -> None:
        roster = self._roster
        seen: dict[tuple[str, str], Person] = {}
        entrants: dict[object, Person] = {}
        for person in self._rows:
            person.team = person.cells.get(team_column or "", "")
            self._require_one_person(person)
            keys = list(person.ids.items()) or [("", f"{key_of(person.name)} {person.account}")]
            if earlier := next((seen[key] for key in keys if key in seen), None):
                _require_same(person, earlier)
                why = f"the same person is on line {earlier.line}"
                self._skip(person.line, list(person.cells.values()), why)
                continue
            seen |= dict.fromkeys(keys, person)
            roster.people.append(person)
            entrants.setdefault(person.team.casefold() or person.account or person, person)
            if len(entrants) > MAX_ENTRANTS:
                most = f"a tournament takes {MAX_ENTRANTS:,} entrants at most"
                raise ValueError(f"line {person.line}: {most}")
        self._share_accounts()

    def _require_one_person(self, person: Person) -> None:
        who = [person.cells.get(column, "") for column in self._roster.person_columns]
        places = who if self._roster.heading_line else [" ".join(who)]
        if any(len(set(ADDRESS.findall(text.casefold()))) > 1 for text in places):
            raise ValueError(
                f"line {person.line}: {shown(who)} has several addresses: "
                "put each person on a line of their own, under a heading such as email"
            )

    def _share_accounts(self) -> None:
        """Give a team's account to all its members, and to nobody else."""
        owners: dict[str, Person] = {}
        for members in self._roster.entrants():
            first = next((person for person in members if person.account), None)
            if not (first and first.account):
                continue
            owner = owners.setdefault(first.account, first)
            for person in members:
                if person.account not in (None, first.account):
                    raise ValueError(
                        f"line {person.line}: the team {quoted(person.team)} is both "
                        f"{first.account} and {person.account}: give its rows one name"
                    )
                if person is not owner and not (self._is_ours or (first.team and owner is first)):
                    raise ValueError(
                        f"line {person.line}: {first.account} is on line {owner.line} too, with "
                        "other details: rename one, or give --team if they are a team"
                    )
                person.account = first.account

    def _skip(self, line: int, cells: list[str], why: str) -> None:
        self._roster.skipped.append((line, f"{shown([_TOKEN.sub('', c) for c in cells])}: {why}"))


def _require_same(person: Person, earlier: Person) -> None:
    """Two rows share an ID or, lacking any, a name. They may be a form that was sent twice."""
    if person.account != earlier.account or person.team.casefold() != earlier.team.casefold():
        clash = "is the same person, with another player or team"
    elif person.account:
        if not person.contradicts(earlier):
            return
        clash = "has the same player, but other details"
    elif not person.ids:
        clash = "has the same name"
    elif person.contradicts(earlier) or names_differ(person.name, earlier.name):
        clash = "has the same address or number, but other details"
    else:
        return
    raise ValueError(
        f"line {person.line}: line {earlier.line} {clash}: delete one of the rows, "
        "or give each an e-mail address or ID of its own"
    )
