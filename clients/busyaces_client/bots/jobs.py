"""Playing several deals at once, each on its own connection and with its own copy of the bot."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar

from busyaces.game.status import PLAYING
from busyaces_client.bots.interface import RunningBot
from busyaces_client.bots.referee import NoFirstMove
from busyaces_client.sdk.internal import InternalClient
from busyaces_client.sdk.position import Position

T = TypeVar("T")

_GLANCE = 0.02
_STARTING_SECONDS = 1  # A bot that has not answered by then holds up no others.


class BotJob:
    """It plays one game at a time."""

    def __init__(self, client: InternalClient, bot: RunningBot) -> None:
        self.client = client
        self.bot = bot
        self.has_answered = False
        self.dealt_at = 0.0
        self._thread = ThreadPoolExecutor(1)
        self._thinking: Future[Any] | None = None

    def think(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """Begin work that waits for the bot. It has a thread, so that connections are served."""
        self._thinking = self._thread.submit(work)
        self._thinking.add_done_callback(self._note_answer)
        return asyncio.wrap_future(self._thinking)

    def _note_answer(self, thinking: Future[Any]) -> None:
        self.has_answered = True

    async def close(self) -> None:
        """After this no thread uses the bot, so it can be stopped."""
        self.client.disconnect()
        while self._thinking and not self._thinking.done():
            self.bot.interrupt()
            await asyncio.sleep(_GLANCE)
        self._thread.shutdown()


class Jobs:
    """A job for each bot. Together they play no more than `most` games.

    A bot starts on the clock of its first deal, so only `cores` of them are starting at a time.
    """

    def __init__(
        self,
        client: InternalClient,
        bots: Sequence[RunningBot],
        most: float = math.inf,
        cores: int = 1,
    ) -> None:
        self.all = [BotJob(client.another() if i else client, bot) for i, bot in enumerate(bots)]
        self.games_left = most
        self._cores = cores
        self._playing: dict[asyncio.Task[Any], BotJob] = {}

    async def __aenter__(self) -> Self:
        await asyncio.gather(*(job.client.connect() for job in self.all))
        return self

    async def __aexit__(self, *exception: object) -> None:
        for task in self._playing:
            if not task.cancelling():  # A second cancel would cut short the last moves.
                task.cancel()
        await asyncio.gather(*self._playing, return_exceptions=True)
        await asyncio.gather(*(job.close() for job in self.all))

    async def play(
        self, play: Callable[[BotJob, int], Coroutine[Any, Any, T | None]], deals: Iterable[int]
    ) -> AsyncIterator[T]:
        """Yield the games as they end. The first job has the first deal, and None is no game.

        No deal begins until the caller has seen every game that has ended. If a bot fails before
        its first move, the others finish their games, since those clocks are running.
        """
        idle, deals, failure = self.all[::-1], iter(deals), None
        while True:
            while not failure and idle and self._has_room(idle[-1]) and (deal := next(deals, 0)):
                job = idle.pop()
                job.dealt_at = time.monotonic()
                self._playing[asyncio.create_task(play(job, deal))] = job
            if not self._playing:
                break
            ended, _ = await asyncio.wait(
                self._playing,
                timeout=_GLANCE if idle and not idle[-1].has_answered else None,
                return_when=asyncio.FIRST_COMPLETED,
            )
            for task in sorted(ended, key=lambda task: bool(task.exception())):
                idle.append(self._playing.pop(task))
                if isinstance(task.exception(), NoFirstMove):
                    failure = task.exception()
                elif game := task.result():
                    self.games_left -= 1
                    yield game
        if failure:
            raise failure

    def unfinished(self) -> list[Position]:
        """The games that the jobs are in the middle of, as the server last showed them."""
        positions = (job.client.position for job in self._playing.values())
        return [position for position in positions if position and position.status == PLAYING]

    def _has_room(self, job: BotJob) -> bool:
        may_start = job.has_answered or self._starting() < self._cores
        return may_start and len(self._playing) < self.games_left

    def _starting(self) -> int:
        lately = time.monotonic() - _STARTING_SECONDS
        return sum(not job.has_answered and job.dealt_at > lately for job in self._playing.values())
