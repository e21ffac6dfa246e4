"""Whether a game can be won by somebody who sees the stock."""

import time
from dataclasses import dataclass

from busyaces.game.moves import Move
from busyaces.game.rules import Game
from busyaces.search import suits
from busyaces.search.beam import beam
from busyaces.search.moving import moves_along
from busyaces.search.tables import settled, table_of


@dataclass(frozen=True, slots=True)
class Solution:
    verdict: str  # winnable, unwinnable or unknown
    moves: tuple[Move, ...] = ()


def solve(game: Game, seconds: float) -> Solution:
    if game.status in ("won", "lost"):
        return Solution("winnable" if game.status == "won" else "unwinnable")
    game = game.copy()
    game.status = "playing"
    end = time.monotonic() + seconds

    def tick() -> None:
        if time.monotonic() > end:
            raise TimeoutError

    try:
        for power in range(12):
            if suits.is_full():
                suits.forget()
            view = game.view()
            start = settled(table_of(view)), view.waste
            if line := beam(start, bytes(game.stock[::-1]), 2**power, tick):
                return Solution("winnable", tuple(moves_along(game, line)))
    except TimeoutError:
        pass
    return Solution("unknown")
