"""The requests that our own commands need besides those of `Client`. None of this is promised."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from tenacity import AsyncRetrying, retry_if_exception, wait_fixed

from busyaces.game.errors import Awaited, ErrorCode, Refusal
from busyaces.game.journal import Journal
from busyaces.game.status import Status
from busyaces.protocol.replies import (
    AccountLine,
    BestEnd,
    BestRow,
    EntrantRow,
    GameLine,
    GameRow,
    ListEnd,
    TournamentLine,
    WatchEnded,
)
from busyaces.protocol.request_lines import request_line
from busyaces.tournament.commitments import journal_of
from busyaces.tournament.ranking import Standing
from busyaces.tournament.rulings import Ruling
from busyaces_client.sdk.client import Client
from busyaces_client.sdk.connection import Reply, ServerConnection, WrongServer
from busyaces_client.sdk.position import Position

T = TypeVar("T")

_CLOSE_SECONDS = 3.0
_CLOSE_TRIES = 3
_DELETE_SECONDS = 10.0
_CLOSING_PAUSE = 0.2


class InternalClient(Client):
    """Gives replies as the protocol's structs, and ignores fields that a newer server adds."""

    # Called each time that a request has to wait for a tournament to finish closing.
    on_closing: Callable[[], None] = staticmethod(lambda: None)

    def another(self) -> "InternalClient":
        """A client with the same settings and logins, and a connection of its own."""
        other = InternalClient(str(self._link.address))
        other._link = self._link.another()
        return other

    async def connect(self, patience: float | None = None) -> None:
        """Wait that many seconds for a server that may still be starting, or else as ever."""
        await self._link.retry(lambda connection: asyncio.sleep(0), patience=patience)

    def disconnect(self) -> None:
        """Close the connection. That ends any watch, and discards the events on their way."""
        self._link.disconnect()

    async def relay(self, line: str, *, repeatable: bool) -> Reply:
        """Send a line as a person typed it, about the client's game. Its reply has the notes."""
        sent = False

        async def attempt(connection: ServerConnection) -> Reply:
            nonlocal sent
            if connection is not self._game_connection:
                try:
                    await self._resume_on(connection)
                except Refusal as refusal:
                    if refusal.code == ErrorCode.UNAVAILABLE:
                        raise  # With any other, the game is gone, and the line may not need it.
            # This also finds out a dropped connection, before the line is at risk.
            await connection.ask("set detail=board")
            sent = True
            connection.send(line, "set detail=full")
            try:
                reply = await connection.reply()
            except Refusal:
                sent = False  # A refused request has changed nothing.
                await connection.reply()
                raise
            await connection.reply()
            return reply

        reply = await self._link.retry(
            attempt, lambda error: (repeatable or not sent) and not _awaited(error)
        )
        if "key" in reply.fields:  # Only a reply that gives the connection another game has one.
            self._set_position(reply)
        return reply

    async def show_tournament(self, name: str, round: int | None = None) -> Reply:
        return await self._read("tournament show", name, round=round)

    async def close_tournament(
        self, name: str, round: int | None = None, *, force: bool = False
    ) -> Reply:
        """Waits for the digest however long it takes, as long as the server is at work on it."""
        line = request_line("tournament close", name, round=round, force="yes" if force else None)
        for _ in range(_CLOSE_TRIES):
            with suppress(TimeoutError):
                async with asyncio.timeout(_CLOSE_SECONDS):
                    return await self.request(line, repeatable=True)
            # Silence may also mean a dead server. `show` tells them apart, since it always answers.
            self.on_closing()
            await self.show_tournament(name, round)
        return await self.request(line, repeatable=True)

    async def delete_tournament(self, name: str) -> bool:
        """False if it is gone, but the server is still erasing its games."""
        line = request_line("tournament delete", name)
        is_erased = True
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_DELETE_SECONDS):
                    await self.request(line, repeatable=True)
                    return True
            is_erased = False
            await self.show_tournament(name)
            await self.request(line, repeatable=True)  # It is still there, so ours had not arrived.
        except Refusal as refusal:
            if refusal.code != ErrorCode.NOT_FOUND:
                raise
            return is_erased
        return True

    async def tournament(self, name: str, round: int | None = None) -> TournamentLine:
        line, _ = await self.tournament_with_entrants(name, round)
        return line

    async def tournament_with_entrants(
        self, name: str, round: int | None = None
    ) -> tuple[TournamentLine, list[EntrantRow]]:
        """The server lists the entrants only once there are results."""
        reply = await self.show_tournament(name, round)
        return typed(reply.fields, TournamentLine), typed(reply.rows, list[EntrantRow])

    async def standings(self, name: str, round: int | None = None) -> list[Standing]:
        return (await self.standings_and_rounds(name, round))[0]

    async def standings_and_rounds(
        self, name: str, round: int | None = None
    ) -> tuple[list[Standing], int | None]:
        """Also gives the number of rounds that they add up, or None for a single ranking."""
        reply = await self._read("standings", name, round=round)
        rounds = typed(reply.fields, ListEnd).rounds
        return typed(reply.rows, list[Standing]), None if rounds is msgspec.UNSET else rounds

    async def rulings(self, name: str) -> list[Ruling]:
        return typed((await self._read("tournament rulings", name)).rows, list[Ruling])

    async def all_rows(self, command: str, *arguments: str) -> list[dict[str, Any]]:
        """The rows of every page of a listing."""
        return [row async for page in self._pages(command, *arguments) for row in page]

    def tournament_games(self, name: str, round: int | None = None) -> AsyncIterator[list[GameRow]]:
        """A tournament's games a page at a time, in the order of its digest."""
        return self._pages_of_games("tournament games", name, round=round)

    async def casual_games(
        self, limit: int, player: str | None = None, *, playing: bool = False
    ) -> list[GameRow]:
        """The newest first. With `playing`, only those that have not ended."""
        games: list[GameRow] = []
        status = Status.PLAYING if playing else None
        async for page in self._pages_of_games("games", status=status, player=player):
            games += page
            if len(games) >= limit:
                break
        return games[:limit]

    async def best(self, seed: str | None, variant: str) -> tuple[str, list[BestRow]]:
        """The seed, which by default is that of the day, and each player's best game on it."""
        reply = await self._read("best", seed=seed, variant=variant)
        return typed(reply.fields, BestEnd).seed, typed(reply.rows, list[BestRow])

    async def stored_game(self, game: str, key: str | None) -> GameLine:
        """How a game stands, with its moves. Unlike `resume`, this leaves it where it is."""
        return typed((await self._read("journal", game, key=key)).fields, GameLine)

    async def journals(self, games: Sequence[str]) -> list[Journal]:
        """The journals of up to a few hundred games, fetched in one round trip."""
        replies = await self._link.pipeline([request_line("journal", game) for game in games])
        return [journal_of(reply.fields) for reply in replies]

    async def invite(
        self, tournament: str, player: str, reason: str | None = None, *, existing: bool = False
    ) -> AccountLine:
        """This is never resent, because the reply is the only copy of a new player's token."""
        fields = {"reason": reason, "existing": "yes" if existing else None}
        reply = await self.request(request_line("tournament invite", tournament, player, **fields))
        return typed(reply.fields, AccountLine)

    async def next_now(self, tournament: str, deal: int | None = None) -> Position:
        """As `next`, but it raises the server's `done`, and any refusal that has `awaits`."""
        line = request_line("next", tournament, deal=deal)
        return self._set_position(await self._unless_early(line))

    async def submit(self, tournament: str, seed: str, moves: Sequence[str]) -> bool:
        """Send a solution to an open tournament. True if it is now the entrant's best."""
        line = request_line("submit", tournament, seed=seed, moves=list(moves))
        return typed((await self._unless_early(line)).fields, GameLine).kept == "yes"

    async def watch(self, game: str) -> AsyncIterator[GameLine | WatchEnded]:
        """How the game stands, and then each event. Raises `ConnectionLost` if the link drops."""
        async for fields in self._link.subscribe(request_line("watch", game)):
            ended = fields.get("watching") == "no"
            yield typed(fields, WatchEnded) if ended else typed(fields, GameLine)

    async def _unless_early(self, line: str) -> Reply:
        """Retry through a server's trouble, but raise at once if a tournament is not ready."""
        return await self._link.retry(
            lambda connection: connection.ask(line), lambda error: not _awaited(error)
        )

    async def _read(self, command: str, *arguments: str, **fields: object) -> Reply:
        """Waiting for a tournament to finish closing does not use up the client's patience."""
        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: _awaited(error) == Awaited.RESULTS),
            wait=wait_fixed(_CLOSING_PAUSE),
            before_sleep=lambda state: self.on_closing(),
        )
        return await retrying(self._unless_early, request_line(command, *arguments, **fields))

    async def _pages_of_games(
        self, command: str, *arguments: str, **fields: object
    ) -> AsyncIterator[list[GameRow]]:
        async for rows in self._pages(command, *arguments, **fields):
            yield typed(rows, list[GameRow])

    async def _pages(
        self, command: str, *arguments: str, **fields: object
    ) -> AsyncIterator[list[dict[str, Any]]]:
        after = None
        while True:
            page = await self._read(command, *arguments, **fields, after=after)
            yield page.rows
            # A page may be short or empty and still not be the last.
            previous, after = after, page.fields.get("more")
            if not after:
                return
            if after == previous:
                raise WrongServer("the server's list has no end")


def _awaited(error: BaseException) -> str | None:
    return error.awaits if isinstance(error, Refusal) else None


def typed(value: object, kind: type[T]) -> T:
    """Part of a reply as a `kind`. Raises `WrongServer` if it does not fit."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise WrongServer(f"the server's reply makes no sense: {error}") from None
