"""Timing a bot, without charging it for the time that it waits for a busy CPU."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

FIRST_TICK = 0.01
_TICK = 0.05

ThreadTimes = dict[str, tuple[float, float]]


class Stopwatch:
    """Call `tick` at least every `pause` seconds. The bot is out of time when `left` is 0.

    Reading the scheduler's figures takes longer than most moves do. So `used` changes only every
    `pause` seconds or at a `read`, and nothing is charged before the first reading.
    """

    def __init__(self, pid: int, seconds: float, since: float | None = None) -> None:
        self.used = 0.0
        self.left = seconds
        self.pause = FIRST_TICK
        self._pid = pid
        self._seconds = seconds
        self._since = time.monotonic() if since is None else since
        self._times: ThreadTimes | None = None
        self._unread = 0.0  # The seconds since the last reading.
        self._passed = self._ran = self._queued = self._queueing = self._own_queued = 0.0

    def resume(self) -> None:
        """Do not count the time since the last `tick`."""
        self._since = time.monotonic()

    def tick(self) -> None:
        now = time.monotonic()
        # A longer gap means that this process was held up, which is not the bot's fault.
        self._unread += min(now - self._since, 2 * _TICK)
        self._since = now
        if self._unread >= self.pause:
            self.read()

    def read(self) -> None:
        """Bring `used` up to date."""
        before, self._times = self._times, _thread_times(self._pid)
        own_queued = _own_time_in_queue()
        if before is not None:
            # While we queue for a core, the bot's answer may be waiting for us.
            self._queued += min(own_queued - self._own_queued, self._unread)
            self._charge(before, self._times)
        self._own_queued, self._unread = own_queued, 0
        self.pause = max(0.001, min(_TICK, self.left))

    def _charge(self, before: ThreadTimes, after: ThreadTimes) -> None:
        ran = 0.0
        for thread, (running, waiting) in after.items():
            ran += running - before.get(thread, (0, 0))[0]
            self._queued += waiting - before.get(thread, (0, 0))[1]
        self._ran += ran
        self._passed += self._unread
        # Linux reports a wait for a core only when it ends, so allow for one that is going on.
        is_queueing = _is_runnable(after)
        self._queueing = self._unread + (0 if ran else self._queueing) if is_queueing else 0
        # A bot that keeps a core busy pays in full, even if its own threads queue for more.
        owed = max(self._ran, self._passed - self._queued - self._queueing)
        self.used = max(self.used, min(self._passed, owed))
        self.left = self._seconds - self.used


def _read(path: str) -> bytes:
    """`open` makes more system calls than this, and a reading takes several files."""
    file, data = os.open(path, os.O_RDONLY), b""
    try:
        while more := os.read(file, 4096):
            data += more
    finally:
        os.close(file)
    return data


def _own_time_in_queue() -> float:
    with suppress(OSError, ValueError):
        return _times_of(f"/proc/self/task/{threading.get_native_id()}")[1]
    return 0


def _times_of(thread: str) -> tuple[float, float]:
    running, waiting, _ = _read(f"{thread}/schedstat").split()
    return int(running) / 1e9, int(waiting) / 1e9


def _thread_times(pid: int) -> ThreadTimes:
    """For each thread of a process and its descendants, seconds on a core and queueing for one.

    Only Linux reports this. Elsewhere the result is empty, so all elapsed time is charged.
    """
    times = {}
    for _, thread in threads_under(pid):
        with suppress(OSError, ValueError):
            times[thread] = _times_of(thread)
    return times


def threads_under(pid: int) -> Iterator[tuple[int, str]]:
    """For each thread of a process and its descendants, its process and its folder in /proc."""
    processes = [pid]
    for process in processes:
        with suppress(OSError):
            for name in os.listdir(f"/proc/{process}/task"):
                thread = f"/proc/{process}/task/{name}"
                yield process, thread
                with suppress(OSError):
                    processes += map(int, _read(f"{thread}/children").split())


def _is_runnable(threads: ThreadTimes) -> bool:
    for thread, (running, _) in threads.items():
        with suppress(OSError):
            if running and _read(f"{thread}/stat").rpartition(b") ")[2][:1] == b"R":
                return True
    return False
