"""Any program as a bot. It reads each position as a line, and prints a move as a line."""

import math
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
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
from busyaces_client.bots.process import GLANCE, BotProcess, is_blank_or_comment
from busyaces_client.bots.stopwatch import Stopwatch
from busyaces_client.bots.transcript import Transcript
from busyaces_client.sdk.bot_streams import READY

_NOT_RUNNABLE = (126, 127)  # The exit statuses of a command that cannot be found or run.
_EXIT_SECONDS = 1.0
STARTING_SECONDS = 10.0  # These are free, if the bot spends them before it reads its first line.
_MAX_BANNER = 1 << 20
_SILENCE_SECONDS = 0.5  # For this long after its first game, a bot is watched for a stray line.


class _LeftOver(Exception):
    """The bot exited after its last game, or what came as its first move is a stray line."""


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
        self._game_ended_at: float | None = None  # Set only between games.
        self._speaks_after_games = self._uses_sdk = False
        self._transcript = Transcript()
        self._game_seconds = math.inf
        self._timed: tuple[Stopwatch, float] | None = None  # With its reading as the game began.

    def begin_game(self, seconds: float) -> None:
        self._game_seconds, self._timed = seconds, None
        self._transcript.clear()

    def choose(self, prompt: Prompt) -> Move | None:
        ended_at, self._game_ended_at = self._game_ended_at, None
        if self.process and ended_at is not None:
            if self._is_ready(ended_at):
                with suppress(_LeftOver):
                    return self._ask(prompt, follows_a_game=True)
            # What a bot does after one game must not cost it the next.
            self.stop(gently=self._speaks_after_games)
            self.begin_game(self._game_seconds)
        return self._ask(prompt)

    def game_over(self, prompt: Prompt) -> None:
        if self.process:
            self.process.send(prompt.line(None).encode())
            self._games += 1
            self._game_ended_at = time.monotonic()

    def think_time(self) -> float:
        return self._timed[0].read() - self._timed[1] if self._timed else 0

    def last_lines(self) -> tuple[str, ...]:
        return self._transcript.lines()

    def interrupt(self) -> None:
        if process := self.process:
            process.is_interrupted = True

    def stop(self, gently: bool = False) -> None:
        self.finish(_EXIT_SECONDS if gently else 0)

    def finish(self, grace: float) -> int | None:
        """End the program's input, and after `grace` seconds the program. Gives its exit status."""
        process, self.process = self.process, None
        return process.end(grace) if process else None

    def _on_stderr(self, data: bytes) -> None:
        self._stderr_tail = (self._stderr_tail + data)[-300:]
        self._log(data)

    def _ask(self, prompt: Prompt, follows_a_game: bool = False) -> Move | None:
        has_clock = self._game_seconds != math.inf
        line = prompt.line(round(max(0, self._time_left()), 3) if has_clock else None).encode()
        if process := self.process:
            self._timed = self._timed or (process.stopwatch, process.stopwatch.lap(afresh=False))
            process.send(line)
        else:
            process = self._start(line)
            self._timed = process.stopwatch, process.stopwatch.lap(afresh=True)
        seconds = min(self._timeout, self._time_left()) if has_clock else self._timeout
        is_in_time = process.wait_until(process.is_heard, seconds)
        if has_clock and self._time_left() <= 0:
            raise out_of_time(self._game_seconds)
        if not is_in_time:
            unread = ": it did not read its input" if process.unread() >= len(line) else ""
            raise Forfeit(f"no answer within {self._timeout:g} s{unread}", Status.TIMEOUT)
        if process.lines:
            self._answers += 1
            try:
                return parse_answer(process.lines.pop(0), prompt.n + 1)
            except Forfeit:
                if not follows_a_game:
                    raise
                self._note_stray_line()
                raise _LeftOver from None
        line_unread = process.unread() >= len(line)
        status = self.finish(_EXIT_SECONDS)
        if line_unread and follows_a_game:
            raise _LeftOver
        if line_unread and not self._answers and status in _NOT_RUNNABLE and self._may_stop_run:
            last_line = self._stderr_tail.decode(errors="replace").strip().rpartition("\n")[2]
            raise CannotStart(f"bot {self._name} does not start: {printable(last_line) or status}")
        raise Forfeit(f"crashed: {process.limit_passed or describe_exit(status)}")

    def _time_left(self) -> float:
        return self._game_seconds - (self._timed[0].used - self._timed[1] if self._timed else 0)

    def _start(self, line: bytes) -> BotProcess:
        """Wait until it reads, and move what an SDK bot printed while loading to the log."""
        self._answers, self._games, self._stderr_tail = 0, 0, b""
        process = BotProcess(self._command, self._on_stderr, self._transcript, self._max_memory)
        self.process = process

        def has_begun() -> bool:
            first = next(dropwhile(is_blank_or_comment, process.lines), b"").strip()
            plays_without_reading = first in BARE_MOVES or first == b"resign"
            floods = process.bytes_printed > _MAX_BANNER
            return process.unread() < len(line) or process.ended or plays_without_reading or floods

        process.send(line)
        process.wait_until(has_begun, STARTING_SECONDS, GLANCE)
        process.listen(0)
        self._uses_sdk = READY in process.lines
        if self._uses_sdk:
            ready = process.lines.index(READY)
            if banner := b"\n".join(process.lines[:ready]).strip():
                self._log(banner + b"\n")
            del process.lines[: ready + 1]
            self._transcript.forget_up_to(READY + b"\n")
        return process

    def _is_ready(self, game_ended_at: float) -> bool:
        """An answer to the last line of a game would be taken for the first move of the next."""
        assert self.process
        if self._speaks_after_games:
            return False
        # A bot with this bug shows it after its first game. The SDK prints nothing but answers.
        is_watched = self._games == 1 and not self._uses_sdk
        seconds = game_ended_at + _SILENCE_SECONDS - time.monotonic() if is_watched else 0
        if self.stays_silent(seconds):
            return True
        if self.process.lines:
            self._note_stray_line()
        return False

    def _note_stray_line(self) -> None:
        self._speaks_after_games = True
        self._log(
            b"busyaces: the bot spoke after a game was over, so it is started afresh for each\n"
        )

    def stays_silent(self, seconds: float) -> bool:
        """Whether the bot reads all that it was sent, and then runs on for `seconds` in silence.

        One that is seen to wait for its next line would do so, and is not kept waiting.
        """
        process = self.process
        assert process
        is_heard = process.is_heard
        if process.unread():
            time.sleep(GLANCE / 20)  # It may only need our core, and a game can take a glance.
        has_read = process.wait_until(
            lambda: is_heard() or not process.unread(), self._timeout, GLANCE
        )
        if has_read and seconds > 0:
            from busyaces_client.bots.process_tree import only_reads  # It loads psutil.

            process.wait_until(lambda: is_heard() or only_reads(process.pid), seconds)
        process.listen(0)
        return has_read and not is_heard()


def has_answered(process: BotProcess) -> bool:
    return process.is_heard() and bool(process.lines)


def parse_answer(answer: bytes, number: int) -> Move | None:
    if (bare := BARE_MOVES.get(answer)) and UNDO not in bare:
        return bare[0]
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
            raise Forfeit(f"illegal answer: {refusal}") from None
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
