"""Walking through a folder, however many files it has and however deep it goes."""

import os
import re
from collections.abc import Iterator

_LITTER = re.compile(
    r"(?:^|[/\\])(?:__MACOSX|__pycache__|\.git|\.DS_Store|Thumbs\.db|desktop\.ini|\._[^/]*)(?:/|$)",
    re.IGNORECASE,
)


def is_litter(path: str) -> bool:
    """Whether a file is one that systems leave in folders, and that nobody meant to send."""
    return bool(_LITTER.search(path))


def files_under(top: str, *, folders_first: bool = False) -> Iterator[str | OSError]:
    """The path of all that is not a folder, by name, or the error if a folder cannot be listed.

    A link to a folder is not followed, so a loop of links does no harm.
    """
    # Each folder stays on the stack until both its files and its folders are done.
    stack: list[tuple[str, list[str] | None]] = [(top, None)]
    while stack:
        folder, names = stack.pop()
        prefix = os.path.join(folder, "")
        if names is not None:
            yield from (prefix + name for name in names)
            continue
        try:
            folders, names = _listed(folder)
        except OSError as error:
            yield error
            continue
        below = [(prefix + name, None) for name in reversed(folders)]
        stack += [(folder, names), *below] if folders_first else [*below, (folder, names)]


def _listed(folder: str) -> tuple[list[str], list[str]]:
    folders, files = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif not (entry.is_symlink() and os.path.isdir(entry.path)):
                files.append(entry.name)
    return sorted(folders), sorted(files)
