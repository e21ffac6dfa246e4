"""A link to a server that outlives its connections: it reconnects, logs in again and retries."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, TypeVar

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_delay,
    wait_random_exponential,
)

from busyaces.game.errors import ErrorCode, Refusal
from busyaces_client.sdk.address import Address
from busyaces_client.sdk.connection import ConnectionLost, Reply, ServerConnection

T = TypeVar("T")

# Called with the cause of each failed try, and with None once the server answers again.
OnTrouble = Callable[[str | None], None]

_FIRST_PAUSE = 0.05
_MAX_PAUSE = 2.0
# These carry a token, or get one. Any other request that gets one has to follow `admin`.
_WITH_TOKEN = re.compile(r"\W*(login|admin|register)\b", re.IGNORECASE)


class Link:
    """Sends one request at a time. It knows nothing of games, which are the job of `Client`.

    `patience` is how many seconds it goes on trying, and `timeout` is the wait for one reply.
    """

    def __init__(
        self, address: Address, patience: float, timeout: float, on_trouble: OnTrouble | None
    ) -> None:
        self.address = address
        self.connection: ServerConnection | None = None
        self._patience = patience
        self._timeout = timeout
        self._on_trouble = on_trouble or (lambda cause: None)
        self._lock = asyncio.Lock()
        self._logins: dict[str, str] = {}

    def another(self) -> "Link":
        other = Link(self.address, self._patience, self._timeout, self._on_trouble)
        other._logins = self._logins.copy()
        return other

    async def connect(self) -> ServerConnection:
        """The open connection, or else a new one. This tries only once."""
        if self.connection is None:
            connection = await ServerConnection.open(self.address, self._timeout)
            try:
                for line in self._logins.values():
                    await connection.ask(line)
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

    async def request(self, line: str, *, repeatable: bool = False) -> Reply:
        """Send a request. If it may have been carried out, it is resent only if `repeatable`."""
        if _WITH_TOKEN.match(line):
            self.address.require_fit_for_tokens()
        sent = False

        async def attempt(connection: ServerConnection) -> Reply:
            nonlocal sent
            sent = True
            try:
                return await connection.ask(line)
            except Refusal:
                sent = False  # A refused request has changed nothing.
                raise

        return await self.retry(attempt, lambda trouble: repeatable or not sent)

    async def pipeline(self, lines: Sequence[str]) -> list[Reply]:
        """Send repeatable requests without waiting between them. Keep to a few hundred."""

        async def attempt(connection: ServerConnection) -> list[Reply]:
            try:
                connection.send(*lines)
                return [await connection.reply() for _ in lines]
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
                if event := await connection.event():
                    yield event
                else:
                    await connection.ask("ping")
            except ConnectionLost:
                self.disconnect()
                raise

    async def retry(
        self,
        attempt: Callable[[ServerConnection], Awaitable[T]],
        may_repeat: Callable[[BaseException], bool] = lambda trouble: True,
        patience: float | None = None,
    ) -> T:
        """Run `attempt` again while the connection drops or the server says `unavailable`."""
        patience = self._patience if patience is None else patience

        def is_worth_retrying(error: BaseException) -> bool:
            return patience > 0 and _is_trouble(error) and may_repeat(error)

        async with self._lock:
            # The first try is outside tenacity, so that patience counts from the first failure,
            # and a move that goes well pays nothing for it.
            try:
                return await self._try_once(attempt)
            except (Refusal, ConnectionLost) as error:
                if not is_worth_retrying(error):
                    raise
                self._on_trouble(str(error))
            return await self._through_outage(attempt, is_worth_retrying, patience)

    async def _through_outage(
        self,
        attempt: Callable[[ServerConnection], Awaitable[T]],
        is_worth_retrying: Callable[[BaseException], bool],
        patience: float,
    ) -> T:
        def tell_cause(state: RetryCallState) -> None:
            self._on_trouble(str(state.outcome and state.outcome.exception()))

        retrying = AsyncRetrying(
            retry=retry_if_exception(is_worth_retrying),
            wait=wait_random_exponential(_FIRST_PAUSE, _MAX_PAUSE, min=_FIRST_PAUSE),
            stop=stop_after_delay(patience),
            before_sleep=tell_cause,
            reraise=True,
        )
        try:
            result: T = await retrying(self._try_once, attempt)
        except Refusal as refusal:
            if refusal.awaits or not _is_trouble(refusal):
                self._on_trouble(None)  # A refusal is an answer too.
            raise
        self._on_trouble(None)
        return result

    async def _try_once(self, attempt: Callable[[ServerConnection], Awaitable[T]]) -> T:
        try:
            return await attempt(await self.connect())
        except Refusal:
            raise
        except BaseException:
            # A reply may still come, and it must not be taken for that of the next request.
            self.disconnect()
            raise


def _is_trouble(error: BaseException) -> bool:
    """Whether the same request may well succeed in a moment."""
    if isinstance(error, Refusal):
        return error.code == ErrorCode.UNAVAILABLE
    return isinstance(error, ConnectionLost)
