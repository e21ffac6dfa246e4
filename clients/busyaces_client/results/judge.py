"""Judging the journals of an inbox by the rules of an open tournament."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from busyaces.game.errors import ErrorCode
from busyaces.game.journal import Journal
from busyaces.game.moves import UNDO, pack, parse_move
from busyaces.game.status import Status
from busyaces.game.verify import JournalFault
from busyaces_client.files.containers import Found
from busyaces_client.files.journals import verdict_on

MAX_JOURNALS_AN_ENTRY = 1_000_000
LATE = "late"
SUPERSEDED = "superseded"  # The code of a valid journal that is no better than another.


class ValidJournal(Struct, gc=False):
    file: str
    index: int
    seed: str
    status: Status
    score: int
    n: int
    moves: bytes


class Rejection(Struct, gc=False):
    """The columns of rejected.csv."""

    file: str
    index: int | None  # Of the journal in the file. None if the whole file is meant.
    player: str | None
    seed: str | None
    code: str
    line: int | None
    reason: str


class Judge:
    """On each seed a player's best counts: the higher score, then the fewer moves."""

    def __init__(self, seeds: Sequence[str], variant: str) -> None:
        self.seeds = seeds
        self.variant = variant
        self.best: dict[tuple[str, str], ValidJournal] = {}  # By player and seed.
        self.rejected: list[Rejection] = []
        self._seeds = frozenset(seeds)
        self._beaten: list[tuple[str, str, str, int]] = []

    def read(self, player: str | None, journals: Iterator[Found]) -> None:
        """Those of one hand-in. A file that is nobody's has only errors."""
        for found in islice(journals, MAX_JOURNALS_AN_ENTRY):
            self._judge(player, found)
        for found in islice(journals, 1):
            cause = (
                f"an entry has {MAX_JOURNALS_AN_ENTRY:,} journals at most: the rest are not read"
            )
            self._reject(player, found, None, JournalFault(ErrorCode.LIMIT, None, None, cause))

    def reject_as_late(self, player: str, source: str, reason: str) -> None:
        self.rejected.append(Rejection(source, None, player, None, LATE, None, reason))

    def superseded(self) -> Iterator[Rejection]:
        for player, seed, file, index in sorted(self._beaten, key=lambda each: each[2:]):
            best = self.best[player, seed]
            which = f"journal {best.index} of {best.file}" if best.index > 1 else best.file
            reason = f"it is valid, but no better than {which}, which counts"
            yield Rejection(file, index, player, seed, SUPERSEDED, None, reason)

    def _judge(self, player: str | None, found: Found) -> None:
        journal = found.journal
        verdict = verdict_on(journal, self._seeds, variant=self.variant)
        if verdict.error:
            self._reject(player, found, verdict.seed, verdict.error)
            return
        assert player
        assert isinstance(journal, Journal)
        moves = [parse_move(move) for move in journal.moves]
        if verdict.undos:
            n = moves.index(UNDO) + 1
            cause = "there is no undo in a tournament"
            fault = JournalFault(ErrorCode.DENIED, n, journal.line_of(n), cause)
            self._reject(player, found, verdict.seed, fault)
            return
        result = (
            str(verdict.seed),
            Status(str(verdict.status)),
            verdict.score or 0,
            len(moves),
            pack(moves),
        )
        valid = ValidJournal(found.file, found.index_in_file, *result)
        slot = (player, valid.seed)
        if (other := self.best.setdefault(slot, valid)) is not valid:
            self.best[slot], worse = sorted((other, valid), key=lambda each: (-each.score, each.n))
            self._beaten.append((*slot, worse.file, worse.index))

    def _reject(
        self, player: str | None, found: Found, seed: str | None, fault: JournalFault
    ) -> None:
        index = found.index_in_file if found.is_journal else None
        row = Rejection(found.file, index, player, seed, fault.code, fault.line, str(fault))
        self.rejected.append(row)
