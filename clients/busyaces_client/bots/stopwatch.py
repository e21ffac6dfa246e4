"""The time that a bot is charged for a move: not what a loaded machine took from it."""

import os
import time
from contextlib import suppress
from pathlib import Path

_FIRST_TICK = 0.01
_TICK = 0.05
_STARTING_ALLOWANCE = 10.0

Usage = dict[str, tuple[float, float]]


class Stopwatch:
    """Wait for `pause` seconds at most, call `tick`, and go on until no time is `left`."""

    def __init__(self, pid: int, seconds: float) -> None:
        self.left = seconds
        self.pause = _FIRST_TICK
        self._pid = pid
        self._allowance = _STARTING_ALLOWANCE
        self._since = time.monotonic()
        self._usage: Usage | None = None

    def tick(self, starting: bool = False) -> None:
        """`starting` says that the bot has yet to read its first line."""
        now = time.monotonic()
        if now - self._since < self.pause:
            return
        # A longer gap means that we were held up or suspended ourselves.
        passed = min(now - self._since, 2 * _TICK)
        before, self._usage, self._since = self._usage, _usage(self._pid), now
        # Nearly all moves are over before the first tick, and are spared this accounting.
        if before is not None:
            self._charge(passed, before, self._usage, starting)
        self.pause = max(0, min(_TICK, self.left))

    def _charge(self, passed: float, before: Usage, after: Usage, starting: bool) -> None:
        ran = queued = 0.0
        for thread, (running, waiting) in after.items():
            ran += running - before.get(thread, (0, 0))[0]
            queued += waiting - before.get(thread, (0, 0))[1]
        # A bot that keeps a core busy pays in full, even if its own threads queue for more.
        owed = min(passed, max(ran, passed - queued))
        if ran == queued == 0 and _wants_core(after):
            owed = 0  # Linux counts a wait only when it is over.
        if starting and self._allowance > 0 and ran > 0:
            self._allowance -= owed
        else:
            self.left -= owed


def _usage(pid: int) -> Usage:
    """For each thread of a process and its descendants, seconds on a core and queueing for one.

    Only Linux tells. Elsewhere this is empty, and a bot is charged by the wall clock.
    """
    usage = {}
    processes = [str(pid)]
    for process in processes:
        with suppress(OSError, ValueError):
            for name in os.listdir(f"/proc/{process}/task"):
                thread = f"/proc/{process}/task/{name}"
                running, waiting, _ = Path(thread, "schedstat").read_bytes().split()
                usage[thread] = int(running) / 1e9, int(waiting) / 1e9
                processes += Path(thread, "children").read_text().split()
    return usage


def _wants_core(threads: Usage) -> bool:
    for thread, (running, _) in threads.items():
        with suppress(OSError):
            if running and Path(thread, "stat").read_bytes().rpartition(b") ")[2][:1] == b"R":
                return True
    return False
