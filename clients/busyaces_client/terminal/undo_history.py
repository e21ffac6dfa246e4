"""Undo and redo by whole turns, so that one key takes back a run that took seven moves."""

import asyncio
from collections.abc import Callable, Sequence

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import parse_move, standing_moves
from busyaces_client.terminal.play_session import PlaySession

_MOVE_SECONDS = 0.06
_TURN_SECONDS = 1.5


class UndoHistory:
    """Plays turns and remembers them. A turn is the moves that one key or click asked for."""

    def __init__(self, session: PlaySession, draw: Callable[[], None]) -> None:
        self._session = session
        self._draw = draw
        self._done: list[list[str]] = []
        self._undone: list[list[str]] = []
        # The game and the move count that the two lists describe.
        self._known_position: tuple[str | None, int] | None = None

    async def play(self, moves: Sequence[str]) -> None:
        await self._catch_up()
        await self._play_turn(moves)
        self._undone.clear()

    async def undo(self) -> None:
        await self._catch_up()
        turn = self._done[-1] if self._done else []
        await self._send(["u"] * max(len(turn), 1))
        self._undone += self._done[-1:]
        del self._done[-1:]

    async def redo(self) -> None:
        await self._catch_up()
        if not self._undone:
            raise Refusal(ErrorCode.ILLEGAL_MOVE, "there is no move to redo")
        await self._play_turn(self._undone.pop())

    async def _play_turn(self, moves: Sequence[str]) -> None:
        await self._send(moves)
        self._done.append(list(moves))

    async def _send(self, moves: Sequence[str]) -> None:
        """Play moves slowly enough for the eye to follow, unless a clock is running."""
        for index, move in enumerate(moves):
            if index and self._session.clock_left is None:
                self._draw()
                await asyncio.sleep(min(_MOVE_SECONDS, _TURN_SECONDS / len(moves)))
            await self._session.play(move)
        self._known_position = self._session.position.game, self._session.position.n

    async def _catch_up(self) -> None:
        """Rebuild the history from the journal if the game has changed without it.

        That happens when a game is resumed, or a turn is refused partway. Each move in the journal
        then counts as one turn.
        """
        position = self._session.position
        if self._known_position == (position.game, position.n):
            return
        self._done, self._undone = [], []
        if position.n and not position.tournament:
            moves = (await self._session.client.journal()).moves
            self._done = [[move.text] for _, move in standing_moves(map(parse_move, moves))]
        self._known_position = position.game, position.n
