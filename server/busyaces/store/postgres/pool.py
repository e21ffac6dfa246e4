"""A node's connections for one kind of work."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

import asyncpg

from busyaces.store.errors import CorruptionLatch, Unavailable
from busyaces.store.postgres.connecting import FAILURES, STALL_SECONDS, cause_of, connect
from busyaces.store.postgres.connection import PostgresConnection
from busyaces.store.postgres.disconnect import hang_up

_ALL_STUCK = (
    "PostgreSQL has not finished an earlier statement: "
    "its synchronous standby may be away, or its disk may hang"
)


class Pool:
    """Connections, made when needed.

    One that has failed in any way is never used again, and keeps its place until its backend ends.
    """

    def __init__(self, url: str, size: int, corruption: CorruptionLatch | None = None) -> None:
        self._corruption = corruption or CorruptionLatch()
        self._url = url
        self._size = size
        self._free = asyncio.Semaphore(size)
        self._idle: list[PostgresConnection] = []
        self._ending: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def connection(self) -> AsyncIterator[PostgresConnection]:
        """Its user has `STALL_SECONDS`. Any failure of the database becomes `Unavailable`."""
        await self._take_place()
        connection = None
        try:
            async with asyncio.timeout(STALL_SECONDS):
                self._idle = [idle for idle in self._idle if not idle.is_closed()]
                connection = self._idle.pop() if self._idle else await connect(self._url)
                await connection.follow_reloads()
                yield connection
                connection.check_replicated()
                self._idle.append(connection)
                connection = None
        except (asyncpg.DataCorruptedError, asyncpg.IndexCorruptedError) as error:
            raise self._corruption.trip(cause_of(error)) from None
        except FAILURES as error:
            raise Unavailable(cause_of(error)) from None
        finally:
            if connection is not None and (ending := hang_up(connection, self._url)):
                self._ending.add(ending)
                ending.add_done_callback(self._ended)
            else:
                self._free.release()

    async def _take_place(self) -> None:
        if not self._free.locked():
            await self._free.acquire()
            return
        try:
            async with asyncio.timeout(STALL_SECONDS * (1 if self._is_stuck() else 2)):
                await self._free.acquire()
        except TimeoutError as error:
            raise Unavailable(_ALL_STUCK if self._is_stuck() else cause_of(error)) from None

    def _is_stuck(self) -> bool:
        return len(self._ending) == self._size

    def _ended(self, ending: asyncio.Task[None]) -> None:
        self._ending.remove(ending)
        self._free.release()

    def close(self) -> None:
        for ending in self._ending:
            ending.cancel()
        while self._idle:
            self._idle.pop().terminate()
