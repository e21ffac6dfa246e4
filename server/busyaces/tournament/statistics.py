"""Intervals and tests for a number of deals that was fixed beforehand. Intervals are at 95%."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from math import atan, cos, exp, fsum, lgamma, log, pi, sin, sqrt
from statistics import NormalDist
from typing import NamedTuple

SIGNIFICANCE_LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2)

# More degrees of freedom would narrow an interval by a thousandth at most, and take longer.
_MAX_DEGREES = 1000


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


def paired_t(differences: Counter[int], widest: int) -> tuple[Estimate, float]:
    """The mean difference with Student's interval, and the two-sided p-value of a mean of zero.

    `differences` counts the deals with each difference, and none can be wider than `widest`.
    """
    deals = differences.total()
    mean = sum(x * times for x, times in differences.items()) / deals
    if deals == 1:
        return Estimate(mean, -widest, widest), 1.0
    squares = fsum((x - mean) ** 2 * times for x, times in differences.items())
    error = sqrt(squares / (deals - 1) / deals)
    degrees = min(deals - 1, _MAX_DEGREES)
    half_width = _critical_t(degrees) * error
    # A few like differences give a huge t. But between equals, k differences all have the same
    # sign once in 2 ** (k - 1) times, so no p-value can honestly be smaller than that.
    least_p = min(1.0, 2.0 ** (1 - (deals - differences[0])))
    p = max(least_p, _t_tails(abs(mean) / error, degrees) if error else 0)
    return Estimate(mean, max(-widest, mean - half_width), min(widest, mean + half_width)), p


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


def _t_tails(t: float, degrees: int) -> float:
    """The chance that Student's t is further than `t` from zero, by its finite series."""
    angle = atan(t / sqrt(degrees))
    is_odd = degrees % 2
    term, total = cos(angle) if is_odd else 1.0, 0.0
    for power in range(is_odd, degrees - 1, 2):
        total += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    within = 2 / pi * (angle + sin(angle) * total) if is_odd else sin(angle) * total
    return max(0.0, 1 - within)


@cache
def _critical_t(degrees: int) -> float:
    return boundary(lambda t: _t_tails(t, degrees) < SIGNIFICANCE_LEVEL, 0, 13)
