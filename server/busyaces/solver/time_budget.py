"""The time that a search may take, and the share of work that each method gets."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_SECONDS = 86_400
_USABLE_FRACTION = 0.98  # The rest of the time is for freeing what the search built.


class OutOfTime(Exception):
    """The time is up. It is an exception so that it ends a search from any depth."""


class _ShareSpent(Exception):
    pass


class TimeBudget:
    """A limit on a search's wall time. Searches call `check` often, which enforces it."""

    def __init__(self, seconds: float) -> None:
        if not 0 <= seconds <= MAX_SECONDS:
            raise ValueError(f"a search takes from 0 to {MAX_SECONDS:,} seconds, not {seconds}")
        self._end = time.monotonic() + _USABLE_FRACTION * seconds
        self._share = math.inf

    def left(self) -> float:
        """The seconds that are left."""
        return max(0.0, self._end - time.monotonic())

    def check(self, work: int = 1) -> None:
        """Count work, in units of about ten microseconds, and raise if time or share is used up."""
        if time.monotonic() >= self._end:
            raise OutOfTime
        self._share -= work
        if self._share < 0:
            raise _ShareSpent

    @contextmanager
    def share(self, work: int) -> Iterator[None]:
        """Cut the block short after this much work. Unlike time, work is the same on every run."""
        self._share = work
        try:
            yield
        except _ShareSpent:
            pass
        finally:
            self._share = math.inf
