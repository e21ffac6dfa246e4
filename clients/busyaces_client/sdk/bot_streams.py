"""Where a Python bot reads positions and writes answers, apart from all else that it prints."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import TextIO

# In this variable the referee names the input and the output that it gave the bot. A bot's children
# inherit the variable, so it counts only for a process that still has that very stream.
REFEREE_VARIABLE = "BUSYACES_REFEREE"
# On the referee's output the SDK prints this line, before which nothing is an answer.
READY = b"# busyaces: answers begin here"
# `busyaces debug` sets this to the name of a file that holds the positions.
POSITIONS_VARIABLE = "BUSYACES_POSITIONS"


def name_streams(*descriptors: int) -> str:
    """The value of REFEREE_VARIABLE, given the bot's input and perhaps its output."""
    return ",".join(f"{stat.st_dev}:{stat.st_ino}" for stat in map(os.fstat, descriptors))


def _is_from_referee(descriptor: int) -> bool:
    try:
        return os.environ[REFEREE_VARIABLE].split(",")[descriptor] == name_streams(descriptor)
    except (LookupError, OSError):
        return False


@contextmanager
def bot_streams() -> Iterator[tuple[TextIO, TextIO]]:
    """Yield the positions and the answers. Meanwhile, standard output goes to stderr."""
    has_input, has_output = _is_from_referee(0), _is_from_referee(1)
    with ExitStack() as stack:
        answers = stack.enter_context(_stdout_for_answers())
        stack.enter_context(redirect_stdout(sys.stderr))
        if has_output:
            print("\n" + READY.decode(), file=answers, flush=True)
        path = os.environ.get(POSITIONS_VARIABLE) if has_input else None
        yield stack.enter_context(_debugging(path)) if path else sys.stdin, answers


@contextmanager
def _stdout_for_answers() -> Iterator[TextIO]:
    """Move the descriptor itself, which also catches C libraries and child processes."""
    stdout = sys.__stdout__
    if stdout is None or stdout is not sys.stdout:
        yield sys.stdout
        return
    with open(os.dup(1), "w") as answers:
        os.dup2(2, 1)
        try:
            stdout.flush()  # What it printed before, and Python still holds, is no answer.
            yield answers
        finally:
            stdout.flush()
            os.dup2(answers.fileno(), 1)


@contextmanager
def _debugging(path: str) -> Iterator[TextIO]:
    """Give standard input back to the terminal, if there is one, and open pdb at a crash."""
    # A debugger that was started with the bot has the terminal already, and handles crashes.
    has_debugger = os.isatty(0)
    if not has_debugger and os.isatty(2):
        with suppress(OSError), open("/dev/tty") as terminal:
            os.dup2(terminal.fileno(), 0)
            sys.stdin = open(0, closefd=False)  # noqa: SIM115 (it stays open)
    with open(path) as positions:
        try:
            yield positions
        except (Exception, KeyboardInterrupt) as error:
            import bdb
            import pdb
            import traceback

            if has_debugger or not os.isatty(0) or isinstance(error, bdb.BdbQuit):
                raise
            traceback.print_exc()
            pdb.post_mortem(error.__traceback__)
            sys.exit(1)
