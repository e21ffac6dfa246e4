"""The parent process of a bot program. It makes sure that nothing the bot starts is left running.

It is run as `supervisor.py FD COMMAND...`, in a session of its own. FD is a socket to the referee's
process, and the system closes it however that process dies. When it closes, or when the bot exits,
the supervisor kills all that is left, and reports the bot's exit status on the socket.

It starts with every bot, so it imports as little as it can, and runs without site-packages.
"""

import _thread
import os
import signal
import sys
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36
_STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def _adopt_orphans() -> None:
    """On Linux, become the parent of each orphaned descendant, even one that left our group."""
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
    with suppress(OSError):  # `waitpid` raises this when no child is left.
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for child in _children():
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _kill_when_control_closes(control: int, bot: int) -> None:
    with suppress(OSError):
        os.read(control, 1)
    with suppress(OSError):
        os.kill(bot, signal.SIGKILL)


def _supervise(control: int, command: list[str]) -> int:
    defaults = (*_STOP_SIGNALS, signal.SIGPIPE, signal.SIGXFSZ)
    try:
        bot = os.posix_spawnp(command[0], command, os.environ, setsigdef=defaults)
    except OSError as error:
        os.write(2, os.fsencode(f"{command[0]}: {error.strerror}\n"))
        return 127  # A shell uses this status too for a command that is not found.
    os.closerange(0, 3)  # The referee must see the pipes close when the bot closes them.
    _thread.start_new_thread(_kill_when_control_closes, (control, bot))
    while (ended := os.wait())[0] != bot:
        pass
    _kill_orphans()
    return os.waitstatus_to_exitcode(ended[1])


def main(control: int, command: list[str]) -> None:
    os.set_inheritable(control, False)
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # A bot's `kill 0` must not end us.
    _adopt_orphans()
    try:
        os.write(control, b"%d" % _supervise(control, command))
    finally:
        os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
