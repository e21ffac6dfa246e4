"""One life of a bot's program: its pipes, which never block us, and its end."""

import fcntl
import os
import select
import signal
import socket
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from busyaces.protocol.lines import LineSplitter

_WARDEN = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]
_NOT_FOR_BOTS = ("BUSYACES_TOKEN", "BUSYACES_ADMIN_TOKEN", "BUSYACES_SEEDS", "BUSYACES_STORE")
_CHUNK = 1 << 16
_WARDEN_SECONDS = 5


class Process:
    """`lines` gathers what it prints, and `log` is given its stderr."""

    def __init__(self, command: Sequence[str], log: Callable[[bytes], object]) -> None:
        self.lines: list[bytes] = []
        self.ended = False  # Whether its stdout has closed.
        self._log = log
        self._splitter = LineSplitter()
        self._unsent = b""
        self._lifeline, wardens_end = socket.socketpair()
        with wardens_end:
            self._warden = subprocess.Popen(
                [*_WARDEN, str(wardens_end.fileno()), *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={k: v for k, v in os.environ.items() if k not in _NOT_FOR_BOTS},
                pass_fds=[wardens_end.fileno()],
                start_new_session=True,
            )
        self.pid = self._warden.pid
        pipes = (self._warden.stdin, self._warden.stdout, self._warden.stderr)
        self._stdin, self._stdout, self._stderr = (pipe.fileno() for pipe in pipes if pipe)
        self._poll = select.poll()
        for pipe in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(pipe, False)
        self._poll.register(self._stdout, select.POLLIN)
        self._poll.register(self._stderr, select.POLLIN)

    def send(self, data: bytes) -> None:
        self._unsent += data
        with suppress(BlockingIOError, BrokenPipeError):
            self._unsent = self._unsent[os.write(self._stdin, self._unsent) :]

    def unread(self) -> int:
        """How many of the bytes sent it has not taken yet."""
        waiting = fcntl.ioctl(self._stdin, termios.FIONREAD, bytes(4))
        return len(self._unsent) + int.from_bytes(waiting, sys.byteorder)

    def listen(self, seconds: float) -> None:
        """Take in some output, waiting no longer than this for it."""
        if self._unsent:
            self.send(b"")
        for pipe, _ in self._poll.poll(seconds * 1000):
            data = os.read(pipe, _CHUNK)
            if not data:
                self._poll.unregister(pipe)
                self.ended |= pipe == self._stdout
            elif pipe == self._stdout:
                self.lines += self._splitter.feed(data)
            else:
                self._log(data)

    def end(self, grace: float = 0) -> int | None:
        """Close its input, and kill it and all it started. Gives its exit status, if known."""
        with self._warden as warden, self._lifeline as lifeline:
            try:
                assert warden.stdin
                warden.stdin.close()
                deadline = time.monotonic() + grace
                while time.monotonic() < deadline and not select.select([lifeline], [], [], 0)[0]:
                    self.listen(0.002)
                    self.lines.clear()
                lifeline.settimeout(_WARDEN_SECONDS)
                with suppress(OSError):
                    lifeline.shutdown(socket.SHUT_WR)
                status = int(lifeline.recv(16))
            except (OSError, ValueError):
                status = None  # The bot has stopped or killed its warden.
            finally:
                with suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
            with suppress(BlockingIOError):
                self._log(os.read(self._stderr, _CHUNK))
        return status
