"""The expert: a move for any position, from what a player can see."""

from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from busyaces.game.cards import NAMES, NONE
from busyaces.game.moves import BETWEEN, COLUMNS, DRAW, FOUNDATION, WASTE, Move
from busyaces.game.view import View
from busyaces.solver import suits
from busyaces.solver.crowding import tally
from busyaces.solver.ending import best_ending
from busyaces.solver.moving import spare_move, step_between, toward
from busyaces.solver.network import ONE
from busyaces.solver.outlook import Outlook
from busyaces.solver.tables import (
    Position,
    Table,
    cards_out,
    settled,
    standard,
    table_of,
    taking,
)
from busyaces.solver.turn import stops, unrolled

KEPT = 3
ROUNDS = 2
_ENDING_POSITIONS = 3000
_HOPELESS = 4 * ONE  # Digging stops where the odds are this far below the best.


class Advice(NamedTuple):
    move: Move
    reason: str


def advise(view: View) -> Advice:
    """The same advice for the same view. Following it ends any game that is still playing."""
    suits.trim()
    # Only moves between columns can go round in a circle, so follow those to see that they end.
    passed = set()
    ahead = view
    while ahead not in passed and (advice := _first_choice(ahead)):
        if advice.move.source <= WASTE or advice.move.target == FOUNDATION:
            return _first_choice(view) or advice
        passed.add(ahead)
        ahead = _after(ahead, advice.move)
    return _plain_choice(view)


@lru_cache(maxsize=256)
def _first_choice(view: View) -> Advice | None:
    table = table_of(view)
    if view.waste and table[view.waste[-1] >> 4].is_spare(view.waste[-1] & 15):
        return Advice(BETWEEN[WASTE][FOUNDATION][0], _spare(view.waste[-1]))
    if move := spare_move(view, table):
        return Advice(move, _spare(view.tops[move.source]))
    line = _plan((standard(settled(table)), view.waste), view.stock)
    for before, after in pairwise(line):
        index, step = step_between(before, after)
        # Rearranging can wait for a card that depends on it: a draw takes no chance of it away.
        if step.rank:
            if not (move := toward(view, table, before[0], index, step)):
                return None
            return Advice(move, _reason(view, move, 16 * index + step.rank, line[-1][1]))
    if not view.stock:
        return None
    return Advice(DRAW, _why_draw(view, line[0][0]))


@lru_cache(maxsize=4)
def _outlook(seen: int, stock: int, soft: bool) -> Outlook:
    return Outlook(seen, stock, soft)


@lru_cache(maxsize=64)
def _plan(start: Position, stock: int) -> list[Position]:
    """The positions from here to the next draw, or to the end."""
    table, waste = start
    if not stock:
        return unrolled(best_ending((start, None), _ENDING_POSITIONS, {start}))
    outlook = _outlook(cards_out(table) + tally(waste), stock, table[0].soft)
    found = stops((start, None), outlook.judge, KEPT, ROUNDS, _HOPELESS)
    return unrolled(max(found, key=itemgetter(0))[1])


def _plain_choice(view: View) -> Advice:
    """Any progress at all, for when there is no plan or its moves would never end."""
    legal = view.legal()
    if not legal:
        raise ValueError("the game is over, so there is no move to advise")
    if legal[0].source <= WASTE or legal[0].target == FOUNDATION:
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


def _after(view: View, move: Move) -> View:
    """The view after a move between columns."""
    tops, bottoms = bytearray(view.tops), bytearray(view.bottoms)
    deepest = tops[move.source] + move.count - 1
    tops[move.target] = tops[move.source]
    bottoms[move.target] = bottoms[move.target] or deepest
    tops[move.source] = deepest + 1
    if deepest == bottoms[move.source]:
        tops[move.source] = bottoms[move.source] = NONE
    return view._replace(tops=bytes(tops), bottoms=bytes(bottoms))


def _spare(card: int) -> str:
    return f"nothing needs {NAMES[card]} on the table"


def _why_draw(view: View, table: Table) -> str:
    if not view.waste or not (ways := taking(table, view.waste[-1])):
        return "no other move gains anything now"
    if all(step.empties for _, step in ways):
        return f"a column is worth more kept free than spent on {NAMES[view.waste[-1]]}"
    return f"{NAMES[view.waste[-1]]} is better left in the waste for now"


def _reason(view: View, move: Move, card: int, waste: bytes) -> str:
    """`card` is the next that the plan plays for good, and `waste` is what the plan leaves."""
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
