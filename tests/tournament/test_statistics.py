import random
from collections import Counter
from fractions import Fraction
from math import comb, sqrt
from statistics import stdev

import pytest

from busyaces.tournament.statistics import holm, mcnemar, paired_t, win_rate, win_rate_difference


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
        gap = win_rate_difference(*map(deals.count, range(3)), 100)
        held += gap.low <= chances[1] - chances[2] <= gap.high
    assert 0.935 < held / 2000 < 0.975


def test_pairing_narrows_the_interval():
    together = win_rate_difference(95, 5, 0, 200)
    apart = win_rate_difference(48, 52, 47, 200)
    assert together.value == pytest.approx(apart.value)
    assert together.high - together.low < (apart.high - apart.low) / 3


def test_students_own_data_on_two_sleeping_drugs():
    tenths_of_an_hour = Counter([12, 24, 13, 13, 0, 10, 18, 8, 46, 14])
    estimate, p = paired_t(tenths_of_an_hour, 100)
    assert estimate == pytest.approx((15.8, 7.001142, 24.598858))
    assert p == 2 / 2**9  # The t-test says 0.0028, but nine like signs come up this often.


@pytest.mark.parametrize(("deals", "t"), [(2, 12.7062), (3, 4.3027), (11, 2.2281), (5000, 1.9623)])
def test_the_t_interval_is_as_wide_as_printed_tables_say(deals, t):
    values = [i % 7 for i in range(deals)]
    estimate, _ = paired_t(Counter(values), 100)
    error = stdev(values) / sqrt(deals)
    assert (estimate.high - estimate.value) / error == pytest.approx(t, abs=1e-4)


def test_the_t_test_and_its_interval_agree():
    estimate, p = paired_t(Counter({1: 60, -1: 40}), 104)
    assert p == pytest.approx(0.0449, abs=1e-4)
    assert 0 < estimate.low < 0.01


@pytest.mark.parametrize(("values", "p"), [([5], 1), ([5, 5], 0.5), ([0] * 9, 1), ([3] * 2000, 0)])
def test_differences_with_no_spread(values, p):
    assert paired_t(Counter(values), 104)[1] == p


def test_holm_multiplies_by_the_tests_that_are_left_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03], 3) == pytest.approx([0.06, 0.03, 0.06])
    assert holm([0.2, 0.01], 10) == pytest.approx([1, 0.1])
