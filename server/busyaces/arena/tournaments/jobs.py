"""A tournament's long work: preparing it, finishing it after its close, and erasing it.

Creating, closing and deleting change only its own rows. The rest is a job of short steps. The
store shows what is left of it, so any node takes it up, also after a crash.
"""

import asyncio
import contextlib
import logging
import math
import time
from collections import deque
from collections.abc import AsyncIterator
from datetime import datetime
from functools import partial
from typing import NamedTuple

from busyaces.arena.counters import Counters
from busyaces.arena.health import Health
from busyaces.arena.play.clock import Clock
from busyaces.arena.scheduler import Share, Turns
from busyaces.arena.tournaments.preparing import FirstTight, Preparation, unlist_seeds
from busyaces.game.errors import Awaited, ErrorCode, Refusal
from busyaces.game.status import PLAYING
from busyaces.protocol.commands import Priority
from busyaces.store.damage import is_whole
from busyaces.store.database import current_priority
from busyaces.store.errors import Unavailable, UnknownOutcome, after_a_change
from busyaces.store.game_lines import stored_journal
from busyaces.store.queries import Store
from busyaces.store.records import GameRecord, Tournament, no_such_tournament, play_has_stopped
from busyaces.tournament.commitments import Digest
from busyaces.tournament.rounds import joined_hash, title_of

log = logging.getLogger("busyaces")

_GAMES_A_STEP = 100
_MOVES_A_STEP = 25_000
_WAIT_SECONDS = 10.0  # Less than the 15 s after which the SDK gives up on a reply.

# A node that has had no working store for this long was as good as down. It may have slept.
_DOWN_AFTER_SECONDS = 10.0


class _Job(NamedTuple):
    task: asyncio.Task[None]
    games_ended: asyncio.Future[None]


