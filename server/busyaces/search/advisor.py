"""The expert: a move for any position, from what a player can see."""

from typing import NamedTuple

from busyaces.game.moves import DRAW, FOUNDATION, WASTE, Move
from busyaces.game.view import View


class Advice(NamedTuple):
    move: Move
    reason: str


def advise(view: View) -> Advice:
    legal = view.legal()
    for move in legal:
        if move.target == FOUNDATION:
            return Advice(move, "it builds a foundation")
    for move in legal:
        if move.source == WASTE:
            return Advice(move, "it shortens the waste")
    for move in legal:
        top, bottom = view.tops[move.source], view.bottoms[move.source]
        if move is not DRAW and view.tops[move.target] and top + move.count > bottom:
            return Advice(move, "it empties a column")
    if view.stock:
        return Advice(DRAW, "nothing on the table is worth moving")
    for move in legal:
        top, bottom = view.tops[move.source], view.bottoms[move.source]
        if all(card + 1 in view.tops for card in range(top, bottom + 1)):
            return Advice(move, "it helps to empty a column")
    return Advice(legal[0], "nothing else can move")
