"""A running bot program: starting it, talking to it without blocking, and killing it."""

import fcntl
import os
import resource
import select
import signal
import socket
import subprocess
import sys
import termios
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import dropwhile
from pathlib import Path

from busyaces.protocol.lines import TOO_LONG, LineSplitter
from busyaces.protocol.parse import BARE_MOVES
from busyaces_client.bots.stopwatch import LONGEST_PAUSE, Stopwatch
from busyaces_client.bots.transcript import Transcript
from busyaces_client.sdk.bot_streams import POSITIONS_VARIABLE, REFEREE_VARIABLE, name_streams

# Otherwise Python orders a set of strings differently at each start.
REPEATABLE = {"PYTHONHASHSEED": "0"}
# How often to look for what no output announces, such as that the bot has read its input.
GLANCE = 0.002

_SUPERVISOR = [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py"))]
_SECRET_VARIABLES = ("BUSYACES_TOKEN", "BUSYACES_ADMIN_TOKEN", "BUSYACES_SEEDS", "BUSYACES_STORE")
_CHUNK = 1 << 16
_SUPERVISOR_SECONDS = 5
_READINGS_IN_A_WAIT = 8
_SHORTEST_PAUSE = 0.001
_WANTED_OPEN_FILES = 10_240  # Each running bot takes five. macOS grants no more than this.


def bot_environment(*streams: int) -> dict[str, str]:
    """`streams` are the bot's own ends of its input and, if we read it, its output."""
    hidden = (*_SECRET_VARIABLES, POSITIONS_VARIABLE)
    shown = {k: v for k, v in os.environ.items() if k not in hidden}
    return REPEATABLE | shown | {REFEREE_VARIABLE: name_streams(*streams)}


def is_blank_or_comment(line: bytes) -> bool:
    return line != TOO_LONG and line.strip()[:1] in (b"", b"#")


@cache
def _allow_many_bots() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _WANTED_OPEN_FILES)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class BotProcess:
    """The bot runs under supervisor.py. `lines` gathers its stdout, and `log` gets its stderr."""

    def __init__(
        self,
        command: Sequence[str],
        log: Callable[[bytes], object],
        transcript: Transcript,
        max_memory: int | None = None,
    ) -> None:
        """Only a command that starts a sandbox has a `max_memory`."""
        _allow_many_bots()
        self._transcript = transcript
        self.lines: list[bytes] = []
        self.ended = False  # Whether its stdout has closed.
        self.is_interrupted = False  # Another thread sets this to end a wait.
        self.bytes_printed = 0
        self._log = log
        self._splitter = LineSplitter()
        self._unsent = b""
        self._control, supervisors_end = socket.socketpair()
        # We keep the bot's end of its input too, since only there does macOS say what is unread.
        self._bots_input, self._stdin = os.pipe()
        self._stdout, bots_end = os.pipe()
        with supervisors_end, open(bots_end, "wb") as bots_output:
            self._supervisor = subprocess.Popen(
                [*_SUPERVISOR, str(supervisors_end.fileno()), *command],
                stdin=self._bots_input,
                stdout=bots_output,
                stderr=subprocess.PIPE,
                env=bot_environment(self._bots_input, bots_end),
                pass_fds=[supervisors_end.fileno()],
                start_new_session=True,
            )
        self.pid = self._supervisor.pid
        self.stopwatch = Stopwatch(self.pid)
        assert self._supervisor.stderr
        self._stderr = self._supervisor.stderr.fileno()
        self._poll = select.poll()
        for pipe in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(pipe, False)
        self._poll.register(self._stdout, select.POLLIN)
        self._poll.register(self._stderr, select.POLLIN)
        self._memory = None
        if max_memory:
            from busyaces_client.bots.memory_watch import MemoryWatch

            self._memory = MemoryWatch(self.pid, max_memory)
            # The bot may run as another user, who could not open /dev/stdin and the like.
            for pipe in (self._stdin, self._stdout, self._stderr):
                os.fchmod(pipe, 0o666)

    @property
    def limit_passed(self) -> str | None:
        """Why the sandbox killed the bot, if it did."""
        return self._memory.complaint if self._memory else None

    def has_exited(self) -> bool:
        report = select.poll()  # With many bots, descriptors are too high for `select.select`.
        report.register(self._control, select.POLLIN)
        return bool(report.poll(0))

    @property
    def is_in_mid_line(self) -> bool:
        return not self._splitter.is_between_lines

    def is_heard(self) -> bool:
        """Whether `lines` has an answer, which then comes first, or else the output has closed."""
        lines = self.lines
        if lines and lines[0] not in BARE_MOVES:
            lines[:] = dropwhile(is_blank_or_comment, lines)
        return True if lines else self.ended

    def send(self, data: bytes) -> None:
        self._transcript.sent(data)
        self._unsent += data
        self._write()

    def _write(self) -> None:
        try:
            written = os.write(self._stdin, self._unsent)
        except BlockingIOError:
            return
        self._unsent = self._unsent[written:]

    def unread(self) -> int:
        """How many of the bytes that we sent the bot has not read yet."""
        waiting = fcntl.ioctl(self._bots_input, termios.FIONREAD, bytes(4))
        return len(self._unsent) + int.from_bytes(waiting, sys.byteorder)

    def wait_until(
        self, condition: Callable[[], object], seconds: float, look_every: float = LONGEST_PAUSE
    ) -> bool:
        """Listen until the condition holds, or until `seconds` have passed on the bot's own clock.

        The condition is tried after any output, and at least as often as `look_every` says.
        Every move passes through here, so it does without `min` and `max`, which are slow.
        """
        watch = self.stopwatch
        deadline = watch.used + watch.unread + seconds
        pause = seconds / _READINGS_IN_A_WAIT
        pause = LONGEST_PAUSE if pause > LONGEST_PAUSE else max(_SHORTEST_PAUSE, pause)
        watch.resume()
        holds = condition()
        while not holds and watch.used < deadline:
            if self.is_interrupted:
                raise InterruptedError
            until_reading = pause - watch.unread if pause > watch.unread else 0
            self.listen(until_reading if until_reading < look_every else look_every)
            watch.tick()
            holds = condition()
            if watch.unread >= pause:
                is_awaited = partial(self._still_lacks, condition)
                watch.read(None if holds else is_awaited)
                holds = holds or not is_awaited()  # Our own delay must not hide an answer.
        return bool(holds)

    def _still_lacks(self, condition: Callable[[], object]) -> bool:
        self.listen(0)
        return not condition()

    def listen(self, seconds: float) -> None:
        """Read some of the bot's output, waiting at most `seconds` for it."""
        if self._unsent:
            self._write()
        for pipe, _ in self._poll.poll(seconds * 1000):
            try:
                data = os.read(pipe, _CHUNK)
            except BlockingIOError:
                continue  # Through /proc, a bot can read its own output before we do.
            if not data:
                self._poll.unregister(pipe)
                self.ended |= pipe == self._stdout
            elif pipe == self._stdout:
                self.bytes_printed += len(data)
                self._transcript.received(data)
                self.lines += self._splitter.feed(data)
            else:
                self._log(data)

    def end(self, grace: float = 0) -> int | None:
        """Close the bot's input, give it `grace` seconds, and kill it and all that it started.

        Returns its exit status, if that is known.
        """
        with self._supervisor, self._control as control, open(self._stdout, "rb"):
            try:
                self._unsent = b""
                os.close(self._stdin)
                os.close(self._bots_input)
                deadline = time.monotonic() + grace
                while time.monotonic() < deadline and not self.has_exited():
                    self.listen(GLANCE)
                    self.lines.clear()
                control.settimeout(_SUPERVISOR_SECONDS)
                with suppress(OSError):
                    control.shutdown(socket.SHUT_WR)
                status = int(control.recv(16))
            except (OSError, ValueError):
                status = None  # The bot has stopped or killed its supervisor.
            finally:
                with suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
                if self._memory:
                    self._memory.stop()
            self.listen(0)
        if self._memory and status and status - 128 in signal.valid_signals():
            return 128 - status  # Bubblewrap reports a signal as a shell does.
        return status
