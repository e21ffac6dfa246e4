"""Checking that the files of a results folder agree with one another. It needs no server."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from busyaces.game.errors import JournalError, Refusal
from busyaces.game.journal import Journal
from busyaces.game.seeds import parse_seeds
from busyaces.game.status import Status
from busyaces.game.verify import verify_journal
from busyaces.text import counted, decode_lines, printable, quoted
from busyaces.tournament.choices import Dealing, DealPool, Kind
from busyaces.tournament.commitments import Digest, blind_seed, commitment
from busyaces.tournament.ranking import Standing
from busyaces_client.files.folders import files_under
from busyaces_client.files.sheets import MAX_ROW_CHARACTERS, rows_of
from busyaces_client.results import folder as results_folder
from busyaces_client.results.folder import MANIFEST, RESULTS, STANDINGS, GameResult
from busyaces_client.results.journal_index import JournalIndex, journal_index
from busyaces_client.results.scoreboard import Scoreboard
from busyaces_client.results.tight_deals import tight_seed

MAX_FAULTS_KEPT = 1000


class AuditFault(NamedTuple):
    file: str
    message: str

    def __str__(self) -> str:
        return printable(f"{self.file}: {self.message}")


class _NotATable(Exception):
    """A CSV file is missing or cannot be read. The message says which."""


class Audit:
    """After `run`, `scoreboard` has the games that passed, and `digest` is that of the journals.

    `fault_count` counts every fault, and `faults` has the first of them.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.manifest = results_folder.load_manifest(folder)
        self.journal_count = sum(isinstance(file, str) for file in self._journal_files())
        self.faults: list[AuditFault] = []
        self.fault_count = 0
        self.scoreboard = Scoreboard(self.manifest, (), folder)
        self.digest = ""
        self._attempts = {entrant.player: entrant.attempt for entrant in self.manifest.entrants}
        self._players_with_games: set[str] = set()
        self._seeds: list[str] = []

    def run(self, advance: Callable[[int], None] = lambda steps: None) -> None:
        for message in self._check_manifest():
            self._fault(MANIFEST, message)
        with journal_index() as index:
            self._check_journals(index, advance)
            self.scoreboard = Scoreboard(self.manifest, index.sound(), self._folder)
            if self.manifest.kind == Kind.LOCAL and self.manifest.digest is None:
                advice = "run its command again to resume it"
                self._fault(MANIFEST, f"the run is not finished: {advice}")
                return
            self._check_results(index)
            self._check_none_missing(index)
        self._check_standings()
        if self.digest != self.manifest.digest:
            self._fault(MANIFEST, f"its digest is not that of the journals, which is {self.digest}")

    def compare_with_published(self, commitment_hex: str | None, digest_hex: str | None) -> None:
        """A forged folder can agree with itself, but not with what was published earlier."""
        pairs = (
            ("commitment", commitment_hex, self.manifest.commitment),
            ("digest", digest_hex, self.digest),
        )
        for name, published, found in pairs:
            if published is not None and published.strip().lower() != found:
                self._fault(MANIFEST, f"the {name} is not the published {quoted(published, 64)}")

    def unverified_claims(self) -> Iterator[str]:
        """Claims that affect the standings, and that neither commitment nor digest covers."""
        for entrant in self.manifest.entrants:
            player = entrant.player
            if entrant.removed:
                yield f"{player} was removed, and is left out of the standings"
            elif player in self._players_with_games and not self.scoreboard.games.get(player):
                yield f"{player}'s attempt {entrant.attempt} counts, and it has no journals"

    def seed_of(self, player: str, attempt: int, deal: int) -> str:
        """The seed that the manifest gives for a game."""
        manifest = self.manifest
        if manifest.kind == Kind.BLIND and manifest.pool is DealPool.TIGHT:
            return tight_seed(manifest.secret or "", manifest.variant, player, attempt, deal)
        if manifest.kind == Kind.BLIND:
            return blind_seed(manifest.secret or "", manifest.dealing, player, attempt, deal)
        return self._seeds[deal - 1] if deal <= len(self._seeds) else "unknown"

    def _fault(self, file: str, message: str) -> None:
        self.fault_count += 1
        if self.fault_count <= MAX_FAULTS_KEPT:
            self.faults.append(AuditFault(file, message))

    def _journal_files(self) -> Iterator[str | AuditFault]:
        """Their names within the folder, and a fault for each folder that cannot be searched."""
        top = os.path.join(self._folder, "")
        for path in files_under(top, folders_first=True):
            if isinstance(path, OSError):
                name = path.filename.removeprefix(top) or "."
                yield AuditFault(name, f"it cannot be searched for journals: {path.strerror}")
            elif _is_journal(path):
                yield path.removeprefix(top)

    def _check_manifest(self) -> Iterator[str]:
        manifest = self.manifest
        for player, count in Counter(entrant.player for entrant in manifest.entrants).items():
            if count > 1:
                yield f"{player} is listed {count} times"
        for player, attempt in self._attempts.items():
            if attempt > manifest.attempts:
                yield f"{player} is on attempt {attempt}, and {manifest.attempts} is the most"
        if manifest.kind == Kind.BLIND:
            if not manifest.secret or commitment(manifest.secret) != manifest.commitment:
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
                journal = results_folder.load_journal(self._folder / file)
                result = GameResult.of(journal, file)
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
            digest.add(journal)
            is_in_order = is_in_order and last_slot < result.slot
            last_slot = result.slot
        if not is_in_order:
            digest = Digest()
            for result in index.claimed():
                digest.add(results_folder.load_journal(self._folder / result.file))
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
        return None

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
        """A local run plays every deal, and a blind tournament deals them in order."""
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
        for deal in range(first, last + 1):
            file = self.manifest.path_of(player, attempt, deal)
            if not index.is_faulty(file):
                which = f"deal {deal} has" if deal == last else f"deals {deal} to {last} have"
                self._fault(file, f"missing: {player}'s {which} no journal")
                return

    def _check_results(self, index: JournalIndex) -> None:
        heading = results_folder.csv_columns(GameResult)
        column = heading.index("file")
        try:
            for row in self._read_csv(RESULTS, heading):
                file = row[column]
                if result := index.tick_off(file):
                    if (found := results_folder.csv_row(result)) != row:
                        difference = _first_difference(heading, row, found)
                        self._fault(file, f"it disagrees with {RESULTS}: {difference}")
                elif not index.is_faulty(file):
                    self._fault(file, f"missing: {RESULTS} has a row for which there is no journal")
                    index.add_faulty(file)
        except _NotATable as error:
            self._fault(RESULTS, str(error))
            return
        for result in index.not_ticked_off():
            self._fault(result.file, f"{RESULTS} has no row for it")

    def _check_standings(self) -> None:
        heading = results_folder.csv_columns(Standing)
        expected = map(results_folder.csv_row, self.scoreboard.standings)
        count, fault = 0, None
        try:
            for row, found in zip_longest(self._read_csv(STANDINGS, heading), expected):
                count += row is not None
                if fault or not row or not found or row == found:
                    continue
                if row[1] != found[1]:
                    fault = f"{quoted(row[1])} is listed where the journals put {quoted(found[1])}"
                else:
                    difference = _first_difference(heading, row, found)
                    fault = f"the row of {quoted(row[1])} is wrong: {difference}"
        except _NotATable as error:
            fault = str(error)
        if not fault and count != len(self.scoreboard.standings):
            fault = (
                f"it has {counted(count, 'row')}, and should have {len(self.scoreboard.players)}"
            )
        if fault:
            self._fault(STANDINGS, fault)

    def _read_csv(self, name: str, heading: list[str]) -> Iterator[list[str]]:
        """The rows below the heading, one at a time. Raises `_NotATable`."""
        path = self._folder / name
        if not path.is_file():
            raise _NotATable("missing, or not a file")
        wrong_columns = _NotATable(f"it is not a table with the columns {','.join(heading)}")
        with open(path, "rb") as file:
            rows = (cells for _, cells in rows_of(decode_lines(file, MAX_ROW_CHARACTERS + 1)))
            try:
                if next(rows, None) != heading:
                    raise wrong_columns
                for row in rows:
                    if len(row) != len(heading):
                        raise wrong_columns
                    yield row
            except ValueError:
                raise wrong_columns from None


def _is_journal(path: str) -> bool:
    """The files that `verify` reads, except a text file with no journal in it, such as a README."""
    name = os.path.basename(path).lower()
    suffix = "" if name.startswith("._") else os.path.splitext(name)[1]
    if suffix != ".txt":
        return suffix == ".aces"
    try:
        return "seed" in results_folder.load_journal(Path(path)).headers
    except JournalError:
        return False


def _first_difference(heading: list[str], listed: list[str], found: list[str]) -> str:
    name, claimed, actual = next(
        c for c in zip(heading, listed, found, strict=True) if c[1] != c[2]
    )
    return f"{name} is listed as {quoted(claimed)}, and found to be {quoted(actual)}"
