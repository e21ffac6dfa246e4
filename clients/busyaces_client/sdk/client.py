"""The SDK's client: it plays through restarts and dropped links, and never doubles a move."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, Self, TypeVar

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.journal import Journal
from busyaces.game.moves import parse_move
from busyaces.protocol.encode import text_value
from busyaces.tournament.commitments import journal_of
from busyaces_client.sdk.address import parse_address
from busyaces_client.sdk.connection import Connection, ConnectionLost, Reply, WrongServer
from busyaces_client.sdk.position import Position, from_fields

T = TypeVar("T")

_LASTING = ("game", "key", "seed", "variant", "tournament", "deal")
_MAX_PAUSE = 2.0


class Client:
    """A player's link to a server. Use it as `async with Client("127.0.0.1:7104") as client`.

    An `err` raises `Refusal`. When the link drops or the server says `unavailable`, the client
    tries again for `patience` seconds, logs in and resumes as needed, and only then raises.
    `on_trouble` is told the cause of each failed try, and None when all is well again.
    """

    def __init__(
        self,
        address: str,
        *,
        patience: float = 60.0,
        timeout: float = 15.0,
        on_trouble: Callable[[str | None], None] | None = None,
    ) -> None:
        self._address = parse_address(address)
        self._patience = patience
        self._timeout = timeout
        self._on_trouble = on_trouble or (lambda cause: None)
        self._connection: Connection | None = None
        self._turn = asyncio.Lock()
        self._credentials: dict[str, str] = {}  # The requests that a new connection repeats.
        self._seated = False  # Whether this connection has `position`'s game, and agrees on it.
        self.position: Position | None = None

    async def __aenter__(self) -> Self:
        await self._connected()  # No patience here: a wrong address should fail at once.
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._drop()

    async def request(self, line: str, *, repeatable: bool = False) -> Reply:
        """Send any request. Only a `repeatable` one is sent again if its reply was lost."""
        sent = False

        async def attempt(connection: Connection) -> Reply:
            nonlocal sent
            sent = True
            try:
                return await self._ask(connection, line)
            except Refusal:
                sent = False
                raise

        return await self._persist(attempt, lambda: repeatable or not sent)

    async def register(self, name: str) -> str:
        """Make an account and log in. Keep the token that this gives."""
        token = str((await self.request(_line("register", name)))["token"])
        self._credentials["login"] = _line("login", name, token)
        return token

    async def login(self, name: str, token: str) -> None:
        await self._identify("login", name, token)

    async def admin(self, token: str) -> None:
        await self._identify("admin", token)

    async def new(self, seed: str | int | None = None, variant: str = "classic") -> Position:
        return await self._sit(_line("new", seed=seed, variant=variant))

    async def resume(self, game: str, key: str | None = None) -> Position:
        return await self._sit(_line("resume", game, key=key))

    async def next(self, tournament: str) -> Position | None:
        """Your unfinished game in a blind tournament, or the next deal. None if none is left."""
        try:
            return await self._sit(_line("next", tournament))
        except Refusal as refusal:
            if refusal.code == ErrorCode.DONE:
                return None
            raise

    async def play(self, move: str) -> Position:
        return await self._advance(parse_move(move).text)

    async def auto(self) -> Position:
        """Send up the cards that nothing could still need."""
        return await self._advance("auto")

    async def resign(self) -> Position:
        async def attempt(connection: Connection) -> Position:
            if not self._seated and (now := await self._reseat(connection)).status != "playing":
                return now
            return self._moved(await self._ask(connection, _line("resign", game=self._at().game)))

        return await self._persist(attempt)

    async def state(self) -> Position:
        """The position as the server has it now, for instance after a clock ran out."""
        return self._moved(await self._at_table("state"))

    async def hint(self) -> tuple[str, str]:
        """A move, and the reason for it."""
        reply = await self._at_table("hint")
        return reply["move"], reply["reason"]

    async def journal(self, game: str | None = None) -> Journal:
        """The journal of a game, or of your own. It has no seed while a tournament hides that."""
        key = None
        if game is None:
            game, key = self._at().game, self._at().key
        reply = await self.request(_line("journal", game, key=key), repeatable=True)
        return journal_of(reply.fields)

    async def _many(self, lines: Sequence[str]) -> list[Reply]:
        """Repeatable requests, pipelined. Keep to a few hundred at a time."""

        async def attempt(connection: Connection) -> list[Reply]:
            try:
                connection.send(*lines)
                return [await connection.reply(self._timeout) for _ in lines]
            except Refusal:
                self._drop()  # The other replies are still on their way.
                raise

        return await self._persist(attempt) if lines else []

    async def _watch(self, game: str) -> AsyncIterator[dict[str, Any]]:
        """The fields of the reply to `watch`, then of each event, until the link drops."""
        reply = await self.request(_line("watch", game), repeatable=True)
        connection = await self._connected()  # Now: a later one would not be watching.
        yield reply.fields
        while True:
            try:
                if event := await connection.event(self._timeout):
                    yield event
                else:
                    await self._ask(connection, "ping")
            except ConnectionLost:
                self._drop()
                raise

    async def _identify(self, verb: str, *words: str) -> None:
        await self.request(_line(verb, *words), repeatable=True)
        self._credentials[verb] = _line(verb, *words)

    async def _sit(self, line: str) -> Position:
        async def attempt(connection: Connection) -> Position:
            return self._seat(await self._ask(connection, line))

        return await self._persist(attempt)

    async def _advance(self, verb: str) -> Position:
        number: int | None = None

        async def attempt(connection: Connection) -> Position:
            nonlocal number
            resent = number is not None
            number = number or self._at().n + 1
            if not self._seated:
                now = await self._reseat(connection)
                if resent and now.n >= number:
                    return now  # It was played, and only the reply was lost.
            line = _line(verb, n=number, game=self._at().game)
            return self._moved(await self._ask(connection, line))

        return await self._persist(attempt)

    async def _at_table(self, line: str) -> Reply:
        async def attempt(connection: Connection) -> Reply:
            if not self._seated:
                await self._reseat(connection)
            return await self._ask(connection, line)

        return await self._persist(attempt)

    async def _reseat(self, connection: Connection) -> Position:
        line = _line("resume", self._at().game, key=self._at().key)
        return self._seat(await self._ask(connection, line))

    def _at(self) -> Position:
        if self.position is None:
            raise Refusal(ErrorCode.NO_GAME, "there is no game yet: start one with new")
        return self.position

    def _seat(self, reply: Reply) -> Position:
        try:
            self.position = from_fields(reply.fields)
        except ValueError as error:
            raise WrongServer(f"{self._address} sent a reply that is {error}") from None
        self._seated = True
        return self.position

    def _moved(self, reply: Reply) -> Position:
        before = self._at()
        return self._seat(Reply({name: getattr(before, name) for name in _LASTING} | reply.fields))

    async def _ask(self, connection: Connection, line: str) -> Reply:
        connection.send(line)
        return await connection.reply(self._timeout)

    async def _connected(self) -> Connection:
        if self._connection is None:
            connection = await Connection.open(self._address)
            try:
                for line in self._credentials.values():
                    await self._ask(connection, line)
            except BaseException:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    def _drop(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._seated = None, False

    async def _persist(
        self,
        attempt: Callable[[Connection], Awaitable[T]],
        may_repeat: Callable[[], bool] = lambda: True,
    ) -> T:
        async with self._turn:
            since = None
            pause = 0.05
            while True:
                trouble: Exception
                try:
                    result = await attempt(await self._connected())
                except Refusal as refusal:
                    if refusal.code != ErrorCode.UNAVAILABLE:
                        if since is not None:
                            self._on_trouble(None)
                        raise
                    trouble = refusal
                except ConnectionLost as lost:
                    self._drop()
                    trouble = lost
                except BaseException:
                    self._drop()  # A reply may still come, and must not pass for the next one.
                    raise
                else:
                    if since is not None:
                        self._on_trouble(None)
                    return result
                since = since or time.monotonic()
                if time.monotonic() - since >= self._patience or not may_repeat():
                    raise trouble
                self._on_trouble(str(trouble))
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                pause = min(2 * pause, _MAX_PAUSE)


def _line(verb: str, *arguments: object, **fields: object) -> str:
    pairs = [f"{name}={text_value(value)}" for name, value in fields.items() if value is not None]
    return " ".join([verb, *map(text_value, arguments), *pairs])
