"""Looking for a win with the stock in view: the best few positions are kept after each draw."""

from collections import Counter
from collections.abc import Callable
from operator import itemgetter

from busyaces.game.cards import rank_of
from busyaces.solver import suits
from busyaces.solver.ending import best_ending
from busyaces.solver.loose import LooseGame
from busyaces.solver.network import ONE
from busyaces.solver.outlook import Outlook
from busyaces.solver.tables import Position, Table, empties_of
from busyaces.solver.time_budget import TimeBudget
from busyaces.solver.turn import Line, stops, unrolled

_TABLES_A_WASTE = 2  # More would fill the beam with lines that all fail together.
_ENDING_POSITIONS = 500
_HOPELESS = 4 * ONE


def _greedy(waste: bytes) -> Callable[[Table], int]:
    """Lifts every card that it can, but spends no column on a jack, a queen or a king alone."""
    buried = sum([20 - rank_of(card) for card in waste])
    return lambda table: 10 * empties_of(table) - buried


def beam(
    start: Position, loose: LooseGame, width: int, budget: TimeBudget
) -> list[Position] | None:
    """A line of positions that ends with stock and waste empty, if one is found.

    The expert's network ranks the positions. Width 0 is a plain greedy line, which wins four
    deals in five far sooner. Wider than 1, it pays to ask the loose game about each.
    """
    stock = loose.stock
    alive = loose.can_win if width > 1 else loose.is_in_time
    lines: list[Line] = [(start, None)]
    for drawn in range(len(stock)):
        suits.trim()
        outlook = Outlook(loose.deadlines.seen[drawn], len(stock) - drawn, start[0][0].soft)
        found: list[tuple[int, Line]] = []
        for line in lines:
            budget.check(30)
            found += stops(line, outlook.judge if width else _greedy, 2, 1, _HOPELESS)
        found.sort(key=itemgetter(0), reverse=True)
        kept: dict[Position, Line] = {}
        wastes: Counter[bytes] = Counter()
        for _, line in found:
            table, waste = line[0]
            waste += stock[drawn : drawn + 1]
            if (
                wastes[waste] < _TABLES_A_WASTE
                and (table, waste) not in kept
                and alive(drawn + 1, waste)
            ):
                wastes[waste] += 1
                kept[table, waste] = (table, waste), line
                if len(kept) >= width:
                    break
        lines = list(kept.values())
        if not lines:
            return None
    seen: set[Position] = set()
    for line in lines:
        budget.check(30)
        if not (end := best_ending(line, _ENDING_POSITIONS, seen))[0][1]:
            return unrolled(end)
    return None
