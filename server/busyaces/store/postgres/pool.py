"""A node's connections for one kind of work."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

from busyaces.arena.ports import Unavailable
from busyaces.store.postgres.connecting import FAILURES, STALL_SECONDS, cause_of, connect


class Pool:
    """Connections, made when needed. One that has failed in any way is never used again."""

    def __init__(self, url: str, size: int) -> None:
        self._url = url
        self._free = asyncio.Semaphore(size)
        self._idle: list[Any] = []

    @contextlib.asynccontextmanager
    async def connection(self) -> AsyncIterator[Any]:
        """Its user has `STALL_SECONDS`. Any failure of the database becomes `Unavailable`."""
        connection = None
        try:
            async with asyncio.timeout(2 * STALL_SECONDS) as limit, self._free:
                limit.reschedule(asyncio.get_running_loop().time() + STALL_SECONDS)
                self._idle = [idle for idle in self._idle if not idle.is_closed()]
                connection = self._idle.pop() if self._idle else await connect(self._url)
                yield connection
                self._idle.append(connection)
                connection = None
        except FAILURES as error:
            raise Unavailable(cause_of(error)) from None
        finally:
            if connection is not None:
                connection.terminate()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().terminate()
