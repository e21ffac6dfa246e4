"""Turning the steps that a search chose into the moves that a player makes.

A search joins runs whenever it can. That would waste a player's moves, so runs are joined here only
when the next step would otherwise have a different result.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise

from busyaces.game.cards import NONE
from busyaces.game.moves import BETWEEN, COLUMNS, DRAW, FOUNDATION, WASTE, Move
from busyaces.game.rules import Game
from busyaces.game.view import View
from busyaces.solver.model.board import (
    Board,
    SearchPosition,
    board_of,
    canonical,
    empty_columns,
    next_join,
    settled,
    successors,
    with_suit,
)
from busyaces.solver.model.runs import Run, Runs, Shift, add_cards, remove_cards, shortest_route
from busyaces.solver.model.suits import Step, shared_suit


def column_of(view: View, index: int, run: Run | None) -> int:
    """The first column that holds this run of suit `index`, or the first empty one for None."""
    ends = (16 * index + run[0], 16 * index + run[1]) if run else (NONE, NONE)
    return next(c for c in COLUMNS if (view.tops[c], view.bottoms[c]) == ends)


def shift_move(view: View, index: int, shift: Shift) -> Move:
    run, count, onto = shift
    return BETWEEN[column_of(view, index, run)][column_of(view, index, onto)][count - 1]


def spare_move(view: View, board: Board) -> Move | None:
    """A move that puts a spare card up from a column, if there is one."""
    for index, suit in enumerate(board):
        if suit.runs and suit.runs[0][0] <= suit.low + 2:
            for run in suit.runs:
                if suit.is_spare(run[0]):
                    return BETWEEN[column_of(view, index, run)][FOUNDATION][0]
    return None


def step_between(before: SearchPosition, after: SearchPosition) -> tuple[int, Step]:
    """The step that leads from one position to the next, with its suit's index."""
    # Compare states and not objects, because `trim_cache` may have run since the search.
    states = [suit.state for suit in after[0]]
    return next(
        (index, step)
        for (board, waste), index, step in successors(before)
        if waste == after[1] and [suit.state for suit in board] == states
    )


def next_move_toward(
    view: View, board: Board, before: Board, index: int, step: Step
) -> Move | None:
    """The next move toward playing a step's card, or None if no way is found.

    `board` is the view's own board. The step starts from `before`, which moves between columns can
    reach from it.
    """
    goal = canonical(with_suit(before, index, step.after))
    if move := _direct_move(view, board, index, step, lambda after: canonical(after) == goal):
        return move
    goals = [suit.runs for suit in before]
    goals[index] = step.runs
    empties = empty_columns(board)
    # A suit that needs more columns to uncover a card goes last, when the others have made room.
    spreading = index if len(step.runs) > before[index].columns else None
    for i in sorted(range(4), key=lambda i: i == spreading):
        suit = board[i]
        if route := shortest_route(suit.runs, goals[i], suit.columns + empties, suit.soft):
            return shift_move(view, i, route[0])
    # Each suit needs columns that another holds, so free some by joining the runs that can be.
    for i, suit in enumerate(board):
        joined, max_columns = suit, suit.columns + empties
        while joined.empties_to_join <= max_columns - joined.columns:
            joined = joined.joined
        if route := shortest_route(suit.runs, joined.runs, max_columns, suit.soft):
            return shift_move(view, i, route[0])
    return None


def _direct_move(
    view: View, board: Board, index: int, step: Step, is_acceptable: Callable[[Board], bool]
) -> Move | None:
    """The move that plays the step's card with no rearranging, if its result is acceptable."""
    suit, rank = board[index], step.rank
    ends: list[Run | None]
    if step.source:
        ends = [run for run in suit.runs if run[0] == rank]
    elif step.up:
        ends = [None]
    else:
        ends = [run for run in suit.runs if run[0] == rank + 1]
        ends += [None] * (empty_columns(board) > 0)
    for run in ends:
        if step.up:
            changed = suit.with_card_up(rank, remove_cards(suit.runs, run) if run else suit.runs)
        else:
            changed = shared_suit(
                suit.high, suit.low, add_cards(suit.runs, (rank, rank), run), suit.soft
            )
        if is_acceptable(settled((*board[:index], changed, *board[index + 1 :]))):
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
    while move := spare_move(view := game.view(), board_of(view)):
        game.advance([move])


def _arrange(game: Game, index: int, runs: Runs) -> None:
    board = board_of(game.view())
    suit = board[index]
    route = shortest_route(suit.runs, runs, suit.columns + empty_columns(board), suit.soft)
    assert route is not None
    for shift in route:
        game.advance([shift_move(game.view(), index, shift)])


def play_path(game: Game, path: Iterable[SearchPosition]) -> None:
    """Play a game through a path of settled positions, the first of which is the game's own."""
    play_spare(game)
    for before, after in pairwise(path):
        if len(after[1]) > len(before[1]):
            game.advance([DRAW])
            continue
        index, step = step_between(before, after)
        while True:
            board = board_of(view := game.view())
            if step.rank and (move := _direct_move(view, board, index, step, after[0].__eq__)):
                game.advance([move])
                if step.up:
                    play_spare(game)
                break
            if (joining := next_join(board)) is None:
                play_step(game, index, step)
                break
            _arrange(game, joining, board[joining].joined.runs)
