"""How a command that works on a whole store speaks to its user."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol


class Feedback(Protocol):
    faults: int  # The calls of `damage` so far.

    def damage(self, fault: str) -> None:
        """The same fault may come more than once."""

    def note(self, text: str) -> None: ...

    def progress(self, label: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
        """Gives a function that takes the number of further steps done."""
