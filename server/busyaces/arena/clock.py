"""Time: the date, and the uptime that game clocks run on."""

import time
from collections.abc import Callable

from busyaces.arena.ports import Store

BEAT = 0.4
# With no heartbeat stored for this long, nobody can play, so uptime stands still.
_COAST = 1.0


class Clock:
    """Uptime counts the seconds in which some node was up and could write to the store.

    Each node counts on from the stored value and stores the larger, so nodes agree on it
    without agreeing on the date.
    """

    def __init__(
        self,
        now: Callable[[], float] = time.time,
        steady: Callable[[], float] = time.monotonic,
    ) -> None:
        self.now = now
        self.steady = steady
        self._uptime = 0.0
        self._as_of = steady()

    def uptime(self) -> float:
        return self._uptime + min(self.steady() - self._as_of, _COAST)

    async def beat(self, store: Store) -> None:
        as_of, uptime = self.steady(), self.uptime()
        stored = await store.beat(uptime)
        self._uptime, self._as_of = uptime, as_of
        if stored > self.uptime():
            self._uptime, self._as_of = stored, self.steady()
