"""Where a Python bot reads positions and writes answers, apart from all else that it prints."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import TextIO

# The referee sets this variable. The SDK then prints the line, before which nothing is an answer.
REFEREE_VARIABLE = "BUSYACES_REFEREE"
READY = b"# busyaces: answers begin here"
# `busyaces debug` sets this to the name of a file that holds the positions.
POSITIONS_VARIABLE = "BUSYACES_POSITIONS"


@contextmanager
def bot_streams() -> Iterator[tuple[TextIO, TextIO]]:
    """Yield the positions and the answers. Meanwhile, standard output goes to stderr."""
    with ExitStack() as stack:
        answers = stack.enter_context(_stdout_for_answers())
        stack.enter_context(redirect_stdout(sys.stderr))
        if os.environ.get(REFEREE_VARIABLE):
            print("\n" + READY.decode(), file=answers, flush=True)
        path = os.environ.get(POSITIONS_VARIABLE)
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
