"""One queue of keys and clicks, read by whichever screen or dialog is in front.

Each is handled only after the one before it has finished. So it reaches the position or dialog that
it was meant for, however fast the player types and however slow the server is.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

MAX_WAITING = 5000

# Work that runs later, such as the response to a click or to a choice in a menu.
QueuedAction = Callable[[], Awaitable[None]]


class InputQueue:
    def __init__(self) -> None:
        # A key is held as its character, or as Textual's name for it if it has none.
        self.waiting: deque[str | QueuedAction] = deque()
        self._woken = asyncio.Event()

    def put(self, item: str | QueuedAction) -> None:
        if len(self.waiting) < MAX_WAITING:
            self.waiting.append(item)
        self.wake()

    def wake(self) -> None:
        """Make a waiting `get` return, even if the queue is empty."""
        self._woken.set()

    async def get(self, seconds: float | None = None) -> str | QueuedAction | None:
        """The next item. Returns None if the time runs out or `wake` is called first."""
        if not self.waiting:
            self._woken.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._woken.wait()
        return self.waiting.popleft() if self.waiting else None
