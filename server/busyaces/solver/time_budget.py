"""The time that a search may take, and the share of work that each method gets."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_SECONDS = 86_400
_USED = 0.98  # The rest is for freeing what the search built.


class OutOfTime(Exception):
    """Ends a search from any depth."""


class _ShareSpent(Exception):
    pass


class TimeBudget:
    def __init__(self, seconds: float) -> None:
        if not 0 <= seconds <= MAX_SECONDS:
            raise ValueError(f"a search takes from 0 to {MAX_SECONDS:,} seconds, not {seconds}")
        self._end = time.monotonic() + _USED * seconds
        self._share = math.inf

    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def check(self, work: int = 1) -> None:
        """Count some work, in units of about ten microseconds."""
        if time.monotonic() >= self._end:
            raise OutOfTime
        self._share -= work
        if self._share < 0:
            raise _ShareSpent

    @contextmanager
    def share(self, work: int) -> Iterator[None]:
        """Cut the block short after so much work. Unlike time, that is the same on every run."""
        self._share = work
        try:
            yield
        except _ShareSpent:
            pass
        finally:
            self._share = math.inf
