"""Checking that the files of a results folder agree with one another. It needs no server."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from busyaces.game.errors import JournalError, Refusal
from busyaces.game.journal import Journal, write_journal
from busyaces.game.seeds import parse_seeds
from busyaces.game.status import Status
from busyaces.game.verify import verify_journal
from busyaces.text import counted, printable, quoted, some_of
from busyaces.tournament.choices import Dealing, DealPool, Kind
from busyaces.tournament.commitments import Digest, blind_seed, commitment
from busyaces.tournament.rounds import joined_hash, rounds_that_count
from busyaces.tournament.rulings import Ruling
from busyaces_client.results.audit_rounds import faults_of_whole
from busyaces_client.results.audit_rulings import RulingsCheck, record_of
from busyaces_client.results.folder import (
    MANIFEST,
    RESULTS,
    RULINGS,
    STANDINGS,
    FolderError,
    GameResult,
    ResultsFolder,
    load_journal,
    round_folder,
)
from busyaces_client.results.journal_index import JournalIndex, journal_index
from busyaces_client.results.manifest import HostedManifest, LocalManifest
from busyaces_client.results.rulings_file import load_rulings
from busyaces_client.results.scoreboard import Scoreboard
from busyaces_client.results.tables import (
    NotATable,
    csv_columns,
    csv_row,
    first_difference,
    read_csv,
    why_not_standings,
)
from busyaces_client.results.tight_deals import tight_seed

MAX_FAULTS_KEPT = 1000
NO_RECORD = (
    "This export has no record, so nothing vouches for its settings, its entrants or who was "
    "removed. If the organiser published a record, it has been taken out of this folder."
)


class AuditFault(NamedTuple):
    file: str
    message: str

    def __str__(self) -> str:
        return printable(f"{self.file}: {self.message}")


class Audit:
    """After `run`, `scoreboard` has the games that passed, and `digest` and `record` are rebuilt.

    `fault_count` counts every fault, and `faults` has the first of them. In a tournament with
    rounds, `rounds` has the audit of each that has ended, and their faults are also listed here.
    """

    def __init__(self, folder: Path, opened: ResultsFolder | None = None) -> None:
        self.folder = folder
        self._reader = opened or ResultsFolder(folder)
        self.manifest = manifest = self._reader.manifest
        # Only a server's tournament has rounds, rulings, a commitment and a record.
        self.hosted = manifest if isinstance(manifest, HostedManifest) else None
        self.round = self.hosted.round if self.hosted else None
        self.faults: list[AuditFault] = []
        self.fault_count = 0
        self.rounds = list(self._open_rounds())
        self.journal_count = sum(isinstance(file, str) for file in self._journal_files())
        self.journal_count += sum(one.journal_count for one in self.rounds)
        self.rulings = self._load_rulings()
        self.scoreboard = Scoreboard(self.manifest, (), folder)
        self.digest = ""  # A tournament with rounds has none until it closes.
        self.record = ""  # Only a folder whose manifest has one is given one.
        self._published: set[str] = set()  # The hashes that are those which were published.
        self._rulings_check = None
        if self.hosted and self.hosted.record:
            self._rulings_check = RulingsCheck(self.hosted, self.rulings)
        self._attempts = {entrant.player: entrant.attempt for entrant in self.manifest.entrants}
        bots = manifest.entrants if isinstance(manifest, LocalManifest) else []
        self._not_started = {bot.player: bot.cannot_start for bot in bots if bot.cannot_start}
        self._players_with_games: set[str] = set()
        self._skipped: dict[str, list[range]] = {}  # The gaps in each entrant's blind deals.
        self._seeds: list[str] = []

    @property
    def counted_rounds(self) -> Sequence["Audit"]:
        """Those that `scoreboard` joins."""
        return rounds_that_count(self.manifest.count, self.rounds)

    @property
    def lacks_record(self) -> bool:
        """An older server gave its exports none, so it is no fault. But a forger can delete it."""
        return bool(self.hosted and not self.hosted.record)

    @property
    def has_ranks(self) -> bool:
        """With rounds, nobody has a rank before one has ended."""
        return bool(self.rounds or not self.manifest.rounds)

    @property
    def hashes(self) -> dict[str, str]:
        """Those that the folder has, by name."""
        commitment_hex = self.hosted.commitment if self.hosted else None
        named = {"commitment": commitment_hex, "digest": self.digest, "record": self.record}
        return {name: value for name, value in named.items() if value}

    @property
    def hashes_to_compare(self) -> list[str]:
        """The record covers the digest, but only the commitment was published before play."""
        covered = self._published | ({"digest"} if self.record else set())
        return [name for name in self.hashes if name not in covered]

    @property
    def is_verified(self) -> bool:
        """Whether published hashes vouch for all of the folder."""
        return not (self.faults or self.lacks_record or self.hashes_to_compare)

    @property
    def verdict(self) -> Literal["failed", "consistent", "passed"]:
        """Only a server publishes hashes, so any other folder passes by agreeing with itself."""
        if self.faults:
            return "failed"
        return "consistent" if self.hosted and not self.is_verified else "passed"

    def run(self, advance: Callable[[int], None] = lambda steps: None) -> None:
        manifest = self.manifest
        self._faults(MANIFEST, self._check_manifest())
        if self.hosted and self.hosted.rounds:
            self._check_rounds(self.hosted, advance)
        else:
            with journal_index() as index:
                self._check_journals(index, advance)
                self.scoreboard = Scoreboard(manifest, index.sound(), self.folder)
                if manifest.kind == Kind.LOCAL and manifest.digest is None:
                    advice = "run its command again to resume it"
                    self._fault(MANIFEST, f"the run is not finished: {advice}")
                    return
                self._check_results(index)
                self._check_none_missing(index)
        standings = self.scoreboard.standings if self.has_ranks else []
        columns = self._reader.standings_columns
        if fault := why_not_standings(self.folder / STANDINGS, columns, standings):
            self._fault(STANDINGS, fault)
        if self.digest != (manifest.digest or ""):
            self._fault(MANIFEST, f"its digest is not that of the journals, which is {self.digest}")
        if self.hosted:
            self._check_record(self.hosted)

    def compare_with_published(
        self, commitment_hex: str | None, digest_hex: str | None, record_hex: str | None = None
    ) -> None:
        """A forged folder can agree with itself, but not with what was published earlier."""
        given = {"commitment": commitment_hex, "digest": digest_hex, "record": record_hex}
        for name, published in given.items():
            if published is None:
                continue
            wanted = published.strip().lower()
            if wanted == self.hashes.get(name):
                self._published.add(name)
                continue
            fault = f"the {name} is not the published {quoted(published, 64)}"
            if owner := next((one for one in self.rounds if one.hashes.get(name) == wanted), None):
                fault += f", which is for {owner.folder}: audit that folder with it"
            elif name == "record" and self.record:
                fault += ": if there was a ruling or a round since, compare with the latest"
            self._fault(MANIFEST, fault)

    def notes_on_skipped_deals(self) -> Iterator[str]:
        """Only the entrant can tell a deal that they skipped from a game that was withheld."""
        for one in self.rounds or [self]:
            where = f" of round {one.round}" if self.rounds else ""
            for player, gaps in one._skipped.items():
                which = some_of([str(g[0]) if len(g) == 1 else f"{g[0]} to {g[-1]}" for g in gaps])
                noun = "deals" if sum(map(len, gaps)) > 1 else "deal"
                yield (
                    f"{player} has no game on {noun} {which}{where}, but played a later one. "
                    "Entrants may skip deals, so this is no fault."
                )

    def unverified_claims(self) -> Iterator[str]:
        """Claims that affect the standings, and that neither commitment nor digest covers."""
        if "record" in self._published:
            return
        for entrant in self.manifest.entrants:
            player = entrant.player
            if entrant.removed:
                yield _removal(player)
            elif cause := self._not_started.get(player):
                yield printable(f"{player} could not start: {cause[:300]}")
            elif player in self._players_with_games and not self.scoreboard.games.get(player):
                yield f"{player}'s attempt {entrant.attempt} counts, and it has no journals"
        if (whole := self.hosted) and whole.rounds:
            ended = whole.ended or []
            last = whole.rounds if whole.closed else min(whole.rounds, max(ended, default=0))
            if left_out := ", ".join(str(k) for k in range(1, last + 1) if k not in ended):
                claim = "no game was dealt" if whole.closed else "there are no results"
                yield f"{claim} in round {left_out}"
        for one in self.rounds:
            removals = {_removal(entrant.player) for entrant in one.manifest.entrants}
            own = set(one.unverified_claims()) - removals
            yield from (f"in round {one.round}, {claim}" for claim in sorted(own))

    def seed_of(self, player: str, attempt: int, deal: int) -> str:
        """The seed that the manifest gives for a game. Deals are numbered as in `scoreboard`."""
        manifest = self.manifest
        for one in self.counted_rounds:
            if deal <= one.manifest.deals:
                return one.seed_of(player, attempt, deal)
            deal -= one.manifest.deals
        if self.hosted and manifest.kind == Kind.BLIND:
            secret = self.hosted.secret or ""
            if manifest.pool is DealPool.TIGHT:
                return tight_seed(secret, manifest.variant, player, attempt, deal)
            return blind_seed(secret, manifest.dealing, player, attempt, deal)
        return self._seeds[deal - 1] if deal <= len(self._seeds) else "unknown"

    def _faults(self, file: str, messages: Iterable[str]) -> None:
        for message in messages:
            self._fault(file, message)

    def _fault(self, file: str, message: str) -> None:
        self.fault_count += 1
        if self.fault_count <= MAX_FAULTS_KEPT:
            self.faults.append(AuditFault(file, message))

    def _journal_files(self) -> Iterator[str | AuditFault]:
        """Those of the rounds are left to their own audits."""
        for found in self._reader.journal_files(*(one.folder.name for one in self.rounds)):
            if isinstance(found, OSError):
                cause = f"it cannot be searched for journals: {found.strerror}"
                yield AuditFault(found.filename, cause)
            else:
                yield found

    def _open_rounds(self) -> Iterator["Audit"]:
        if not (self.hosted and self.hosted.rounds):
            return
        for number in dict.fromkeys(self.hosted.ended or ()):
            name = round_folder(number)
            try:
                opened = ResultsFolder(self.folder / name)
            except FolderError as error:
                self._fault(name, f"missing or damaged: {error}")
                continue
            one = opened.manifest
            if isinstance(one, HostedManifest) and one.round == number and not one.rounds:
                yield Audit(opened.path, opened)
            else:
                self._fault(f"{name}/{MANIFEST}", f"it is not that of round {number}")

    def _load_rulings(self) -> list[Ruling]:
        try:
            return load_rulings(self.folder) if self.hosted else []
        except NotATable as error:
            if not self.lacks_record:
                self._fault(RULINGS, str(error))
            return []

    def _check_rounds(self, manifest: HostedManifest, advance: Callable[[int], None]) -> None:
        for one in self.rounds:
            one.run(advance)
            number = one.round or 0
            if one.rulings != [r for r in self.rulings if r.bears_on(number)]:
                one._fault(RULINGS, "these are not the tournament's rulings that bear on the round")
            for file, message in one.faults:
                self._fault(f"{one.folder.name}/{file}", message)
            self.fault_count += one.fault_count - len(one.faults)
        for found in self._journal_files():
            stray = "it is in the folder of no round that has ended"
            self._fault(*(found if isinstance(found, AuditFault) else (found, stray)))
        manifests = [one.hosted for one in self.rounds if one.hosted]
        self._faults(MANIFEST, faults_of_whole(manifest, manifests, self.rulings))
        counted_boards = [one.scoreboard for one in self.counted_rounds]
        self.scoreboard = Scoreboard(self.manifest, (), self.folder, counted_boards)
        if manifest.closed:
            self.digest = joined_hash(one.digest for one in self.rounds)

    def _check_record(self, manifest: HostedManifest) -> None:
        if not self._rulings_check:
            is_ruled = self.rulings or any(e.retries or e.closes for e in manifest.entrants)
            if is_ruled or manifest.round or manifest.rounds:
                self._fault(MANIFEST, "it has rounds or rulings, but no record")
            return
        self._faults(RULINGS, self._rulings_check.faults())
        # The rebuilt digest goes in, so that the published record also vouches for the journals.
        rebuilt = replace(manifest, digest=self.digest or None)
        self.record = record_of(rebuilt, self.rulings, [one.record for one in self.rounds])
        if self.record != manifest.record and rebuilt.digest == manifest.digest:
            covered = f"its settings, entrants and {RULINGS}"
            self._fault(MANIFEST, f"its record is not that of {covered}, which is {self.record}")

    def _check_manifest(self) -> Iterator[str]:
        manifest = self.manifest
        for player, count in Counter(entrant.player for entrant in manifest.entrants).items():
            if count > 1:
                yield f"{player} is listed {count} times"
        for entrant in manifest.entrants:
            if entrant.attempt > (most := manifest.attempts + entrant.retries):
                yield f"{entrant.player} is on attempt {entrant.attempt}, and {most} is the most"
        if self.hosted and manifest.kind == Kind.BLIND:
            secret, committed = self.hosted.secret, self.hosted.commitment
            if not manifest.rounds and (not secret or commitment(secret) != committed):
                yield "the secret does not match the commitment"
            must_be_private = manifest.needs_private_deals
            if not manifest.dealing or (must_be_private and manifest.dealing != Dealing.PRIVATE):
                yield f"its dealing, {manifest.dealing}, does not fit its entry and attempts"
            return
        try:
            self._seeds = parse_seeds(manifest.seeds or "")
        except Refusal as refusal:
            yield f"its seeds cannot be read: {refusal}"
        if len(self._seeds) != manifest.deals:
            yield f"it has {counted(len(self._seeds), 'seed')}, but deals is {manifest.deals}"

    def _check_journals(self, index: JournalIndex, advance: Callable[[int], None]) -> None:
        """Also take the digest. That needs a second reading only if the files are out of order."""
        digest, last_slot, is_in_order = Digest(), ("", 0, 0), True
        for file in self._journal_files():
            if isinstance(file, AuditFault):
                self._fault(*file)
                continue
            advance(1)
            try:
                journal = load_journal(os.path.join(self.folder, file))
                written = write_journal(journal).encode()
                result = GameResult.of(journal, file, written)
                if twin := index.file_in_slot_of(result):
                    raise JournalError(f"doubled: {twin} is the same player's same deal")
            except JournalError as error:
                self._fault(file, str(error))
                index.add_faulty(file)
                continue
            if fault := self._why_misplaced(result) or self._why_unsound(journal, result):
                self._fault(file, fault)
            else:
                self._players_with_games.add(result.player)
            index.add(result, is_sound=not fault)
            digest.add_written(written)
            is_in_order = is_in_order and last_slot < result.slot
            last_slot = result.slot
        if not is_in_order:
            digest = Digest()
            for result in index.claimed():
                digest.add(load_journal(self.folder / result.file))
        self.digest = digest.hex()

    def _why_unsound(self, journal: Journal, result: GameResult) -> str | None:
        verdict = verify_journal(journal)
        if verdict.error:
            return str(verdict.error)
        if verdict.variant != self.manifest.variant:
            return f"its variant is {verdict.variant}, not {self.manifest.variant}"
        if journal.headers.get("tournament") != self.manifest.name:
            return "it is not a game of the tournament that the manifest names"
        if verdict.undos:
            return "it has an undo, which no tournament allows"
        if result.status == Status.PLAYING:
            return "it is unfinished, though the close ends every game"
        if journal.headers.get("round") != (self.round and str(self.round)):
            return "it is not a game of the round that the manifest names"
        return self._rulings_check.why_untimely(journal, result) if self._rulings_check else None

    def _why_misplaced(self, result: GameResult) -> str | None:
        """Why the manifest does not allow for this game, or None if it does."""
        manifest = self.manifest
        if result.player not in self._attempts:
            return f"its player, {quoted(result.player)}, is not an entrant"
        if not 1 <= result.attempt <= self._attempts[result.player]:
            counts = self._attempts[result.player]
            return f"it is of attempt {result.attempt}, but the manifest's latest is {counts}"
        if not 1 <= result.deal <= manifest.deals:
            return f"it is deal {result.deal} of {manifest.deals}"
        if result.seed != (seed := self.seed_of(*result.slot)):
            return f"its seed is {quoted(result.seed)}, but that of deal {result.deal} is {seed}"
        return None

    def _check_none_missing(self, index: JournalIndex) -> None:
        """A local run plays every deal, and servers before release 2 dealt in order."""
        manifest = self.manifest
        if manifest.kind == Kind.OPEN:
            return
        last_deals: Counter[tuple[str, int]] = Counter()
        for result in index.claimed():
            player, attempt, deal = result.slot
            if attempt <= self._attempts.get(player, -1) and deal <= manifest.deals:
                self._report_gap(index, player, attempt, last_deals[player, attempt] + 1, deal - 1)
                last_deals[player, attempt] = deal
        if manifest.kind == Kind.LOCAL:
            for player in self._attempts:
                self._report_gap(index, player, 1, last_deals[player, 1] + 1, manifest.deals)

    def _report_gap(
        self, index: JournalIndex, player: str, attempt: int, first: int, last: int
    ) -> None:
        """A gap is one fault however long it is, since a manifest can claim millions of games."""
        if player in self._not_started:
            return
        may_skip = self.hosted and not (self._reader.is_older or self.lacks_record)
        for deal in range(first, last + 1):
            file = self.manifest.path_of(player, attempt, deal)
            if not index.is_faulty(file):
                if not may_skip:
                    which = f"deal {deal} has" if deal == last else f"deals {deal} to {last} have"
                    self._fault(file, f"missing: {player}'s {which} no journal")
                elif attempt == self._attempts[player]:
                    self._skipped.setdefault(player, []).append(range(deal, last + 1))
                return

    def _check_results(self, index: JournalIndex) -> None:
        heading = csv_columns(GameResult)
        column = heading.index("file")
        try:
            for row in read_csv(self.folder / RESULTS, heading):
                file = row[column]
                if result := index.tick_off(file):
                    if (found := csv_row(result, heading)) != row:
                        difference = first_difference(heading, row, found)
                        self._fault(file, f"it disagrees with {RESULTS}: {difference}")
                elif not index.is_faulty(file):
                    self._fault(file, f"missing: {RESULTS} has a row for which there is no journal")
                    index.add_faulty(file)
        except NotATable as error:
            self._fault(RESULTS, str(error))
            return
        for result in index.not_ticked_off():
            self._fault(result.file, f"{RESULTS} has no row for it")


def _removal(player: str) -> str:
    return f"{player} was removed, and is left out of the standings"
