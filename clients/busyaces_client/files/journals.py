"""Finding and reading the journals that a user names."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal, scan_journals
from busyaces.game.verify import Verdict, verify_journal
from busyaces_client.files.reading import OFFICE_SIGNATURES, read_file

JournalOrError = Journal | JournalError

_SUFFIXES = (".aces", ".txt")


def find_files(paths: Iterable[str]) -> list[str]:
    """The paths, with each folder replaced by its journal files at any depth.

    A folder that is empty or cannot be listed stays, so that reading it reports the error.
    """
    found: list[str] = []

    def on_error(error: OSError) -> None:
        found.append(error.filename)

    for path in paths:
        before = len(found)
        walk = os.walk(path, onerror=on_error)
        for folder, folders, names in walk if path != "-" and os.path.isdir(path) else ():
            folders.sort()
            prefix = os.path.join(folder, "")
            found.extend(prefix + name for name in sorted(names) if _is_journal(name))
        if len(found) == before:
            found.append(path)
    return found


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
    journals = scan_journals(data)
    yield next(journals, None) or JournalError("the file has no journal in it")
    yield from journals


def verdict_on(journal: JournalOrError, **requirements: Any) -> Verdict:
    """Verify what `journals_in` gave. The requirements are those of `verify_journal`."""
    if isinstance(journal, JournalError):
        return Verdict.unreadable(journal)
    return verify_journal(journal, **requirements)
