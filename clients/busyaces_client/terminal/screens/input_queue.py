"""Keys and clicks, waiting in one line for whichever screen is next to listen.

So each is read against the table or the dialog that it was meant for, however fast it was typed
and however slow the server is.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

MAX_WAITING = 5000

Deed = Callable[[], Awaitable[None]]


class Inbox:
    def __init__(self) -> None:
        # A key is its character, or else Textual's name for it.
        self.waiting: deque[str | Deed] = deque()
        self._woken = asyncio.Event()

    def put(self, item: str | Deed) -> None:
        if len(self.waiting) < MAX_WAITING:
            self.waiting.append(item)
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    async def get(self, seconds: float | None = None) -> str | Deed | None:
        """None if the time ran out, or after `wake`."""
        if not self.waiting:
            self._woken.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._woken.wait()
        return self.waiting.popleft() if self.waiting else None
