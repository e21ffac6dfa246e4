"""Weakened copies of the expert, as bot programs: python -m bench.weak_experts narrow|careless"""

import sys
from hashlib import blake2b

from busyaces.solver.expert import advisor
from busyaces_client import Bot, Position
from busyaces_client.sdk.position import view_of


class Narrow(Bot):
    """It searches as narrowly as it can between two draws."""

    def __init__(self) -> None:
        advisor._BOARDS_KEPT = advisor._EXPANSIONS = 1

    def choose(self, position: Position) -> str:
        return advisor.advise(view_of(position)).move.text


class Careless(Bot):
    """It draws in place of 3% of its moves."""

    def choose(self, position: Position) -> str:
        dice = blake2b(repr((position.n, position.tableau)).encode(), digest_size=4)
        if position.stock and int.from_bytes(dice.digest()) % 100 < 3:
            return "d"
        return advisor.advise(view_of(position)).move.text


if __name__ == "__main__":
    {"narrow": Narrow, "careless": Careless}[sys.argv[1]]().run()
