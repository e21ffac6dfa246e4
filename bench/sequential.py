"""Simulates `tournament run --until-clear`, and runs that are grown: how often their verdicts err.

Run it as `python -m bench.sequential`. The dice are seeded, so the figures are always the same.
It exits 1 if equal bots are called different more than 5% of the time.
"""

import argparse
import random
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from statistics import mean
from typing import NamedTuple

from busyaces.tournament.comparisons import FURTHER_LOOKS, Measure
from busyaces.tournament.sequential import SequentialTest
from busyaces.tournament.statistics import SIGNIFICANCE_LEVEL, mcnemar

GROWTHS = 10
NO_MARGIN = 1e-9  # The hardest case for equal bots, since only an error can stop the run early.


class Case(NamedTuple):
    name: str
    measure: Measure
    margin: float
    difference_on_a_deal: Callable[[random.Random], int]
    is_equal: bool = False


def wins(only_first: float, only_second: float, dice: random.Random) -> int:
    roll = dice.random()
    return 1 if roll < only_first else -1 if roll < only_first + only_second else 0


def costs(extra_moves: int, dice: random.Random) -> int:
    """Each bot loses 2% of deals, and otherwise takes about 335 moves."""

    def cost(usual: int) -> int:
        if dice.random() < 0.02:
            return dice.randint(550, 600)
        return min(500, round(dice.gauss(usual, 30)))

    return cost(335 + extra_moves) - cost(335)


# Two strong bots on tight deals differ on something like a fifth of them.
CASES = [
    Case("equal wins, no margin", Measure.WINS, NO_MARGIN, partial(wins, 0.1, 0.1), True),
    Case("equal, every deal split", Measure.WINS, NO_MARGIN, partial(wins, 0.5, 0.5), True),
    Case("equal costs, no margin", Measure.COST, NO_MARGIN, partial(costs, 0), True),
    Case("equal wins", Measure.WINS, 0.02, partial(wins, 0.1, 0.1), True),
    Case("equal costs", Measure.COST, 5, partial(costs, 0), True),
    Case("3 points apart", Measure.WINS, 0.02, partial(wins, 0.115, 0.085)),
    Case("5 points apart", Measure.WINS, 0.02, partial(wins, 0.125, 0.075)),
    Case("10 points apart", Measure.WINS, 0.02, partial(wins, 0.15, 0.05)),
    Case("10 moves apart", Measure.COST, 5, partial(costs, 10)),
    Case("40 moves apart", Measure.COST, 5, partial(costs, 40)),
]


def simulate(case: Case, seeds: int, dice: random.Random) -> tuple[SequentialTest, int]:
    test = SequentialTest(case.measure.most, case.margin)
    deals = 0
    while deals < seeds and not test.is_decided:
        test.add(case.difference_on_a_deal(dice))
        deals += 1
    return test, deals


def grow(step: int, dice: random.Random) -> tuple[bool, bool]:
    """Whether equal bots are ever called different: by the run, and by fixed tests alone."""
    test = SequentialTest(Measure.WINS.most, NO_MARGIN, FURTHER_LOOKS)
    split: Counter[int] = Counter()
    fixed, sequential = [], []
    for _ in range(1 + GROWTHS):
        for _ in range(step):
            if difference := wins(0.1, 0.1, dice):  # A deal that is not split changes no bet.
                split[difference] += 1
                test.add(difference)
        fixed.append(mcnemar(split[1], split[-1]) < SIGNIFICANCE_LEVEL)
        sequential.append(test.is_different)
    return fixed[0] or any(sequential[1:]), any(fixed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seeds", type=int, default=5000, help="the most that a run may play")
    parser.add_argument("--grown-runs", type=int, default=10_000)
    options = parser.parse_args()
    print(f"{'':24}  different  within margin  mean deals  saved")
    has_failed = False
    for case in CASES:
        dice = random.Random(case.name)
        runs = [simulate(case, options.seeds, dice) for _ in range(options.runs)]
        different = mean(test.is_different for test, _ in runs)
        within = mean(test.is_within_margin and not test.is_different for test, _ in runs)
        deals = mean(deals for _, deals in runs)
        saved = 1 - deals / options.seeds
        print(f"{case.name:24}  {different:9.1%}  {within:13.1%}  {deals:10,.0f}  {saved:5.0%}")
        has_failed |= case.is_equal and different > SIGNIFICANCE_LEVEL
    print(f"\nequal, grown {GROWTHS} times by  different  by fixed tests")
    for step in (40, 100, 200):
        dice = random.Random(step)
        verdicts = [grow(step, dice) for _ in range(options.grown_runs)]
        different, by_fixed_tests = map(mean, zip(*verdicts, strict=True))
        print(f"{f'{step} deals':24}  {different:9.1%}  {by_fixed_tests:14.1%}")
        has_failed |= different > SIGNIFICANCE_LEVEL
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
