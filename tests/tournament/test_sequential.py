import random
from collections import Counter

import pytest

from busyaces.tournament.sequential import SequentialTest, anytime_mean
from busyaces.tournament.statistics import mcnemar


def run(differences, widest, margin):
    """The test as it stands when it stops, and the differences that it took."""
    test, seen = SequentialTest(widest, margin), Counter()
    for difference in differences:
        test.add(difference)
        seen[difference] += 1
        if test.is_decided:
            break
    return test, seen


@pytest.mark.parametrize(
    ("values", "weights", "widest"),
    [((-1, 1), (1, 1), 1), ((-30, 270), (9, 1), 604)],
    ids=["wins", "costs: mostly shorter, but sometimes lost"],
)
def test_equal_bots_are_called_different_at_most_one_time_in_20(values, weights, widest):
    dice = random.Random(1)
    runs = [run(dice.choices(values, weights, k=150), widest, 0.02)[0] for _ in range(200)]
    assert sum(test.is_different for test in runs) <= 10


def test_the_fixed_test_would_fail_if_it_were_looked_at_after_every_deal():
    dice = random.Random(1)

    def ever_clear():
        split = [0, 0]
        for _ in range(150):
            split[dice.randrange(2)] += 1
            if mcnemar(*split) < 0.05:
                return True
        return False

    assert sum(ever_clear() for _ in range(100)) > 15


def test_a_better_bot_is_found_early_and_the_interval_then_just_leaves_out_zero():
    dice = random.Random(2)
    for _ in range(20):
        test, seen = run(dice.choices((1, 0, -1), (25, 70, 5), k=1000), 1, 0.02)
        assert test.is_different
        assert seen.total() < 300
        assert anytime_mean(seen, -1, 1).low > 0
        assert anytime_mean(seen - Counter([1]), -1, 1).low < 0


def test_identical_bots_stop_as_soon_as_the_interval_is_inside_the_margin():
    test, seen = run([0] * 1000, 1, 0.02)
    assert (test.is_within_margin, test.is_different) == (True, False)
    assert anytime_mean(seen, -1, 1).high < 0.02 < anytime_mean(seen - Counter([0]), -1, 1).high


def test_a_difference_far_beyond_the_margin_is_not_within_it():
    test = SequentialTest(1, 0.02)
    for _ in range(100):
        test.add(-1)
    assert (test.is_within_margin, test.is_different) == (False, True)


def test_an_interval_stays_between_the_least_and_the_most():
    assert anytime_mean(Counter({1: 1}), 0, 1)[::2] == (1, 1)
    assert anytime_mean(Counter({0: 50}), 0, 1)[:2] == (0, 0)
    assert 0.07 < anytime_mean(Counter({0: 50}), 0, 1).high < 0.15
