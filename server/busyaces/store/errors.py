"""The ways in which a store fails."""

import contextlib
from collections.abc import Iterator


class Unavailable(Exception):
    """The store failed, and nothing was changed."""


class DamageInTheWay(Unavailable):
    """The store failed because a part of it is damaged, so it will fail again there."""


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
