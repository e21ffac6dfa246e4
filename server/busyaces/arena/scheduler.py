"""Sharing a node between play, looks and background work, so that play always comes first.

Moves run as soon as they are read. Other work takes turns, in a queue for each class. Play has
several turns at once. A look or a background step has the only turn of its class and, while
anybody is playing, is followed by a pause as long as itself.
"""

import asyncio
import contextlib
import heapq
import itertools
import logging
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from time import monotonic
from typing import TypeVar

from busyaces.protocol.commands import Priority

log = logging.getLogger("busyaces")

T = TypeVar("T")

_PLAY_AT_ONCE = 4  # As many as play has connections to PostgreSQL.
_LEAST_CHARGE = 0.001  # Even the smallest request costs time outside its turn.
_HEAD_START = 20 * _LEAST_CHARGE  # What a light user may spend before it waits with heavy ones.
_QUIET_SECONDS = 0.5  # With no play for this long, other work runs without pauses.
_SHORTEST_PAUSE = 0.002  # Timers are coarse, so shorter pauses are added up.
_LONGEST_PAUSE = 0.1  # A turn that takes longer than this has mostly been waiting.
_STUCK_SECONDS = 1.0


class Turns:
    """A fair queue. Whoever has lately used the least time goes next.

    A player gains little by more connections, as each is also charged for those that wait already.
    """

    def __init__(
        self,
        at_once: int,
        should_pause: Callable[[], bool] = lambda: False,
        is_store_failing: Callable[[], bool] = lambda: False,
    ) -> None:
        self._is_store_failing = is_store_failing
        self._free = at_once
        self._is_alone = at_once == 1
        self._should_pause = should_pause
        self._waiting: list[tuple[float, int, asyncio.Future[None]]] = []
        self._waiting_by_player: Counter[str] = Counter()
        self._arrivals = itertools.count()
        self._pause = 0.0
        # By anybody, as of the start of their turn. It starts high, so that newcomers are noticed.
        self._most_used = _HEAD_START
        self._moved_at = 0.0
        self._stuck_check: asyncio.TimerHandle | None = None

    async def take(self, used: float, player: str | None = None) -> float:
        """Wait for a turn, given the seconds used so far. Gives the figure to count on from."""
        has_head_start = used <= self._most_used - _HEAD_START
        used = max(used, self._most_used - _HEAD_START)
        if self._free > 0:
            self._free -= 1
        elif player:
            await self._wait_behind_own(used, player)
        else:
            await self._wait(used)
        self._most_used = max(self._most_used, used)
        if has_head_start:  # Otherwise an endless stream of newcomers would starve all others.
            self._most_used += _LEAST_CHARGE / (1 + len(self._waiting))
        return used

    def give_back(self, seconds: float, *, may_rest: bool = True) -> float:
        """Gives what the turn is charged. The next begins only after waiting moves have run."""
        self._pause = self._pause + seconds if self._should_pause() else 0.0
        loop = asyncio.get_running_loop()
        if self._pause >= _SHORTEST_PAUSE:
            loop.call_later(min(self._pause, _LONGEST_PAUSE), self._pass_on)
            self._pause = 0.0
        elif may_rest and self._waiting and not self._is_alone and seconds < _LEAST_CHARGE:
            # A loop that never rests keeps the GIL from the store's threads.
            loop.call_later(_LEAST_CHARGE, self._pass_on)
        else:
            loop.call_soon(self._pass_on)
        # Turns that overlap wait for one another, so their lengths say nothing of their cost.
        return min(max(seconds, _LEAST_CHARGE), _LONGEST_PAUSE) if self._is_alone else _LEAST_CHARGE

    async def _wait_behind_own(self, used: float, player: str) -> None:
        ahead = self._waiting_by_player[player]
        self._waiting_by_player[player] += 1
        try:
            await self._wait(used + ahead * _LEAST_CHARGE)
        finally:
            self._waiting_by_player[player] -= 1
            if not self._waiting_by_player[player]:
                del self._waiting_by_player[player]

    async def _wait(self, used: float) -> None:
        loop = asyncio.get_running_loop()
        future = loop.create_future()
        heapq.heappush(self._waiting, (used, next(self._arrivals), future))
        if not self._stuck_check:
            self._stuck_check = loop.call_later(_STUCK_SECONDS, self._check_if_stuck)
        try:
            await future
        except asyncio.CancelledError:
            if not future.cancelled():  # The turn came at the same moment.
                self._pass_on()
            raise

    def _pass_on(self) -> None:
        self._free += 1
        self._moved_at = monotonic()
        while self._waiting and self._free > 0:
            self._start_next()

    def _start_next(self) -> None:
        if not (future := heapq.heappop(self._waiting)[2]).cancelled():
            self._free -= 1
            future.set_result(None)

    def _check_if_stuck(self) -> None:
        """If the store hangs, everybody goes ahead, so that they fail together and not in turn."""
        self._stuck_check = None
        if monotonic() - self._moved_at >= _STUCK_SECONDS and self._is_store_failing():
            while self._waiting:
                self._start_next()
        elif self._waiting:
            loop = asyncio.get_running_loop()
            self._stuck_check = loop.call_later(_STUCK_SECONDS, self._check_if_stuck)


