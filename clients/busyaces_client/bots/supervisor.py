"""Stands between a referee and a bot, so that nothing the bot starts outlives either of them.

Run as `warden.py FD COMMAND...`, leading a session of its own. FD is a socket to the referee, which
the system closes however the referee dies. When that happens, or when the bot exits, the warden
kills all that is left, and reports the bot's exit status on the socket.

It starts with every bot, so it imports next to nothing.
"""

import _thread
import os
import signal
import sys
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_POLITE_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def _adopt_orphans() -> None:
    """On Linux, even a process that leaves the group comes back to us when its parent dies."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(pid))
    return found


def _kill_orphans() -> None:
    with suppress(OSError):  # Which is how `waitpid` says that none is left.
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for child in _children():
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _kill_when_abandoned(lifeline: int, bot: int) -> None:
    with suppress(OSError):
        os.read(lifeline, 1)
    with suppress(OSError):
        os.kill(bot, signal.SIGKILL)


def _guard(lifeline: int, command: list[str]) -> int:
    defaults = (*_POLITE_SIGNALS, signal.SIGPIPE, signal.SIGXFSZ)
    try:
        bot = os.posix_spawnp(command[0], command, os.environ, setsigdef=defaults)
    except OSError as error:
        os.write(2, os.fsencode(f"{command[0]}: {error.strerror}\n"))
        return 127  # As a shell does.
    os.closerange(0, 3)  # The referee must see the pipes close when the bot closes them.
    _thread.start_new_thread(_kill_when_abandoned, (lifeline, bot))
    while (ended := os.wait())[0] != bot:
        pass
    _kill_orphans()
    return os.waitstatus_to_exitcode(ended[1])


def main(lifeline: int, command: list[str]) -> None:
    os.set_inheritable(lifeline, False)
    for number in _POLITE_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # Scripts tidy up with `kill 0`.
    _adopt_orphans()
    try:
        os.write(lifeline, b"%d" % _guard(lifeline, command))
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
