"""Reads the line client's standard input."""

import asyncio
import os
import sys
from collections import deque

from busyaces.protocol.lines import LineSplitter


class LineInput:
    """The event loop does the waiting.

    So the embedded server keeps running, and there is no blocked thread to outlive Ctrl-C.
    """

    def __init__(self) -> None:
        self._is_terminal = bool(sys.stdin and sys.stdin.isatty())
        self._splitter = LineSplitter()
        self._lines: deque[bytes] = deque()
        self._has_ended = sys.stdin is None

    async def read(self, prompt: str = "> ") -> bytes | None:
        """The next line, or None at the end of input."""
        while not self._lines and not self._has_ended:
            if self._is_terminal:
                print(prompt, end="", flush=True)
            await _wait_for_input()
            data = os.read(sys.stdin.fileno(), 1 << 16)
            self._has_ended = not data
            self._lines += self._splitter.feed(data or b"\n")
        return self._lines.popleft() if self._lines else None

    async def agrees(self, question: str, warning: str | None) -> bool:
        """Ask a person for a yes, if there is a warning. A script is taken at its word."""
        if warning is None or not self._is_terminal:
            return True
        answer = await self.read(f"{warning} {question} [y/N] ")
        return (answer or b"").strip().lower() in (b"y", b"yes")


async def _wait_for_input() -> None:
    loop, stdin, ready = asyncio.get_running_loop(), sys.stdin.fileno(), asyncio.Event()
    try:
        loop.add_reader(stdin, ready.set)
        await ready.wait()
    except OSError:
        pass  # The event loop cannot wait on a regular file, which is always ready.
    finally:
        loop.remove_reader(stdin)