class TournamentJobs:
    def __init__(
        self,
        store: Store,
        first_tight: FirstTight,
        clock: Clock,
        counters: Counters,
        health: Health,
        turns: Turns,
    ) -> None:
        self._store = store
        self._first_tight = first_tight
        self._tournaments, self._games = store.tournaments, store.games
        self._clock = clock
        self._counters = counters
        self._health = health
        self._turns = turns
        self._jobs: dict[str, _Job] = {}
        self._came_up = clock.now()
        self._last_looked = math.inf  # By the system's date, which goes on while a laptop sleeps.
        self._waiting_logged: set[tuple[str, datetime | None]] = set()

    async def current(self, name: str) -> Tournament:
        """The tournament, closed first if that is due. This waits for no job."""
        return await self._closed_if_due(await self._find(name))

    async def rounds_of(self, t: Tournament) -> list[Tournament]:
        """Each as `current` gives it. A tournament without rounds has none."""
        rounds = await self._tournaments.rounds(t.name) if t.rounds else []
        return [await self._closed_if_due(one) for one in rounds]

    async def is_waiting(self, t: Tournament) -> bool:
        """Whether the deadline of an entrant with deals left passed while the server was down.

        A close cannot be undone, so it is then the organiser's to make. A node that saw a deadline
        pass either closes the tournament or marks it as seen, and the others leave it alone.
        """
        if t.closed or not t.is_over_for(None, self._clock.now()):
            return False
        if t.rounds:
            rounds = await self._tournaments.rounds(t.name)
            return any([await self.is_waiting(one) for one in rounds])
        return await self._tournaments.has_missed_deadline(t.name, self._up_since())

    async def _closed_if_due(self, t: Tournament) -> Tournament:
        if t.closed or not t.is_over(self._clock.now()) or await self.is_waiting(t):
            return t
        await self._tournaments.close(t.name, self._clock.now(), only_if_due=True)
        return await self._find(t.name)

    def _up_since(self) -> float:
        is_back = time.time() - self._last_looked > _DOWN_AFTER_SECONDS
        return self._clock.now() if is_back else self._came_up

    async def current_game(self, record: GameRecord) -> GameRecord:
        """The game, ended first if its player's deadline has passed and no job has ended it."""
        if not (record.tournament and record.player and record.status is PLAYING):
            return record
        t, now = await self.current(record.tournament), self._clock.now()
        ended_at = t.closed
        if not ended_at and t.is_over_for(None, now):  # It waits, or somebody has an extension.
            progress = await self._store.entrants.progress(t.name, record.player)
            if progress and t.is_over_for(progress.closes, now):
                if await self.is_waiting(t):
                    raise play_has_stopped(t.name)  # The game is kept, in case the deadline moves.
                ended_at = t.deadline_for(progress.closes)
        if not ended_at:
            return record
        self._count(await self._games.end_by_close(record.id, ended_at))
        return next(iter(await self._games.load([record.id])), record)

    async def close(self, name: str, *, force: bool = False) -> Tournament:
        """Close it now, and wait for its digest however long that takes. It is safe to repeat."""
        if (await self._find(name)).closed is None:
            await self._tournaments.close(name, self._clock.now(), only_if_due=False, force=force)
        with after_a_change():
            return await self._await_digest(name)

    async def delete(self, name: str) -> None:
        """Wait until it is erased and its name is free. It is safe to repeat until then."""
        if not (t := await self._tournaments.find(name)):
            raise no_such_tournament(name)
        if not t.deleted:
            await self._tournaments.mark_deleted(name, self._clock.now())
        with after_a_change():
            while (t := await self._tournaments.find(name)) and t.deleted:
                await asyncio.shield(self._start(name).task)

    async def wait_until_prepared(self, name: str) -> None:
        """Gives up in silence if the store fails, since the job is then tried again."""
        if name in self._jobs:  # It may be at work on settings that have just been replaced.
            await asyncio.wait([self._jobs[name].task])
        await asyncio.wait([self._start(name).task])

    async def wait_until_games_ended(self, name: str) -> None:
        """For a closed tournament."""
        async with _waiting_for_results(name):
            while not (job := self._start(name)).games_ended.done():
                await asyncio.wait(job, return_when=asyncio.FIRST_COMPLETED)
                if job.games_ended.done():
                    return
                job.task.result()
                await self._find(name)

    async def wait_for_digest(self, name: str) -> Tournament:
        """For a closed tournament."""
        async with _waiting_for_results(name):
            return await self._await_digest(name)

    async def _await_digest(self, name: str) -> Tournament:
        while not (t := await self._find(name)).digest:
            await asyncio.shield(self._start(name).task)
        return t

    async def start_due(self) -> None:
        due = await self._tournaments.due(self._clock.now())
        if not self._health.fault:  # A full store can be read, though nobody can play.
            self._came_up, self._last_looked = self._up_since(), time.time()
        for name in due:
            self._start(name)

    async def stop(self) -> None:
        tasks = [job.task for job in self._jobs.values()]
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks)

    def _start(self, name: str) -> _Job:
        def forget(task: asyncio.Task[None]) -> None:
            if name in self._jobs and self._jobs[name].task is task:
                del self._jobs[name]
            if not task.cancelled() and (error := task.exception()):
                if isinstance(error, Unavailable | UnknownOutcome):
                    self._health.failed(error)
                elif not (isinstance(error, Refusal) and error.code == ErrorCode.DAMAGED):
                    log.error("the work on tournament %s failed", name, exc_info=error)

        # Awaiting a job that has just ended would not pause, so `forget` might never get to run.
        if name not in self._jobs or self._jobs[name].task.done():
            games_ended = asyncio.get_running_loop().create_future()
            self._jobs[name] = _Job(asyncio.create_task(self._run(name, games_ended)), games_ended)
            self._jobs[name].task.add_done_callback(forget)
        return self._jobs[name]

    async def _run(self, name: str, games_ended: asyncio.Future[None]) -> None:
        current_priority.set(Priority.BACKGROUND)
        try:
            if (t := await self._tournaments.find(name)) and t.deleted:
                await self._erase(t)
            elif (t := await self.current(name)).closed:
                await self._finish(t, t.closed, games_ended)
            else:
                await self._face_deadlines(t)
                if not t.awaits_opening(self._clock.now()):
                    await Preparation(t, self._store, self._first_tight, self._turns).run()
        except Refusal as refusal:
            if refusal.code == ErrorCode.DAMAGED:
                raise
            if refusal.code == ErrorCode.UNAVAILABLE:
                log.warning("the search for tight deals of %s failed, and starts again", name)
            # Otherwise it was closed, changed or deleted meanwhile, which the next job takes up.

    async def _face_deadlines(self, t: Tournament) -> None:
        """Record that those which have passed were seen or, if one was missed, stop the clocks."""
        now = self._clock.now()
        if not t.is_over_for(None, now):
            return
        if not await self.is_waiting(t):
            await self._tournaments.mark_seen(t.name, now)
        elif not t.rounds:
            await self._games.stop_clocks(t.name, now, self._clock.uptime())
            if (t.name, t.closes) not in self._waiting_logged:
                self._waiting_logged.add((t.name, t.closes))
                log.warning("%s", play_has_stopped(t.name))

    async def _finish(
        self, t: Tournament, closed: datetime, games_ended: asyncio.Future[None]
    ) -> None:
        share = Share()
        if t.extended_until and t.closes:
            await self._end_extended_games(t, closed, share)
            closed = min(closed, t.closes)

        async def end_some() -> bool:
            ended = await self._games.end_some_by_close(t.name, closed)
            self._count(ended or 0)
            return ended is not None

        await share.in_steps(self._turns, end_some)
        games_ended.set_result(None)
        if t.digest:
            return
        await unlist_seeds(t, self._store.seeds, share, self._turns)
        if t.rounds:
            rounds = [await self._await_digest(one.name) for one in await self.rounds_of(t)]
            digest = joined_hash(one.digest or "" for one in rounds if one.has_results)
        else:
            digest = await self._digest(share, t.name)
        await self._tournaments.publish(t, digest)
        log.info("tournament %s closed with digest %s", t.name, digest)

    async def _end_extended_games(self, t: Tournament, closed: datetime, share: Share) -> None:
        """Each game's journal gives its own player's deadline as its finish."""
        entrants = self._store.entrants
        for entrant in await entrants.listed(t.name):
            if entrant.closes and (deadline := t.deadline_for(entrant.closes)):
                async with share.turn(self._turns):
                    progress = await entrants.progress(t.name, entrant.player)
                for game in progress.unfinished.values() if progress else ():
                    async with share.turn(self._turns):
                        self._count(await self._games.end_by_close(game, min(closed, deadline)))

    async def _erase(self, t: Tournament) -> None:
        share = Share()
        for one in (*await self._tournaments.rounds(t.name), t):
            await unlist_seeds(one, self._store.seeds, share, self._turns)
            await share.in_steps(self._turns, partial(self._tournaments.erase_some, one))
        log.info("tournament %s deleted", t.name)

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
        if (t := await self._tournaments.find(name)) and not t.deleted:
            return t
        raise no_such_tournament(name)

    def _count(self, games_ended: int) -> None:
        self._counters.games_finished["sealed"] += games_ended


@contextlib.asynccontextmanager
async def _waiting_for_results(name: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_WAIT_SECONDS):
            yield
    except (TimeoutError, UnknownOutcome):
        raise Refusal(
            ErrorCode.UNAVAILABLE,
            f"{title_of(name)} has closed, and its results are still being worked out: "
            "try again shortly",
            awaits=Awaited.RESULTS,
        ) from None
