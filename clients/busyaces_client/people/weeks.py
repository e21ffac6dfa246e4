"""Results folders as the weeks of a course, and how each entrant fared in one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import msgspec

from busyaces.atomic import write_atomically
from busyaces.tournament.ranking import Standing
from busyaces_client.bots.bot_spec import HANDED_IN
from busyaces_client.files.sheets import how_saved, text_rows
from busyaces_client.people.entrants_file import (
    ABSENT,
    CANNOT_START,
    EARLIER,
    GONE,
    JUDGED,
    LATE,
    LEFT_OUT,
    MACHINE_FAULT,
    NOBODY,
    PLAYED,
    UNCLEAR,
    HandInRow,
    entrants_file,
    read_entrants,
)
from busyaces_client.people.platforms import fields_in
from busyaces_client.results.audit import Audit
from busyaces_client.results.folder import FolderError, make_private_folder, private_folder
from busyaces_client.results.manifest import LocalEntrant, LocalManifest

DID_NOT_PLAY, REJECTED, UNFINISHED = "did not play", "rejected", "run not finished"
REMOVED, NOT_ENTERED, NO_MOVE = "removed", "not entered", "made no move"

# With any other status, only the teacher can say what is fair. The mark is then blank.
_MARKED = (PLAYED, DID_NOT_PLAY, CANNOT_START, LATE, REJECTED, ABSENT, LEFT_OUT)
_MAX_REJECTIONS = 200  # Of one player.
_ZEROS = "zeros.json"  # The programs that made no move and whose 0 the teacher has confirmed.


class Outcome(NamedTuple):
    """How somebody fared in one week."""

    week: "Week"
    status: str
    player: str = ""
    standing: Standing | None = None
    hand_ins: tuple[HandInRow, ...] = ()

    @property
    def wins(self) -> int:
        return (self.standing and self.standing.wins) or 0

    @property
    def win_rate(self) -> Fraction | None:
        """In percent of all the week's deals. None if there is no mark."""
        return Fraction(100 * self.wins, self.week.deals) if self.status in _MARKED else None

    @property
    def is_late(self) -> bool:
        return bool(self.late_hand_ins)

    @property
    def late_hand_ins(self) -> list[HandInRow]:
        """By `judge --closes`, or by what a platform put in a file's name."""
        return [
            row
            for row in self.hand_ins
            if row.status == LATE or (row.id and fields_in(row.source).get("late"))
        ]


def is_unfinished(audit: Audit) -> bool:
    return isinstance(audit.manifest, LocalManifest) and audit.manifest.digest is None


