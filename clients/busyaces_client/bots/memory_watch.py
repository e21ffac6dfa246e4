"""The limit on the memory of all of a sandboxed bot's processes together.

Linux has such a limit only in control groups, which most users may not make. So a thread of the
referee's process measures the bots. It is outside their sandboxes, and is not on their time.
"""

import os
import re
import signal
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from busyaces_client.bots.stopwatch import threads_under

_LEAST_PAUSE = 0.05
_PAUSE_FOR_WORK = 20  # With many bots it looks less often, so as to take 5% of a core at most.
_RESIDENT = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s*(\d+) kB", re.MULTILINE)
_OWN_SHARE = re.compile(rb"^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+) kB", re.MULTILINE)

_watches: set["MemoryWatch"] = set()
_lock = threading.Lock()


class MemoryWatch:
    """Kills the descendants of `supervisor` if they hold more than `most` bytes."""

    def __init__(self, supervisor: int, most: int) -> None:
        self._supervisor = supervisor
        self._most = most
        self.complaint: str | None = None  # Set when it kills them.
        _start_thread()
        with _lock:
            _watches.add(self)

    def stop(self) -> None:
        """Call this before reaping the supervisor, after which its id may be another process's."""
        with _lock:
            _watches.discard(self)

    def look(self) -> None:
        # Any thread gives its process's figures, but the first gives none once it has exited.
        processes = {pid: Path(thread) for pid, thread in threads_under(self._supervisor)}
        processes.pop(self._supervisor, None)
        resident = {t: _bytes_in(t / "status", _RESIDENT) for t in processes.values()}
        if sum(resident.values()) <= self._most:
            return
        # Forked processes share pages. Counting each page once is slow, and may be forbidden.
        shares = (
            _bytes_in(t / "smaps_rollup", _OWN_SHARE) or _bytes_in(t / "status", _RESIDENT)
            for t in resident
        )
        if sum(shares) > self._most:
            self.complaint = f"it used more than {self._most >> 20:,} MiB of memory"
            for pid in processes:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)


def _bytes_in(path: Path, fields: re.Pattern[bytes]) -> int:
    with suppress(OSError):
        return 1024 * sum(map(int, fields.findall(path.read_bytes())))
    return 0


@cache
def _start_thread() -> None:
    threading.Thread(target=_watch_all, name="memory watch", daemon=True).start()


def _watch_all() -> None:
    while True:
        started = time.thread_time()
        with _lock:
            watches = list(_watches)
        for watch in watches:
            with _lock:
                if watch in _watches:
                    watch.look()
        time.sleep(max(_LEAST_PAUSE, _PAUSE_FOR_WORK * (time.thread_time() - started)))
