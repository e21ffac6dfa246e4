"""Where a journal is saved in a folder, so that no file there is replaced by less."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal, read_journals, write_journal

_MAX_BYTES = 2**20  # No journal that a command writes is longer.
_OUTCOME = ("status", "score", "n", "finished", "reason")


def place_for(
    journal: Journal, path: Path, is_as_good: Callable[[Journal, Journal], bool]
) -> tuple[Path, bool]:
    """The file for the journal, and whether to write it, which is not if that is as good already.

    `is_as_good(a, b)` says whether whoever has `a` has no use for `b`. A file is replaced only if
    a command wrote it, and the journal is as good. Beside any other, `07.aces` becomes `07-2.aces`.
    """
    stem, copy = path.stem, 1
    while os.path.lexists(path):
        if old := _as_a_command_wrote_it(path):
            if is_as_good(old, journal):
                return path, False
            if is_as_good(journal, old):
                break
        copy += 1
        path = path.with_stem(f"{stem}-{copy}")
    return path, True


def has_all_of(journal: Journal, other: Journal) -> bool:
    """Whether it is the same game as the other, and has come at least as far."""
    has_gone_on = len(journal.moves) > len(other.moves) or other.headers.get("status") == "playing"
    return journal.moves[: len(other.moves)] == other.moves and all(
        journal.headers.get(name) == value
        for name, value in other.headers.items()
        if not (has_gone_on and name in _OUTCOME)
    )


def _as_a_command_wrote_it(path: Path) -> Journal | None:
    """None if it has anything that writing its journal again would lose, such as a comment."""
    if path.is_symlink() or not path.is_file() or path.stat().st_size > _MAX_BYTES:
        return None
    data = path.read_bytes().replace(b"\r\n", b"\n")
    with suppress(JournalError):
        for journal in read_journals(data.decode(errors="replace")):
            if write_journal(journal).encode() == data:
                return journal
    return None
