"""Measures how long a game has been played."""

import time


class GameTimer:
    def __init__(self, seconds: float = 0.0) -> None:
        self._counted = seconds
        self._running_since: float | None = None

    @property
    def seconds(self) -> float:
        if self._running_since is None:
            return self._counted
        return self._counted + time.monotonic() - self._running_since

    def set_running(self, running: bool) -> None:
        self._counted = self.seconds
        self._running_since = time.monotonic() if running else None
