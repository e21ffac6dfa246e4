"""The expert's advice: a move for any position, and a phrase that explains it."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from busyaces.game.cards import NAMES
from busyaces.game.moves import BETWEEN, COLUMNS, DRAW, FOUNDATION, WASTE, Move, is_irreversible
from busyaces.game.view import View
from busyaces.solver.expert.endgame import search_endgame
from busyaces.solver.expert.evaluation import Evaluator
from busyaces.solver.expert.lookahead import best_draw_point, chance, wins_after_draw
from busyaces.solver.expert.network import ONE
from busyaces.solver.expert.turn_search import draw_points, ranked_boards
from busyaces.solver.model import suits
from busyaces.solver.model.board import (
    Board,
    SearchPosition,
    after_lift,
    board_of,
    canonical,
    cards_out,
    path_to,
    settled,
)
from busyaces.solver.model.card_sets import card_set
from busyaces.solver.model.playback import next_move_toward, spare_move, step_between

_BOARDS_KEPT = 3
_EXPANSIONS = 2
_ENDGAME_POSITIONS = 3000
_VALUE_CUTOFF = 4 * ONE  # Lifting stops where the log odds are this far below the best.
_DOUBTED_GAP = 0.01  # A draw that seems to cost more of the chance than this gets a closer look.


class Advice(NamedTuple):
    move: Move
    reason: str


class _Plan(NamedTuple):
    path: list[SearchPosition]
    chance: float


def advise(view: View) -> Advice:
    """The expert's move, which depends on the view alone. Following it ends every game."""
    suits.trim_cache()
    # Only moves between columns can repeat for ever, so follow the advice until it gives another.
    visited = set()
    ahead = view
    while ahead not in visited and (advice := _planned_advice(ahead)):
        if is_irreversible(advice.move):
            return _planned_advice(view) or advice
        visited.add(ahead)
        ahead = ahead.after_shift(advice.move)
    return _fallback_advice(view)


def chance_to_win(view: View) -> float:
    """The chance, from 0 to 1, that the expert wins from here."""
    suits.trim_cache()
    return _plan(position_of(view), view.stock).chance


def chance_if_drawing(view: View) -> float:
    """The chance that the expert wins after a draw from here, before the card is seen."""
    board, waste = start = position_of(view)
    evaluator = _evaluator_at(start, view.stock)
    value = evaluator.for_waste(waste)
    # What the columns allow can wait until after the draw, so only the waste is given up.
    best = ranked_boards({board: (start, None)}, waste, value, _EXPANSIONS)[0]
    estimate = chance(value(best)) / ONE
    if estimate > _plan(start, view.stock).chance - _DOUBTED_GAP:
        return estimate
    # The network learnt from sound draws, and is too harsh on others, so each card is tried.
    if view.stock == 1:
        return _plan((board, waste + bytes(view.unseen())), 0).chance
    return wins_after_draw(start, evaluator.seen, view.stock) / view.stock / ONE


def position_of(view: View) -> SearchPosition:
    """The view as the expert sees it, to which moves that cannot be regretted change nothing."""
    return canonical(settled(board_of(view))), view.waste


@lru_cache(maxsize=256)
def _planned_advice(view: View) -> Advice | None:
    """The first move of the plan for this turn, or None if no move leads toward it."""
    board = board_of(view)
    if view.waste and board[view.waste[-1] >> 4].is_spare(view.waste[-1] & 15):
        return Advice(BETWEEN[WASTE][FOUNDATION][0], _why_spare(view.waste[-1]))
    if move := spare_move(view, board):
        return Advice(move, _why_spare(view.tops[move.source]))
    path = _plan(position_of(view), view.stock).path
    for before, after in pairwise(path):
        index, step = step_between(before, after)
        # Skip steps that only rearrange. They are still possible after a draw, so they can wait
        # until a card needs them.
        if step.rank:
            if not (move := next_move_toward(view, board, before[0], index, step)):
                return None
            return Advice(move, _why_move(view, move, 16 * index + step.rank, path[-1][1]))
    if not view.stock:
        return None
    return Advice(DRAW, _why_draw(view, path[0][0]))


_evaluator = lru_cache(maxsize=4)(Evaluator)


def _evaluator_at(position: SearchPosition, stock: int) -> Evaluator:
    board, waste = position
    return _evaluator(cards_out(board) + card_set(waste), stock, board[0].soft)


@lru_cache(maxsize=64)
def _plan(start: SearchPosition, stock: int) -> _Plan:
    """The best path from here to the next draw, or to the end if the stock is empty."""
    if not stock:
        path = path_to(search_endgame((start, None), _ENDGAME_POSITIONS, {start}))
        return _Plan(path, 0.0 if path[-1][1] else 1.0)
    evaluator = _evaluator_at(start, stock)
    found = draw_points(
        (start, None), evaluator.for_waste, _BOARDS_KEPT, _EXPANSIONS, _VALUE_CUTOFF
    )
    value, end = best_draw_point(found, evaluator)
    return _Plan(path_to(end), chance(value) / ONE)


def _fallback_advice(view: View) -> Advice:
    """A move that makes some progress, for when there is no plan or its moves would never end."""
    legal = view.legal()
    if not legal:
        raise ValueError("the game is over, so there is no move to advise")
    if is_irreversible(legal[0]):
        move = DRAW if view.stock else legal[0]
        return Advice(move, "it keeps the game going")
    # The stock is empty and no column is, so the game goes on only by emptying one.
    soft, tops, bottoms = view.variant == "soft", view.tops, view.bottoms
    for size, source in sorted((bottoms[c] - tops[c] + 1, c) for c in COLUMNS):
        count = size if soft else 1
        if all(card + 1 in tops for card in range(tops[source] + count - 1, bottoms[source] + 1)):
            move = BETWEEN[source][tops.index(tops[source] + count)][count - 1]
            return Advice(move, f"it works toward emptying column {source}")
    raise ValueError("the game is lost, so there is no move to advise")


def _why_spare(card: int) -> str:
    return f"nothing needs {NAMES[card]} on the table"


def _why_draw(view: View, board: Board) -> str:
    if not view.waste or not (lifts := after_lift(board, view.waste[-1])):
        return "no other move gains anything now"
    if all(step.empties for _, step in lifts):
        return f"a column is worth more kept free than spent on {NAMES[view.waste[-1]]}"
    return f"{NAMES[view.waste[-1]]} is better left in the waste for now"


def _why_move(view: View, move: Move, card: int, waste: bytes) -> str:
    """Explain a move. The plan next plays `card` irreversibly, and it ends with `waste`."""
    lifted = view.waste[len(waste) :]
    if move.source == WASTE:
        if len(lifted) > 1:
            return f"it digs toward {NAMES[lifted[0]]} in the waste"
        if move.target == FOUNDATION:
            return "it builds a foundation and takes no column"
        if view.tops[move.target]:
            return "it shortens the waste and takes no column"
        return f"{NAMES[card]} is worth a column, as the waste would bury it"
    if view.tops[move.source] + move.count > view.bottoms[move.source]:
        return f"it empties column {move.source}"
    if move.target == FOUNDATION:
        return "it builds a foundation"
    return f"it rearranges the runs before {NAMES[card]} is played"
