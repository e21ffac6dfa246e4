"""The one way from paths to entrants. It knows whose each hand-in is, or it asks."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from busyaces.atomic import write_atomically
from busyaces.text import counted, quoted
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces_client.people.answers import find_rows, sender_key
from busyaces_client.people.entrants_file import (
    ABSENT,
    ENTRANTS,
    GONE,
    NOBODY,
    QUESTION,
    HandInRow,
    entrants_file,
    read_entrants,
    save_entrants,
)
from busyaces_client.people.hand_ins import HandIn
from busyaces_client.people.identity import is_made_of
from busyaces_client.people.inbox import Inbox
from busyaces_client.people.items import Item
from busyaces_client.people.owners import Owners
from busyaces_client.people.platforms import fields_in
from busyaces_client.people.players import Players
from busyaces_client.people.roster import Roster
from busyaces_client.results.folder import MANIFEST, FolderError, private_folder

_MAX_QUESTIONS_SHOWN = 20


class Questions(FolderError):
    """entrants.csv has rows with a blank `player`, or with somebody whom the roster lacks."""


def list_questions(questions: Sequence[str], tell: Callable[[str], None]) -> None:
    for question in questions[:_MAX_QUESTIONS_SHOWN]:
        tell(question)
    if len(questions) > _MAX_QUESTIONS_SHOWN:
        tell(f"... and {len(questions) - _MAX_QUESTIONS_SHOWN:,} more")


class Entrant(NamedTuple):
    player: str
    hand_ins: list[HandIn]  # The oldest first, as far as that is known.

    def latest(self) -> list[HandIn]:
        """Several, if nothing tells which of them came last."""
        return [one for one in self.hand_ins if not any(map(one.is_before, self.hand_ins))]


@dataclass
class Settled:
    results: Path
    rows: list[HandInRow]
    entrants: list[Entrant]
    passed_over: list[Item]

    def save(self) -> Path:
        return save_entrants(self.results, self.rows)


def settle(
    paths: Sequence[str],
    results: Path,
    tell: Callable[[str], None],
    *,
    roster: Roster | None = None,
    taken: Collection[str] = (),
    of_journals: bool = False,
    encoding: str | None = None,
) -> Settled:
    """Raises `Questions`. If the paths hold no hand-in, nothing is saved."""
    file = entrants_file(results)
    rows = read_entrants(file, encoding) if file.exists() else []
    inbox = Inbox(paths, [results, private_folder(results)], of_journals, encoding)
    for folder in inbox.results_folders:
        tell(f"Skipped {folder.source}: it holds results.")
    settled = Settled(results, rows, [], inbox.passed_over)
    if not (hand_ins := inbox.hand_ins):
        return settled
    find_rows(hand_ins, rows, has_roster=roster is not None)
    players = Players(results, hand_ins, rows)
    if roster:
        players.follow(roster, tell)
    players.name_the_rest(taken)
    settled.entrants = _entrants(hand_ins)
    if len(settled.entrants) > MAX_ENTRANTS:
        raise FolderError(
            f"there are {len(settled.entrants):,} entrants, and {MAX_ENTRANTS:,} is the most: "
            "put each one's files in a folder"
        )
    unknown = [hand_in for hand_in in hand_ins if not hand_in.row.player]
    for hand_in in unknown:
        hand_in.row.status = f"{QUESTION}{hand_in.question}"
    file = settled.save()
    players.save()
    if unknown:
        list_questions([f"{hand_in.source}: {hand_in.question}" for hand_in in unknown], tell)
        raise Questions(
            f"{file} has {counted(len(unknown), 'row')} with a blank player. Write whose each is, "
            f"or {NOBODY} for nobody's, and run this again. No results have changed"
        )
    if roster:
        require_teams(roster, rows, results)
    _tell_of_splits(hand_ins, tell)
    if absent := sum(row.status == ABSENT for row in rows):
        tell(f"{absent:,} of the roster handed in nothing: see {file}")
    return settled


def require_teams(roster: Roster, rows: Sequence[HandInRow], results: Path) -> None:
    """A platform names a group's hand-in after the group, and gives the ID of one member at most.

    The others seem to have handed in nothing, so this raises `Questions` if no team is known.
    """
    owners = Owners(roster, rows)
    owned = [(row, person) for row in rows if row.status != GONE for person in owners.of(row)]
    seats = {(row.player, person) for row, person in owned if row.player != NOBODY}
    seats |= {(person.account, person) for person in roster.people if person.account}
    has_teams = len(dict(seats)) < len(seats) or any(person.team for person in roster.people)
    if has_teams or {person for row, person in owned if row.source} >= set(roster.people):
        return
    for row, person in owned:
        is_named = row.player != NOBODY and person.name and fields_in(row.source).get("name")
        if is_named and not is_made_of(row.name, person.name):
            raise Questions(
                f"{quoted(person.name)} handed in as {quoted(row.name)}, which may be a group "
                f"whose other members would get 0. Run the command that makes {results} with "
                "--roster and --team COLUMN, the roster's column of teams. If it is no group, "
                f"write the student's name under `name` in {entrants_file(results)}"
            )


@contextmanager
def undone_if_refused(results: Path) -> Iterator[None]:
    """A run that is refused before it changes the results leaves the list of hand-ins too.

    Otherwise next week's download, with last week's folder, would spoil last week's marks.
    """
    private, manifest = private_folder(results), results / MANIFEST
    files = (manifest, private / ENTRANTS, *private.glob("*.json"))
    before = {file: file.read_bytes() for file in files if file.is_file()}
    try:
        yield
    except Questions:
        raise
    except FolderError:
        if manifest.is_file() and manifest.read_bytes() == before.pop(manifest, None):
            for file, data in before.items():
                if file.read_bytes() != data:
                    write_atomically(file, data, private=True)
        raise


def _entrants(hand_ins: Iterable[HandIn]) -> list[Entrant]:
    parts = defaultdict(list)
    for hand_in in hand_ins:
        parts[hand_in.whole or hand_in].append(hand_in)
    by_player = defaultdict(list)
    for whole, own in parts.items():
        is_one = len({part.row.player for part in own}) == 1
        whole.row = own[0].row
        for hand_in in [whole] if is_one else own:
            by_player[hand_in.row.player].append(hand_in)
    return [
        Entrant(player, sorted(own, key=HandIn.order))
        for player, own in sorted(by_player.items())
        if player not in ("", NOBODY)
    ]


def _tell_of_splits(hand_ins: Iterable[HandIn], tell: Callable[[str], None]) -> None:
    """The teacher may have meant a rename, and missed a row."""
    players = defaultdict(set)
    for hand_in in hand_ins:
        if not hand_in.question and hand_in.row.player != NOBODY:
            players[sender_key(hand_in)].add(hand_in.row.player)
    for several in (sorted(own) for own in players.values() if len(own) > 1):
        tell(f"{' and '.join(several)} have one sender, and stay apart as entrants.csv has them.")
