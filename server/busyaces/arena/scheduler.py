"""Sharing a node between play, looks and background work, so that play always comes first.

Play runs as soon as it arrives. Other work takes turns: one piece of each class at a time, and
while anybody is playing, each piece is followed by a pause as long as itself.
"""

import asyncio
import contextlib
import heapq
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

from busyaces.protocol.commands import Priority

T = TypeVar("T")

# The class of the work that the running task does. The store reads it to choose a connection.
current_priority = ContextVar("current_priority", default=Priority.PLAY)

_QUIET_SECONDS = 0.5  # With no play for this long, other work runs without pauses.
_SHORTEST_PAUSE = 0.002  # Timers are coarse, so shorter pauses are added up.
_LONGEST_PAUSE = 0.05  # A piece that takes longer than this has mostly been waiting.


class Turns:
    """A fair queue. Whoever has lately used the least time goes next."""

    def __init__(self, should_pause: Callable[[], bool]) -> None:
        self._should_pause = should_pause
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        self._is_taken = False
        self._pause = 0.0
        # The use at which the latest turn began. Nobody starts below it, so idling saves none up.
        self._floor = 0.0

    async def take(self, used: float) -> float:
        """Wait for a turn, given the seconds used so far. Gives the figure to count on from."""
        used = max(used, self._floor)
        future = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (used, next(self._arrivals), future))
        if not self._is_taken:
            self._pass_on()
        try:
            await future
        except asyncio.CancelledError:
            if not future.cancelled():  # The turn came at the same moment.
                self._pass_on()
            raise
        return used

    def give_back(self, seconds: float) -> None:
        self._pause = self._pause + seconds if self._should_pause() else 0.0
        loop = asyncio.get_running_loop()
        if self._pause < _SHORTEST_PAUSE:
            loop.call_soon(self._pass_on)
        else:
            loop.call_later(min(self._pause, _LONGEST_PAUSE), self._pass_on)
            self._pause = 0.0

    def _pass_on(self) -> None:
        self._is_taken = False
        while self._waiting and not self._is_taken:
            self._floor, _, future = heapq.heappop(self._waiting)
            if not future.cancelled():
                future.set_result(None)
                self._is_taken = True


class Scheduler:
    def __init__(self) -> None:
        self._played_at = -_QUIET_SECONDS
        # Play has turns only for its rare long pieces, such as resuming a game of 10,000 moves.
        self.turns = {priority: Turns(self._is_anybody_playing) for priority in Priority}

    def note_play(self) -> None:
        self._played_at = monotonic()

    def _is_anybody_playing(self) -> bool:
        return monotonic() < self._played_at + _QUIET_SECONDS


class Share:
    """One connection's or one job's share of the turns."""

    __slots__ = ("_began", "_held", "_scheduler", "_used")

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._used = (0.0,) * len(Priority)
        self._held: Priority | None = None
        self._began = 0.0

    @contextlib.asynccontextmanager
    async def turn(self, priority: Priority) -> AsyncIterator[None]:
        """Wrap one short piece of work in this. Inside another turn it does nothing."""
        if self._held is not None:
            yield
            return
        await self._take(priority)
        before = current_priority.set(priority)
        try:
            yield
        finally:
            current_priority.reset(before)
            self._give_back()

    async def wait_for(self, awaitable: Awaitable[T]) -> T:
        """Wait for something slow, and let others have turns meanwhile."""
        priority = self._held
        self._give_back()
        result = await awaitable
        if priority is not None:
            await self._take(priority)
        return result

    async def _take(self, priority: Priority) -> None:
        used = await self._scheduler.turns[priority].take(self._used[priority])
        self._held, self._began = priority, monotonic()
        self._set_used(priority, used)

    def _give_back(self) -> None:
        priority, self._held = self._held, None
        if priority is not None:
            seconds = monotonic() - self._began
            self._set_used(priority, self._used[priority] + seconds)
            self._scheduler.turns[priority].give_back(seconds)

    def _set_used(self, priority: Priority, seconds: float) -> None:
        self._used = (*self._used[:priority], seconds, *self._used[priority + 1 :])
