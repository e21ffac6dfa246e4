"""One node: what all of its sessions share, and the chores that nobody asks for."""

import asyncio
import contextlib
import logging
import random
from collections.abc import AsyncIterator, Awaitable, Callable

from busyaces.arena import tokens
from busyaces.arena.clock import BEAT, Clock
from busyaces.arena.closing import Closer
from busyaces.arena.committer import UNSAVED_CLOCK, Committer
from busyaces.arena.counters import Tally
from busyaces.arena.health import Health
from busyaces.arena.limits import Limits
from busyaces.arena.live_game import Table
from busyaces.arena.ports import Advisor, Store, Unavailable, UnknownOutcome
from busyaces.arena.rates import Rate
from busyaces.arena.spectators import Gallery

log = logging.getLogger("busyaces")

_DAY = 24 * 3600
_TIDY_EVERY = 60.0
# Another node may be committing a move that came just in time. We cannot see that, so we wait.
_OTHER_NODES_GRACE = 1.0


class Arena:
    def __init__(
        self,
        store: Store,
        advisor: Advisor,
        limits: Limits,
        admin_token: str | None,
        clock: Clock | None = None,
    ) -> None:
        self.store = store
        self.advisor = advisor
        self.limits = limits
        self.admin_hash = tokens.hashed(admin_token) if admin_token else None
        self.clock = clock = clock or Clock()
        self.tally = tally = Tally()
        self.health = Health(clock.steady)
        self.gallery = Gallery(store.games)
        self.committer = Committer(store.games, clock, tally, self.health, self.gallery.changed)
        self.closer = Closer(store, clock, tally)
        self.tables: dict[str, Table] = {}  # The games being played here.
        self.new_games = Rate("new games", limits.games_per_minute, tally, clock.steady)
        self.new_accounts = Rate("new accounts", limits.accounts_per_minute, tally, clock.steady)
        self.failed_logins = Rate(
            "failed logins", limits.failed_logins_per_minute, tally, clock.steady
        )
        self._long_work = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.beat()
        await self.closer.close_due()
        chores = [
            asyncio.create_task(chore)
            for chore in (
                self._repeat(BEAT, self.beat),
                self._repeat(BEAT, self.sweep),
                self._repeat(_TIDY_EVERY, self.tidy),
                self._repeat(BEAT, self.gallery.run),
            )
        ]
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            await asyncio.wait(chores)
            await self.committer.finish()
            with contextlib.suppress(Unavailable, UnknownOutcome):
                await self.beat()

    async def take_turn(self) -> None:
        """Call before work of a millisecond or more.

        However many connections want such work done, one piece runs between two rounds of moves.
        """
        async with self._long_work:
            await asyncio.sleep(0)

    async def beat(self) -> None:
        await self.clock.beat(self.store)
        self.health.beat()

    async def sweep(self) -> None:
        """End what has run out of time, whether or not anybody has it loaded."""
        grace = _OTHER_NODES_GRACE if self.store.shared else 2 * UNSAVED_CLOCK
        uptime, now = self.clock.uptime() - grace, self.clock.now()
        ended = await self.store.games.expire(uptime, self.committer.busy(), now)
        self.tally.games_finished["sealed"] += ended
        await self.closer.close_due()

    async def tidy(self) -> None:
        for rate in (self.new_games, self.new_accounts, self.failed_logins):
            rate.forget_idle()
        now = self.clock.now()
        before = now - self.limits.abandoned_days * _DAY
        while ended := await self.store.games.abandon(before, self.tables.keys(), now):
            self.tally.games_finished["timeout"] += ended
            self.tally.limited["abandoned"] += ended

    async def _repeat(self, seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await chore()
            except (Unavailable, UnknownOutcome) as error:
                self.health.failed(error)
            except Exception:
                log.exception("a background task failed")
            # Uneven pauses let the nodes' heartbeats pass each other, so that their uptimes meet.
            await asyncio.sleep(seconds * random.uniform(0.5, 1.25))
