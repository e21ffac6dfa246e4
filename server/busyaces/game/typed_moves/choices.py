"""The moves that are worth listing for a player."""

from busyaces.game.moves import BETWEEN, COLUMNS, FOUNDATION, WASTE
from busyaces.game.typed_moves.meaning import describe
from busyaces.game.typed_moves.runs import single_moves
from busyaces.game.view import View


def choices(view: View) -> list[tuple[str, str]]:
    """What to type and what it does, for each move onto a foundation or a card.

    Where two columns hold the same cards, their moves do not differ, and the first stands for both.
    """
    turned = view.waste[-1] if view.waste else 0
    first_with = {(view.tops[column], view.bottoms[column]): column for column in COLUMNS[::-1]}
    columns = sorted((column, *ends) for ends, column in first_with.items() if ends[0])
    sources = [(WASTE, turned, turned), *columns] if turned else columns
    wanted = view.wanted()
    moves = [BETWEEN[source][FOUNDATION][0] for source, top, _ in sources if top in wanted]
    moves += [
        BETWEEN[source][target][below - top - 1]
        for source, top, bottom in sources
        for target, below, _ in columns
        if top < below <= bottom + 1
    ]
    found = []
    for move in moves:
        if move.count == 1 or view.variant == "soft":
            found.append((move.text, describe(view, move)))
        elif single_moves(view, move.source, move.target, move.count):
            found.append((f"run {move.source}-{move.target}", describe(view, move)))
    return found
