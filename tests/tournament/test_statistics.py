import random
from collections import Counter
from fractions import Fraction
from math import comb, sqrt
from statistics import stdev

import pytest

from busyaces.tournament.statistics import (
    holm,
    mcnemar,
    mean_difference,
    win_rate,
    win_rate_difference,
)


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


@pytest.mark.parametrize(("ups", "downs"), [(0, 10), (2, 18), (40, 60), (5, 295)])
def test_two_extremes_get_the_exact_binomial_interval_and_test(ups, downs):
    estimate, p = mean_difference(Counter({104: ups, -104: downs}), 104)
    deals, rate = ups + downs, (estimate.high + 104) / 208
    as_few = sum(comb(deals, k) * rate**k * (1 - rate) ** (deals - k) for k in range(ups + 1))
    assert as_few == pytest.approx(0.025, rel=0.05)
    assert p == pytest.approx(mcnemar(ups, downs), rel=0.1)


def test_on_many_deals_the_interval_is_hardly_wider_than_the_normal_one():
    values = [i % 101 - 50 for i in range(10_100)]
    estimate, _ = mean_difference(Counter(values), 104)
    assert 1.96 < estimate.high / (stdev(values) / sqrt(len(values))) < 2.02


@pytest.mark.parametrize("deals", [50, 100, 200, 500])
@pytest.mark.parametrize(("usual", "rare", "widest"), [(-5, 245, 604), (-2, 98, 104)])
def test_a_rare_large_loss_that_balances_small_gains_is_no_difference(deals, usual, rare, widest):
    dice = random.Random(deals)

    def difference():
        return min(widest, round(dice.gauss(rare if dice.random() < 0.02 else usual, -2 * usual)))

    runs = [Counter(difference() for _ in range(deals)) for _ in range(100)]
    assert sum(mean_difference(run, widest)[1] < 0.05 for run in runs) <= 5


def test_the_mean_test_and_its_interval_agree():
    for lead in range(-40, 41, 4):
        estimate, p = mean_difference(Counter({50: 50 + lead, -50: 50 - lead}), 104)
        assert (p < 0.05) == (not estimate.low <= 0 <= estimate.high)


def test_equal_scores_leave_room_for_a_deal_that_was_not_seen():
    estimate, p = mean_difference(Counter({0: 30}), 104)
    unseen = 104 * (1 - 0.025 ** (1 / 30))
    assert (*estimate, p) == pytest.approx((0, -unseen, unseen, 1), rel=0.02)


@pytest.mark.parametrize("value", [-104, -3, 0, 3, 104])
@pytest.mark.parametrize("deals", [1, 2, 1_000_000])
def test_differences_with_no_spread(value, deals):
    estimate, p = mean_difference(Counter({value: deals}), 104)
    assert -104 <= estimate.low <= value <= estimate.high <= 104
    assert (p < 0.05) == (value != 0 and deals > 2)


def test_holm_multiplies_by_the_tests_that_are_left_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03], 3) == pytest.approx([0.06, 0.03, 0.06])
    assert holm([0.2, 0.01], 10) == pytest.approx([1, 0.1])
