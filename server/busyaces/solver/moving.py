"""From the steps that a search chose to the moves that a player makes.

A search joins runs whenever it can. A player need not, so runs are joined here only when the
next step would otherwise come out differently.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise

from busyaces.game.cards import NONE
from busyaces.game.moves import BETWEEN, COLUMNS, DRAW, FOUNDATION, WASTE, Move
from busyaces.game.rules import Game
from busyaces.game.view import View
from busyaces.solver.runs import Run, Runs, Shift, adding, route, without
from busyaces.solver.suits import Step, suit
from busyaces.solver.tables import (
    Position,
    Table,
    empties_of,
    next_join,
    onward,
    replaced,
    settled,
    standard,
    table_of,
)


def column_of(view: View, index: int, run: Run | None) -> int:
    """The first column that holds a run of that suit, or for None the first empty one."""
    ends = (16 * index + run[0], 16 * index + run[1]) if run else (NONE, NONE)
    return next(c for c in COLUMNS if (view.tops[c], view.bottoms[c]) == ends)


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


def step_between(before: Position, after: Position) -> tuple[int, Step]:
    states = [part.state for part in after[0]]  # As `trim` may have run since the search.
    return next(
        (index, step)
        for (table, waste), index, step in onward(before)
        if waste == after[1] and [part.state for part in table] == states
    )


def toward(view: View, table: Table, before: Table, index: int, step: Step) -> Move | None:
    """The next move toward playing a step's card, from the view alone. None if it finds no way.

    `table` is the view's own, and moves between columns can turn it into `before`.
    """
    goal = standard(replaced(before, index, step.after))
    if move := _at_once(view, table, index, step, lambda after: standard(after) == goal):
        return move
    goals = [part.runs for part in before]
    goals[index] = step.runs
    empties = empties_of(table)
    # A suit that spreads out to bare a card goes last, when the others have made room.
    spreading = index if len(step.runs) > before[index].columns else None
    for i in sorted(range(4), key=lambda i: i == spreading):
        part = table[i]
        if way := route(part.runs, goals[i], part.columns + empties, part.soft):
            return shift_move(view, i, way[0])
    # Suits wait for columns from each other, so only a part of some route is open.
    for i, part in enumerate(table):
        joined, room = part, part.columns + empties
        while joined.asks <= room - joined.columns:
            joined = joined.joined
        if way := route(part.runs, joined.runs, room, part.soft):
            return shift_move(view, i, way[0])
    return None


def _at_once(
    view: View, table: Table, index: int, step: Step, will_do: Callable[[Table], bool]
) -> Move | None:
    """The step's card played as the columns lie, if the table that this settles to will do."""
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
        if will_do(settled((*table[:index], changed, *table[index + 1 :]))):
            return _card_move(view, index, step.up, run)
    return None


def _card_move(view: View, index: int, up: bool, run: Run | None) -> Move:
    if up:
        return BETWEEN[column_of(view, index, run) if run else WASTE][FOUNDATION][0]
    return BETWEEN[WASTE][column_of(view, index, run)][0]


def play_step(game: Game, index: int, step: Step) -> None:
    """Make every move of a step, and put up the cards that it leaves spare."""
    _arrange(game, index, step.runs)
    if step.rank:
        game.advance([_card_move(game.view(), index, step.up, step.source or step.target)])
        play_spare(game)


def play_spare(game: Game) -> None:
    while move := spare_move(view := game.view(), table_of(view)):
        game.advance([move])


def _arrange(game: Game, index: int, runs: Runs) -> None:
    table = table_of(game.view())
    part = table[index]
    way = route(part.runs, runs, part.columns + empties_of(table), part.soft)
    assert way is not None
    for shift in way:
        game.advance([shift_move(game.view(), index, shift)])


def play_line(game: Game, line: Iterable[Position]) -> None:
    """Take a game through a line of settled positions, which starts at its own."""
    play_spare(game)
    for before, after in pairwise(line):
        if len(after[1]) > len(before[1]):
            game.advance([DRAW])
            continue
        index, step = step_between(before, after)
        while True:
            table = table_of(view := game.view())
            if step.rank and (move := _at_once(view, table, index, step, after[0].__eq__)):
                game.advance([move])
                if step.up:
                    play_spare(game)
                break
            if (joining := next_join(table)) is None:
                play_step(game, index, step)
                break
            _arrange(game, joining, table[joining].joined.runs)
