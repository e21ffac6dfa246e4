"""Keeping other servers off the file."""

import contextlib
import os
from typing import TYPE_CHECKING, Self

from busyaces.store.errors import StoreError, StoreInUse

if TYPE_CHECKING:
    from filelock import FileLock

_Identity = tuple[int, int] | None  # A file's device and inode, or None if it is missing.


class Lock:
    """On a file beside the store: closing any descriptor of the store would drop SQLite's locks."""

    def __init__(self, store: str) -> None:
        if not store or (os.path.exists(store) and not os.path.isfile(store)):
            raise StoreError(f"the store must be an ordinary file, and '{store}' is not")
        self._name = store
        self._store = os.path.realpath(store)
        self._path = self._store + ".lock"
        self._held, self._held_file = self._take()
        self._opened: dict[str, _Identity] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if _identity(self._path) == self._held_file:
            with contextlib.suppress(OSError):
                os.unlink(self._path)
        self._held.release()

    def renew(self) -> str | None:
        """Call often once the store is open. Gives the reason, if it is no longer safe to write."""
        for path in (self._store, self._store + "-wal"):
            if self._opened.setdefault(path, found := _identity(path)) != found:
                return (
                    f"{path} was deleted or replaced, so moves would be lost: "
                    "put it back if it was moved, and restart the server"
                )
        if _identity(self._path) != self._held_file:  # Somebody tidied it away.
            former = self._held
            try:
                self._held, self._held_file = self._take()
            except StoreError as error:
                return str(error)
            former.release()
        return None

    def _take(self) -> tuple["FileLock", _Identity]:
        from filelock import FileLock, Timeout  # A command that only reads a store takes no lock.

        lock = FileLock(self._path, mode=0o600, thread_local=False, blocking=False)
        try:
            os.stat(os.path.dirname(self._path))  # Or filelock would make a mistyped folder.
            lock.acquire()
        except Timeout:
            raise StoreInUse(
                f"the store {self._name} is in use by another server: stop that one first"
            ) from None
        except OSError as error:
            raise StoreError(f"cannot write the store {self._name}: {error.strerror}") from None
        return lock, _identity(self._path)


def _identity(path: str) -> _Identity:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_dev, found.st_ino
