"""Which player each person was in each week. What is not known is asked in entrants.csv."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from busyaces.text import counted, quoted
from busyaces_client.bots.builtin import STRATEGIES
from busyaces_client.people.entrants import Questions, list_questions, require_teams
from busyaces_client.people.entrants_file import (
    ABSENT,
    GONE,
    NOBODY,
    SHARED,
    HandInRow,
    entrants_file,
    save_entrants,
)
from busyaces_client.people.identity import PeopleIndex, Person, key_of
from busyaces_client.people.owners import Owners
from busyaces_client.people.roster import Roster
from busyaces_client.people.weeks import Outcome, Week


class Student(NamedTuple):
    person: Person
    outcomes: list[Outcome]  # One for each week.

    @property
    def player(self) -> str:
        """The latest, since teams may change."""
        players = (outcome.player for outcome in reversed(self.outcomes))
        return next((p for p in players if p not in ("", NOBODY)), self.person.account or "")


def students_without_roster(weeks: Sequence[Week]) -> list[Student]:
    """A player is then the same people in every week, and has a row for each of them."""
    senders: dict[str, list[HandInRow]] = {}
    players: dict[str, str] = {}
    for week in weeks:
        for player in week.players:
            rows = week.rows_of.get(player, [])
            earlier = senders.get(player, [])
            ids = {key_of(row.id) for row in rows} - {""}
            others = {players.setdefault(key, player) for key in ids} - {player}
            is_other = rows and earlier and not _known_by(rows) & _known_by(earlier)
            if len(weeks) > 1 and (others or is_other):
                raise Questions(
                    f"{player} in {week.results} is not the same people in every week: "
                    "give --roster, which says who is who"
                )
            senders[player] = rows or earlier
    students = []
    for player, rows in sorted(senders.items()):
        named = {row.id or row.name: row for row in [row for row in rows if row.id] or rows}
        for row in named.values() or [HandInRow()]:
            person = Person(0, {"name": row.name, "id": row.id}, row.name, row.id, {}, player)
            students.append(Student(person, [week.outcome(player) for week in weeks]))
    return students


def _known_by(rows: Sequence[HandInRow]) -> set[str]:
    """Moodle's numbers change with each assignment, so a name stands beside a number."""
    names = (row.name for row in rows if "@" not in row.id)
    return {key_of(text) for text in (*names, *(row.id for row in rows)) if text}


def students_of(
    rosters: Sequence[Roster], weeks: Sequence[Week], tell: Callable[[str], None]
) -> list[Student]:
    """The people of the last roster. The others say who a player is. Raises `Questions`."""
    roster, accounts = rosters[-1], _people_by_account(rosters)
    matches = [_Match(roster, accounts, week) for week in weeks]
    for note in dict.fromkeys(note for match in matches for note in match.notes):
        tell(note)
    if asking := [match for match in matches if match.questions]:
        if lost := next((match.week.results for match in asking if match.week.lacks_rows), None):
            raise Questions(
                f"{entrants_file(lost)}, which says who is who, is missing: keep that folder "
                f"beside {lost}, under the same name"
            )
        questions = list(dict.fromkeys(text for match in asking for text in match.questions))
        list_questions(questions, tell)
        if any(match.week.audit.hosted for match in asking) and not rosters[0].account_column:
            advice = (
                "put --roster TOKENS, the file that `tournament invite` wrote, before the other"
            )
            tell(f"If the players are pseudonyms, {advice}.")
        files = dict.fromkeys(match.save_rows() for match in asking)
        raise Questions(
            f"{counted(len(questions), 'question')}, so no marks are written. In "
            f"{' and '.join(files)}, write under `id` each one's ID, user name or address as the "
            f"roster has it, or {NOBODY} for nobody on the roster, and run this again"
        )
    for week in weeks:
        require_teams(roster, week.rows, week.results)
    return [
        Student(person, [m.week.outcome(m.players.get(person, "")) for m in matches])
        for person in roster.people
    ]


