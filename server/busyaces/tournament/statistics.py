"""Win rates, and comparisons of two players. All confidence intervals are at 95%."""

from collections.abc import Set
from math import exp, fsum, lgamma, log, sqrt
from statistics import NormalDist
from typing import NamedTuple

from busyaces.text import counted

_SIGNIFICANCE_LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - _SIGNIFICANCE_LEVEL / 2)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def as_rate(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%})"

    def as_points(self) -> str:
        return f"{100 * self.value:+.1f} points ({100 * self.low:+.1f} to {100 * self.high:+.1f})"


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


class Comparison(NamedTuple):
    """Two players on the same deals: how many both won, and how many each won alone."""

    first: str
    second: str
    both: int
    only_first: int
    only_second: int
    deals: int

    @classmethod
    def of(cls, first: str, second: str, won: dict[str, Set[int]], deals: int) -> "Comparison":
        both = len(won[first] & won[second])
        return cls(first, second, both, len(won[first]) - both, len(won[second]) - both, deals)

    @property
    def p(self) -> float:
        return mcnemar(self.only_first, self.only_second)

    @property
    def is_clear(self) -> bool:
        return self.p < _SIGNIFICANCE_LEVEL

    @property
    def difference(self) -> Estimate:
        """The first's win rate less the second's, with Newcombe's interval for paired data.

        That combines the two Wilson intervals, and allows for the correlation between the wins.
        """
        n, both = self.deals, self.both
        wins, rival_wins = both + self.only_first, both + self.only_second
        neither = n - wins - self.only_second
        covariance: float = both * neither - self.only_first * self.only_second
        if covariance > 0:
            covariance = max(covariance - n / 2, 0)  # This is the continuity correction.
        margins = wins * (n - wins) * rival_wins * (n - rival_wins)
        phi = covariance / sqrt(margins) if margins else 0

        def combined(x: float, y: float) -> float:
            return sqrt(max(0, x * x - 2 * phi * x * y + y * y))

        a, b = win_rate(wins, n), win_rate(rival_wins, n)
        gap = a.value - b.value
        return Estimate(
            gap,
            gap - combined(a.value - a.low, b.high - b.value),
            gap + combined(a.high - a.value, b.value - b.low),
        )

    def p_text(self) -> str:
        return "p < 0.0001" if (p := self.p) < 0.0001 else f"p = {p:.2g}"

    def conclusion(self) -> str:
        after = f"after {counted(self.deals, 'deal')}"
        if not self.is_clear:
            return f"There is no clear difference {after}."
        ahead = self.only_first > self.only_second
        better, worse = (self.first, self.second) if ahead else (self.second, self.first)
        return f"{better} wins clearly more often than {worse} {after}."
