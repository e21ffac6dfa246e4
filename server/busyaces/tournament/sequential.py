"""Intervals and a test that stay valid however often you look at them, and whenever you stop.

They work by betting. A gambler starts with 1, and on each deal stakes a share of it against a
claimed mean, at odds that are fair if the claim is true. By Ville's inequality, the chance that a
fair game ever takes them to 20 is at most 5%. The interval is the claims that are not yet refuted.
"""

from collections import Counter
from functools import lru_cache
from math import exp, log
from operator import add

from busyaces.tournament.statistics import SIGNIFICANCE_LEVEL, Estimate, boundary

# The money is split evenly between these stakes, each on both sides. High stakes find a large
# difference soon, and low ones find a small difference in the end. Folders record where a run
# stopped, so other stakes would change the verdicts of finished runs.
_STAKES = (0.95, 0.75, 0.55, 0.4, 0.28, 0.2, 0.13, 0.08, 0.04, 0.01)
_GOAL = log(1 / SIGNIFICANCE_LEVEL)


class _Gambler:
    """Bets against the claim that values from `least` to `most` have this `mean`.

    Money is kept as logarithms, since it can grow or shrink past what a float holds.
    """

    def __init__(self, mean: float, least: int, most: int, tests: int = 1) -> None:
        self._goal = _GOAL + log(tests)
        self._mean, self._least, self._most = mean, least, most
        self._purses = [0.0] * (2 * len(_STAKES))

    def add(self, value: int, times: int = 1) -> None:
        gains = _gains(value - self._least, self._mean - self._least, self._most - self._least)
        if times != 1:
            gains = [times * gain for gain in gains]
        self._purses = list(map(add, self._purses, gains))

    @property
    def has_refuted(self) -> bool:
        if (richest := max(self._purses)) < self._goal:
            return False
        share = sum(exp(purse - richest) for purse in self._purses) / len(self._purses)
        return richest + log(share) >= self._goal


@lru_cache(maxsize=4096)
def _gains(value: int, mean: float, most: int) -> list[float]:
    """What each purse gains, for a value between 0 and `most`."""
    on_higher, on_lower = value / mean, (most - value) / (most - mean)
    return [log(1 - s + s * payout) for payout in (on_higher, on_lower) for s in _STAKES]


def anytime_mean(values: Counter[int], least: int, most: int) -> Estimate:
    """The mean of the counted values, with a 95% interval that holds after every deal at once."""

    def is_refuted(claim: float) -> bool:
        gambler = _Gambler(claim, least, most)
        for value, times in sorted(values.items()):
            gambler.add(value, times)
        return gambler.has_refuted

    # The gambler's money is convex in the claim, and is at most 1 at the observed mean.
    mean = sum(value * times for value, times in values.items()) / values.total()
    return Estimate(mean, boundary(is_refuted, mean, least), boundary(is_refuted, mean, most))


class SequentialTest:
    """Follows the interval of `anytime_mean` for a difference, at a small cost for each deal."""

    def __init__(self, widest: int, margin: float, tests: int = 1) -> None:
        """The 5% chance of a false difference is split evenly between that many `tests`."""
        self._margin = margin
        self._deals = self._total = 0
        self._against_equal = _Gambler(0, -widest, widest, tests)
        self._against_margins = [_Gambler(m, -widest, widest) for m in (-margin, margin)]

    def add(self, difference: int) -> None:
        self._deals += 1
        self._total += difference
        for gambler in (self._against_equal, *self._against_margins):
            gambler.add(difference)

    @property
    def is_different(self) -> bool:
        """For a single test, this is whether the interval leaves out zero."""
        return self._against_equal.has_refuted

    @property
    def is_within_margin(self) -> bool:
        """Whether the whole interval is nearer to zero than the margin."""
        return abs(self._total) < self._margin * self._deals and all(
            gambler.has_refuted for gambler in self._against_margins
        )

    @property
    def is_decided(self) -> bool:
        return self.is_different or self.is_within_margin
