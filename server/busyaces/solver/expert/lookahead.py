"""Whether to draw or to dig on. If it is close, each card that may come next is tried on both.

The better average is taken, and only where the game is in doubt. The gain is too small to show on
`fresh-1` to `fresh-2000`: without it the expert wins 1,957 in classic, as it does with it, and
1,982 in soft, against 1,984. So it was also tried in a C++ copy of the search, on random classic
deals. Of 6,000 that lose the loose game with 11 columns, winnable or not, it won 189 and lost 107.
Of 12,000 ordinary deals it won 56 and lost 28.
"""

from collections.abc import Iterable
from functools import lru_cache
from operator import itemgetter

from busyaces.game.cards import CARDS
from busyaces.solver.expert.evaluation import Evaluator
from busyaces.solver.expert.network import ONE
from busyaces.solver.expert.turn_search import draw_points
from busyaces.solver.model.board import Node, SearchPosition, canonical
from busyaces.solver.model.card_sets import ONE_COPY, copies

# A look costs as much as 70 turns, so it is kept for where it changes the most results.
_CLOSE_GAP = ONE // 6  # At even odds, log odds that differ by less than this are close.
_DECIDED_VALUE = 3 * ONE  # Beyond these log odds, the game is as good as won or lost.
_VALUE_CUTOFF = 3 * ONE // 2


def best_draw_point(found: Iterable[tuple[int, Node]], evaluator: Evaluator) -> tuple[int, Node]:
    """The best of the positions that `draw_points` found with this evaluator, with its value.

    Only the choice between drawing now and digging on gets a look. The others can wait their turn.
    """
    now, *deeper = found
    if not deeper:
        return now
    first, second = sorted([now, max(deeper, key=itemgetter(0))], key=itemgetter(0), reverse=True)
    # The network has no value for a position after the last draw.
    if evaluator.stock == 1 or not _is_close(first[0], second[0]):
        return first

    def wins(valued: tuple[int, Node]) -> int:
        board, waste = valued[1][0]
        return wins_after_draw((canonical(board), waste), evaluator.seen, evaluator.stock)

    return max(first, second, key=wins)


def chance(value: int) -> int:
    """The chance to win, out of `ONE`, for these log odds. `math.exp` differs between machines."""
    odds = ONE + min(abs(value), 20 * ONE) // 1024
    for _ in range(10):
        odds = odds * odds // ONE
    return ONE * (odds if value > 0 else ONE) // (odds + ONE)


def _is_close(best: int, second: int) -> bool:
    """Whether the gap is small. The less the game is in doubt, the smaller it has to be."""
    if abs(best) >= _DECIDED_VALUE:
        return False
    win = chance(best)
    return (best - second) * ONE**2 < 4 * _CLOSE_GAP * win * (ONE - win)


@lru_cache(maxsize=16)
def wins_after_draw(position: SearchPosition, seen: int, stock: int) -> int:
    """The sum, over the cards in the stock, of the chance to win if that card comes next."""
    board, waste = position
    total = 0
    for card in CARDS.values():
        if unseen := 2 - copies(seen, card):
            evaluator = _evaluator(seen + ONE_COPY[card], stock - 1, board[0].soft)
            start = (board, waste + bytes([card])), None
            found = draw_points(start, evaluator.for_waste, 1, 1, _VALUE_CUTOFF)
            total += unseen * chance(max([value for value, _ in found]))
    return total


# The two positions of a look share their evaluators, since one's waste begins the other's.
_evaluator = lru_cache(maxsize=len(CARDS))(Evaluator)
