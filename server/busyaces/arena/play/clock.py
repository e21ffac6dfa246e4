"""Time: the date, and the uptime that game clocks run on."""

import time
from collections.abc import Callable

from busyaces.store.queries import Store

HEARTBEAT_SECONDS = 0.4
# If no heartbeat has been stored for this long, nobody can play, so game clocks stop.
MAX_SECONDS_UNSTORED = 1.0


class Clock:
    """Uptime counts the seconds in which some node was up and could write to the store.

    Each node adds its own elapsed time to the stored value, and the store keeps the largest.
    So the nodes agree on uptime even if their system clocks differ. While the store is idle,
    uptime stands still on all of them, and nothing need be written.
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
        self._is_running = False
        self._is_needed = False  # Whether `start` was called since the latest heartbeat began.

    def uptime(self) -> float:
        passed = self.monotonic() - self._as_of if self._is_running else 0.0
        return self._uptime + (passed if passed < MAX_SECONDS_UNSTORED else MAX_SECONDS_UNSTORED)

    def start(self) -> None:
        """Uptime runs from now until a heartbeat finds the store idle."""
        if not self._is_running:
            self._as_of = self.monotonic()
        self._is_running = self._is_needed = True

    async def heartbeat(self, store: Store) -> float:
        """Gives the seconds that uptime has skipped, to catch up with the other nodes."""
        self._is_needed = False
        if (stored := await store.idle_uptime()) is None:
            self.start()
        as_of, uptime = self.monotonic(), self.uptime()
        if stored is None or stored < uptime:
            stored = await store.heartbeat(uptime)
        self._uptime, self._as_of, self._is_running = uptime, as_of, self._is_needed
        skipped = max(0.0, stored - self.uptime())
        if skipped:
            self._uptime, self._as_of = stored, self.monotonic()
        return skipped
