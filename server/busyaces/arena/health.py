"""Whether the store works, as far as this node has seen."""

import logging
from collections.abc import Callable

log = logging.getLogger("busyaces")

_SILENCE = 4.0  # With no heartbeat stored for this long, the store has stalled.
_CALM = 1.5  # A failure counts for this long, so that a store that half works does not flap.


class Health:
    def __init__(self, steady: Callable[[], float]) -> None:
        self._steady = steady
        self._beat_at = steady()
        self._failed_at = 0.0
        self._failure: str | None = None

    def failed(self, error: Exception) -> None:
        if str(error) != self._failure:
            log.error("the store failed: %s", error)
        self._failure, self._failed_at = str(error), self._steady()

    def beat(self) -> None:
        self._beat_at = self._steady()
        if self._failure and self._beat_at > self._failed_at + _CALM:
            log.info("the store works again")
            self._failure = None

    @property
    def fault(self) -> str | None:
        if self._steady() > self._beat_at + _SILENCE:
            return self._failure or "the store does not answer"
        return self._failure
