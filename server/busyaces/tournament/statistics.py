"""Intervals and tests for a number of deals that was fixed beforehand. Intervals are at 95%."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import erfc, exp, fsum, lgamma, log, log1p, sqrt
from statistics import NormalDist
from typing import NamedTuple

SIGNIFICANCE_LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def as_rate(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"


def win_rate(wins: int, deals: int) -> Estimate:
    """The win rate with Wilson's score interval, which stays accurate near 0% and 100%."""
    rate = wins / deals
    middle = (wins + _Z**2 / 2) / (deals + _Z**2)
    half_width = _Z * sqrt(wins * (1 - rate) + _Z**2 / 4) / (deals + _Z**2)
    return Estimate(
        rate, middle - half_width if wins else 0.0, middle + half_width if wins < deals else 1.0
    )


def mcnemar(only_first: int, only_second: int) -> float:
    """The two-sided p-value of the exact McNemar test, given the deals that each won alone.

    It is the chance that a fair coin would split those deals at least this unevenly.
    """
    n = only_first + only_second
    tail = fsum(
        exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * log(2))
        for k in range(min(only_first, only_second) + 1)
    )
    return min(1.0, 2 * tail)


def win_rate_difference(both: int, only_first: int, only_second: int, deals: int) -> Estimate:
    """The first's win rate less the second's, with Newcombe's interval for paired data.

    That combines the two Wilson intervals, and allows for the correlation between the wins.
    """
    wins, rival_wins = both + only_first, both + only_second
    neither = deals - wins - only_second
    covariance: float = both * neither - only_first * only_second
    if covariance > 0:
        covariance = max(covariance - deals / 2, 0)  # This is the continuity correction.
    margins = wins * (deals - wins) * rival_wins * (deals - rival_wins)
    phi = covariance / sqrt(margins) if margins else 0

    def combined(x: float, y: float) -> float:
        return sqrt(max(0, x * x - 2 * phi * x * y + y * y))

    a, b = win_rate(wins, deals), win_rate(rival_wins, deals)
    gap = a.value - b.value
    return Estimate(
        gap,
        gap - combined(a.value - a.low, b.high - b.value),
        gap + combined(a.high - a.value, b.value - b.low),
    )


def mean_difference(differences: Counter[int], widest: int) -> tuple[Estimate, float]:
    """The mean difference with Gaffke's interval, and the two-sided p-value of a mean of zero.

    `differences` counts the deals with each difference, and none can be wider than `widest`.
    Student's interval would not do: a rare lost deal can outweigh many small gains, and a sample
    that happens to lack one looks certain.
    """
    return _mean_difference(frozenset(differences.items()), widest)


@lru_cache(maxsize=512)  # On few deals, many pairs of a field have the same counts.
def _mean_difference(counts: frozenset[tuple[int, int]], widest: int) -> tuple[Estimate, float]:
    mean = sum(x * times for x, times in counts) / sum(times for _, times in counts)
    above = _UpperTail(Counter(dict(counts)), widest)
    below = _UpperTail(Counter({-x: times for x, times in counts}), widest)
    p = min(1.0, 2 * (above if mean < 0 else below).chance_of_zero())
    return Estimate(mean, 0 - below.bound(), above.bound()), p


class _UpperTail:
    """How high the true mean may be, by the method of Gaffke (2005).

    One more deal is added, with the highest value possible, and all the deals are given random
    weights that add up to 1. A mean is ruled out if the weighted mean seldom reaches it. Where
    the values are only the two extremes, this is the exact interval of Clopper and Pearson.

    The chances come from the saddlepoint approximation r*, and so need no dice. Each `tilt` from
    0 to 1 is the saddlepoint of one mean, and a higher tilt is that of a higher mean.
    """

    def __init__(self, values: Counter[int], most: int) -> None:
        self._most = most
        self._counts = [(x / most, n) for x, n in sorted((values + Counter([most])).items())]

    def bound(self) -> float:
        tilt = boundary(lambda tilt: self._chance(tilt) < SIGNIFICANCE_LEVEL / 2, 0, 1 - 1e-12)
        return self._most * self._mean(tilt)

    def chance_of_zero(self) -> float:
        return self._chance(boundary(lambda tilt: self._mean(tilt) >= 0, 0, 1 - 1e-12))

    def _mean(self, tilt: float) -> float:
        total = weights = 0.0
        for x, times in self._counts:
            weight = times / (1 - tilt * x)
            total += weight * x
            weights += weight
        return total / weights

    def _chance(self, tilt: float) -> float:
        """The chance that the weighted mean reaches the mean of this tilt, or a half if more."""
        mean = self._mean(tilt)
        saddlepoint = tilt / (1 - tilt * mean)
        logs = squares = 0.0
        for x, times in self._counts:
            step = saddlepoint * (x - mean)
            logs += times * log1p(-step)
            squares += times * (step / (1 - step)) ** 2
        if logs < 1e-6:
            return 0.5  # At the centre the formula divides zero by zero.
        r = sqrt(2 * logs)
        return min(0.5, erfc((r + log(sqrt(squares) / r) / r) / sqrt(2)) / 2)


def holm(p_values: Sequence[float], tests: int) -> list[float]:
    """Holm's correction: below 0.05, the chance of any false finding among them all is 5%.

    The p-values are some of a family of `tests`, and the others count as 1.
    """
    corrected = [1.0] * len(p_values)
    highest = 0.0
    for smaller, (p, index) in enumerate(sorted((p, i) for i, p in enumerate(p_values))):
        highest = max(highest, min(1.0, p * (tests - smaller)))
        corrected[index] = highest
    return corrected


def boundary(is_outside: Callable[[float], bool], inside: float, outside: float) -> float:
    """The point between the two at which `is_outside` turns true. Neither end is tried."""
    while abs(outside - inside) > 1e-9:
        middle = (inside + outside) / 2
        inside, outside = (inside, middle) if is_outside(middle) else (middle, outside)
    return outside
