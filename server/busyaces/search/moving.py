"""From the steps that a search chose to the moves that a player makes.

A search joins runs whenever it can. A player need not, so runs are joined here only when the
next step would otherwise come out differently.
"""

from collections.abc import Iterable
from itertools import pairwise

from busyaces.game.cards import NONE
from busyaces.game.moves import BETWEEN, COLUMNS, DRAW, FOUNDATION, WASTE, Move
from busyaces.game.rules import Game
from busyaces.game.view import View
from busyaces.search.runs import Run, Shift, adding, route, without
from busyaces.search.suits import Step, suit
from busyaces.search.tables import Position, Table, empties_of, onward, settled, table_of


def column_of(view: View, index: int, run: Run | None, other_than: int = 0) -> int:
    """The first column that holds a run of that suit, or for None the first empty one."""
    ends = (16 * index + run[0], 16 * index + run[1]) if run else (NONE, NONE)
    return next(c for c in COLUMNS if (view.tops[c], view.bottoms[c]) == ends and c != other_than)


def shift_move(view: View, index: int, shift: Shift) -> Move:
    run, count, onto = shift
    return BETWEEN[column_of(view, index, run)][column_of(view, index, onto)][count - 1]


def spare_move(view: View, table: Table) -> Move | None:
    """A move from a column to a foundation that cannot be regretted."""
    for index, part in enumerate(table):
        if part.runs and part.runs[0][0] <= part.low + 2:
            for run in part.runs:
                if part.is_spare(run[0]):
                    return BETWEEN[column_of(view, index, run)][FOUNDATION][0]
    return None


def next_move(view: View, table: Table, before: Position, after: Position) -> Move:
    """The next move on the way between two positions that are one step apart.

    `table` is the view's own, which has no spare card on it and settles to `before`.
    """
    index, step = next((i, step) for reached, i, step in onward(before) if reached == after)
    if step.rank and (move := _at_once(view, table, index, step, after[0])):
        return move
    goals = [part.runs for part in before[0]]
    goals[index] = step.runs
    empties = empties_of(table)
    # The step's own suit may spread out, so the others make room first.
    others = [i for i in range(4) if i != index]
    own_first = table[index].columns > len(step.runs) and not step.empties
    for i in [index, *others] if own_first else [*others, index]:
        part = table[i]
        if way := route(part.runs, goals[i], part.columns + empties, part.soft):
            return shift_move(view, i, way[0])
    # Two suits each wait for a column from the other, so only part of a route is open.
    for i, part in enumerate(table):
        goal, room = part, part.columns + empties
        while goal.asks <= room - goal.columns:
            goal = goal.joined
        if way := route(part.runs, goal.runs, room, part.soft):
            return shift_move(view, i, way[0])
    raise AssertionError("a step that the search took cannot be played")


def _at_once(view: View, table: Table, index: int, step: Step, goal: Table) -> Move | None:
    """The step's card played as the columns lie, if the table then settles as planned."""
    part, rank = table[index], step.rank
    ends: list[Run | None]
    if step.source:
        ends = [run for run in part.runs if run[0] == rank]
    elif step.up:
        ends = [None]
    else:
        ends = [run for run in part.runs if run[0] == rank + 1]
        ends += [None] * (empties_of(table) > 0)
    for run in ends:
        if step.up:
            changed = part.raised(rank, without(part.runs, run) if run else part.runs)
        else:
            changed = suit(part.high, part.low, adding(part.runs, (rank, rank), run), part.soft)
        if settled((*table[:index], changed, *table[index + 1 :])) == goal:
            if step.up:
                return BETWEEN[column_of(view, index, run) if run else WASTE][FOUNDATION][0]
            return BETWEEN[WASTE][column_of(view, index, run)][0]
    return None


def moves_along(game: Game, line: Iterable[Position]) -> list[Move]:
    """The moves that take a game through a line of positions, which starts at its own."""
    game = game.copy()
    start = game.n
    for before, after in pairwise(line):
        if len(after[1]) > len(before[1]):
            game.advance([DRAW])
            continue
        while True:
            view = game.view()
            table = table_of(view)
            if not (move := spare_move(view, table)):
                if (settled(table), view.waste) == after:
                    break
                move = next_move(view, table, before, after)
            game.advance([move])
    while move := spare_move(view := game.view(), table_of(view)):
        game.advance([move])
    return game.history[start:]
