"""The limit on the memory of all of a sandboxed bot's processes together.

Linux has such a limit only in control groups, which most users may not make. So a thread of the
referee's process measures the bots. It is outside their sandboxes, and is not on their time.
"""

import threading
import time
from contextlib import suppress
from functools import cache

import psutil

from busyaces_client.bots.process_tree import ProcessTrees, threads_of

_LEAST_PAUSE = 0.05
_PAUSE_FOR_WORK = 20  # With many bots it looks less often, so as to take 5% of a core at most.
# Memory that is mapped from anywhere else is a file on disk, which the system can drop.
_IN_MEMORY = ("[", "/dev/", "/tmp/", "/memfd:", "/SYSV")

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

    def look(self, trees: ProcessTrees) -> None:
        processes = trees.under(self._supervisor)[1:]
        # Forked processes share pages. Counting each page once is slow, so it comes second.
        if all(sum(map(measure, processes)) > self._most for measure in (_resident, _own_share)):
            self.complaint = f"it used more than {self._most >> 20:,} MiB of memory"
            for process in processes:
                with suppress(psutil.Error):
                    process.kill()


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error, IndexError):
        # Any thread gives its process's figures, but the first gives none once it has exited.
        return process.memory_info().rss or threads_of(process)[-1].memory_info().rss
    return 0


def _own_share(process: psutil.Process) -> int:
    shares = []
    with suppress(psutil.Error):  # Another user's maps may be forbidden.
        shares = [
            part.swap
            + min(part.pss, part.rss if part.path.startswith(_IN_MEMORY) else part.anonymous)
            for part in process.memory_maps()
        ]
    return sum(shares) or _resident(process)


@cache
def _start_thread() -> None:
    threading.Thread(target=_watch_all, name="memory watch", daemon=True).start()


def _watch_all() -> None:
    while True:
        started = time.thread_time()
        with _lock:
            watches = list(_watches)
        trees = ProcessTrees()
        for watch in watches:
            with _lock:
                if watch in _watches:
                    watch.look(trees)
        time.sleep(max(_LEAST_PAUSE, _PAUSE_FOR_WORK * (time.thread_time() - started)))
