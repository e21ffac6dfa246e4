"""Timing a bot's move, without charging it for the time that it waits for a busy CPU."""

import os
import time
from contextlib import suppress
from pathlib import Path

_FIRST_TICK = 0.01
_TICK = 0.05
_STARTING_ALLOWANCE = 10.0  # Seconds of work that are free before the bot reads its first line.

ThreadTimes = dict[str, tuple[float, float]]


class Stopwatch:
    """Call `tick` at least every `pause` seconds. The bot is out of time when `left` is 0."""

    def __init__(self, pid: int, seconds: float) -> None:
        self.left = seconds
        self.pause = _FIRST_TICK
        self._pid = pid
        self._allowance = _STARTING_ALLOWANCE
        self._since = time.monotonic()
        self._times: ThreadTimes | None = None

    def tick(self, starting: bool = False) -> None:
        """`starting` says that the bot has yet to read its first line."""
        now = time.monotonic()
        if now - self._since < self.pause:
            return
        # A longer gap means that this process was held up, which is not the bot's fault.
        passed = min(now - self._since, 2 * _TICK)
        before, self._times, self._since = self._times, _thread_times(self._pid), now
        # The first tick only takes a reading. Most moves end before it, and never read /proc.
        if before is not None:
            self._charge(passed, before, self._times, starting)
        self.pause = max(0, min(_TICK, self.left))

    def _charge(
        self, passed: float, before: ThreadTimes, after: ThreadTimes, starting: bool
    ) -> None:
        ran = queued = 0.0
        for thread, (running, waiting) in after.items():
            ran += running - before.get(thread, (0, 0))[0]
            queued += waiting - before.get(thread, (0, 0))[1]
        # A bot that keeps a core busy pays in full, even if its own threads queue for more.
        owed = min(passed, max(ran, passed - queued))
        if ran == queued == 0 and _is_runnable(after):
            owed = 0  # It is still queueing, and Linux counts such a wait only when it ends.
        if starting and self._allowance > 0 and ran > 0:
            self._allowance -= owed
        else:
            self.left -= owed


def _thread_times(pid: int) -> ThreadTimes:
    """For each thread of a process and its descendants, seconds on a core and queueing for one.

    Only Linux reports this. Elsewhere the result is empty, so all elapsed time is charged.
    """
    times = {}
    processes = [str(pid)]
    for process in processes:
        with suppress(OSError, ValueError):
            for name in os.listdir(f"/proc/{process}/task"):
                thread = f"/proc/{process}/task/{name}"
                running, waiting, _ = Path(thread, "schedstat").read_bytes().split()
                times[thread] = int(running) / 1e9, int(waiting) / 1e9
                processes += Path(thread, "children").read_text().split()
    return times


def _is_runnable(threads: ThreadTimes) -> bool:
    for thread, (running, _) in threads.items():
        with suppress(OSError):
            if running and Path(thread, "stat").read_bytes().rpartition(b") ")[2][:1] == b"R":
                return True
    return False
