"""A beam search for a win with the stock in view, which keeps a few positions after each draw."""

from collections import Counter
from collections.abc import Callable
from operator import itemgetter

from busyaces.game.cards import rank_of
from busyaces.solver.expert.endgame import search_endgame
from busyaces.solver.expert.evaluation import Evaluator
from busyaces.solver.expert.network import ONE
from busyaces.solver.expert.turn_search import draw_points
from busyaces.solver.model import suits
from busyaces.solver.model.board import Board, Node, SearchPosition, empty_columns, path_to
from busyaces.solver.proof.loose_game import LooseGame
from busyaces.solver.time_budget import TimeBudget

_BOARDS_PER_WASTE = 2  # More would fill the beam with positions that all fail together.
_ENDGAME_POSITIONS = 500
_VALUE_CUTOFF = 4 * ONE


def _greedy(waste: bytes) -> Callable[[Board], int]:
    """A value that favours every lift, but spends no column on a lone jack, queen or king."""
    buried = sum([20 - rank_of(card) for card in waste])
    return lambda board: 10 * empty_columns(board) - buried


def beam_search(
    start: SearchPosition, loose: LooseGame, width: int, budget: TimeBudget
) -> list[SearchPosition] | None:
    """A path of positions that ends with stock and waste empty, if one is found.

    The expert's network ranks the positions. Width 0 is a greedy search without the network, which
    wins four deals in five far sooner. Above width 1, it is worth the time to drop the positions
    that lose the loose game.
    """
    stock = loose.stock
    may_win = loose.can_win if width > 1 else loose.meets_deadline
    nodes: list[Node] = [(start, None)]
    for drawn in range(len(stock)):
        suits.trim_cache()
        evaluator = Evaluator(loose.deadlines.seen[drawn], len(stock) - drawn, start[0][0].soft)
        found: list[tuple[int, Node]] = []
        for node in nodes:
            budget.check(30)
            found += draw_points(
                node, evaluator.for_waste if width else _greedy, 2, 1, _VALUE_CUTOFF
            )
        found.sort(key=itemgetter(0), reverse=True)
        kept: dict[SearchPosition, Node] = {}
        wastes: Counter[bytes] = Counter()
        for _, node in found:
            board, waste = node[0]
            waste += stock[drawn : drawn + 1]
            if (
                wastes[waste] < _BOARDS_PER_WASTE
                and (board, waste) not in kept
                and may_win(drawn + 1, waste)
            ):
                wastes[waste] += 1
                kept[board, waste] = (board, waste), node
                if len(kept) >= width:
                    break
        nodes = list(kept.values())
        if not nodes:
            return None
    seen: set[SearchPosition] = set()
    for node in nodes:
        budget.check(30)
        if not (end := search_endgame(node, _ENDGAME_POSITIONS, seen))[0][1]:
            return path_to(end)
    return None
