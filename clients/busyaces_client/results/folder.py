"""Reading a results folder, whether an export, a judge or a local run wrote it."""

import hashlib
import json
import os
import stat
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal, read_journals, write_journal
from busyaces.text import decode, is_number, quoted
from busyaces_client.files.folders import files_under
from busyaces_client.results.manifest import FORMAT, Manifest
from busyaces_client.results.upgrading import OLDER_FORMATS, upgraded

MANIFEST, STANDINGS, RESULTS = "manifest.json", "standings.csv", "results.csv"
RULINGS, COMPARISONS, REPORT = "rulings.csv", "comparisons.json", "report.html"
PRIVATE_SUFFIX = ".private"

_MAX_MANIFEST_BYTES = 128 * 2**20
MAX_JOURNAL_BYTES = 2**20


class FolderError(OSError):
    """A folder that cannot be used as asked."""


class _Format(Struct):
    """The one field that the manifests of all formats have."""

    format: int = 1


class GameResult(Struct, gc=False):
    """A game's result, as its journal's headers claim it. These are the columns of results.csv."""

    player: str
    attempt: int
    deal: int
    seed: str
    status: str
    score: int
    moves: int
    reason: str | None
    sequence: int | None
    file: str
    sha256: str  # The digest shows only that some journal changed, and this shows which one.

    @property
    def slot(self) -> tuple[str, int, int]:
        """No two games of a folder may have the same slot. The digest takes them in this order."""
        return self.player, self.attempt, self.deal

    @classmethod
    def of(cls, journal: Journal, file: str, written: bytes | None = None) -> "GameResult":
        """Raises `JournalError` if a header is missing. `written` saves writing it again."""
        headers = {"attempt": "1"} | journal.headers

        def text(name: str) -> str:
            if name not in headers:
                raise JournalError(f"the header {name} is missing")
            return headers[name]

        def number(name: str) -> int:
            if not is_number(text(name)):
                raise JournalError(f"the header {name} is {quoted(text(name))}, not a number")
            return int(text(name))

        return cls(
            text("player"),
            number("attempt"),
            number("deal"),
            text("seed"),
            text("status").lower(),
            number("score"),
            number("n"),
            headers.get("reason"),
            number("sequence") if "sequence" in headers else None,
            file,
            hashlib.sha256(written or write_journal(journal).encode()).hexdigest(),
        )


class ResultsFolder:
    """A folder of any format, seen as one of the latest. Raises `FolderError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        file = path / MANIFEST
        if not file.is_file():
            raise FolderError(f"{path} has no {MANIFEST}: name the folder of a run or an export")
        if file.stat().st_size > _MAX_MANIFEST_BYTES:
            raise FolderError(f"{file} is larger than {_MAX_MANIFEST_BYTES >> 20} MiB")
        try:
            text = decode(file.read_bytes())
            number = msgspec.json.decode(text, type=_Format).format
            self.is_older = number in OLDER_FORMATS
            if self.is_older:
                self.manifest, self.standings_columns = upgraded(text)
            elif number == FORMAT:
                self.manifest = msgspec.json.decode(text, type=Manifest)
                self.standings_columns = self.manifest.standings_columns
            else:
                raise FolderError(
                    f"{file} is in a newer format than this program reads: upgrade it"
                )
        except (msgspec.MsgspecError, RecursionError) as error:
            raise FolderError(f"{file} is not a results folder's manifest: {error}") from None

    def journal_files(self, *left_out: str) -> Iterator[str | OSError]:
        """Their names within the folder, and an error for each folder that cannot be searched.

        `left_out` names folders within this one.
        """
        top = os.path.join(self.path, "")
        prefixes = tuple(os.path.join(top, name, "") for name in left_out)
        for path in files_under(top, folders_first=True):
            if isinstance(path, OSError):
                path.filename = path.filename.removeprefix(top) or "."
                yield path
            elif not path.startswith(prefixes) and _is_journal(path):
                yield path.removeprefix(top)


def load_manifest(folder: Path) -> Manifest:
    return ResultsFolder(folder).manifest


def private_folder(results: Path) -> Path:
    """What names people lies beside the results, so that those can be published as they are."""
    named = results.resolve() if results.name in ("", "..") else results
    return named.with_name(named.name + PRIVATE_SUFFIX)


def make_private_folder(results: Path) -> Path:
    folder = private_folder(results)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


def round_folder(number: int) -> str:
    return f"round-{number}"


def load_journal(path: Path | str) -> Journal:
    """Raises `JournalError` unless the file holds exactly one journal.

    The format of these is Unicode, unlike that of a journal which somebody typed. So there is no
    code page or language for `text.decode` to guess, which would take as long as the replay.
    """
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_JOURNAL_BYTES:
            raise JournalError(f"it is not a file of {MAX_JOURNAL_BYTES >> 20} MiB or less")
        with open(path, "rb", buffering=0) as file:
            data = file.read()
        journals = read_journals(data.decode(json.detect_encoding(data), "replace"))
    except OSError as error:
        raise JournalError(f"it cannot be read: {error.strerror}") from None
    if len(journals) != 1:
        raise JournalError(f"it holds {len(journals)} journals, and should hold one")
    return journals[0]


def _is_journal(path: str) -> bool:
    """The files that `verify` reads, except a text file with no journal in it, such as a README."""
    name = os.path.basename(path).lower()
    suffix = "" if name.startswith("._") else os.path.splitext(name)[1]
    if suffix != ".txt":
        return suffix == ".aces"
    try:
        return "seed" in load_journal(path).headers
    except JournalError:
        return False
