"""A link to a server that outlives its connections: it reconnects, logs in again and retries."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, TypeVar

from busyaces.game.errors import ErrorCode, Refusal
from busyaces_client.sdk.address import Address
from busyaces_client.sdk.connection import Connection, ConnectionLost, Reply

T = TypeVar("T")

# Called with the cause of each failed try, and with None once the server answers again.
OnTrouble = Callable[[str | None], None]

_FIRST_PAUSE = 0.05
_MAX_PAUSE = 2.0


class Link:
    """Sends one request at a time. It knows nothing of games, which are the job of `Client`.

    `patience` is how many seconds it goes on trying, and `timeout` is the wait for one reply.
    """

    def __init__(
        self, address: Address, patience: float, timeout: float, on_trouble: OnTrouble | None
    ) -> None:
        self.address = address
        self.connection: Connection | None = None
        self._patience = patience
        self._timeout = timeout
        self._on_trouble = on_trouble or (lambda cause: None)
        self._lock = asyncio.Lock()
        self._logins: dict[str, str] = {}

    async def connect(self) -> Connection:
        """The open connection, or else a new one. This tries only once."""
        if self.connection is None:
            connection = await Connection.open(self.address)
            try:
                for line in self._logins.values():
                    await connection.ask(line, self._timeout)
            except BaseException:
                connection.close()
                raise
            self.connection = connection
        return self.connection

    def disconnect(self) -> None:
        """Close the connection. The next request opens another."""
        if self.connection:
            self.connection.close()
        self.connection = None

    def remember_login(self, command: str, line: str) -> None:
        """Send this line first on each new connection, in place of any with the same command."""
        self._logins[command] = line

    async def ask(self, connection: Connection, line: str) -> Reply:
        """Send a request once. This is for the attempts that `retry` runs."""
        return await connection.ask(line, self._timeout)

    async def request(self, line: str, *, repeatable: bool = False) -> Reply:
        """Send a request. If it may have been carried out, it is resent only if `repeatable`."""
        sent = False

        async def attempt(connection: Connection) -> Reply:
            nonlocal sent
            sent = True
            try:
                return await self.ask(connection, line)
            except Refusal:
                sent = False  # A refused request has changed nothing.
                raise

        return await self.retry(attempt, lambda: repeatable or not sent)

    async def pipeline(self, lines: Sequence[str]) -> list[Reply]:
        """Send repeatable requests without waiting between them. Keep to a few hundred."""

        async def attempt(connection: Connection) -> list[Reply]:
            try:
                connection.send(*lines)
                return [await connection.reply(self._timeout) for _ in lines]
            except Refusal:
                self.disconnect()  # The other replies are still on their way.
                raise

        return await self.retry(attempt) if lines else []

    async def subscribe(self, line: str) -> AsyncIterator[dict[str, Any]]:
        """Yield the fields of a request's reply, and then those of each event that follows.

        A subscription ends with its connection, so this raises `ConnectionLost` when that drops.
        """
        reply = await self.request(line, repeatable=True)
        # Take the connection before yielding, since the caller's requests might replace it.
        connection = await self.connect()
        yield reply.fields
        while True:
            try:
                if event := await connection.event(self._timeout):
                    yield event
                else:
                    await self.ask(connection, "ping")
            except ConnectionLost:
                self.disconnect()
                raise

    async def retry(
        self,
        attempt: Callable[[Connection], Awaitable[T]],
        may_repeat: Callable[[], bool] = lambda: True,
    ) -> T:
        """Run `attempt` again while the connection drops or the server says `unavailable`."""
        async with self._lock:
            failing_since = None
            pause = _FIRST_PAUSE
            while True:
                trouble: Exception
                try:
                    result = await attempt(await self.connect())
                except Refusal as refusal:
                    if refusal.code != ErrorCode.UNAVAILABLE:
                        if failing_since is not None:
                            self._on_trouble(None)
                        raise
                    trouble = refusal
                except ConnectionLost as lost:
                    self.disconnect()
                    trouble = lost
                except BaseException:
                    # A reply may still come, and it must not be taken for that of the next request.
                    self.disconnect()
                    raise
                else:
                    if failing_since is not None:
                        self._on_trouble(None)
                    return result
                failing_since = failing_since or time.monotonic()
                if time.monotonic() - failing_since >= self._patience or not may_repeat():
                    raise trouble
                self._on_trouble(str(trouble))
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                pause = min(2 * pause, _MAX_PAUSE)
