"""Giving each person on a roster their row in the file of tokens: their old one, or a new one."""

from collections.abc import Container

from busyaces.text import quoted
from busyaces_client.people.headings import roles_in
from busyaces_client.people.identity import (
    PeopleIndex,
    Person,
    PersonColumns,
    key_of,
    names_differ,
)
from busyaces_client.people.names import Pseudonyms
from busyaces_client.people.roster import Roster
from busyaces_client.people.token_file import Entry, Tokens, own_name

_MOST_CANDIDATES = 50  # The bound keeps a huge file quick, if all its rows share a cell.


def seat(
    roster: Roster, tokens: Tokens, pseudonyms: Pseudonyms, known: Container[str]
) -> list[Entry]:
    """Each person's row, updated or added. `known` has the entrants. Any doubt is a ValueError."""
    old_rows = _OldRows(roster, tokens).rows()
    in_file = tokens.by_player()
    claimed = set(old_rows.values())
    kept = {column: own_name(column) for column in roster.columns}
    teams: dict[str, str] = {}
    rows: dict[Person, Entry] = {}
    for members in roster.entrants():
        first = members[0]
        earlier = {old_rows[person].player for person in members if person in old_rows} - {""}
        invented = [] if first.account else roster.pseudonyms_of(first, pseudonyms)
        player = min(earlier, default=first.account) or next(
            (name for name in invented if name in known), invented[0]
        )
        is_split = teams.setdefault(player, first.team) != first.team
        if len(earlier) > 1 or is_split or (first.team and not earlier and player in in_file):
            raise ValueError(
                f"line {first.line}: the team {quoted(first.team)} does not have the members that "
                f"{player} has in the file of tokens: delete the rows there of those who have "
                "moved, list one who has stayed, or give a new team a name of its own"
            )
        spare = [entry for entry in in_file.get(player, ()) if entry not in claimed]
        for person in members:
            entry = old_rows.get(person) or (spare.pop() if spare and not earlier else Entry(""))
            entry.player = player
            # A blank cell wipes nothing, since the old value may be all that says who this is.
            entry.cells |= {kept[c]: text for c, text in person.cells.items() if text and c in kept}
            rows[person] = entry
    tokens.add_columns(kept.values())
    seated = [rows[person] for person in roster.people]
    tokens.entries = list(dict.fromkeys([*tokens.entries, *seated]))
    return seated


class _OldRows:
    """Finds the row that a person has already: by an ID, user name or address, or else by name."""

    def __init__(self, roster: Roster, tokens: Tokens) -> None:
        self._roster = roster
        also = roster.person_columns if roles_in(tokens.columns) else tokens.columns
        columns = PersonColumns(tokens.columns, [entry.cells for entry in tokens.entries], also)
        self._entries: dict[Person, Entry] = {}
        for entry in tokens.entries:
            old = columns.person(0, entry.cells)
            old.account = entry.player
            old.name = old.name if old.keys != [entry.player] else entry.player
            self._entries[old] = entry
        self._index = PeopleIndex(self._entries)
        self._owners: dict[Person, Person] = {}

    def rows(self) -> dict[Person, Entry]:
        people = self._roster.people
        for find in (self._by_ids, self._by_name_alone):
            found = set(self._owners.values())
            for person in people:
                old = None if person in found else find(person)
                if old and self._owners.setdefault(old, person) is not person:
                    raise _doubt(person, old)
        return {person: self._entries[old] for old, person in self._owners.items()}

    def _by_ids(self, person: Person) -> Person | None:
        sharing = [self._index.by_key[key][:_MOST_CANDIDATES] for key in person.ids.values()]
        candidates = {old for group in sharing for old in group}
        if seated := self._index.by_account[person.account]:
            if len(seated) > 1 or person.team:
                candidates = {old for old in candidates if old.account == person.account}
            elif person.contradicts(seated[0]) and _may_be_another(person, seated[0]):
                raise _doubt(person, seated[0])
            else:
                return seated[0]
        if not candidates:
            return None
        best, *others = sorted(candidates, key=lambda old: -_agreements(person, old))
        agreements = _agreements(person, best)
        is_weak = agreements == 1 and _may_be_another(person, best)
        if is_weak or (others and _agreements(person, others[0]) == agreements):
            raise _doubt(person, best)
        return best

    def _by_name_alone(self, person: Person) -> Person | None:
        namesakes = [
            old
            for old in self._index.by_name[key_of(person.name)][:_MOST_CANDIDATES]
            if old not in self._owners and person.account in (None, old.account)
        ]
        if not namesakes:
            return None
        is_unique = len(namesakes) == len(self._roster.named(person.name)) == 1
        if not is_unique or person.contradicts(namesakes[0]):
            raise _doubt(person, namesakes[0])
        return namesakes[0]


def _may_be_another(person: Person, old: Person) -> bool:
    """People change a part of their name. But a short number may be only a place in a list."""
    is_short = any(key.isdigit() and len(key) < 4 for key in {*person.keys} & {*old.keys})
    is_unlike = set(key_of(person.name).split()).isdisjoint(key_of(old.name).split())
    return names_differ(person.name, old.name) and (is_short or is_unlike)


def _agreements(person: Person, old: Person) -> int:
    has_same_name = bool(person.name) and key_of(person.name) == key_of(old.name)
    return len({*person.ids.values()} & {*old.keys}) + has_same_name


def _doubt(person: Person, old: Person) -> ValueError:
    return ValueError(
        f"line {person.line}: it is not clear whether this is {old.account or 'a row of the file'} "
        f"({quoted(f'{old.name} {old.id}'.strip())}). If it is, give both the same name and ID or "
        "address, in the roster and in the file of tokens. If not, give this person an ID of their "
        "own, and a new account name in a column headed player"
    )
