"""Checking that the files of a results folder agree with one another. It needs no server."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from busyaces.game.errors import JournalError, Refusal
from busyaces.game.seeds import parse_seeds
from busyaces.game.status import Status
from busyaces.game.verify import verify_journal
from busyaces.text import counted, decode, printable, quoted
from busyaces.tournament.choices import Dealing, Kind
from busyaces.tournament.commitments import Digest, blind_seed, commitment
from busyaces.tournament.ranking import Standing
from busyaces_client.files.sheets import rows_of
from busyaces_client.results import folder as results_folder
from busyaces_client.results.folder import MANIFEST, RESULTS, STANDINGS, GameResult

_MAX_CSV_BYTES = 2**31


class AuditFault(NamedTuple):
    file: str
    message: str

    def __str__(self) -> str:
        return printable(f"{self.file}: {self.message}")


class Audit:
    """After `run`, `results` has the games that passed, and `digest` is that of the journals."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.manifest = results_folder.load_manifest(folder)
        self.paths = sorted(path for path in folder.rglob("*") if _is_journal(path))
        self.faults: list[AuditFault] = []
        self.results: list[GameResult] = []
        self.digest = ""
        self._attempts = {entrant.player: entrant.attempt for entrant in self.manifest.entrants}
        self._seeds: list[str] = []

    def run(self, advance: Callable[[int], None] = lambda steps: None) -> None:
        self.faults = [AuditFault(MANIFEST, message) for message in self._check_manifest()]
        claimed: dict[tuple[str, int, int], GameResult] = {}
        for path in self.paths:
            self._check_journal(path, claimed)
            advance(1)
        self.results.sort(key=lambda result: result.slot)
        claims = [claimed[slot] for slot in sorted(claimed)]
        digest = Digest()
        for claim in claims:
            digest.add(results_folder.load_journal(self._folder / claim.file))
        self.digest = digest.hex()
        if self.manifest.kind == Kind.LOCAL and self.manifest.digest is None:
            self._fault(MANIFEST, "the run is not finished: run its command again to resume it")
            return
        self._check_none_missing(claims)
        self._check_results(claims)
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
        played = {(result.player, result.attempt) for result in self.results}
        players = {player for player, _ in played}
        for entrant in self.manifest.entrants:
            player = entrant.player
            if entrant.removed:
                yield f"{player} was removed, and is left out of the standings"
            elif player in players and (player, entrant.attempt) not in played:
                yield f"{player}'s attempt {entrant.attempt} counts, and it has no journals"

    def _fault(self, file: str, message: str) -> None:
        self.faults.append(AuditFault(file, message))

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

    def _check_journal(self, path: Path, claimed: dict[tuple[str, int, int], GameResult]) -> None:
        file = path.relative_to(self._folder).as_posix()
        try:
            journal = results_folder.load_journal(path)
            result = GameResult.of(journal, file)
        except JournalError as error:
            self._fault(file, str(error))
            return
        if duplicate := claimed.get(result.slot):
            self._fault(file, f"doubled: {duplicate.file} is the same player's same deal")
            return
        claimed[result.slot] = result
        verdict = verify_journal(journal)
        if fault := self._why_misplaced(result) or verdict.error:
            self._fault(file, str(fault))
        elif verdict.variant != self.manifest.variant:
            self._fault(file, f"its variant is {verdict.variant}, not {self.manifest.variant}")
        elif journal.headers.get("tournament") != self.manifest.name:
            self._fault(file, "it is not a game of the tournament that the manifest names")
        elif verdict.undos:
            self._fault(file, "it has an undo, which no tournament allows")
        elif result.status == Status.PLAYING:
            self._fault(file, "it is unfinished, though the close ends every game")
        else:
            self.results.append(result)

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
        if manifest.kind == Kind.BLIND:
            seed = blind_seed(manifest.secret or "", manifest.dealing, *result.slot)
        else:
            seed = self._seeds[result.deal - 1] if result.deal <= len(self._seeds) else "unknown"
        if result.seed != seed:
            return f"its seed is {quoted(result.seed)}, but that of deal {result.deal} is {seed}"
        return None

    def _check_none_missing(self, claims: list[GameResult]) -> None:
        """A local run plays every deal, and a blind tournament deals them in order."""
        manifest = self.manifest
        last = {(claim.player, claim.attempt): claim.deal for claim in claims}
        if manifest.kind == Kind.LOCAL:
            last = {(player, 1): manifest.deals for player in self._attempts}
        elif manifest.kind == Kind.OPEN:
            return
        present = {claim.slot for claim in claims}
        faulty_files = {fault.file for fault in self.faults}
        for (player, attempt), deals in last.items():
            for deal in (
                range(1, min(deals, manifest.deals) + 1) if player in self._attempts else ()
            ):
                file = manifest.path_of(player, attempt, deal)
                if (player, attempt, deal) not in present and file not in faulty_files:
                    self._fault(file, f"missing: {player}'s deal {deal} has no journal")

    def _check_results(self, claims: list[GameResult]) -> None:
        heading, *rows = results_folder.csv_rows(GameResult, claims)
        if (listed := self._read_csv(RESULTS, heading)) is None:
            return
        faulty_files = {fault.file for fault in self.faults}
        column = heading.index("file")
        rebuilt = {row[column]: row for row in rows}
        for row in listed:
            file = row[column]
            found = rebuilt.pop(file, None)
            if file in faulty_files or found == row:
                continue
            if found:
                self._fault(
                    file, f"it disagrees with {RESULTS}: {_first_difference(heading, row, found)}"
                )
            else:
                self._fault(file, f"missing: {RESULTS} has a row for which there is no journal")
        for file in rebuilt:
            if file not in faulty_files:
                self._fault(file, f"{RESULTS} has no row for it")

    def _check_standings(self) -> None:
        heading, *rows = results_folder.csv_rows(
            Standing, results_folder.standings_of(self.manifest, self.results)
        )
        listed = self._read_csv(STANDINGS, heading)
        if listed is None or listed == rows:
            return
        for row, found in zip(listed, rows, strict=False):
            if row[1] != found[1]:
                order = f"{quoted(row[1])} is listed where the journals put {quoted(found[1])}"
                self._fault(STANDINGS, order)
                return
            if row != found:
                difference = _first_difference(heading, row, found)
                self._fault(STANDINGS, f"the row of {quoted(row[1])} is wrong: {difference}")
                return
        self._fault(STANDINGS, f"it has {counted(len(listed), 'row')}, and should have {len(rows)}")

    def _read_csv(self, name: str, heading: list[str]) -> list[list[str]] | None:
        path = self._folder / name
        if not path.is_file() or path.stat().st_size > _MAX_CSV_BYTES:
            self._fault(name, f"missing, or larger than {_MAX_CSV_BYTES >> 30} GiB")
            return None
        try:
            rows = [cells for _, cells in rows_of(decode(path.read_bytes()))]
        except ValueError:
            rows = []
        if rows[:1] != [heading] or any(len(row) != len(heading) for row in rows):
            self._fault(name, f"it is not a table with the columns {','.join(heading)}")
            return None
        return rows[1:]


def _is_journal(path: Path) -> bool:
    """The files that `verify` reads, except a text file with no journal in it, such as a README."""
    suffix = "" if path.name.startswith("._") else path.suffix.lower()
    if suffix != ".txt":
        return suffix == ".aces"
    try:
        return "seed" in results_folder.load_journal(path).headers
    except JournalError:
        return False


def _first_difference(heading: list[str], listed: list[str], found: list[str]) -> str:
    name, claimed, actual = next(
        c for c in zip(heading, listed, found, strict=True) if c[1] != c[2]
    )
    return f"{name} is listed as {quoted(claimed)}, and found to be {quoted(actual)}"
