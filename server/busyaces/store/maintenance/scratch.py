"""A hidden folder in which a copy is made, so that half a copy never passes for a whole one."""

import contextlib
import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator

_PREFIX = ".busyaces-partial-"
_OF_AN_OLDER_RELEASE = re.compile(r"\.busyaces-\w{8}")


@contextlib.contextmanager
def partial_file(folder: str, tell: Callable[[str], None]) -> Iterator[str]:
    """A path that is gone afterwards. It first clears what killed commands left in the folder."""
    _clear_leftovers(folder, tell)
    try:
        scratch = tempfile.TemporaryDirectory(dir=folder, prefix=_PREFIX)
    except OSError as error:
        raise OSError(error.errno, error.strerror, folder) from None
    with scratch as path, _opened(path) as descriptor:
        with contextlib.suppress(OSError):  # Where folders cannot be locked, none is cleared.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield os.path.join(path, "copy")


def _clear_leftovers(folder: str, tell: Callable[[str], None]) -> None:
    names: list[str] = []
    with contextlib.suppress(PermissionError):  # One may be allowed to write but not to list.
        names = sorted(os.listdir(folder))
    for name in names:
        path = os.path.join(folder, name)
        if _OF_AN_OLDER_RELEASE.fullmatch(name):  # It took no lock, so it may be at work.
            tell(f"{path} is a partial backup: delete it, unless an older busyaces is writing it.")
        elif name.startswith(_PREFIX):
            with contextlib.suppress(OSError), _opened(path) as descriptor:
                if os.listdir(path):  # An empty one may be about to be locked.
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(path)
                    tell(f"Removed {path}, a partial copy left by a command that was killed.")


@contextlib.contextmanager
def _opened(folder: str) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
