"""What a command that works on a whole store tells its user: faults, notes and progress."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TextIO

from busyaces.text import printable

# It takes a label and a total, and gives a function that takes the number of further steps done.
ProgressBar = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]

_MOST_NAMED = 1000


class Loss(str):
    """A fault that every copy of the store would have too."""


class Feedback:
    def __init__(self, stream: TextIO, progress: ProgressBar) -> None:
        self.faults = 0
        self.can_copy_mend = False  # Whether any fault is not a `Loss`.
        self.progress = progress
        self._stream = stream
        self._named: set[str] = set()

    def damage(self, fault: str) -> None:
        """The same fault may come more than once."""
        if fault in self._named:
            return
        self.faults += 1
        self.can_copy_mend |= not isinstance(fault, Loss)
        if self.faults <= _MOST_NAMED:
            self._named.add(fault)
            self.note(fault)
        elif self.faults == _MOST_NAMED + 1:
            self.note(f"Only the first {_MOST_NAMED:,} faults are named.")

    def note(self, text: str) -> None:
        print(printable(text), file=self._stream)
