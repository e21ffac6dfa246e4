"""Keeping other servers off the file."""

import contextlib
import os
from typing import Self

from busyaces.store.errors import StoreError, StoreInUse


class Lock:
    """On a file beside the store: closing any descriptor of the store would drop SQLite's locks."""

    def __init__(self, store: str) -> None:
        if not store or (os.path.exists(store) and not os.path.isfile(store)):
            raise StoreError(f"the store must be an ordinary file, and '{store}' is not")
        self._name = store
        self._store = os.path.realpath(store)
        self._path = self._store + ".lock"
        self._descriptor = self._take()
        self._opened: dict[str, tuple[int, int] | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if _identity(self._path) == _identity(self._descriptor):
            with contextlib.suppress(OSError):
                os.unlink(self._path)
        os.close(self._descriptor)

    def renew(self) -> str | None:
        """Call often once the store is open. Gives the reason, if it is no longer safe to write."""
        for path in (self._store, self._store + "-wal"):
            if self._opened.setdefault(path, found := _identity(path)) != found:
                return (
                    f"{path} was deleted or replaced, so moves would be lost: "
                    "put it back if it was moved, and restart the server"
                )
        if _identity(self._path) != _identity(self._descriptor):  # Somebody tidied it away.
            try:
                former, self._descriptor = self._descriptor, self._take()
            except StoreError as error:
                return str(error)
            os.close(former)
        return None

    def _take(self) -> int:
        import fcntl  # Windows lacks it, and can still read a store.

        while True:
            try:
                descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            except OSError as error:
                raise StoreError(f"cannot write the store {self._name}: {error.strerror}") from None
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                os.close(descriptor)
                raise StoreInUse(
                    f"the store {self._name} is in use by another server: stop that one first"
                ) from None
            if _identity(self._path) == _identity(descriptor):
                return descriptor
            os.close(descriptor)  # Its holder removed it just as we opened it.


def _identity(file: str | int) -> tuple[int, int] | None:
    try:
        found = os.stat(file)
    except OSError:
        return None
    return found.st_dev, found.st_ino
