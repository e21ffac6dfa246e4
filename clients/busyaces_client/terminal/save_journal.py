"""Saves a journal to a file, and never overwrites one."""

import itertools
import os
from pathlib import Path

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal, write_journal
from busyaces.text import describe_os_error, printable

MAX_PATH = 1024


def unused_path(journal: Journal, folder: Path = Path()) -> Path:
    """A path in the folder that is named after the deal and does not exist yet."""
    label = journal.headers.get("seed") or journal.headers.get("game", "")
    stem = "deal-" + "".join(c for c in label if c.isalnum() or c in "._-")[:24]
    names = (folder / f"{stem}{f'-{i}' if i > 1 else ''}.aces" for i in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def save_journal(journal: Journal, name: str = "") -> str:
    """Write the journal and return a message for the player, or raise `Refusal`.

    If `name` is empty or is a folder, the file is named after the deal.
    """
    if len(name) > MAX_PATH or not name.isprintable():
        raise Refusal(
            ErrorCode.BAD_REQUEST, f"a file's name has up to {MAX_PATH} printable characters"
        )
    path = Path(os.path.expanduser(name))
    if os.path.isdir(path):
        path = unused_path(journal, path)
    created = False
    try:
        with open(path, "x", encoding="utf-8") as file:
            created = True
            file.write(write_journal(journal))
    except FileExistsError:
        raise Refusal(ErrorCode.EXISTS, f"{path} exists already: choose another name") from None
    except UnicodeEncodeError:
        cause = "not saved: this locale lacks a character of that name, so choose another"
        raise Refusal(ErrorCode.BAD_REQUEST, cause) from None
    except OSError as error:
        if created:
            path.unlink(missing_ok=True)  # Part of a journal could be taken for all of it.
        raise Refusal(
            ErrorCode.UNAVAILABLE, printable(f"not saved: {describe_os_error(error)}")
        ) from None
    secret = "" if "seed" in journal.headers else " It has no seed until the tournament closes."
    return printable(f"Saved the journal as {path}.{secret}")
