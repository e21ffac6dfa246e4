"""Any program as a bot: a position a line in, a request a line out."""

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
from busyaces_client.bots.player import CannotStart, Forfeit, Turn
from busyaces_client.bots.process import Process
from busyaces_client.bots.stopwatch import Stopwatch

_NOT_RUNNABLE = (126, 127)  # How shells, `env` and the warden exit when there is nothing to run.
_EXIT_SECONDS = 1.0
_SILENCE_SECONDS = 0.05


class Program:
    """Started when it is first asked, and kept from game to game while it behaves."""

    def __init__(
        self, name: str, command: Sequence[str], timeout: float, log: Callable[[bytes], object]
    ) -> None:
        self._name = name
        self._command = command
        self._timeout = timeout
        self._log = log
        self._process: Process | None = None
        self._last_words = b""
        self._answers = self._games = 0  # Of this process.
        self._between_games = False

    def choose(self, turn: Turn) -> Move | None:
        if self._process and self._between_games and not self._is_ready(self._process):
            self.stop()
        if self._process is None:
            self._answers, self._games, self._last_words = 0, 0, b""
            self._process = Process(self._command, self._heard)
        process, opening, self._between_games = self._process, self._between_games, False
        line = encode([turn.line()]).encode()
        process.send(line)
        if (answer := self._answer(process, len(line))) is not None:
            self._answers += 1
            return _move_in(answer, turn.n + 1)
        untouched = process.unread() >= len(line)
        self._process = None
        status = process.end(_EXIT_SECONDS)
        if untouched and opening and self._games:
            return self.choose(turn)  # It left after its last game, which is no fault in this one.
        if untouched and not self._answers and status in _NOT_RUNNABLE:
            said = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
            raise CannotStart(f"bot {self._name} does not start: {printable(said) or status}")
        raise Forfeit(f"crashed: {_cause(status)}")

    def game_over(self, turn: Turn) -> None:
        if self._process:
            self._process.send(encode([turn.line()]).encode())
            self._games += 1
            self._between_games = True

    def stop(self, gently: bool = False) -> None:
        process, self._process = self._process, None
        if process:
            process.end(_EXIT_SECONDS if gently else 0)

    def _heard(self, data: bytes) -> None:
        self._last_words = (self._last_words + data)[-300:]
        self._log(data)

    def _answer(self, process: Process, sent: int) -> bytes | None:
        """Its next line that is not blank or a comment. None if there will be none."""
        stopwatch = Stopwatch(process.pid, self._timeout)
        while not (_has_spoken(process) or process.ended):
            if stopwatch.left <= 0:
                raise Forfeit(f"no answer within {self._timeout:g} s", Status.TIMEOUT)
            stopwatch.tick(starting=not self._answers and process.unread() >= sent)
            # Listening comes last, so an answer that is there is taken however late we are.
            process.listen(stopwatch.pause)
        return process.lines.pop(0) if process.lines else None

    def _is_ready(self, process: Process) -> bool:
        """Has it taken the end of its last game in silence? If not, it would be out of step."""

        def silent_while(condition: Callable[[], object], seconds: float) -> bool:
            stopwatch = Stopwatch(process.pid, seconds)
            process.listen(0)
            while not (_has_spoken(process) or process.ended):
                if stopwatch.left <= 0 or not condition():
                    return True
                stopwatch.tick()
                process.listen(0.001)
            return False

        has_read = silent_while(process.unread, self._timeout) and not process.unread()
        # A bot that answers last lines does so from the first, so only that one is waited for.
        if has_read and silent_while(lambda: self._games == 1, _SILENCE_SECONDS):
            return True
        if process.lines:
            self._log(b"busyaces: the bot spoke after its game was over, so it is started afresh\n")
        return False


def _has_spoken(process: Process) -> bool:
    process.lines[:] = dropwhile(_is_idle, process.lines)
    return bool(process.lines)


def _is_idle(line: bytes) -> bool:
    return line != TOO_LONG and line.strip()[:1] in (b"", b"#")


def _move_in(answer: bytes, number: int) -> Move | None:
    if answer == TOO_LONG:
        raise Forfeit(f"illegal answer: a line longer than {MAX_LINE >> 10} KiB")
    try:
        request = Play(BARE_MOVES[answer]) if answer in BARE_MOVES else parse_request(answer)
    except Refusal:
        request = None
    if isinstance(request, Resign):
        return None
    if not isinstance(request, Play):
        fault = "it is not a move or resign"
    elif request.move is UNDO:
        fault = "a contest has no undo"
    elif request.n not in (None, number):
        fault = f"this is move {number}"
    else:
        return request.move
    raise Forfeit(f"illegal answer {quoted(answer.decode(errors='replace').strip())}: {fault}")


def _cause(status: int | None) -> str:
    if status is None or status == -signal.SIGKILL:
        return "it was killed, or closed its output"
    return f"exit status {status}" if status >= 0 else signal.strsignal(-status) or "a signal"
