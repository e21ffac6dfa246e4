import random
from fractions import Fraction
from math import comb, sqrt

import pytest

from busyaces.tournament.statistics import Comparison, mcnemar, win_rate


@pytest.mark.parametrize(("wins", "deals"), [(1, 29), (15, 148), (81, 263), (999, 1000)])
def test_wilsons_ends_are_the_rates_that_a_score_test_just_rejects(wins, deals):
    rate = win_rate(wins, deals)
    for end, z in ((rate.low, 1.959964), (rate.high, -1.959964)):
        assert (wins / deals - end) / sqrt(end * (1 - end) / deals) == pytest.approx(z)


def test_no_wins_and_all_wins_still_have_width():
    assert win_rate(0, 20) == pytest.approx((0, 0, 0.16113), abs=1e-5)
    assert win_rate(20, 20) == pytest.approx((1, 0.83887, 1), abs=1e-5)


@pytest.mark.parametrize(("a", "b"), [(0, 0), (0, 5), (6, 0), (2, 12), (7, 7), (480, 560)])
def test_mcnemar_is_the_exact_binomial_tail(a, b):
    tail = Fraction(sum(comb(a + b, k) for k in range(min(a, b) + 1)), 2 ** (a + b))
    assert mcnemar(a, b) == pytest.approx(min(1, 2 * tail))


@pytest.mark.parametrize("chances", [(0.3, 0.1, 0.05, 0.55), (0.02, 0.3, 0.01, 0.67)])
def test_the_paired_interval_holds_the_truth_95_times_in_100(chances):
    dice = random.Random(1)
    held = 0
    for _ in range(2000):
        deals = dice.choices(range(4), chances, k=100)
        gap = Comparison("a", "b", *map(deals.count, range(3)), 100).difference
        held += gap.low <= chances[1] - chances[2] <= gap.high
    assert 0.935 < held / 2000 < 0.975


def test_pairing_narrows_the_interval():
    together = Comparison("a", "b", 95, 5, 0, 200).difference
    apart = Comparison("a", "b", 48, 52, 47, 200).difference
    assert together.value == pytest.approx(apart.value)
    assert together.high - together.low < (apart.high - apart.low) / 3


def test_the_conclusion_is_a_plain_sentence():
    won = {"ada": {1, 2, 3, 4, 5, 6, 7}, "bob": {7}, "cy": {6, 7}}
    assert Comparison.of("ada", "cy", won, 200).conclusion() == (
        "There is no clear difference after 200 deals."
    )
    assert Comparison.of("bob", "ada", won, 200).conclusion() == (
        "ada wins clearly more often than bob after 200 deals."
    )
