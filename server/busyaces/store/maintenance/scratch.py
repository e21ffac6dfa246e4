"""A hidden folder in which a copy is made, so that half a copy never passes for a whole one."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock

_PREFIX = ".busyaces-partial-"


@contextlib.contextmanager
def partial_file(folder: str, tell: Callable[[str], None]) -> Iterator[str]:
    """A path that is gone afterwards. It first clears what killed commands left in the folder."""
    _clear_leftovers(folder, tell)
    try:
        scratch = tempfile.TemporaryDirectory(dir=folder, prefix=_PREFIX)
    except OSError as error:
        raise OSError(error.errno, error.strerror, folder) from None
    with scratch as path, contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # Where files cannot be locked, no folder is cleared.
            held.enter_context(FileLock(Path(path, "lock")))
        yield str(Path(path, "copy"))


def _clear_leftovers(folder: str, tell: Callable[[str], None]) -> None:
    for path in sorted(Path(folder).glob(f"{_PREFIX}*")):
        with contextlib.suppress(OSError):  # It is locked, or is somebody else's.
            # One that has no copy yet may be about to be locked.
            if not path.is_symlink() and (path / "copy").exists():
                with FileLock(path / "lock", blocking=False):
                    shutil.rmtree(path)
                tell(f"Removed {path}, a partial copy left by a command that was killed.")
