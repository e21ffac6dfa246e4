"""Finding and reading the journals that a user names."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from busyaces.game.errors import JournalError
from busyaces.game.verify import FaultCode, JournalFault, Verdict, no_seed_message, verify_journal
from busyaces_client.files.archives import ARCHIVE_SUFFIXES, Allowance, Unopenable
from busyaces_client.files.containers import Found, JournalOrError, journals_within
from busyaces_client.files.folders import files_under, is_litter
from busyaces_client.files.reading import read_file

_JOURNAL_SUFFIXES = (".aces", ".txt")
CONTAINER_SUFFIXES = (*ARCHIVE_SUFFIXES, ".eml")
_OTHER_SUFFIX = "it is not an .aces, .txt or .eml file or an archive: name it to have it read"
_SPECIAL_FILES = {stat.S_IFIFO: "named pipe", stat.S_IFSOCK: "socket"}


class FoundFile(NamedTuple):
    path: str
    size: int | None = None  # None for a pipe or the like, which only this process may read.
    error: str | None = None
    is_optional: bool = False  # It only lay beside journals, so it is no error if it has none.

    def read(self) -> bytes:
        """Raises `Unopenable`."""
        if self.error:
            raise Unopenable(self.error)
        try:
            return read_file(self.path)
        except IsADirectoryError:
            raise Unopenable("the folder has no .aces or .txt file") from None
        except OSError as error:
            raise Unopenable(f"cannot be read: {error.strerror}") from None

    def journals(self, encoding: str | None = None) -> Iterator[Found]:
        """Each journal or the error in its place. What `is_journal` denies is to be skipped."""
        try:
            contents = self._contents(encoding)
        except Unopenable as error:
            contents = iter([Found.nothing(self.path, error)])
        has_any = self.is_optional
        for found in contents:
            is_error = not self.is_optional and (found.file == self.path or found.is_lost)
            has_any = has_any or found.is_journal or is_error
            yield found._replace(is_journal=True) if is_error and not found.is_journal else found
        if not has_any:
            yield Found(self.path, 1, JournalError("it has no journal in it"))

    def _contents(self, encoding: str | None) -> Iterator[Found]:
        """A path may lead into an archive or an e-mail, as the names of their journals do."""
        file = self._replace(path=_outer_file(self.path)) if self.size is None else self
        contents = journals_within(file.path, file.read(), Allowance(), encoding, is_expected=True)
        if file.path == self.path:
            return contents
        return (found for found in contents if f"{found.file}/".startswith(f"{self.path}/"))


def _outer_file(path: str) -> str:
    """The file that a path such as `games.zip/1.aces` leads into, or else the path itself."""
    outer = path
    while not os.path.exists(outer) and outer != os.path.dirname(outer):
        outer = os.path.dirname(outer)
    return outer if os.path.isfile(outer) else path


def can_be_read_again(path: str) -> bool:
    """What came through a pipe cannot."""
    return named_file(_outer_file(path)).size is not None


def find_files(paths: Iterable[str]) -> list[FoundFile]:
    """The paths, with each folder replaced by its files at any depth.

    A folder that has no journals or cannot be listed stays, so that its error is reported.
    """
    found: list[FoundFile] = []
    for path in paths:
        is_folder = path != "-" and os.path.isdir(path)
        below = _find_in_folder(path) if is_folder else []
        found += below
        if all(file.is_optional for file in below):
            found.append(named_file(path))
    return found


def named_file(path: str) -> FoundFile:
    # A worker process has other files under names such as /dev/stdin and /dev/fd/3.
    is_plain = path != "-" and not path.startswith("/dev/") and os.path.isfile(path)
    return FoundFile(path, os.path.getsize(path) if is_plain else None)


def _find_in_folder(folder: str) -> list[FoundFile]:
    found = []
    for path in files_under(folder):
        if isinstance(path, OSError):
            found.append(file_in_folder(path))
        elif os.path.basename(path).startswith("._"):
            continue  # macOS leaves a binary `._NAME` beside each file on a foreign disk.
        elif path.lower().endswith(_JOURNAL_SUFFIXES):
            found.append(file_in_folder(path))
        elif path.lower().endswith(CONTAINER_SUFFIXES):
            found.append(file_in_folder(path)._replace(is_optional=True))
        elif not is_litter(path.removeprefix(folder)):
            found.append(FoundFile(path, 0, _OTHER_SUFFIX, is_optional=True))
    if all(file.is_optional for file in found):
        # With no journal beside them, the archives and e-mails are what the user meant.
        return [file._replace(is_optional=file.error == _OTHER_SUFFIX) for file in found]
    return found


def file_in_folder(path: str | OSError) -> FoundFile:
    """Nobody meant a pipe or a device in a folder to be read, and reading it might never end."""
    if isinstance(path, OSError):
        return _unreadable(path.filename, path.strerror)
    try:
        status = os.stat(path)
    except OSError as error:
        return _unreadable(path, error.strerror)
    if not stat.S_ISREG(status.st_mode):
        kind = _SPECIAL_FILES.get(stat.S_IFMT(status.st_mode), "device")
        return _unreadable(path, f"it is a {kind}, not a file")
    return FoundFile(path, status.st_size)


def file_within(folder: str, path: str | OSError) -> FoundFile:
    """A stranger's link could lead to a rival's journal, or to a private file."""
    if isinstance(path, str) and os.path.islink(path):
        inside = os.path.join(os.path.realpath(folder), "")
        if not os.path.realpath(path).startswith(inside):
            return refused_link(path)
    return file_in_folder(path)


def refused_link(path: str) -> FoundFile:
    return _unreadable(path, "it is a link to something that this entrant did not send")


def _unreadable(path: str, cause: str | None) -> FoundFile:
    return FoundFile(path, 0, f"cannot be read: {cause}")


def journals_in(path: str, encoding: str | None = None) -> Iterator[JournalOrError]:
    """Each journal of one file of any kind, or the error in its place. It yields at least once."""
    return (found.journal for found in named_file(path).journals(encoding) if found.is_journal)


def verdict_on(
    journal: JournalOrError, seeds: Collection[str] | None = None, **requirements: Any
) -> Verdict:
    """The requirements are those of `verify_journal`, and that the seed is one of the `seeds`."""
    if isinstance(journal, JournalError):
        return Verdict.unreadable(journal)
    if seeds and "seed" not in journal.headers:
        if len(seeds) > 1:
            return Verdict.unreadable(JournalError(no_seed_message(journal), journal.line_of(1)))
        (requirements["seed"],) = seeds
    verdict = verify_journal(journal, **requirements)
    if seeds and verdict.seed and verdict.seed not in seeds:
        message = f"the journal's seed is {verdict.seed}, which is not in the list of seeds"
        verdict.error = JournalFault(FaultCode.MISMATCH, None, journal.line_of("seed"), message)
        verdict.valid = False
    return verdict
