"""Any program as a bot. It reads each position as a line, and prints a move as a line."""

import signal
from collections.abc import Callable, Sequence
from itertools import dropwhile

from busyaces.game.errors import Refusal
from busyaces.game.moves import UNDO, Move
from busyaces.game.status import Status
from busyaces.protocol.commands import Play, Resign
from busyaces.protocol.encode import encode
from busyaces.protocol.lines import MAX_LINE, TOO_LONG
from busyaces.protocol.parse import BARE_MOVES, parse_request
from busyaces.text import printable, quoted
from busyaces_client.bots.interface import CannotStart, Forfeit, Turn
from busyaces_client.bots.process import BotProcess
from busyaces_client.bots.stopwatch import Stopwatch

_NOT_RUNNABLE = (126, 127)  # The exit statuses of a command that cannot be found or run.
_EXIT_SECONDS = 1.0
_SILENCE_SECONDS = 0.05


class ProgramBot:
    """The program starts at the first `choose`, and is kept between games unless it forfeits."""

    def __init__(
        self, name: str, command: Sequence[str], timeout: float, log: Callable[[bytes], object]
    ) -> None:
        self._name = name
        self._command = command
        self._timeout = timeout
        self._log = log
        self._process: BotProcess | None = None
        self._stderr_tail = b""
        self._answers = self._games = 0  # Both count from the start of the current process.
        self._between_games = False

    def choose(self, turn: Turn) -> Move | None:
        if self._process and self._between_games and not self._is_ready(self._process):
            self.stop()
        if self._process is None:
            self._answers, self._games, self._stderr_tail = 0, 0, b""
            self._process = BotProcess(self._command, self._on_stderr)
        process, is_new_game, self._between_games = self._process, self._between_games, False
        line = encode([turn.line()]).encode()
        process.send(line)
        if (answer := self._wait_for_answer(process, len(line))) is not None:
            self._answers += 1
            return _parse_answer(answer, turn.n + 1)
        line_unread = process.unread() >= len(line)
        self._process = None
        status = process.end(_EXIT_SECONDS)
        if line_unread and is_new_game and self._games:
            # It exited after the previous game, so restart it without a forfeit.
            return self.choose(turn)
        if line_unread and not self._answers and status in _NOT_RUNNABLE:
            last_line = self._stderr_tail.decode(errors="replace").strip().rpartition("\n")[2]
            raise CannotStart(f"bot {self._name} does not start: {printable(last_line) or status}")
        raise Forfeit(f"crashed: {_describe_exit(status)}")

    def game_over(self, turn: Turn) -> None:
        if self._process:
            self._process.send(encode([turn.line()]).encode())
            self._games += 1
            self._between_games = True

    def stop(self, gently: bool = False) -> None:
        process, self._process = self._process, None
        if process:
            process.end(_EXIT_SECONDS if gently else 0)

    def _on_stderr(self, data: bytes) -> None:
        self._stderr_tail = (self._stderr_tail + data)[-300:]
        self._log(data)

    def _wait_for_answer(self, process: BotProcess, sent: int) -> bytes | None:
        """The next line that is not blank or a comment, or None if the bot closes its output."""
        stopwatch = Stopwatch(process.pid, self._timeout)
        while not (_has_answered(process) or process.ended):
            if stopwatch.left <= 0:
                raise Forfeit(f"no answer within {self._timeout:g} s", Status.TIMEOUT)
            stopwatch.tick(starting=not self._answers and process.unread() >= sent)
            # Read after charging the time, so that our own delay cannot hide a ready answer.
            process.listen(stopwatch.pause)
        return process.lines.pop(0) if process.lines else None

    def _is_ready(self, process: BotProcess) -> bool:
        """Whether the bot has read the last line of its previous game without answering it.

        Such an answer would be taken for its first move in the next game.
        """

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
        # A bot with this bug shows it after its first game, so only then do we wait for it.
        if has_read and silent_while(lambda: self._games == 1, _SILENCE_SECONDS):
            return True
        if process.lines:
            self._log(b"busyaces: the bot spoke after its game was over, so it is started afresh\n")
        return False


def _has_answered(process: BotProcess) -> bool:
    process.lines[:] = dropwhile(_is_blank_or_comment, process.lines)
    return bool(process.lines)


def _is_blank_or_comment(line: bytes) -> bool:
    return line != TOO_LONG and line.strip()[:1] in (b"", b"#")


def _parse_answer(answer: bytes, number: int) -> Move | None:
    if answer == TOO_LONG:
        raise Forfeit(f"illegal answer: a line longer than {MAX_LINE >> 10} KiB")
    try:
        request = Play(BARE_MOVES[answer]) if answer in BARE_MOVES else parse_request(answer)
    except Refusal:
        request = None
    if isinstance(request, Resign):
        return None
    if not isinstance(request, Play):
        problem = "it is not a move or resign"
    elif request.move is UNDO:
        problem = "a tournament has no undo"
    elif request.n not in (None, number):
        problem = f"this is move {number}"
    else:
        return request.move
    raise Forfeit(f"illegal answer {quoted(answer.decode(errors='replace').strip())}: {problem}")


def _describe_exit(status: int | None) -> str:
    if status is None or status == -signal.SIGKILL:
        return "it was killed, or closed its output"
    return f"exit status {status}" if status >= 0 else signal.strsignal(-status) or "a signal"
