"""Closing a tournament: end its games, then publish the digest of their journals."""

import asyncio
import logging

from busyaces.arena.clock import Clock
from busyaces.arena.counters import Counters
from busyaces.arena.ports import Store
from busyaces.arena.records import Tournament
from busyaces.arena.reply_builders import stored_journal
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.tournament.commitments import Digest

log = logging.getLogger("busyaces")

_GAMES_A_TURN = 100


class Closer:
    def __init__(self, store: Store, clock: Clock, counters: Counters) -> None:
        self._store = store
        self._clock = clock
        self._counters = counters
        self._one_at_a_time = asyncio.Lock()

    async def current(self, name: str) -> Tournament:
        """The tournament. If it is over, it is closed first, so no reply sees it in between."""
        tournament = await self._find(name)
        if tournament.is_over(self._clock.now()) and not tournament.digest:
            return await self.close(name, only_if_due=True)
        return tournament

    async def close(self, name: str, *, only_if_due: bool = False) -> Tournament:
        """Safe to repeat, which is how a close that a crash cut short gets finished."""
        tournaments = self._store.tournaments
        if (await self._find(name)).closed is None:
            ended = await tournaments.close(name, self._clock.now(), only_if_due=only_if_due)
            self._counters.games_finished["sealed"] += ended
        async with self._one_at_a_time:
            tournament = await self._find(name)
            if tournament.closed is not None and not tournament.digest:
                tournament.digest = await self._digest(name)
                await tournaments.publish(name, tournament.digest)
                log.info("tournament %s closed with digest %s", name, tournament.digest)
        return tournament

    async def close_due(self) -> None:
        for name in await self._store.tournaments.due(self._clock.now()):
            await self.close(name, only_if_due=True)

    async def _find(self, name: str) -> Tournament:
        if tournament := await self._store.tournaments.find(name):
            return tournament
        raise Refusal(ErrorCode.NOT_FOUND, f"there is no tournament {name} on this server")

    async def _digest(self, name: str) -> str:
        digest = Digest()
        after = None
        while games := await self._store.tournaments.games(name, None, after, _GAMES_A_TURN):
            for record in await self._store.games.load(games):
                digest.add(stored_journal(record))
            after = games[-1]
        return digest.hex()
