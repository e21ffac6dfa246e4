"""Judging the journals of an inbox by the rules of an open tournament."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from busyaces.game.errors import ErrorCode
from busyaces.game.journal import Journal
from busyaces.game.moves import UNDO, pack, parse_move
from busyaces.game.status import Status
from busyaces.game.verify import Fault
from busyaces_client.files.containers import Found
from busyaces_client.files.journals import verdict_on
from busyaces_client.results.judge_inbox import Basis, InboxItem, Sender

MAX_JOURNALS_AN_ENTRY = 1_000_000
SUPERSEDED = "superseded"  # The code of a valid journal that is no better than another.


class ValidJournal(Struct, gc=False):
    sender: Sender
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


class Judgement(NamedTuple):
    best: dict[tuple[str, str], ValidJournal]  # By player and seed.
    rejections: list[Rejection]


class Judge:
    """Only once it has `read` every entry can the `senders` be told apart, and given names."""

    def __init__(self, seeds: Sequence[str], variant: str) -> None:
        self.senders: dict[Sender, Sender] = {}  # Each maps to itself, so that it is stored once.
        self._seeds = frozenset(seeds)
        self._variant = variant
        self._valid: list[ValidJournal] = []
        self._rejections: list[tuple[Sender | None, Rejection]] = []

    def read(self, entry: InboxItem) -> None:
        sent = entry()
        for sender, found in islice(sent, MAX_JOURNALS_AN_ENTRY):
            self._judge(sender and self.senders.setdefault(sender, sender), found)
        for sender, found in islice(sent, 1):
            cause = (
                f"an entry has {MAX_JOURNALS_AN_ENTRY:,} journals at most: the rest are not read"
            )
            self._reject(sender, found, None, Fault(ErrorCode.LIMIT, None, None, cause))

    def _judge(self, sender: Sender | None, found: Found) -> None:
        journal = found.journal
        verdict = verdict_on(journal, self._seeds, variant=self._variant)
        if verdict.error:
            self._reject(sender, found, verdict.seed, verdict.error)
            return
        assert sender
        assert isinstance(journal, Journal)
        moves = [parse_move(move) for move in journal.moves]
        if verdict.undos:
            n = moves.index(UNDO) + 1
            cause = "there is no undo in a tournament"
            fault = Fault(ErrorCode.DENIED, n, journal.line_of(n), cause)
            self._reject(sender, found, verdict.seed, fault)
            return
        result = (
            str(verdict.seed),
            Status(str(verdict.status)),
            verdict.score or 0,
            len(moves),
            pack(moves),
        )
        self._valid.append(ValidJournal(sender, found.file, found.index_in_file, *result))

    def _reject(self, sender: Sender | None, found: Found, seed: str | None, fault: Fault) -> None:
        index = found.index_in_file if found.is_journal else None
        row = Rejection(found.file, index, None, seed, fault.code, fault.line, str(fault))
        self._rejections.append((sender, row))

    def maybe_several_people(self, players: Mapping[Sender, str]) -> dict[str, list[str]]:
        """The players with two loose files for one seed, which may only share a header."""
        files: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for valid in self._valid:
            if valid.sender.basis is Basis.LOOSE_FILE:
                files[players[valid.sender], valid.seed].add(valid.file)
        return {player: sorted(same) for (player, _), same in files.items() if len(same) > 1}

    def judgement(self, players: Mapping[Sender, str]) -> Judgement:
        """On each seed a player's best counts: the higher score, then the fewer moves."""
        rejections = []
        for sender, rejection in self._rejections:
            rejection.player = players.get(sender) if sender else None
            rejections.append(rejection)
        best: dict[tuple[str, str], ValidJournal] = {}
        for s in sorted(self._valid, key=lambda s: (-s.score, s.n)):
            player = players[s.sender]
            if (better := best.setdefault((player, s.seed), s)) is not s:
                which = (
                    f"journal {better.index} of {better.file}" if better.index > 1 else better.file
                )
                reason = f"it is valid, but no better than {which}, which counts"
                rejections.append(
                    Rejection(s.file, s.index, player, s.seed, SUPERSEDED, None, reason)
                )
        rejections.sort(key=lambda row: (row.code == SUPERSEDED, row.file, row.index or 0))
        return Judgement(best, rejections)
