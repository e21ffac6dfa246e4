"""The one way from paths to entrants. It knows whose each hand-in is, or it asks."""

import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from busyaces.text import counted, inert
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces_client.files.account_names import account_name, distinct_account_names
from busyaces_client.people.entrants_file import (
    EARLIER,
    GONE,
    LEFT_OUT,
    NOBODY,
    EntrantRow,
    entrants_file,
    read_entrants,
    save_entrants,
)
from busyaces_client.people.hand_ins import HandIn
from busyaces_client.people.inbox import Inbox
from busyaces_client.people.items import Item
from busyaces_client.results.folder import FolderError, private_folder

_MAX_QUESTIONS_SHOWN = 20
_QUESTION = "question: "
_LEFT_BLANK = "its player is blank"


class Questions(FolderError):
    """entrants.csv has rows with a blank `player`."""


class Entrant(NamedTuple):
    player: str
    hand_ins: list[HandIn]  # The oldest first, as far as that is known.

    def latest(self) -> list[HandIn]:
        """Several, if nothing tells which of them came last."""
        return [one for one in self.hand_ins if not any(map(one.is_before, self.hand_ins))]


@dataclass
class Settled:
    results: Path
    rows: list[EntrantRow]
    entrants: list[Entrant]
    absent: list[EntrantRow]
    passed_over: list[Item]

    def save(self) -> Path:
        return save_entrants(self.results, self.rows)


def settle(
    paths: Sequence[str],
    results: Path,
    tell: Callable[[str], None],
    *,
    taken: Collection[str] = (),
    of_journals: bool = False,
    encoding: str | None = None,
) -> Settled:
    """Raises `Questions`. If the paths hold no hand-in, nothing is saved."""
    file = entrants_file(results)
    rows = read_entrants(file, encoding) if file.exists() else []
    inbox = Inbox(paths, [results, private_folder(results)], of_journals)
    for folder in inbox.results_folders:
        tell(f"Skipped {folder.source}: it holds results.")
    settled = Settled(results, rows, [], [], inbox.passed_over)
    if not (hand_ins := inbox.hand_ins):
        return settled
    _find_rows(hand_ins, rows)
    _name_players(hand_ins, rows, taken)
    settled.entrants = _entrants(hand_ins)
    if len(settled.entrants) > MAX_ENTRANTS:
        raise FolderError(
            f"there are {len(settled.entrants):,} entrants, and {MAX_ENTRANTS:,} is the most: "
            "put each one's files in a folder"
        )
    for entrant in () if of_journals else settled.entrants:
        for hand_in in set(entrant.hand_ins) - set(entrant.latest()):
            hand_in.row.status = EARLIER
    unknown = [hand_in for hand_in in hand_ins if not hand_in.row.player]
    for hand_in in unknown:
        hand_in.row.status = f"{_QUESTION}{hand_in.question}"
    _ask(unknown, settled.save(), tell)
    _tell_of_splits(hand_ins, tell)
    return settled


def _person(sender: HandIn | EntrantRow) -> str:
    """As a spreadsheet leaves it: escaped, and with no leading zeros."""
    text = inert(sender.id or sender.name).strip()
    return f"{'id' if sender.id else 'name'} {text.lstrip('0') if text.isdigit() else text}"


def _find_rows(hand_ins: Sequence[HandIn], rows: list[EntrantRow]) -> None:
    """Give each hand-in its row, which may be a new one. The surest way to find it comes first."""

    def place(sender: HandIn | EntrantRow) -> str:
        return inert(sender.source).strip()

    def moved(depth: int) -> Callable[[HandIn | EntrantRow], object]:
        return lambda sender: (_person(sender), *place(sender).split("/")[-depth:])

    def is_same_sender(hand_in: HandIn, row: EntrantRow) -> bool:
        """An e-mail or a loose journal may have been replaced by another person's."""
        is_told_by_source = hand_in.platform or hand_in.name == hand_in.items[0].stem
        has_same_name = hand_in.name and inert(hand_in.name) == row.name
        return bool(is_told_by_source or has_same_name) or _person(hand_in) == _person(row)

    ways: list[tuple[Callable[[HandIn | EntrantRow], object], Callable[..., bool]]] = [
        (place, is_same_sender),
        (moved(2), lambda hand_in, row: True),
        (moved(1), lambda hand_in, row: bool(hand_in.id) or not hand_in.question),
        (_person, lambda hand_in, row: not row.source and not hand_in.question),
        # Release 1.1.0 took Blackboard's user name for a name.
        (
            lambda sender: sender.id or sender.name,
            lambda hand_in, row: not row.source and hand_in.platform == "Blackboard",
        ),
    ]
    free, waiting = list(rows), list(hand_ins)
    for key, fits in ways:
        by_key = defaultdict(list)
        for row in free:
            by_key[key(row)].append(row)
        for hand_in in waiting:
            candidates = by_key[key(hand_in)]
            if found := next((row for row in candidates if fits(hand_in, row)), None):
                candidates.remove(found)
                hand_in.row = found
                found.source = hand_in.source
        free = [row for candidates in by_key.values() for row in candidates]
        waiting = [hand_in for hand_in in waiting if not hand_in.row.source]
    for row in free:
        row.status = GONE
    for hand_in in waiting:
        hand_in.row = EntrantRow(source=hand_in.source, status=_QUESTION)
        rows.append(hand_in.row)
    for hand_in in hand_ins:
        row = hand_in.row
        if not row.player and (_LEFT_BLANK in row.status or not row.status.startswith(_QUESTION)):
            hand_in.question = hand_in.question or _LEFT_BLANK
        row.name = row.name or hand_in.name
        # A spreadsheet takes an ID for a number, and rounds it or drops its zeros.
        if not row.id or (hand_in.id.isdigit() and _is_rounded(row.id, hand_in.id)):
            row.id = hand_in.id
        row.status = LEFT_OUT if row.player == NOBODY else ""


