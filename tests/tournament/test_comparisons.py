import random

import pytest

from busyaces.tournament.comparisons import Measure, PlayerDeals, compare_all, compare_sequentially


def player(name, wins, moves=300):
    """Each lost deal has a score of 20."""
    scores = [104 if won else 20 for won in wins]
    return PlayerDeals(name, wins, scores, [moves if won else 584 for won in wins])


ADA = player("ada", [1] * 7 + [0] * 193)
BOB = player("bob", [0] * 200)


def test_a_pair_is_compared_by_wins_score_and_cost():
    (pair,) = compare_all([BOB, ADA], Measure.WINS, 2)
    assert (pair.better, pair.only_first, pair.only_second) == ("ada", 0, 7)
    assert pair.conclusion() == "ada wins clearly more often than bob after 200 deals."
    assert pair.wins.p == pair.wins.corrected_p == pytest.approx(2 / 2**7)
    assert pair.score.text(Measure.SCORE) == "-2.9 cards a deal (-6.1 to -0.2)"
    assert pair.cost.difference == pytest.approx(7 * 284 / 200)


def test_the_same_lead_is_not_clear_between_the_two_picked_from_a_field():
    (pair,) = compare_all([ADA, BOB], Measure.WINS, 5)
    assert pair.wins.corrected_p == pytest.approx(10 * pair.wins.p)
    assert pair.conclusion() == "There is no clear difference after 200 deals."


def test_the_conclusion_denies_no_difference_that_the_figures_show():
    crashing = PlayerDeals("crashing", [0] * 200, [0] * 200, [604] * 200)
    lead = "There is no clear difference in win rate after 200 deals, but bob leads on score"
    (fixed,) = compare_all([crashing, BOB], Measure.WINS, 2)
    assert fixed.conclusion() == f"{lead} and cost."
    assert compare_sequentially(crashing, BOB, Measure.WINS, 0.001).conclusion().startswith(lead)


def test_players_with_the_same_results_are_called_level():
    (pair,) = compare_all([ADA, ADA._replace(player="twin")], Measure.WINS, 2)
    assert pair.conclusion().endswith(" deals. Their wins, scores and costs are exactly level.")


def test_among_many_equals_any_false_finding_is_rare():
    dice = random.Random(1)
    uncorrected = corrected = 0
    for _ in range(300):
        field = [player(name, dice.choices((0, 1), k=60)) for name in "abcdef"]
        pairs = compare_all(field, Measure.WINS, 6)
        uncorrected += any(pair.wins.p < 0.05 for pair in pairs)
        corrected += any(pair.better for pair in pairs)
    assert corrected / 300 <= 0.05
    assert uncorrected / 300 > 0.2


def test_among_many_of_equal_cost_any_false_finding_is_rare():
    """The bold win in 5 moves fewer than the careful, and pay it all back in 2% of deals."""
    dice = random.Random(1)

    def costing(name, usual, rare):
        costs = [rare if dice.random() < 0.02 else usual for _ in range(100)]
        return PlayerDeals(name, [1] * 100, [104] * 100, costs)

    findings = 0
    for _ in range(100):
        field = [costing(name, 330, 580) for name in "ab"]
        field += [costing(name, 335, 335) for name in "cd"]
        findings += any(pair.better for pair in compare_all(field, Measure.COST, 4))
    assert findings <= 5


def test_cost_tells_apart_two_who_win_everything():
    slow, quick = player("slow", [1] * 60, 340), player("quick", [1] * 60, 250)
    assert compare_all([slow, quick], Measure.WINS, 2)[0].better is None
    for pair in (
        *compare_all([slow, quick], Measure.COST, 2),
        compare_sequentially(quick, slow, Measure.COST, 5),
    ):
        assert pair.conclusion() == "quick has a clearly lower cost than slow after 60 deals."


def test_a_sequential_comparison_has_wider_intervals_and_no_p_values():
    (fixed,) = compare_all([ADA, BOB], Measure.WINS, 2)
    pair = compare_sequentially(ADA, BOB, Measure.WINS, 0.1)
    for measure in Measure:
        assert (pair.on(measure).p, pair.on(measure).corrected_p) == (None, None)
        assert pair.on(measure).high > fixed.on(measure).high
    assert pair.conclusion() == "Win rates are within the margin of 10 points after 200 deals."
