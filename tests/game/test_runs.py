"""The single moves that carry a run, compared with a breadth-first search."""

import random
from collections import deque

import pytest

from busyaces.game.typed_moves.runs import single_moves
from busyaces.game.view import View
from tests.terminal.positions import table


def after(columns, move):
    """The rule for columns, written plainly. None if the move breaks it."""
    source, target = (int(end) - 1 for end in move.split("-"))
    if not columns[source] or (columns[target] and columns[target][-1] != columns[source][-1] + 1):
        return None
    changed = list(columns)
    changed[source], changed[target] = columns[source][:-1], columns[target] + columns[source][-1:]
    return tuple(changed)


def columns_of(view: View):
    ends = zip(view.tops[1:], view.bottoms[1:], strict=True)
    return tuple(tuple(range(bottom, top - 1, -1)) if top else () for top, bottom in ends)


def carried(columns, count):
    return (columns[0][:-count], columns[1] + columns[0][-count:], *columns[2:])


def shortest(columns, count):
    """By breadth-first search, moving only the run's own cards."""
    goal = carried(columns, count)
    fixed = [len(columns[0]) - count, *map(len, columns[1:])]
    seen, queue = {columns: 0}, deque([columns])
    while queue:
        now = queue.popleft()
        for source in (s for s in range(5) if len(now[s]) > fixed[s]):
            for target in range(5):
                then = after(now, f"{source + 1}-{target + 1}")
                if then and then not in seen:
                    seen[then] = seen[now] + 1
                    queue.append(then)
    return seen.get(goal)


def played(view, moves):
    columns = columns_of(view)
    for move in moves:
        columns = after(columns, move)
        assert columns, f"{move} is illegal in {moves}"
    return columns


def test_a_pair_goes_by_way_of_an_empty_column():
    assert single_moves(table("6H 5H", "7H", ""), 1, 2, 2) == ["1-3", "1-2", "3-2"]


def test_a_pair_goes_by_way_of_the_other_decks_card():
    assert single_moves(table("6H 5H", "7H", "6H"), 1, 2, 2) == ["1-3", "1-2", "3-2"]


def test_a_pair_cannot_move_without_room():
    assert single_moves(table("6H 5H", "7H"), 1, 2, 2) is None


@pytest.mark.parametrize(("empty", "possible"), [(2, False), (3, True), (10, True)])
def test_a_whole_suit(empty, possible):
    view = table(" ".join(rank + "H" for rank in "KQJT98765432A"), "", *[""] * empty)
    moves = single_moves(view, 1, 2, 13)
    assert bool(moves) == possible
    if moves:
        assert played(view, moves) == carried(columns_of(view), 13)


def test_small_runs_take_as_few_moves_as_plain_search_finds():
    chance = random.Random(1)
    for _ in range(150):
        size = chance.randint(2, 5)
        count = chance.randint(2, size)
        run = [f"{rank}H" for rank in range(size + 1, 1, -1)]
        spare = [chance.choice(["", "", "KS", card]) for card in chance.sample([*run, "QS"], 3)]
        view = table(" ".join(run), chance.choice(["", f"{count + 2}H"]), *spare)
        moves = single_moves(view, 1, 2, count)
        assert (moves and len(moves)) == shortest(columns_of(view), count), view.tableau()
        if moves:
            assert played(view, moves) == carried(columns_of(view), count)
