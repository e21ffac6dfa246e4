"""Whether the store works, as far as this node has seen."""

import logging
from collections.abc import Callable

from busyaces.store.errors import CORRUPT_REMEDY, Corrupt

log = logging.getLogger("busyaces")

_STALL_SECONDS = 4.0  # With no heartbeat for this long, the store has stalled.
# A failure counts for this long, so that a store that half works does not flap.
_RECOVERY_SECONDS = 1.5


class Health:
    def __init__(self, monotonic: Callable[[], float]) -> None:
        self._monotonic = monotonic
        self._beat_at = monotonic()
        self._failed_at = 0.0
        self._failure: str | None = None
        self.advice = "the store is failing: see the log"  # The cause may name a path or a host.

    def failed(self, error: Exception) -> None:
        if str(error) != self._failure:
            log.error("the store failed: %s", error, extra={"event": "store_failed"})
        self._failure, self._failed_at = str(error), self._monotonic()
        if isinstance(error, Corrupt):
            self.advice = f"the store is corrupt: {CORRUPT_REMEDY}"

    def heartbeat(self) -> None:
        self._beat_at = self._monotonic()
        if self._failure and self._beat_at > self._failed_at + _RECOVERY_SECONDS:
            log.info("the store works again", extra={"event": "store_recovered"})
            self._failure = None

    @property
    def fault(self) -> str | None:
        if self._monotonic() > self._beat_at + _STALL_SECONDS:
            return self._failure or "the store does not answer"
        return self._failure
