"""Undo and redo by the turn: a run that took seven moves comes back with one key."""

import asyncio
from collections.abc import Callable, Sequence

from busyaces.game.errors import ErrorCode, Refusal
from busyaces_client.terminal.play_session import Sitting

_MOVE_SECONDS = 0.06
_TURN_SECONDS = 1.5


class Turns:
    def __init__(self, sitting: Sitting, on_move: Callable[[], None]) -> None:
        self._sitting = sitting
        self._on_move = on_move
        self._done: list[list[str]] = []
        self._undone: list[list[str]] = []
        self._as_of: tuple[str | None, int] | None = None

    async def play(self, moves: Sequence[str]) -> None:
        await self._catch_up()
        await self._make(moves)
        self._undone.clear()

    async def undo(self) -> None:
        await self._catch_up()
        turn = self._done[-1] if self._done else []
        await self._each(["u"] * max(len(turn), 1))
        self._undone += self._done[-1:]
        del self._done[-1:]

    async def redo(self) -> None:
        await self._catch_up()
        if not self._undone:
            raise Refusal(ErrorCode.ILLEGAL_MOVE, "there is no move to redo")
        await self._make(self._undone.pop())

    async def _make(self, moves: Sequence[str]) -> None:
        await self._each(moves)
        self._done.append(list(moves))

    async def _each(self, moves: Sequence[str]) -> None:
        """Slowly enough for the eye to follow, unless a clock is running."""
        for index, move in enumerate(moves):
            if index and self._sitting.clock_left is None:
                await asyncio.sleep(min(_MOVE_SECONDS, _TURN_SECONDS / len(moves)))
            await self._sitting.play(move)
            self._on_move()
        self._as_of = self._sitting.position.game, self._sitting.position.n

    async def _catch_up(self) -> None:
        """Moves that were made elsewhere, or before a turn broke off, count as a turn each."""
        at = self._sitting.position
        if self._as_of == (at.game, at.n):
            return
        self._done, self._undone = [], []
        if at.n and not at.tournament:
            for move in (await self._sitting.client.journal()).moves:
                if move == "u":
                    del self._done[-1:]
                else:
                    self._done.append([move])
        self._as_of = at.game, at.n
