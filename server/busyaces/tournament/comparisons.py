"""Comparing players on the same deals, by wins, score and cost, and saying what that shows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, compress
from math import comb
from operator import sub
from typing import NamedTuple

from msgspec import Struct

from busyaces.game.cards import DECK_SIZE
from busyaces.text import Word, counted
from busyaces.tournament.ranking import MAX_WINNING_MOVES
from busyaces.tournament.sequential import SequentialTest, anytime_mean
from busyaces.tournament.statistics import (
    SIGNIFICANCE_LEVEL,
    holm,
    mcnemar,
    mean_difference,
    win_rate_difference,
)

# A test of a fixed size is exact, and so leaves a little of its 5% unspent. All other looks at the
# same run must fit into that, so they get a sequential test that is this many times stricter.
FURTHER_LOOKS = 5


class Measure(Word):
    WINS = "wins"
    SCORE = "score"
    COST = "cost"

    @property
    def most(self) -> int:
        """The most that one deal can count, and so the widest difference on it."""
        return {"wins": 1, "score": DECK_SIZE, "cost": MAX_WINNING_MOVES + DECK_SIZE}[self]

    @property
    def scale(self) -> int:
        """Win rates are shown in percentage points."""
        return 100 if self is Measure.WINS else 1

    @property
    def label(self) -> str:
        return "win rate" if self is Measure.WINS else self.value

    @property
    def unit(self) -> str:
        return {"wins": "points", "score": "cards a deal", "cost": "moves a deal"}[self]


class PlayerDeals(NamedTuple):
    """A player's figures on each deal that they finished, in the order of the deals."""

    player: str
    wins: Sequence[int]
    score: Sequence[int]
    cost: Sequence[int]
    deals: Sequence[int] = ()  # Their numbers, where players may differ in them.

    def on(self, measure: Measure) -> Sequence[int]:
        values: Sequence[int] = getattr(self, measure)
        return values

    def shared_with(self, other: "PlayerDeals") -> "PlayerDeals":
        """On the deals that both finished. One that is still to be played is not a loss."""
        if self.deals == other.deals:
            return self
        is_shared = list(map(set(other.deals).__contains__, self.deals))
        columns = (self.wins, self.score, self.cost, self.deals)
        return PlayerDeals(self.player, *(list(compress(each, is_shared)) for each in columns))


class Difference(Struct):
    """The first player's mean less the second's, with its 95% interval."""

    difference: float
    low: float
    high: float
    p: float | None = None  # A sequential test has no p-values.
    corrected_p: float | None = None

    @property
    def is_clear(self) -> bool:
        if self.corrected_p is None:
            return not self.low <= 0 <= self.high
        return self.corrected_p < SIGNIFICANCE_LEVEL

    def text(self, measure: Measure) -> str:
        value, low, high = (measure.scale * x for x in (self.difference, self.low, self.high))
        return f"{value:+.1f} {measure.unit} ({low:+.1f} to {high:+.1f})"

    def p_text(self) -> str:
        if (p := self.corrected_p) is None:
            return ""
        return "p < 0.0001" if p < 0.0001 else f"p = {p:.2g}"


