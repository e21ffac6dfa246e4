"""The SDK's client. It plays on through restarts and dropped links, and never repeats a move."""

from collections.abc import Callable
from typing import Self

from busyaces.game.errors import ErrorCode, Refusal, require_type
from busyaces.game.journal import Journal
from busyaces.game.moves import parse_move
from busyaces.game.status import Status
from busyaces.protocol.request_lines import request_line
from busyaces.tournament.commitments import journal_of
from busyaces_client.sdk.address import parse_address
from busyaces_client.sdk.connection import Reply, ServerConnection, WrongServer
from busyaces_client.sdk.link import Link
from busyaces_client.sdk.position import Position, from_fields

# The server sends these when a game is opened, and does not repeat them with each move.
_FIELDS_SENT_ONCE = ("game", "key", "seed", "variant", "tournament", "round", "deal")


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
        self._link = Link(parse_address(address), patience, timeout, on_trouble)
        # The connection on which the game is open. Any other has to resume it first.
        self._game_connection: ServerConnection | None = None
        self.position: Position | None = None

    async def __aenter__(self) -> Self:
        await self._link.connect()  # This does not retry, so that a wrong address fails at once.
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._link.disconnect()

    async def request(self, line: str, *, repeatable: bool = False) -> Reply:
        """Send any request. Only a `repeatable` one is sent again if its reply was lost."""
        return await self._link.request(line, repeatable=repeatable)

    async def register(self, name: str) -> str:
        """Make an account and log in. Keep the token that this gives."""
        token = str((await self.request(request_line("register", name)))["token"])
        self._link.remember_login("login", request_line("login", name, token))
        return token

    async def login(self, name: str, token: str) -> None:
        await self._log_in("login", name, token)

    async def admin(self, token: str) -> None:
        await self._log_in("admin", token)

    async def new(self, seed: str | int | None = None, variant: str = "classic") -> Position:
        return await self._open_game(request_line("new", seed=seed, variant=variant))

    async def resume(self, game: str, key: str | None = None) -> Position:
        return await self._open_game(request_line("resume", game, key=key))

    async def next(self, tournament: str, deal: int | None = None) -> Position | None:
        """Your lowest deal of a blind tournament that has not ended, or else None.

        With `deal`, it is that one, or None if that one has ended.
        """
        try:
            return await self._open_game(request_line("next", tournament, deal=deal))
        except Refusal as refusal:
            if refusal.code == ErrorCode.DONE:
                return None
            raise

    async def play(self, move: str, *more: str) -> Position:
        """Play the moves in one request: all of them, or none. In a tournament a draw is last."""
        require_type(move, str, "play takes each move as an argument, as in play(*moves)")
        return await self._play_once(" ".join([parse_move(one).text for one in (move, *more)]))

    async def auto(self) -> Position:
        """Move to the foundations every card that is of no more use in the columns."""
        return await self._play_once("auto")

    async def resign(self) -> Position:
        async def attempt(connection: ServerConnection) -> Position:
            if connection is not self._game_connection:
                resumed = await self._resume_on(connection)
                if resumed.status != Status.PLAYING:
                    return resumed
            line = request_line("resign", game=self._current().game)
            return self._update_position(await connection.ask(line))

        return await self._link.retry(attempt)

    async def state(self) -> Position:
        """The position as the server has it now, for instance after a clock ran out."""
        return self._update_position(await self._ask_about_game("state"))

    async def hint(self) -> tuple[str, str]:
        """A move, and the reason for it."""
        reply = await self._ask_about_game("hint")
        return reply["move"], reply["reason"]

    async def journal(self, game: str | None = None) -> Journal:
        """The journal of a game, or of your own. It has no seed while a tournament hides that."""
        key = None
        if game is None:
            game, key = self._current().game, self._current().key
        reply = await self.request(request_line("journal", game, key=key), repeatable=True)
        return journal_of(reply.fields)

    async def _log_in(self, command: str, *arguments: str) -> None:
        line = request_line(command, *arguments)
        await self.request(line, repeatable=True)
        self._link.remember_login(command, line)

    async def _open_game(self, line: str) -> Position:
        return self._set_position(await self.request(line, repeatable=True))

    async def _play_once(self, moves: str) -> Position:
        """Send them with the number of the first, so that a retry cannot play them again."""
        number: int | None = None

        async def attempt(connection: ServerConnection) -> Position:
            nonlocal number
            is_retry = number is not None
            number = number or self._current().n + 1
            if connection is not self._game_connection:
                resumed = await self._resume_on(connection)
                if is_retry and resumed.n >= number:
                    return resumed  # They were played, and only the reply was lost.
            line = request_line(moves, n=number, game=self._current().game)
            return self._update_position(await connection.ask(line))

        return await self._link.retry(attempt)

    async def _ask_about_game(self, line: str) -> Reply:
        async def attempt(connection: ServerConnection) -> Reply:
            if connection is not self._game_connection:
                await self._resume_on(connection)
            return await connection.ask(line)

        return await self._link.retry(attempt)

    async def _resume_on(self, connection: ServerConnection) -> Position:
        line = request_line("resume", self._current().game, key=self._current().key)
        return self._set_position(await connection.ask(line))

    def _current(self) -> Position:
        if self.position is None:
            raise Refusal(ErrorCode.NO_GAME, "there is no game yet: start one with new")
        return self.position

    def _set_position(self, reply: Reply) -> Position:
        try:
            self.position = from_fields(reply.fields)
        except ValueError as error:
            raise WrongServer(f"{self._link.address} sent a reply that is {error}") from None
        self._game_connection = self._link.connection
        return self.position

    def _update_position(self, reply: Reply) -> Position:
        kept = {name: getattr(self._current(), name) for name in _FIELDS_SENT_ONCE}
        return self._set_position(Reply(kept | reply.fields))
