"""Giving each hand-in its `player`: the teacher's word first, then the roster's, then our own."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from busyaces.atomic import write_atomically
from busyaces_client.people.answers import sender_key
from busyaces_client.people.entrants_file import ABSENT, GONE, NOBODY, SHARED, HandInRow
from busyaces_client.people.hand_ins import HandIn
from busyaces_client.people.identity import key_of
from busyaces_client.people.names import Pseudonyms, account_name, distinct_account_names
from busyaces_client.people.owners import Owners
from busyaces_client.people.roster import Roster
from busyaces_client.results.folder import FolderError, private_folder

_GIVEN = "given.json"  # The players that nobody typed. A roster may replace only those.
_STUDENT_NUMBER = re.compile(r"(\d\D{0,3}){5}")


class Players:
    """A hand-in whose `player` is not known gets a `question`."""

    def __init__(self, results: Path, hand_ins: Sequence[HandIn], rows: list[HandInRow]) -> None:
        self._hand_ins = hand_ins
        self._rows = rows
        self._file = private_folder(results) / _GIVEN
        self._given: set[tuple[str, str]] = set()
        with suppress(FileNotFoundError, msgspec.MsgspecError):
            self._given = msgspec.json.decode(self._file.read_bytes(), type=set[tuple[str, str]])

    def save(self) -> None:
        write_atomically(self._file, msgspec.json.encode(sorted(self._given)), private=True)

    def follow(self, roster: Roster, tell: Callable[[str], None]) -> None:
        """Add a row for each person who has no hand-in of their own that counts."""
        typed = {r.player for r in self._rows if (sender_key(r), r.player) not in self._given}
        typed |= {hand_in.row.player for hand_in in self._hand_ins if hand_in.question}
        for row in self._rows:
            if row.player not in typed and row.status != GONE:
                self._given.discard((sender_key(row), row.player))
                row.player = ""
        self._keep_with_their_others(typed)
        players = roster.players(self._pseudonyms)
        spare = {sender_key(row): row for row in self._rows if not row.source}
        rows = {person: HandInRow(name=person.name, id=person.id) for person in roster.people}
        rows = {person: spare.get(sender_key(row), row) for person, row in rows.items()}
        for person, row in rows.items():
            row.player = row.player if row.player in typed else ""
            self._give(row, players[person])
        owners, handed_in_for = Owners(roster, self._rows), defaultdict(set)
        for hand_in in (each for each in self._hand_ins if not each.question):
            if len(found := owners.of(hand_in.row)) == 1:
                self._give(hand_in.row, rows[found[0]].player)
                handed_in_for[found[0]].add(hand_in.row.player)
            else:
                hand_in.question = owners.question(hand_in.row)
        for note in owners.notes:
            tell(note)
        # Whoever has handed in since an earlier run has that hand-in's row in place of this one.
        replaced = {id(row) for row in rows.values()}
        self._rows[:] = [row for row in self._rows if id(row) not in replaced]
        entrants = {hand_in.row.player for hand_in in self._hand_ins} - {NOBODY}
        for person, row in rows.items():
            row.status = SHARED if row.player in entrants else ABSENT
            # To leave out a hand-in does not take its sender out of their team.
            own = handed_in_for[person] - ({NOBODY} if row.status == SHARED else set())
            if not own:
                self._rows.append(row)

    def name_the_rest(self, taken: Collection[str]) -> None:
        """A newcomer takes nobody's name."""
        self._keep_with_their_others({row.player for row in self._rows})
        new = defaultdict(list)
        for hand_in in self._unnamed():
            new[sender_key(hand_in)].append(hand_in)
        wanted = {sender: self._wanted_name(own[0]) for sender, own in new.items()}
        # Somebody whose name is a valid account name has the first claim to it.
        senders = sorted(new, key=lambda sender: wanted[sender] != account_name(wanted[sender]))
        used = [*taken, *(row.player for row in self._rows)]
        names = distinct_account_names((wanted[sender] for sender in senders), used)
        for sender, name in zip(senders, names, strict=True):
            for hand_in in new[sender]:
                self._give(hand_in.row, name)
        for hand_in in self._hand_ins:
            if (player := hand_in.row.player) in taken:
                raise FolderError(f"{player} is also the player of {hand_in.source}: rename one")

    def _keep_with_their_others(self, players: set[str]) -> None:
        """A sender's new hand-in goes to the one of these `players` that has their others."""
        present, past = defaultdict(set), defaultdict(set)
        for hand_in in self._hand_ins:
            if not hand_in.question:
                present[sender_key(hand_in)].add(hand_in.row.player)
        for row in self._rows:
            if row.status == GONE:
                past[sender_key(row)].add(row.player)
        players = players - {""}
        for hand_in in self._unnamed():
            sender = sender_key(hand_in)
            known = present[sender] & players or past[sender] & players
            if len(counting := known - {NOBODY}) == 1:
                (hand_in.row.player,) = counting
            elif known:
                hand_in.question = f"its sender's others count for {' and '.join(sorted(known))}"

    def _unnamed(self) -> list[HandIn]:
        return [each for each in self._hand_ins if not each.question and not each.row.player]

    def _give(self, row: HandInRow, player: str) -> None:
        if not row.player:
            row.player = player
            self._given.add((sender_key(row), player))

    def _wanted_name(self, hand_in: HandIn) -> str:
        """Account names are public, so none has an address, a number or a name from a platform."""
        for name in () if hand_in.platform else (hand_in.id.rpartition("@")[0], hand_in.name):
            if name and "@" not in name and not _STUDENT_NUMBER.search(name):
                return name
        # Moodle numbers its participants anew for each assignment, and a pseudonym should last.
        by_name = hand_in.platform == "Moodle" and self._senders_by_name[key_of(hand_in.name)] == 1
        return self._pseudonyms.name_for(hand_in.name if by_name else hand_in.id or hand_in.name)

    @cached_property
    def _senders_by_name(self) -> Counter[str]:
        return Counter(
            name for name, _ in {(key_of(each.name), each.id) for each in self._hand_ins}
        )

    @cached_property
    def _pseudonyms(self) -> Pseudonyms:
        return Pseudonyms.of_this_user()
