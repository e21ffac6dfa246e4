"""The processes that a bot has started, and what they are doing."""

import time
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

import psutil

# An id can pass to a new process between two looks, so what we know of one is not kept for long.
_TRUST_SECONDS = 5
_NEWEST_ID = "/proc/sys/kernel/ns_last_pid"
# Where in Linux a process sleeps until a pipe has input, and until a child ends.
_READING, _WAITING = b"pipe_read", b"do_wait"

_known: dict[int, tuple[psutil.Process, int]] = {}  # Each process, and the id of its parent.
_known_until = 0.0


class ProcessTrees:
    """The machine's processes at this moment.

    `psutil.Process.children` asks every process for its parent, which takes longer than a quick
    bot's game. This asks only those that are new, or have lost their parent.
    """

    def __init__(self) -> None:
        global _known, _known_until
        if time.monotonic() > _known_until:
            _known, _known_until = {}, time.monotonic() + _TRUST_SECONDS
        pids = {0, *psutil.pids()}
        found = {pid: row for pid, row in _known.items() if pid in pids and row[1] in pids}
        for pid in pids - found.keys() - {0}:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                found[pid] = process, process.ppid()
        self._processes = _known = found
        self._children = defaultdict(list)
        for process, parent in found.values():
            self._children[parent].append(process)

    def under(self, pid: int) -> list[psutil.Process]:
        """The process and its descendants, parents first."""
        tree = [self._processes[pid][0]] if pid in self._processes else []
        for process in tree:
            tree += self._children[process.pid]
        return tree


def living_or_lately_ended(pid: int) -> list[psutil.Process]:
    """As `under`, but a listing serves again for up to a second, if no process has begun since."""
    newest = _read(_NEWEST_ID)
    return (_listed_at(newest, int(time.monotonic())) if newest else ProcessTrees()).under(pid)


@lru_cache(maxsize=1)
def _listed_at(newest_id: bytes, second: int) -> ProcessTrees:
    return ProcessTrees()


def only_reads(supervisor: int) -> bool:
    """Whether the bot is one thread that waits for input, below others that wait for its end."""
    tree = ProcessTrees().under(supervisor)
    with suppress(psutil.Error, ValueError):
        _, *parents, bot = tree
        return (
            all(p.name() == "bwrap" or _sleeps_in(p, _WAITING) for p in parents)
            and _sleeps_in(bot, _READING)
            and ProcessTrees().under(supervisor) == tree  # It may have forked as we looked.
        )
    return False


def _sleeps_in(process: psutil.Process, function: bytes) -> bool:
    return _read(f"/proc/{process.pid}/wchan").endswith(function) and process.num_threads() == 1


def _read(path: str) -> bytes:
    """Empty on a system that does not tell."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read(100)
    return b""


def cpu_seconds(tree: list[psutil.Process]) -> float:
    """It includes threads that have ended, and children that have been waited for."""
    seconds = 0.0
    for process in tree:
        with suppress(psutil.Error):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def is_asleep(tree: list[psutil.Process]) -> bool:
    """Whether no thread is on a core or waiting for one. Only Linux tells this."""
    try:
        # Children come first, since one that ends as we look wakes its parent.
        return not any(
            thread.status() == psutil.STATUS_RUNNING
            for process in reversed(tree)
            for thread in reversed(threads_of(process))
        )
    except psutil.NoSuchProcess:
        return False  # It has run since it was listed.
    except psutil.AccessDenied:
        return True


def threads_of(process: psutil.Process) -> list[psutil.Process]:
    """Linux answers for a thread's id as it does for a process's."""
    ids = [thread.id for thread in process.threads()]
    return [process] if ids == [process.pid] else [psutil.Process(id) for id in ids]
