"""A plain beam search to measure the solver against: the same steps, no network, no pruning."""

from heapq import nsmallest

from busyaces import Game
from busyaces.solver.expert.endgame import search_endgame
from busyaces.solver.model import suits
from busyaces.solver.model.board import SearchPosition, board_of, empty_columns, settled, successors
from busyaces.solver.time_budget import OutOfTime, TimeBudget


def _cost(position: SearchPosition) -> int:
    """Waste cards are bad, low ones most of all, and empty columns are good."""
    board, waste = position
    return sum(20 - card % 16 for card in waste) - 10 * empty_columns(board)


def _wins(game: Game, width: int, budget: TimeBudget) -> bool:
    suits.trim_cache()
    layer = [(settled(board_of(game.view())), b"")]
    for card in reversed(game.stock):
        found = dict.fromkeys(layer)
        while layer:
            budget.check()
            reached = {after: None for position in layer for after, _, _ in successors(position)}
            layer = nsmallest(width, [p for p in reached if p not in found], key=_cost)
            found |= reached
        layer = [(t, waste + bytes([card])) for t, waste in nsmallest(width, found, key=_cost)]
    seen: set[SearchPosition] = set()
    return any(not search_endgame((position, None), 500, seen)[0][1] for position in layer)


def plain_beam_wins(game: Game, seconds: float) -> bool:
    budget = TimeBudget(seconds)
    try:
        return any(_wins(game, 2**power, budget) for power in range(1, 10))
    except OutOfTime:
        return False
