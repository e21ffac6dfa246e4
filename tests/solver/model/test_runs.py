import pytest

from busyaces.solver.model.runs import shifted, shortest_route
from busyaces.solver.model.suits import NEVER, shared_suit
from busyaces.solver.shortest.move_costs import moves_to_carry


@pytest.mark.parametrize("empties", range(4))
@pytest.mark.parametrize("count", range(1, 10))
def test_joining_a_run_takes_the_columns_and_moves_that_the_searches_reckon(count, empties):
    runs, joined = ((3, count + 2), (count + 3, 13)), ((3, 13),)
    way = shortest_route(runs, joined, 2 + empties, False)
    assert (
        (way is not None)
        == (shared_suit(0, 0, runs, False).empties_to_join <= empties)
        == (count <= 2**empties)
    )
    # The column that a run of eight has left lets it save two moves more.
    saved = 2 if way and count == 8 else 0
    assert (len(way) if way else NEVER) == moves_to_carry(count, empties) - saved
    for shift in way or ():
        runs = shifted(runs, shift)
        assert len(runs) <= 2 + empties
    assert way is None or runs == joined


def test_in_soft_a_run_moves_at_once():
    assert shortest_route(((3, 9), (10, 13)), ((3, 13),), 2, True) == (((3, 9), 7, (10, 13)),)


def test_a_run_moves_with_no_empty_column_if_its_cards_have_other_holders():
    assert len(shortest_route(((4, 5), (5, 8), (6, 6)), ((4, 8), (5, 6)), 3, False)) == 2