class Scheduler:
    def __init__(self, is_store_failing: Callable[[], bool] = lambda: False) -> None:
        self._played_at = -_QUIET_SECONDS
        self._ready: list[Callable[[], None]] = []
        self.play = Turns(_PLAY_AT_ONCE, is_store_failing=is_store_failing)
        # For the rare long pieces of play, such as resuming a game of 10,000 moves.
        self.long_play = Turns(1, self.is_anybody_playing, is_store_failing)
        self.looks = Turns(1, self.is_anybody_playing, is_store_failing)
        self.background = Turns(1, self.is_anybody_playing, is_store_failing)

    def turns_for(self, priority: Priority) -> Turns:
        return (self.play, self.looks, self.background)[priority]

    def note_play(self) -> None:
        self._played_at = monotonic()

    def is_anybody_playing(self) -> bool:
        return monotonic() < self._played_at + _QUIET_SECONDS

    def call_soon(self, callback: Callable[[], None]) -> None:
        """All share one call of the loop's, since that costs about as much as judging a move."""
        if not self._ready:
            asyncio.get_running_loop().call_soon(self._call_ready)
        self._ready.append(callback)

    def _call_ready(self) -> None:
        ready, self._ready = self._ready, []
        for callback in ready:
            try:
                callback()
            except Exception:
                log.exception("a connection failed")  # The others must still go on.


class Share:
    """The turn that one connection or job holds, and the time that it has used in each queue."""

    __slots__ = ("_began", "_held", "_used", "player")

    def __init__(self) -> None:
        self._used: dict[Turns, float] = {}
        self._held: Turns | None = None
        self._began = 0.0
        self.player: str | None = None  # Who last logged in on the connection.

    async def take(self, turns: Turns) -> None:
        """A turn in another queue is given back first."""
        if turns is not self._held:
            self.give_back()
            self._used[turns] = await turns.take(self._used.get(turns, 0.0), self.player)
            self._held, self._began = turns, monotonic()

    def forget_use(self, turns: Turns) -> None:
        self._used.pop(turns, None)

    def give_back(self, *, may_rest: bool = True) -> None:
        turns, self._held = self._held, None
        if turns:
            self._used[turns] += turns.give_back(monotonic() - self._began, may_rest=may_rest)

    def leave_for_commit(self) -> None:
        """Any number can wait for the same commit. That wait is a rest, so no other is needed."""
        self.give_back(may_rest=False)

    @contextlib.asynccontextmanager
    async def turn(self, turns: Turns) -> AsyncIterator[None]:
        await self.take(turns)
        try:
            yield
        finally:
            self.give_back()

    async def in_steps(self, turns: Turns, step: Callable[[], Awaitable[object]]) -> None:
        """Long work, with a turn for each step. A step gives something true if more may be left."""
        is_more_left: object = True
        while is_more_left:
            async with self.turn(turns):
                is_more_left = await step()

    async def wait_for(self, awaitable: Awaitable[T]) -> T:
        """Wait for something slow, and let others have turns meanwhile."""
        turns = self._held
        self.give_back()
        result = await awaitable
        if turns:
            await self.take(turns)
        return result
