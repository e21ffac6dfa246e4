"""What the two commands that run bots, `bot` and `tournament run`, have in common."""

import signal
import sys
import time
from importlib import import_module

from busyaces.values import parse_seconds
from busyaces_client.cli.options import Parsed

BOT = Parsed(
    "bot", lambda text: import_module("busyaces_client.bots.bot_spec").parse_bot_spec(text)
)
SECONDS = Parsed("seconds", parse_seconds)
_SECONDS_TO_STOP = 5


def exit_cleanly_on_signals() -> None:
    """Turn SIGINT, SIGTERM and SIGHUP into `SystemExit`, so that bots are stopped on the way out.

    This also replaces asyncio's handler of Ctrl-C, which would wait until the bot has moved.
    A further signal would cut the stopping short, so it counts only once that seems to be stuck.
    """
    stopping_until = 0.0

    def stop(number: int, frame: object) -> None:
        nonlocal stopping_until
        if time.monotonic() >= stopping_until:
            stopping_until = time.monotonic() + _SECONDS_TO_STOP
            sys.exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # Under nohup, SIGHUP must stay ignored.
            signal.signal(number, stop)


def copy_to_stderr(data: bytes) -> None:
    sys.stderr.buffer.write(data)
    sys.stderr.flush()
