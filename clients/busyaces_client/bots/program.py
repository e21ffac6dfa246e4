"""Any program as a bot. It reads each position as a line, and prints a move as a line."""

import math
import signal
import time
from collections.abc import Callable, Sequence
from itertools import dropwhile

from busyaces.game.errors import Refusal
from busyaces.game.moves import UNDO, Move
from busyaces.game.status import Status
from busyaces.game.typed_moves import is_move_like
from busyaces.protocol.commands import Play, PlayTyped, Resign
from busyaces.protocol.lines import MAX_LINE, TOO_LONG
from busyaces.protocol.parse import BARE_MOVES, parse_request
from busyaces.text import printable, quoted
from busyaces_client.bots.interface import CannotStart, Forfeit, Prompt, out_of_time
from busyaces_client.bots.process import BotProcess
from busyaces_client.bots.stopwatch import FIRST_TICK, Stopwatch
from busyaces_client.bots.transcript import Transcript
from busyaces_client.sdk.bot_streams import READY

_NOT_RUNNABLE = (126, 127)  # The exit statuses of a command that cannot be found or run.
_EXIT_SECONDS = 1.0
STARTING_SECONDS = 10.0  # These are free, if the bot spends them before it reads its first line.
_MAX_BANNER = 1 << 20
_SILENCE_SECONDS = 0.05


class ProgramBot:
    """The program starts at the first `choose`, and is kept between games unless it forfeits."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        timeout: float,
        log: Callable[[bytes], object],
        max_memory: int | None = None,
        may_stop_run: bool = True,
    ) -> None:
        """Without `may_stop_run`, it forfeits where it would raise `CannotStart`."""
        self._max_memory = max_memory
        self._may_stop_run = may_stop_run
        self._name = name
        self._command = command
        self._timeout = timeout
        self._log = log
        self.process: BotProcess | None = None
        self._stderr_tail = b""
        self._answers = self._games = 0  # Both count from the start of the current process.
        self._between_games = False
        self._transcript = Transcript()
        self._game_seconds = math.inf
        self._game_watch: Stopwatch | None = None

    def begin_game(self, seconds: float) -> None:
        self._game_seconds, self._game_watch = seconds, None
        self._transcript.clear()

    def choose(self, prompt: Prompt) -> Move | None:
        if self.process and self._between_games and not self._is_ready():
            self.stop()
        is_new_process = self.process is None
        if self.process is None:
            self._answers, self._games, self._stderr_tail = 0, 0, b""
            self.process = BotProcess(
                self._command, self._on_stderr, self._transcript, self._max_memory
            )
        process, is_new_game, self._between_games = self.process, self._between_games, False
        line = self._line_of(prompt)
        if not is_new_process:
            self._start_timing(process)
        process.send(line)
        if is_new_process:
            self._wait_for_start(process, line)
            self._start_timing(process)
        if (answer := self._wait_for_answer(process, len(line))) is not None:
            self._answers += 1
            return parse_answer(answer, prompt.n + 1)
        line_unread = process.unread() >= len(line)
        self.process = None
        status = process.end(_EXIT_SECONDS)
        if line_unread and is_new_game and self._games:
            # It exited after the previous game, so restart it without a forfeit.
            self.begin_game(self._game_seconds)
            return self.choose(prompt)
        if line_unread and not self._answers and status in _NOT_RUNNABLE and self._may_stop_run:
            last_line = self._stderr_tail.decode(errors="replace").strip().rpartition("\n")[2]
            raise CannotStart(f"bot {self._name} does not start: {printable(last_line) or status}")
        raise Forfeit(f"crashed: {process.limit_passed or describe_exit(status)}")

    def game_over(self, prompt: Prompt) -> None:
        if self.process:
            self.process.send(prompt.line(None).encode())
            self._games += 1
            self._between_games = True

    def think_time(self) -> float:
        if self._game_watch is None:
            return 0
        self._game_watch.read()
        return self._game_watch.used

    def last_lines(self) -> tuple[str, ...]:
        return self._transcript.lines()

    def stop(self, gently: bool = False) -> None:
        self.finish(_EXIT_SECONDS if gently else 0)

    def finish(self, grace: float) -> int | None:
        """End the program's input, and after `grace` seconds the program. Gives its exit status."""
        process, self.process = self.process, None
        return process.end(grace) if process else None

    def _on_stderr(self, data: bytes) -> None:
        self._stderr_tail = (self._stderr_tail + data)[-300:]
        self._log(data)

    def _line_of(self, prompt: Prompt) -> bytes:
        if self._game_seconds == math.inf:
            return prompt.line(None).encode()
        left = self._game_watch.left if self._game_watch else self._game_seconds
        return prompt.line(round(max(0, left), 3)).encode()

    def _wait_for_start(self, process: BotProcess, line: bytes) -> None:
        """Wait until it reads, and move what an SDK bot printed while loading to the log."""
        stopwatch = Stopwatch(process.pid, STARTING_SECONDS)
        while stopwatch.left > 0 and process.unread() >= len(line) and not process.ended:
            first = next(dropwhile(is_blank_or_comment, process.lines), b"").strip()
            if first in BARE_MOVES or first == b"resign" or process.bytes_printed > _MAX_BANNER:
                break  # It plays without reading, or floods.
            process.listen(0.002)
            stopwatch.tick()
        process.listen(0)
        if READY in process.lines:
            ready = process.lines.index(READY)
            if banner := b"\n".join(process.lines[:ready]).strip():
                self._log(banner + b"\n")
            del process.lines[: ready + 1]
            self._transcript.forget_up_to(READY + b"\n")

    def _start_timing(self, process: BotProcess) -> None:
        if self._game_watch is None:
            self._game_watch = Stopwatch(process.pid, self._game_seconds)
            self._game_watch.read()
        self._game_watch.resume()

    def _wait_for_answer(self, process: BotProcess, sent: int) -> bytes | None:
        """The next line that is not blank or a comment, or None if the bot closes its output."""
        game_watch, began, move_watch = self._game_watch, time.monotonic(), None
        assert game_watch
        if not (process.lines or process.ended):
            # Nothing is charged before the first tick, so a quick answer needs no second stopwatch.
            process.listen(min(FIRST_TICK, game_watch.pause))
            game_watch.tick()
        while not (_has_answered(process) or process.ended or game_watch.left <= 0):
            move_watch = move_watch or Stopwatch(process.pid, self._timeout, began)
            if move_watch.left <= 0:
                unread = ": it did not read its input" * (process.unread() >= sent)
                raise Forfeit(f"no answer within {self._timeout:g} s{unread}", Status.TIMEOUT)
            move_watch.tick()
            # Read after charging the time, so that our own delay cannot hide a ready answer.
            process.listen(min(move_watch.pause, game_watch.pause))
            game_watch.tick()
        if game_watch.left <= 0:
            raise out_of_time(self._game_seconds)
        return process.lines.pop(0) if process.lines else None

    def _is_ready(self) -> bool:
        """An answer to the last line of a game would be taken for the first move of the next."""
        assert self.process
        # A bot with this bug shows it after its first game, so only then do we wait for it.
        if self.stays_silent(_SILENCE_SECONDS if self._games == 1 else 0):
            return True
        if self.process.lines:
            self._log(b"busyaces: the bot spoke after its game was over, so it is started afresh\n")
        return False

    def stays_silent(self, seconds: float) -> bool:
        """Whether the bot reads all that it was sent, and then runs on for `seconds` in silence."""
        process = self.process
        assert process

        def silent_while(condition: Callable[[], object], seconds: float) -> bool:
            stopwatch = Stopwatch(process.pid, seconds)
            process.listen(0)
            while not (_has_answered(process) or process.ended):
                if stopwatch.left <= 0 or not condition():
                    return True
                stopwatch.tick()
                process.listen(0.001)
            return False

        has_read = silent_while(process.unread, self._timeout) and not process.unread()
        return has_read and silent_while(lambda: True, seconds)