class Comparison(Struct, kw_only=True):
    """Two players on the deals that both finished. This is an object of comparisons.json."""

    first: str
    second: str
    deals: int
    better: str | None = None
    measure: Measure  # The one that decides `better`.
    sequential: bool = False
    margin: float | None = None  # Of a sequential test, in the units of its `Difference`.
    within_margin: bool = False
    only_first: int  # The deals that the first won and the second did not.
    only_second: int
    wins: Difference
    score: Difference
    cost: Difference

    def on(self, measure: Measure) -> Difference:
        difference: Difference = getattr(self, measure)
        return difference

    @property
    def ahead(self) -> str:
        """Who leads on the deciding measure, clearly or not."""
        return self._ahead_on(self.measure)

    def _ahead_on(self, measure: Measure) -> str:
        is_higher = self.on(measure).difference > 0
        return self.second if is_higher == (measure is Measure.COST) else self.first

    def conclusion(self) -> str:
        after = f"after {counted(self.deals, 'deal')}"
        if self.better:
            worse = self.second if self.better == self.first else self.first
            if self.measure is Measure.COST:
                return f"{self.better} has a clearly lower cost than {worse} {after}."
            return f"{self.better} wins clearly more often than {worse} {after}."
        if self.margin and self.within_margin:
            margin = f"{self.margin * self.measure.scale:g} {self.measure.unit}"
            what = "Costs" if self.measure is Measure.COST else "Win rates"
            return f"{what} are within the margin of {margin} {after}."
        if leads := self._other_leads():
            return f"There is no clear difference in {self.measure.label} {after}, but {leads}."
        is_level = not any(self.on(measure).difference for measure in Measure)
        level = " Their wins, scores and costs are exactly level." if is_level else ""
        return f"There is no clear difference {after}.{level}"

    def _other_leads(self) -> str:
        """Who leads on the measures that do not decide, by more than chance would give."""
        leads: dict[str, list[str]] = {}
        for measure in Measure:
            if measure is not self.measure and self.on(measure).is_clear:
                leads.setdefault(self._ahead_on(measure), []).append(measure.label)
        return " and ".join(f"{who} leads on {' and '.join(on)}" for who, on in leads.items())


def paired(players: Sequence[PlayerDeals]) -> Iterator[tuple[PlayerDeals, PlayerDeals]]:
    """Each pair that has any deals in common, on those deals."""
    for first, second in combinations(players, 2):
        if (shared := first.shared_with(second)).wins:
            yield shared, second.shared_with(first)


def compare_all(leaders: Sequence[PlayerDeals], measure: Measure, field: int) -> list[Comparison]:
    """Compare every pair of the leaders of a field of that many players.

    The leaders were picked by these same results, so the correction is for all the field's pairs.
    """
    pairs = [_compare(first, second, measure) for first, second in paired(leaders)]
    for each in Measure:
        differences = [pair.on(each) for pair in pairs]
        corrected = holm([d.p or 0 for d in differences], comb(field, 2))
        for pair, difference, p in zip(pairs, differences, corrected, strict=True):
            difference.corrected_p = p
            if each is measure and difference.is_clear:
                pair.better = pair.ahead
    return pairs


def compare_sequentially(
    first: PlayerDeals, second: PlayerDeals, measure: Measure, margin: float, tests: int = 1
) -> Comparison:
    """Compare a pair on a number of deals that depended on the results, as one of `tests`."""
    test = SequentialTest(measure.most, margin, tests)
    for difference in map(sub, first.on(measure), second.on(measure)):
        test.add(difference)
    counts = [_differences(first, second, each) for each in Measure]
    wins, score, cost = (
        Difference(*anytime_mean(differences, -each.most, each.most))
        for each, differences in zip(Measure, counts, strict=True)
    )
    pair = Comparison(
        first=first.player,
        second=second.player,
        deals=len(first.wins),
        measure=measure,
        sequential=True,
        margin=margin,
        within_margin=test.is_within_margin,
        only_first=counts[0][1],
        only_second=counts[0][-1],
        wins=wins,
        score=score,
        cost=cost,
    )
    if test.is_different:
        pair.better = pair.ahead
    return pair


def _compare(first: PlayerDeals, second: PlayerDeals, measure: Measure) -> Comparison:
    def by_mean(each: Measure) -> Difference:
        estimate, p = mean_difference(_differences(first, second, each), each.most)
        return Difference(*estimate, p)

    deals = len(first.wins)
    split = _differences(first, second, Measure.WINS)
    wins = win_rate_difference(sum(first.wins) - split[1], split[1], split[-1], deals)
    return Comparison(
        first=first.player,
        second=second.player,
        deals=deals,
        measure=measure,
        only_first=split[1],
        only_second=split[-1],
        wins=Difference(*wins, mcnemar(split[1], split[-1])),
        score=by_mean(Measure.SCORE),
        cost=by_mean(Measure.COST),
    )


def _differences(first: PlayerDeals, second: PlayerDeals, measure: Measure) -> Counter[int]:
    return Counter(map(sub, first.on(measure), second.on(measure)))
