"""Finding and reading the journals that a user names."""

import os
import stat
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal, scan_journals
from busyaces.game.moves import MAX_MOVES
from busyaces.game.verify import Verdict, verify_journal
from busyaces_client.files.folders import files_under
from busyaces_client.files.reading import OFFICE_SIGNATURES, read_file

JournalOrError = Journal | JournalError

_SUFFIXES = (".aces", ".txt")
_SPECIAL_FILES = {stat.S_IFIFO: "named pipe", stat.S_IFSOCK: "socket"}


class FoundFile(NamedTuple):
    path: str
    size: int | None = None  # None for a pipe or the like, which only this process may read.
    error: str | None = None

    def journals(self) -> Iterator[JournalOrError]:
        return iter([JournalError(self.error)]) if self.error else journals_in(self.path)


def find_files(paths: Iterable[str]) -> list[FoundFile]:
    """The paths, with each folder replaced by its journal files at any depth.

    A folder that is empty or cannot be listed stays, so that its error is reported.
    """
    found: list[FoundFile] = []
    for path in paths:
        before = len(found)
        for below in files_under(path) if path != "-" and os.path.isdir(path) else ():
            if isinstance(below, OSError):
                found.append(_unreadable(below.filename, below.strerror))
            elif _is_journal(os.path.basename(below)):
                found.append(_found_in_folder(below))
        if len(found) == before:
            # A worker process has other files under names such as /dev/stdin and /dev/fd/3.
            is_plain = path != "-" and not path.startswith("/dev/") and os.path.isfile(path)
            found.append(FoundFile(path, os.path.getsize(path) if is_plain else None))
    return found


def _found_in_folder(path: str) -> FoundFile:
    """Nobody meant a pipe or a device in a folder to be read, and reading it might never end."""
    try:
        status = os.stat(path)
    except OSError as error:
        return _unreadable(path, error.strerror)
    if not stat.S_ISREG(status.st_mode):
        kind = _SPECIAL_FILES.get(stat.S_IFMT(status.st_mode), "device")
        return _unreadable(path, f"it is a {kind}, not a file")
    return FoundFile(path, status.st_size)


def _unreadable(path: str, cause: str | None) -> FoundFile:
    return FoundFile(path, 0, f"cannot be read: {cause}")


def _is_journal(name: str) -> bool:
    # macOS leaves a binary `._NAME` beside each file on a foreign disk or in an archive.
    return name.lower().endswith(_SUFFIXES) and not name.startswith("._")


def journals_in(path: str) -> Iterator[JournalOrError]:
    """Yield each journal of a file, or the error in its place. This yields at least once."""
    try:
        data = read_file(path)
    except IsADirectoryError:
        yield JournalError("the folder has no .aces or .txt file")
        return
    except OSError as error:
        yield JournalError(f"cannot be read: {error.strerror}")
        return
    if data.startswith((*OFFICE_SIGNATURES, b"{\\rtf", b"%PDF")):
        yield JournalError("this is a formatted document or an archive: save it as plain text")
        return
    # Replaying stops at the first move past the limit, so the rest would only take memory.
    journals = scan_journals(data, most_moves=MAX_MOVES + 1)
    del data
    yield next(journals, None) or JournalError("the file has no journal in it")
    yield from journals


def verdict_on(journal: JournalOrError, **requirements: Any) -> Verdict:
    """Verify what `journals_in` gave. The requirements are those of `verify_journal`."""
    if isinstance(journal, JournalError):
        return Verdict.unreadable(journal)
    return verify_journal(journal, **requirements)
