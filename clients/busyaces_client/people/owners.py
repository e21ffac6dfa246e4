"""Whose on a roster a hand-in is. `judge`, `tournament run` and `grades` all go by this."""

from collections import Counter
from collections.abc import Iterable

from busyaces.text import quoted
from busyaces_client.people.entrants_file import GONE, NOBODY, HandInRow
from busyaces_client.people.identity import Person, key_of, names_differ
from busyaces_client.people.platforms import fields_in
from busyaces_client.people.roster import Roster


class Owners:
    """A whole name serves only where there are no IDs to compare, and one sender has it."""

    def __init__(self, roster: Roster, rows: Iterable[HandInRow]) -> None:
        self.notes: set[str] = set()
        self._roster = roster
        sent = [r for r in rows if r.source and r.status != GONE and NOBODY not in (r.player, r.id)]
        senders = {(key_of(row.name), row.id or row.player or row.name) for row in sent}
        self._senders = Counter(name for name, _ in senders)
        self._lists_own_ids = any(map(self._by_id, filter(_has_own_id, sent)))

    def of(self, row: HandInRow) -> list[Person]:
        """Anything but one person is a `question`."""
        found, named = self._by_id(row), self._roster.named(row.name)
        is_comparable = row.id and (self._lists_own_ids or not _has_own_id(row))
        if found or "@" in row.id or (is_comparable and any(person.ids for person in named)):
            return found
        if self._senders[key_of(row.name)] > 1:
            return []
        if row.id and named:
            self.notes.add("The roster lacks IDs of the download, so whole names were matched.")
        return named

    def _by_id(self, row: HandInRow) -> list[Person]:
        """The platform's own number may by chance be somebody else's student number."""
        found = self._roster.match(row.id or row.name)
        return [p for p in found if not (_has_own_id(row) and names_differ(p.name, row.name))]

    def question(self, row: HandInRow) -> str:
        if found := self.of(row):
            return f"the roster has it on lines {' and '.join(str(p.line) for p in found)}"
        named = " and ".join(f"line {person.line}" for person in self._roster.named(row.name))
        if named and not row.id:
            return f"several senders have the name on the roster's {named}"
        return f"the roster has no {quoted(row.id or row.name)}" + (
            f", but that name is on {named}" if named else ""
        )


def _has_own_id(row: HandInRow) -> bool:
    return bool(row.id) and fields_in(row.source).get("own_id") == row.id
