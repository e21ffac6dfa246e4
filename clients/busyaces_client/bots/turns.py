"""A game on a server, played a turn to a request: only a draw has to wait for the network."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import DRAW, Move
from busyaces.game.status import PLAYING, Status
from busyaces.game.typed_moves.reading import MAX_LINE_MOVES
from busyaces.protocol.encode import encode
from busyaces.protocol.replies import GameLine
from busyaces_client.bots.interface import Forfeit, Prompt, RunningBot
from busyaces_client.bots.jobs import BotJob
from busyaces_client.sdk.position import Position, view_of

# A bot is never shown `game`, `key` or `seed`. Each would let it find a practice game's stock.
_OPTIONAL_FIELDS = ("move", "card", "reason", "tournament", "deal", "clock_left")
_LONGEST_WAIT = 0.1
_SECONDS_TO_LEAVE = 2


class OnlineGame:
    """`position` is what the server has acknowledged. The bot is ahead of it by `_unsent`."""

    def __init__(self, job: BotJob, position: Position) -> None:
        self._job = job
        self._due = 0.0  # When the unsent moves have waited long enough.
        self.position = self._shown = position
        self._unsent: list[str] = []
        self._heard_at = time.monotonic()

    def prompt(self) -> Prompt:
        return prompt_for(self._shown)

    async def choose(self, bot: RunningBot, prompt: Prompt) -> Move | None:
        answer = self._job.think(partial(bot.choose, prompt))
        try:
            if self._unsent:
                await asyncio.wait([answer], timeout=self._due - time.monotonic())
                if not answer.done():
                    await self._send()
            return await answer
        except Refusal:
            with suppress(Forfeit):
                await answer  # Left unread, it would be taken for the next position's.
            raise
        finally:
            answer.cancel()  # If we are being stopped, nobody wants it.

    async def play(self, move: Move) -> None:
        turns_a_card = move is DRAW and self._shown.stock
        left = self._clock_left()
        if not turns_a_card:
            self._shown = replace(self._shown.after(move.text), clock_left=left)
        if not self._unsent:
            # As the clock runs out the wait shrinks, so that a move made in time arrives in time.
            wait = _LONGEST_WAIT if left is None else min(_LONGEST_WAIT, left / 4)
            self._due = time.monotonic() + wait
        self._unsent.append(move.text)
        if (
            turns_a_card
            or self._shown.status != PLAYING
            or len(self._unsent) == MAX_LINE_MOVES
            or time.monotonic() >= self._due
        ):
            await self._send()

    async def end(self, status: Status) -> None:
        await self._send()
        # Only the server can time a game out, so a bot that is too slow resigns here.
        self._acknowledge(await self._job.client.resign())

    async def leave(self) -> None:
        """Send what the bot has played, as we are being stopped.

        If that was on its way already, it keeps its number, and so cannot be played twice.
        """
        if (latest := self._job.client.position) and latest.n == self.position.n:
            with suppress(Refusal, OSError):
                await asyncio.wait_for(self._send(), _SECONDS_TO_LEAVE)

    async def _send(self) -> None:
        if not self._unsent:
            return
        position = await self._job.client.play(*self._unsent)
        if position.n != self.position.n + len(self._unsent):
            raise Refusal(ErrorCode.STALE, "somebody else has moved in this game", position.n)
        self._acknowledge(position)

    def _acknowledge(self, position: Position) -> None:
        self._unsent = []
        self.position = self._shown = position
        self._heard_at = time.monotonic()

    def _clock_left(self) -> float | None:
        left = self.position.clock_left
        return left and round(max(0.0, left - (time.monotonic() - self._heard_at)), 3)


def prompt_for(position: Position) -> Prompt:
    return Prompt(position.n, position.status, partial(view_of, position), partial(_line, position))


def _line(position: Position, clock_left: float | None) -> str:
    optional = {name: getattr(position, name) for name in _OPTIONAL_FIELDS}
    if clock_left is not None:
        optional["clock_left"] = clock_left
    line = GameLine(
        variant=position.variant,
        n=position.n,
        status=position.status,
        score=position.score,
        stock=position.stock,
        waste=list(position.waste),
        foundations=list(position.foundations),
        tableau=list(position.tableau),
        legal=list(position.legal),
        **{name: value for name, value in optional.items() if value is not None},
    )
    return encode([line])
