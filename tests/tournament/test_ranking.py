from hypothesis import given
from hypothesis import strategies as st

from busyaces.tournament.choices import Kind, Rank
from busyaces.tournament.ranking import Totals, concealed, cost_of_game, rank, total_cost
from busyaces.tournament.settings import TournamentSettings

BY_MOVES = TournamentSettings(kind=Kind.BLIND, deals=2, rank=Rank.MOVES)


def totals_of(player, games):
    """Each game is its score and its moves."""
    won = [moves for score, moves in games if score == 104]
    score, moves = (sum(game[i] for game in games) for i in (0, 1))
    return Totals(player, len(games), len(won), score, moves, sum(min(n, 500) for n in won))


def test_what_a_deal_costs():
    games = [(True, 104, 247), (True, 104, 900), (False, 103, 5), (False, 0, 0)]
    assert [cost_of_game(*game) for game in games] == [247, 500, 501, 604]


@given(st.lists(st.tuples(st.sampled_from([0, 50, 103, 104]), st.integers(0, 999)), max_size=5))
def test_the_total_cost_is_the_sum_of_the_deals(games):
    each = [cost_of_game(score == 104, score, moves) for score, moves in games]
    assert total_cost(totals_of("ada", games), 5) == sum(each) + 604 * (5 - len(games))


def test_the_lowest_cost_ranks_first_even_with_fewer_wins():
    totals = [
        totals_of("slow", [(104, 450), (104, 450)]),
        totals_of("quick", [(104, 250), (100, 9)]),
        totals_of("level", [(104, 254), (104, 9999)]),
        totals_of("idle", []),
    ]
    assert [(s.rank, s.player, s.cost) for s in rank(BY_MOVES, totals)] == [
        (1, "level", 754),
        (1, "quick", 754),
        (3, "slow", 900),
        (4, "idle", 1208),
    ]
    assert [s.cost for s in concealed(BY_MOVES, totals, "quick")] == [None, None, 754, None]
