"""What the commands that work on a whole store share: naming damage, and ending on a signal."""

import signal
import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import NoReturn, TypeVar

from busyaces.cli.progress import progress
from busyaces.text import counted, printable

T = TypeVar("T")

_MOST_NAMED = 1000


class TerminalFeedback:
    def __init__(self, *, to_stdout: bool = False) -> None:
        self.faults = 0
        self._named: set[str] = set()
        self._to_stdout = to_stdout

    def damage(self, fault: str) -> None:
        if fault in self._named:
            return
        self.faults += 1
        if self.faults <= _MOST_NAMED:
            self._named.add(fault)
            self.note(fault)
        elif self.faults == _MOST_NAMED + 1:
            self.note(f"Only the first {_MOST_NAMED:,} faults are named.")

    def note(self, text: str) -> None:
        print(printable(text), file=sys.stdout if self._to_stdout else sys.stderr)

    def progress(self, label: str, total: int) -> AbstractContextManager[Callable[[int], None]]:
        return progress(label, total)

    def fail(self, verdict: str) -> NoReturn:
        self.note(verdict)
        sys.exit(1)


def run_tidily(work: Awaitable[T]) -> T:
    """SIGTERM and SIGHUP cancel the work, as Ctrl-C does, so that it removes its partial files."""
    import asyncio

    received: list[int] = []

    async def main() -> T:
        def cancel(number: int) -> None:
            received.append(number)
            task.cancel()

        task = asyncio.ensure_future(work)
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # As it is under nohup.
                asyncio.get_running_loop().add_signal_handler(number, cancel, number)
        return await task

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        sys.exit(128 + received[0])


def contents(rows: Counter[str]) -> str:
    return ", ".join(counted(rows[f"{noun}s"], noun) for noun in ("game", "player", "tournament"))
