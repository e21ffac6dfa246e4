"""Entrants of a blind tournament, who note what was acknowledged while its servers fail."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field

from busyaces import Refusal
from busyaces_client import Client, Position


@dataclass
class Told:
    """What an entrant knows of one deal."""

    game: str | None
    moves: list[str] = field(default_factory=list)
    unsure: list[str] = field(default_factory=list)  # They were sent, and got no reply.

    def catch_up(self, n: int) -> None:
        """The server has that many moves, so it has all of the unsure ones, or none."""
        if n != len(self.moves):
            self.moves += self.unsure
        self.unsure = []
        assert n == len(self.moves), "a move was lost or doubled"


class Entrant:
    """With `by_turns` it sends a turn as one request. It waits `pause` seconds after each."""

    def __init__(self, name: str, token: str, *, by_turns: bool, pause: float = 0) -> None:
        self.name, self.token = name, token
        self.told: dict[int, Told] = {}
        self.troubles: Counter[str] = Counter()
        self.turns = 0  # The requests of several moves that it has sent.
        self._longest_request = 1000 if by_turns else 1
        self._pause = pause

    async def play(self, client: Client, deal: int | None) -> None:
        """Play that deal of `cup` to its end, or else every deal."""
        while position := await client.next("cup", deal):
            told = self.told.setdefault(position.deal or 0, Told(position.game))
            assert told.game == position.game, "a deal was dealt twice"
            told.catch_up(position.n)
            try:
                while position.status == "playing":
                    told.unsure = self._moves_from(position)
                    self.turns += len(told.unsure) > 1
                    position = await (client.play(*told.unsure) if told.unsure else client.resign())
                    assert position.n == len(told.moves) + len(told.unsure), "a move was lost"
                    told.catch_up(position.n)
                    await asyncio.sleep(self._pause)
            except Refusal as refusal:
                if refusal.code != "taken":  # A node that wakes may still run an old `resume`.
                    raise
                self.troubles["taken"] += 1

    def _moves_from(self, position: Position) -> list[str]:
        """Those that score or leave the waste, and then a draw."""
        moves: list[str] = []
        while position.status == "playing" and len(moves) < self._longest_request:
            move = position.legal[0]
            if move == "d":
                return [*moves, move]
            if move[0] != "w" and move[-1] != "f":
                break
            moves.append(move)
            position = position.after(move)
        return moves