class Week:
    """A run, a judged inbox, a tournament without rounds, or one round."""

    def __init__(self, whole: Audit, audit: Audit, rows: list[HandInRow]) -> None:
        self.results = whole.folder
        self.audit = audit
        self.name = audit.folder.resolve().name
        self.deals = audit.manifest.deals
        self.rows = rows  # Of entrants.csv. The rounds of a tournament share the list.
        # Somebody who joins late is an entrant of the rounds that they missed, too.
        self.entrants = {e.player: e for e in (*whole.manifest.entrants, *audit.manifest.entrants)}
        self._standings = {standing.player: standing for standing in audit.scoreboard.standings}
        self.rows_of: dict[str, list[HandInRow]] = defaultdict(list)
        for row in rows:
            if row.status != GONE or (row.player and row.source):
                self.rows_of[row.player].append(row)
        for own in self.rows_of.values():
            own[:] = [row for row in own if row.status != GONE] or own
        # Only entrants.csv tells an unclear hand-in from none, and it may have been left behind.
        has_hand_ins = HANDED_IN in audit.manifest.commands.values()
        self.lacks_rows = has_hand_ins and not any(row.source for row in rows)
        self._require_settled()
        self._zeros: list[object] = []
        with suppress(FileNotFoundError, msgspec.MsgspecError):
            saved = (private_folder(self.results) / _ZEROS).read_bytes()
            self._zeros = msgspec.json.decode(saved, type=list[object])

    @property
    def players(self) -> list[str]:
        return sorted((self.entrants.keys() | self.rows_of.keys()) - {NOBODY})

    def is_own_bot(self, player: str) -> bool:
        """Whether it was given with `--bot`."""
        entrant = self.entrants.get(player)
        command = entrant.command if isinstance(entrant, LocalEntrant) else None
        return bool(command and not command.startswith(HANDED_IN))

    def private_file(self, name: str) -> bytes:
        """Release 1.1.0 kept it among the results, where the log of a `--bot` lies too."""
        for folder in (private_folder(self.audit.folder), self.audit.folder):
            if (file := folder / name).is_file() and not file.is_symlink():
                return file.read_bytes()
        return b""

    @cached_property
    def rejections(self) -> dict[str, list[dict[str, str]]]:
        """The first rows of a judge's rejected.csv for each player."""
        data = self.private_file("rejected.csv")
        rows = (cells for _, cells in text_rows(BytesIO(data), how_saved(data)))
        headings, by_player = next(rows, []), defaultdict[str, list[dict[str, str]]](list)
        for row in (dict(zip(headings, cells, strict=False)) for cells in rows):
            if len(own := by_player[row.get("player", "")]) < _MAX_REJECTIONS:
                own.append(row | {"file": Path(row["file"]).name})
        return by_player

    def in_doubt(self) -> list[str]:
        """The players whose program made no move, perhaps for want of a library on this machine."""
        return [player for player in self.players if self.outcome(player).status == NO_MOVE]

    def confirm_zeros(self) -> None:
        if players := self.in_doubt():
            self._zeros += map(self._version_of, players)
            file = make_private_folder(self.results) / _ZEROS
            write_atomically(file, msgspec.json.encode(self._zeros), private=True)

    def _version_of(self, player: str) -> object:
        """A confirmed 0 does not pass to a program that is handed in later."""
        entrant = self.entrants[player]
        assert isinstance(entrant, LocalEntrant)
        return [player, entrant.files or None]

    def outcome(self, player: str) -> Outcome:
        """`player` is blank for somebody of whom the week knows nothing."""
        own = () if player == NOBODY else self.rows_of.get(player, ())
        rows = [row for row in own if row.source and row.status != EARLIER]
        status = self._status(player, {row.status for row in rows})
        standing = self._standings.get(player) if status in (*_MARKED, NO_MOVE) else None
        return Outcome(self, status, player, standing, tuple(rows))

    def _status(self, player: str, statuses: set[str]) -> str:
        entrant, standing = self.entrants.get(player), self._standings.get(player)
        # A run clears the statuses when it starts, and the folder may still have the last results.
        if is_unfinished(self.audit) or statuses == {""}:
            return UNFINISHED
        if player == NOBODY:
            return LEFT_OUT
        if fault := statuses & {UNCLEAR, MACHINE_FAULT}:
            return min(fault)
        if not entrant:
            if self.audit.hosted:
                return NOT_ENTERED
            return GONE if statuses or self.lacks_rows else ABSENT
        if entrant.removed:
            return REMOVED
        is_handed_in = isinstance(entrant, LocalEntrant) and not self.is_own_bot(player)
        has_moved = standing and standing.moves
        if is_handed_in and not has_moved and self._version_of(player) not in self._zeros:
            return NO_MOVE
        if standing and standing.played:
            return PLAYED
        if isinstance(entrant, LocalEntrant):
            return CANNOT_START
        return DID_NOT_PLAY if self.audit.hosted else LATE if statuses == {LATE} else REJECTED

    def _require_settled(self) -> None:
        file, again = entrants_file(self.results), "run its command again"
        if "" in self.rows_of:
            raise FolderError(f"{file} has a blank player: write whose it is, and {again}")
        if is_unfinished(self.audit) or not any(row.source for row in self.rows):
            return
        listed = {row.player for row in self.rows if row.status in (PLAYED, CANNOT_START, JUDGED)}
        unlisted = {p for p in self.entrants if p not in self.rows_of and not self.is_own_bot(p)}
        if changed := (listed - self.entrants.keys()) | unlisted:
            raise FolderError(f"{file} and {self.results} disagree on {min(changed)}: {again}")


def weeks_of(audit: Audit, encoding: str | None = None) -> Iterator[Week]:
    """The audit has passed, unless it is of an unfinished run."""
    file = entrants_file(audit.folder)
    rows = read_entrants(file, encoding) if file.exists() else []
    if not audit.has_ranks:
        raise FolderError(f"no round of {audit.folder} has ended, so it gives no marks")
    for one in audit.counted_rounds or [audit]:
        yield Week(audit, one, rows)