def _is_rounded(cell: str, number: str) -> bool:
    return "E+" in cell.upper() or re.sub(r"\.0*$|,", "", cell).lstrip("0") == number.lstrip("0")


def _name_players(
    hand_ins: Sequence[HandIn], rows: Sequence[EntrantRow], taken: Collection[str]
) -> None:
    """A person's new hand-in goes with their others, and a newcomer takes nobody's name."""
    certain = [hand_in for hand_in in hand_ins if not hand_in.question]
    present, past = defaultdict(set), defaultdict(set)
    for hand_in in certain:
        present[_person(hand_in)].add(hand_in.row.player)
    for row in rows:
        if row.status == GONE:
            past[_person(row)].add(row.player)
    new: dict[str, list[HandIn]] = defaultdict(list)
    for hand_in in (hand_in for hand_in in certain if not hand_in.row.player):
        person = _person(hand_in)
        known = present[person] - {""} or past[person] - {""}
        if len(players := known - {NOBODY}) == 1:
            (hand_in.row.player,) = players
        elif known:
            hand_in.question = f"its sender's others count for {' and '.join(sorted(known))}"
        else:
            new[person].append(hand_in)
    wanted = {person: _wanted_name(own[0]) for person, own in new.items()}
    # Somebody whose name is a valid account name has the first claim to it.
    people = sorted(new, key=lambda person: wanted[person] != account_name(wanted[person]))
    used = [*taken, *(row.player for row in rows)]
    names = distinct_account_names((wanted[person] for person in people), used)
    for person, name in zip(people, names, strict=True):
        for hand_in in new[person]:
            hand_in.row.player = name


def _wanted_name(hand_in: HandIn) -> str:
    """Account names are public, so none has a student number, an address or a platform's name."""
    mailbox = hand_in.id.rpartition("@")[0]
    for name in () if hand_in.platform else (mailbox, hand_in.name):
        if name and "@" not in name and not re.search(r"(\d\D{0,3}){5}", name):
            return name
    return f"entrant-{secrets.token_hex(3)}"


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
        Entrant(player, sorted(own, key=lambda h: (h.time.timestamp() if h.time else 0, h.serial)))
        for player, own in sorted(by_player.items())
        if player not in ("", NOBODY)
    ]


def _ask(unknown: Sequence[HandIn], file: Path, tell: Callable[[str], None]) -> None:
    if not unknown:
        return
    for hand_in in unknown[:_MAX_QUESTIONS_SHOWN]:
        tell(f"{hand_in.source}: {hand_in.question}")
    if len(unknown) > _MAX_QUESTIONS_SHOWN:
        tell(f"... and {len(unknown) - _MAX_QUESTIONS_SHOWN:,} more")
    raise Questions(
        f"{file} has {counted(len(unknown), 'row')} with a blank player. Write whose each is, or "
        f"{NOBODY} for nobody's, and run this again. No results have changed"
    )


def _tell_of_splits(hand_ins: Iterable[HandIn], tell: Callable[[str], None]) -> None:
    """The teacher may have meant a rename, and missed a row."""
    players = defaultdict(set)
    for hand_in in hand_ins:
        if not hand_in.question and hand_in.row.player != NOBODY:
            players[_person(hand_in)].add(hand_in.row.player)
    for several in (sorted(own) for own in players.values() if len(own) > 1):
        tell(f"{' and '.join(several)} have one sender, and stay apart as entrants.csv has them.")
