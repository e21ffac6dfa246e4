"""Finding each hand-in's row in entrants.csv, so that what was settled once stays settled."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence

from busyaces.text import inert
from busyaces_client.people.entrants_file import (
    ABSENT,
    GONE,
    LEFT_OUT,
    NOBODY,
    QUESTION,
    SHARED,
    HandInRow,
)
from busyaces_client.people.hand_ins import HandIn
from busyaces_client.people.identity import key_of

_LEFT_BLANK = "its player is blank"


def sender_key(sender: HandIn | HandInRow) -> str:
    """Who sent it. A spreadsheet drops the zeros before a number."""
    text = _as_cell(sender.id or sender.name)
    return f"{'id' if sender.id else 'name'} {text.lstrip('0') if text.isdigit() else text}"


def _as_cell(text: str) -> str:
    return unicodedata.normalize("NFC", inert(text).strip())


def find_rows(hand_ins: Sequence[HandIn], rows: list[HandInRow], *, has_roster: bool) -> None:
    """Give each hand-in its row, which may be a new one. The surest way to find it comes first."""

    def place(sender: HandIn | HandInRow) -> str:
        return _as_cell(sender.source)

    def moved(depth: int) -> Callable[[HandIn | HandInRow], object]:
        return lambda sender: (sender_key(sender), *place(sender).split("/")[-depth:])

    def is_same_sender(hand_in: HandIn, row: HandInRow) -> bool:
        """An e-mail or a loose journal may have been replaced by another person's."""
        is_told_by_source = hand_in.platform or hand_in.name == hand_in.items[0].stem
        has_same_name = hand_in.name and _as_cell(hand_in.name) == _as_cell(row.name)
        return bool(is_told_by_source or has_same_name) or sender_key(hand_in) == sender_key(row)

    ways: list[tuple[Callable[[HandIn | HandInRow], object], Callable[..., bool]]] = [
        (place, is_same_sender),
        (moved(2), lambda hand_in, row: True),
        (moved(1), lambda hand_in, row: bool(hand_in.id) or not hand_in.question),
        (sender_key, lambda hand_in, row: not row.source and not hand_in.question),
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
        # What a roster said of those without a hand-in holds until another is given.
        if has_roster or row.status not in (ABSENT, SHARED):
            row.status = GONE
    for hand_in in waiting:
        hand_in.row = HandInRow(source=hand_in.source, status=QUESTION)
        rows.append(hand_in.row)
    for hand_in in hand_ins:
        row = hand_in.row
        if not row.player and (_LEFT_BLANK in row.status or not row.status.startswith(QUESTION)):
            hand_in.question = hand_in.question or _LEFT_BLANK
        row.name = row.name or hand_in.name
        # A spreadsheet takes an ID for a number, and rounds it or drops its zeros.
        is_mangled = "E+" in row.id.upper() or key_of(row.id) == key_of(hand_in.id)
        if not row.id or (hand_in.id.isdigit() and is_mangled):
            row.id = hand_in.id
        row.status = LEFT_OUT if row.player == NOBODY else ""
