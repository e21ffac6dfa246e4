"""The ways in which a store fails."""

import contextlib
from collections.abc import Iterator

CORRUPT_REMEDY = (
    "stop the server, save what is whole with busyaces backup and serve that copy, or put an "
    "earlier backup in place with busyaces restore"
)


class Unavailable(Exception):
    """The store failed, and nothing was changed."""


class DamageInTheWay(Unavailable):
    """A write met a damaged row, so it will fail again there. Other writes still work."""


class Corrupt(Unavailable):
    """The database's own structure is damaged. A server that has seen this writes no more."""


class CorruptionLatch:
    """Remembers the first corruption that any of a server's connections has met."""

    def __init__(self) -> None:
        self._message: str | None = None

    def trip(self, cause: str) -> Corrupt:
        self._message = self._message or f"it is corrupt ({cause}): {CORRUPT_REMEDY}"
        return Corrupt(self._message)

    def check(self) -> None:
        """Call before each write."""
        if self._message:
            raise Corrupt(self._message)


class UnknownOutcome(Exception):
    """The store failed, and the change may or may not have been made."""


@contextlib.contextmanager
def after_a_change() -> Iterator[None]:
    """From here on the store's failure must get no `err`, which would say that nothing changed."""
    try:
        yield
    except Unavailable as error:
        raise UnknownOutcome(str(error)) from None


class StoreError(OSError):
    """The store cannot be opened."""


class StoreDamaged(StoreError):
    """What it holds cannot be read."""


class StoreInUse(StoreError):
    """Another server has it."""
