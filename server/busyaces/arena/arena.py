"""State shared by a node's sessions, and its background tasks."""

import asyncio
import contextlib
import logging
import random
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from busyaces.arena.counters import Counters
from busyaces.arena.health import Health
from busyaces.arena.limits import Limits
from busyaces.arena.moderation.bans import Bans
from busyaces.arena.moderation.event_log import EventLog
from busyaces.arena.moderation.rates import RateLimit
from busyaces.arena.play.clock import HEARTBEAT_SECONDS, MAX_SECONDS_UNSTORED, Clock
from busyaces.arena.play.clock_credits import ClockCredits
from busyaces.arena.play.committer import UNSAVED_CLOCK, Committer
from busyaces.arena.play.live_game import LiveGame
from busyaces.arena.play.spectators import Spectators
from busyaces.arena.play.visitors import Visitors
from busyaces.arena.scheduler import Scheduler, Share
from busyaces.arena.tournaments.jobs import TournamentJobs
from busyaces.arena.tournaments.preparing import FirstTight
from busyaces.game.status import Status
from busyaces.game.view import View
from busyaces.protocol.commands import Priority
from busyaces.store import tokens
from busyaces.store.database import current_priority
from busyaces.store.errors import Unavailable, UnknownOutcome
from busyaces.store.queries import Store
from busyaces.store.records import Append

log = logging.getLogger("busyaces")

_DAY = 24 * 3600
_TIDY_EVERY = 60.0
_ERASE_EVERY = 1.0
# Another node may be committing a move that came just in time. We cannot see that, so we wait.
_OTHER_NODES_GRACE = 1.0


class Arena:
    def __init__(
        self,
        store: Store,
        advise: Callable[[View], Awaitable[tuple[str, str]]],
        first_tight: FirstTight,
        limits: Limits,
        admin_token: str | None,
        clock: Clock | None = None,
    ) -> None:
        self.store = store
        self.games, self.players = store.games, store.players
        self.tournaments, self.entrants = store.tournaments, store.entrants
        self.seeds, self.rulings = store.seeds, store.rulings
        self.advise = advise  # It gives a move and its reason.
        self.limits = limits
        self.admin_hash = tokens.hashed(admin_token) if admin_token else None
        self.clock = clock = clock or Clock()
        self.counters = counters = Counters()
        self.health = Health(clock.monotonic)
        self.scheduler = Scheduler(lambda: self.health.fault is not None)
        self.clock_credits = ClockCredits(clock.uptime)
        self.spectators = Spectators(store, self.scheduler.looks)
        self.committer = Committer(store, clock, counters, self.health, self._committed)
        self.jobs = TournamentJobs(
            store, first_tight, clock, counters, self.health, self.scheduler.background
        )
        self.events = EventLog()
        self.visitors = Visitors()
        self.bans = Bans(store.bans, self.visitors, self.events, clock.now)
        self.round_records: dict[tuple[str, str, int], str] = {}  # A cache for `tournament show`.
        self.live_games: dict[str, LiveGame] = {}  # The games being played here.
        self.new_games = RateLimit("new games", limits.games_per_minute, counters, clock.monotonic)
        self.new_accounts = RateLimit(
            "new accounts", limits.accounts_per_minute, counters, clock.monotonic
        )
        self.failed_logins = RateLimit(
            "failed logins", limits.failed_logins_per_minute, counters, clock.monotonic
        )

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.heartbeat()
        await self.bans.refresh()
        tasks = [
            asyncio.create_task(job)
            for job in (
                self._repeat(HEARTBEAT_SECONDS, self.heartbeat),
                self._repeat(HEARTBEAT_SECONDS, self.expire_clocks),
                self._repeat(HEARTBEAT_SECONDS, self.jobs.start_due),
                self._repeat(HEARTBEAT_SECONDS, self.bans.refresh),
                self._repeat(_ERASE_EVERY, self.finish_erasures),
                self._repeat(_TIDY_EVERY, self.end_abandoned_games),
                self._repeat(_TIDY_EVERY, self.forget_the_past),
                self._start_log_afresh(),
                self._repeat(HEARTBEAT_SECONDS, self.spectators.run),
            )
        ]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await self.jobs.stop()
            await self.committer.finish()
            with contextlib.suppress(Unavailable, UnknownOutcome):
                await self.heartbeat()

    async def heartbeat(self) -> None:
        skipped = await self.clock.heartbeat(self.store)
        # A node that was idle learns late that uptime runs again. No player is charged for that.
        if skipped > UNSAVED_CLOCK:
            for live in self.live_games.values():
                live.pass_over(min(skipped, MAX_SECONDS_UNSTORED))
        self.health.heartbeat()

    async def expire_clocks(self) -> None:
        """End the games whose time has run out, even if nobody is playing them."""
        grace = _OTHER_NODES_GRACE if self.store.shared else 2 * UNSAVED_CLOCK

        async def expire_some() -> int:
            uptime = self.clock_credits.settled_until() - grace
            unsynced = self.committer.unsynced_games()
            if ended := await self.games.expire(uptime, unsynced, self.clock.now()):
                self.counters.games_finished["sealed"] += ended
            return ended

        await Share().in_steps(self.scheduler.background, expire_some)

    async def finish_erasures(self) -> None:
        """Any node takes up an erasure, also after a crash."""
        erasures = self.store.erasures
        for one in await erasures.unfinished():
            await Share().in_steps(self.scheduler.background, partial(erasures.erase_some, one))
            if not one.player:
                log.info("pruning has finished")

    async def forget_the_past(self) -> None:
        for rate in (self.new_games, self.new_accounts, self.failed_logins):
            rate.forget_idle()
        await self.bans.forget_ended()

    async def end_abandoned_games(self) -> None:
        now = self.clock.now()
        before = now - self.limits.abandoned_days * _DAY

        async def abandon_some() -> int:
            if ended := await self.games.abandon(before, self.live_games.keys(), now):
                self.counters.games_finished[Status.TIMEOUT] += ended
                self.counters.limited["abandoned"] += ended
            return ended

        await Share().in_steps(self.scheduler.background, abandon_some)

    def _committed(self, appends: list[Append]) -> None:
        if appends:
            self.scheduler.note_play()
            self.spectators.changed(appends)

    async def _start_log_afresh(self) -> None:
        while True:
            try:
                await asyncio.sleep(_TIDY_EVERY)
            finally:
                self.events.start_afresh()

    async def _repeat(self, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        current_priority.set(Priority.BACKGROUND)
        while True:
            try:
                await job()
            except (Unavailable, UnknownOutcome) as error:
                self.health.failed(error)
            except Exception:
                log.exception("a background task failed")
            # With uneven pauses each node is sometimes the first to store its heartbeat, which
            # keeps the nodes' uptimes close together.
            await asyncio.sleep(seconds * random.uniform(0.5, 1.25))
