import pytest

from busyaces.solver.prices import carrying
from busyaces.solver.runs import route, shifted
from busyaces.solver.suits import NEVER, suit


@pytest.mark.parametrize("empties", range(4))
@pytest.mark.parametrize("count", range(1, 10))
def test_joining_a_run_takes_the_columns_and_moves_that_the_searches_reckon(count, empties):
    runs, joined = ((3, count + 2), (count + 3, 13)), ((3, 13),)
    way = route(runs, joined, 2 + empties, False)
    assert (way is not None) == (suit(0, 0, runs, False).asks <= empties) == (count <= 2**empties)
    # The column that a run of eight has left lets it save two moves more.
    saved = 2 if way and count == 8 else 0
    assert (len(way) if way else NEVER) == carrying(count, empties) - saved
    for shift in way or ():
        runs = shifted(runs, shift)
        assert len(runs) <= 2 + empties
    assert way is None or runs == joined


def test_in_soft_a_run_moves_at_once():
    assert route(((3, 9), (10, 13)), ((3, 13),), 2, True) == (((3, 9), 7, (10, 13)),)


def test_a_run_moves_with_no_empty_column_if_its_cards_have_other_holders():
    assert len(route(((4, 5), (5, 8), (6, 6)), ((4, 8), (5, 6)), 3, False)) == 2
