"""Writing a results folder, for an export, a judge and a local run alike."""

import codecs
import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from busyaces.atomic import write_atomically
from busyaces.game.journal import Journal, write_journal
from busyaces.tournament.commitments import Digest
from busyaces.tournament.comparisons import Comparison
from busyaces.tournament.ranking import Standing
from busyaces_client.results.edits import keep_edited_standings, require_no_edits
from busyaces_client.results.folder import (
    COMPARISONS,
    MANIFEST,
    REPORT,
    RESULTS,
    RULINGS,
    STANDINGS,
    FolderError,
    GameResult,
    ResultsFolder,
)
from busyaces_client.results.manifest import FORMAT, JOURNALS, LocalManifest, Manifest
from busyaces_client.results.scoreboard import Scoreboard
from busyaces_client.results.tables import csv_columns, csv_writer, save_csv

_LOCK = ".lock"
_DERIVED = (REPORT, STANDINGS, COMPARISONS, RESULTS)
# How the files with secrets begin. SQLite keeps a program's own mark at byte 68.
_SECRET_FILES = {
    "a store or a backup": re.compile(rb"SQLite format 3\0.{52}ACES", re.DOTALL),
    "a file of tokens": re.compile(rb"player[,;\t]token\b|player: \S+\s+token: "),
}
# Every manifest has the same fields for hashes, which are null where its source has none.
_HEAD = {"format": FORMAT} | dict.fromkeys(("source", "commitment", "secret", "digest", "record"))


class ResultsTable:
    """results.csv, and the digest of the journals in it. Add the games in order of slot."""

    def __init__(self, write_row: Callable[[GameResult], object]) -> None:
        self.digest = Digest()
        self._write_row = write_row

    def add(self, written: bytes, result: GameResult) -> GameResult:
        self.digest.add_written(written)
        self._write_row(result)
        return result


class FolderWriter:
    """`writing` gives one. Check that `earlier` may be replaced, and then `begin`."""

    manifest: Manifest

    def __init__(self, path: Path, tell: Callable[[str], None]) -> None:
        self.path = path
        self.earlier = _earlier_manifest(path)
        self._tell = tell

    def begin(self, manifest: Manifest) -> None:
        """Remove what followed from the earlier results, and save the manifest.

        It comes before any journal, so that work which is cut short can be repeated.
        """
        self.manifest = manifest
        if copy := keep_edited_standings(self.path):
            self._tell(f"{self.path / STANDINGS} may have been edited, so it is kept as {copy}.")
        if os.path.lexists(report := self.path / REPORT):
            self._tell(f"Removing the old {report}: `busyaces tournament report` writes a new one.")
        has_same_games = manifest.digest and self.earlier and self.earlier.digest == manifest.digest
        for name in _DERIVED:
            if not (name == RESULTS and has_same_games):
                (self.path / name).unlink(missing_ok=True)
        self._save_manifest()

    def save_journal(self, journal: Journal) -> tuple[bytes, GameResult]:
        """A journal is not synced, since it can be fetched, judged or played again."""
        written = write_journal(journal).encode()
        result = GameResult.of(journal, "", written)
        result.file = self.manifest.path_of(*result.slot)
        path = self.path / result.file
        if not os.path.isdir(folder := os.path.dirname(path)):
            os.makedirs(folder, exist_ok=True)
        write_atomically(path, written, sync=False)
        return written, result

    @contextmanager
    def results_table(self) -> Iterator[ResultsTable]:
        with csv_writer(self.path / RESULTS, csv_columns(GameResult)) as write_row:
            yield ResultsTable(write_row)

    def save_standings(self, standings: Iterable[Standing]) -> None:
        save_csv(self.path / STANDINGS, self.manifest.standings_columns, standings)

    def finish(
        self,
        games: Iterable[tuple[bytes, GameResult]],
        more_pairs: Callable[[Scoreboard], list[Comparison]] = lambda scoreboard: [],
    ) -> Scoreboard:
        """Rank the saved games, where no server has. The digest comes last, and marks the end."""
        with self.results_table() as table:
            results = (table.add(written, result) for written, result in games)
            scoreboard = Scoreboard(self.manifest, results, self.path)
        self.save_standings(scoreboard.standings)
        if isinstance(self.manifest, LocalManifest):
            self._save_json(COMPARISONS, scoreboard.comparisons + more_pairs(scoreboard))
        self.manifest.digest = table.digest.hex()
        self._save_manifest()
        return scoreboard

    def _save_manifest(self) -> None:
        self._save_json(MANIFEST, _HEAD | msgspec.to_builtins(self.manifest))

    def _save_json(self, name: str, value: object) -> None:
        write_atomically(self.path / name, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


@contextmanager
def writing(folder: Path, tell: Callable[[str], None]) -> Iterator[FolderWriter]:
    """`tell` is given what the user should hear. Nothing changes until the writer begins."""
    with locked(folder):
        yield FolderWriter(folder, tell)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out of the folder. One that is made for this is removed if left empty."""
    from filelock import FileLock, Timeout

    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    _require_no_secrets(folder)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise FolderError(f"another run is using {folder}") from None
    except OSError as error:
        # Some network file systems have no locks.
        if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
            raise
    try:
        yield
    finally:
        # The file goes while it is held, since filelock does not accept a lock on a deleted file.
        with suppress(OSError):
            (folder / _LOCK).unlink()
            if is_new:
                folder.rmdir()
        lock.release()


def _require_no_secrets(folder: Path) -> None:
    """A results folder is published whole, so it cannot be the one that the organiser works in."""
    for path in sorted(folder.iterdir()):
        if not (os.access(path, os.R_OK) and path.is_file()):
            continue
        with open(path, "rb") as file:
            start = file.read(100).removeprefix(codecs.BOM_UTF8)
        for what, pattern in _SECRET_FILES.items():
            if pattern.match(start):
                raise FolderError(
                    f"{path} is {what}, and would be published with the results: move it, or "
                    "keep the results in a folder of their own"
                )


def _earlier_manifest(folder: Path) -> Manifest | None:
    """The manifest in a folder that we are about to fill, if it has one.

    Raises `FolderError` if filling the folder would overwrite files that are not ours.
    """
    if (folder / MANIFEST).exists():
        earlier = ResultsFolder(folder)
        require_no_edits(earlier)
        return earlier.manifest
    for name in (JOURNALS, RULINGS, *_DERIVED):
        if (folder / name).exists():
            raise FolderError(f"{folder} has {name} in it, but no {MANIFEST}: choose another --out")
    return None