def _people_by_account(rosters: Sequence[Roster]) -> dict[str | None, list[Person]]:
    *others, last = rosters
    accounts = PeopleIndex(last.people).by_account
    for person in (person for roster in others for person in roster.people):
        if len(same := {found for key in person.keys for found in last.match(key)}) == 1:
            accounts[person.account] += same
    return accounts


class _Match:
    """The people of a roster and the players of one week."""

    def __init__(
        self, roster: Roster, accounts: dict[str | None, list[Person]], week: Week
    ) -> None:
        self.week = week
        self.players: dict[Person, str] = {}
        self.questions: list[str] = []
        self.notes: list[str] = []
        self._roster, self._accounts = roster, accounts
        self._owners = Owners(roster, week.rows)
        self._new_rows: list[HandInRow] = []
        # Whoever has a hand-in that counts is not also absent, or left out.
        for player in sorted([*week.players, NOBODY], key=self._is_idle):
            rows = week.rows_of.get(player) or ([] if player == NOBODY else [self._row_for(player)])
            for person in self._people_of(player, rows):
                other = self.players.setdefault(person, player)
                if other != player and not self._is_idle(player):
                    who = quoted(person.name or person.id)
                    self.questions.append(f"{week.results}: {who} is both {other} and {player}")
        self.notes += self._owners.notes

    def save_rows(self) -> str:
        """Add a row to answer in, for each player who has none."""
        week = self.week
        listed = {row.player for row in week.rows}
        if new := [row for row in self._new_rows if row.player not in listed]:
            week.rows += new
            save_entrants(week.results, week.rows)
        return str(entrants_file(week.results))

    def _is_idle(self, player: str) -> bool:
        rows = self.week.rows_of.get(player, [])
        is_absent = player not in self.week.entrants and {r.status for r in rows} <= {ABSENT, GONE}
        return player == NOBODY or is_absent

    def _row_for(self, player: str) -> HandInRow:
        """A run of release 1.1.0 or before has the name of each entry in its manifest."""
        command = self.week.audit.manifest.commands.get(player, "")
        entry = command.removeprefix("--bots: ") if command.startswith("--bots: ") else ""
        self._new_rows.append(HandInRow(player, entry.rpartition(".")[0] or entry or player))
        return self._new_rows[-1]

    def _people_of(self, player: str, rows: Sequence[HandInRow]) -> Iterator[Person]:
        found = [(row, self._candidates(row)) for row in rows if row.id != NOBODY]
        team = self._accounts.get(player, [])
        senders = [own[0] for _, own in found if len(own) == 1]
        if team and senders and set(team).isdisjoint(senders):
            self.questions.append(
                f"{self.week.results}: {player} is somebody else on the roster's line "
                f"{team[0].line}: if the ID is right, rename the player and run its command again"
            )
        people = [*team, *senders]
        yield from people
        # The teacher has already said whose it is, if it has the player of somebody on a roster.
        is_settled = team or any(row.status == SHARED and len(own) == 1 for row, own in found)
        if is_settled or self._is_idle(player):
            return
        for row, own in found:
            if len(own) == 1 or set(self._roster.named(row.name)) & set(people):
                continue
            where = f"{self.week.results}: {row.source or player}"
            if not own and self._is_no_student(player):
                self.notes.append(f"{where} is not on the roster, and gets no mark.")
            else:
                self.questions.append(f"{where}: {self._owners.question(row)}")

    def _candidates(self, row: HandInRow) -> list[Person]:
        return self._owners.of(row) or ([] if row.id else self._roster.match(row.player))

    def _is_no_student(self, player: str) -> bool:
        """A bot that the teacher ran beside the class, or an entrant who has been removed."""
        week = self.week
        is_beside = player in STRATEGIES or not all(map(week.is_own_bot, week.players))
        is_removed = player in week.entrants and week.entrants[player].removed
        return is_removed or (week.is_own_bot(player) and is_beside)