def _has_answered(process: BotProcess) -> bool:
    lines = process.lines
    if lines and lines[0] not in BARE_MOVES:
        lines[:] = dropwhile(is_blank_or_comment, lines)
    return bool(lines)


def is_blank_or_comment(line: bytes) -> bool:
    return line != TOO_LONG and line.strip()[:1] in (b"", b"#")


def parse_answer(answer: bytes, number: int) -> Move | None:
    if (bare := BARE_MOVES.get(answer)) and bare.move is not UNDO:
        return bare.move
    if answer == TOO_LONG:
        raise Forfeit(f"illegal answer: a line longer than {MAX_LINE >> 10} KiB")
    problem = "it is not a move or resign"
    if answer.strip() == b"None":
        problem += " (does choose return its move?)"
    try:
        request = parse_request(answer)
    except Refusal as refusal:
        request = None
        if is_move_like(answer.decode(errors="replace").strip()):
            problem = refusal.message.rpartition(" is not a move: ")[2]
    if isinstance(request, Resign):
        return None
    if isinstance(request, PlayTyped):
        problem = "a bot prints one move a line, written as in legal="
    if isinstance(request, Play):
        if request.move is UNDO:
            problem = "a tournament has no undo"
        elif request.n not in (None, number):
            problem = f"this is move {number}"
        else:
            return request.move
    raise Forfeit(f"illegal answer {quoted(answer.decode(errors='replace').strip())}: {problem}")


def describe_exit(status: int | None) -> str:
    if status is None or status == -signal.SIGKILL:
        return "it was killed, or closed its output"
    return f"exit status {status}" if status >= 0 else signal.strsignal(-status) or "a signal"
