"""A tournament's long work: preparing it after its creation, and finishing it after its close.

Creating and closing each change one row. The rest is a job of short steps. The store shows what
is left of it, so any node takes it up, also after a crash.
"""

import asyncio
import contextlib
import logging
from collections import deque
from itertools import islice
from typing import NamedTuple

from busyaces.arena.clock import Clock
from busyaces.arena.counters import Counters
from busyaces.arena.damage import is_whole
from busyaces.arena.health import Health
from busyaces.arena.ports import Store, Unavailable, UnknownOutcome
from busyaces.arena.records import GameRecord, Tournament
from busyaces.arena.reply_builders import stored_journal
from busyaces.arena.scheduler import Share, Turns, current_priority
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.seeds import each_seed
from busyaces.game.status import PLAYING
from busyaces.protocol.commands import Priority
from busyaces.protocol.replies import STILL_CLOSING
from busyaces.tournament.commitments import Digest

log = logging.getLogger("busyaces")

_SEEDS_A_STEP = 1000
_GAMES_A_STEP = 100
_MOVES_A_STEP = 25_000
_WAIT_SECONDS = 10.0  # Less than the 15 s after which the SDK gives up on a reply.


class _Job(NamedTuple):
    task: asyncio.Task[None]
    games_ended: asyncio.Future[None]


class TournamentJobs:
    def __init__(
        self, store: Store, clock: Clock, counters: Counters, health: Health, turns: Turns
    ) -> None:
        self._tournaments, self._games = store.tournaments, store.games
        self._clock = clock
        self._counters = counters
        self._health = health
        self._turns = turns
        self._jobs: dict[str, _Job] = {}

    async def current(self, name: str) -> Tournament:
        """The tournament, closed first if its deadline has passed. This waits for no job."""
        t = await self._find(name)
        if t.closed is None and t.is_over(self._clock.now()):
            await self._tournaments.close(name, self._clock.now(), only_if_due=True)
            t = await self._find(name)
        return t

    async def current_game(self, record: GameRecord) -> GameRecord:
        """The game, ended first if its tournament has closed and the job has not reached it."""
        if record.tournament and record.status is PLAYING:
            t = await self.current(record.tournament)
            if t.closed:
                self._count(await self._games.end_by_close(record.id, t.closed))
                (record,) = await self._games.load([record.id])
        return record

    async def close(self, name: str) -> Tournament:
        """Close it now, and wait for its digest however long that takes. It is safe to repeat."""
        if (t := await self._find(name)).closed is None:
            await self._tournaments.close(name, self._clock.now(), only_if_due=False)
        try:
            while not t.digest:
                await asyncio.shield(self._start(name).task)
                t = await self._find(name)
        except Unavailable as error:
            raise UnknownOutcome(str(error)) from None  # An `err` would say that nothing changed.
        return t

    async def wait_until_prepared(self, name: str) -> None:
        """Gives up in silence if the store fails, since the job is then tried again."""
        await asyncio.wait([self._start(name).task])

    async def wait_until_games_ended(self, name: str) -> None:
        """For a closed tournament."""
        job = self._start(name)
        await asyncio.wait(job, timeout=_WAIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if not job.games_ended.done():
            raise _still_closing(name)

    async def wait_for_digest(self, name: str) -> Tournament:
        """For a closed tournament."""
        await asyncio.wait([self._start(name).task], timeout=_WAIT_SECONDS)
        if not (t := await self._find(name)).digest:
            raise _still_closing(name)
        return t

    async def start_due(self) -> None:
        for name in await self._tournaments.due(self._clock.now()):
            self._start(name)

    async def stop(self) -> None:
        tasks = [job.task for job in self._jobs.values()]
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks)

    def _start(self, name: str) -> _Job:
        def forget(task: asyncio.Task[None]) -> None:
            del self._jobs[name]
            if not task.cancelled() and (error := task.exception()):
                if isinstance(error, Unavailable | UnknownOutcome):
                    self._health.failed(error)
                elif not (isinstance(error, Refusal) and error.code == ErrorCode.DAMAGED):
                    log.error("the work on tournament %s failed", name, exc_info=error)

        if name not in self._jobs:
            games_ended = asyncio.get_running_loop().create_future()
            self._jobs[name] = _Job(asyncio.create_task(self._run(name, games_ended)), games_ended)
            self._jobs[name].task.add_done_callback(forget)
        return self._jobs[name]

    async def _run(self, name: str, games_ended: asyncio.Future[None]) -> None:
        current_priority.set(Priority.BACKGROUND)
        share = Share()
        t = await self.current(name)
        if t.closed is None and not t.prepared:
            with contextlib.suppress(Refusal):  # It has closed meanwhile.
                await self._list_seeds(share, name)
            t = await self.current(name)
        if t.closed is None:
            return
        while True:
            async with share.turn(self._turns):
                if (ended := await self._games.end_some_by_close(name, t.closed)) is None:
                    break
                self._count(ended)
        games_ended.set_result(None)
        if not t.digest:
            await self._unlist_seeds(share, name)
            digest = await self._digest(share, name)
            await self._tournaments.publish(name, digest)
            log.info("tournament %s closed with digest %s", name, digest)

    async def _list_seeds(self, share: Share, name: str) -> None:
        """Store a row for each seed of an open tournament, which hides casual games on it."""
        async with share.turn(self._turns):
            listed = await self._tournaments.count_listed_seeds(name)
            seeds = islice(each_seed(await self._tournaments.seeds(name)), listed, None)
        while True:
            async with share.turn(self._turns):
                some = list(islice(seeds, _SEEDS_A_STEP))
                is_last = len(some) < _SEEDS_A_STEP
                now = self._clock.now()
                await self._tournaments.list_seeds(name, listed + 1, some, now, is_last=is_last)
            if is_last:
                return
            listed += len(some)

    async def _unlist_seeds(self, share: Share, name: str) -> None:
        while True:
            async with share.turn(self._turns):
                if not await self._tournaments.unlist_seeds(name, _SEEDS_A_STEP):
                    return

    async def _digest(self, share: Share, name: str) -> str:
        """After a crash this starts again, because the state of a hash cannot be stored."""
        digest = Digest()
        page: deque[GameRecord] = deque()
        last = None
        while True:
            async with share.turn(self._turns):
                if not page:
                    page += await self._tournaments.ended_games(name, last, _GAMES_A_STEP)
                if not page:
                    return digest.hex()
                moves = 0
                while page and moves < _MOVES_A_STEP:
                    last = page.popleft()
                    if is_whole(last):
                        digest.add(stored_journal(last))
                    moves += last.n

    async def _find(self, name: str) -> Tournament:
        if tournament := await self._tournaments.find(name):
            return tournament
        raise Refusal(ErrorCode.NOT_FOUND, f"there is no tournament {name} on this server")

    def _count(self, games_ended: int) -> None:
        self._counters.games_finished["sealed"] += games_ended


def _still_closing(name: str) -> Refusal:
    return Refusal(ErrorCode.UNAVAILABLE, f"{name} {STILL_CLOSING}: try again shortly")
