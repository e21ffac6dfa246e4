"""Time: the date, and the uptime that game clocks run on."""

import time
from collections.abc import Callable

from busyaces.store.queries import Store

HEARTBEAT_SECONDS = 0.4
# If no heartbeat has been stored for this long, nobody can play, so game clocks stop.
_MAX_SECONDS_UNSTORED = 1.0


class Clock:
    """Uptime counts the seconds in which some node was up and could write to the store.

    Each node adds its own elapsed time to the stored value, and the store keeps the largest.
    So the nodes agree on uptime even if their system clocks differ.
    """

    def __init__(
        self,
        now: Callable[[], float] = time.time,
        monotonic: Callable[[], float] = time.monotonic,
    ) -> None:
        self.now = now
        self.monotonic = monotonic
        self._uptime = 0.0
        self._as_of = monotonic()

    def uptime(self) -> float:
        passed = self.monotonic() - self._as_of
        return self._uptime + (passed if passed < _MAX_SECONDS_UNSTORED else _MAX_SECONDS_UNSTORED)

    async def heartbeat(self, store: Store) -> None:
        as_of, uptime = self.monotonic(), self.uptime()
        stored = await store.heartbeat(uptime)
        self._uptime, self._as_of = uptime, as_of
        if stored > self.uptime():
            self._uptime, self._as_of = stored, self.monotonic()
