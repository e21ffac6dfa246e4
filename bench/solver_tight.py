"""The test for tight deals, beside the full solver: python -m bench.solver_tight [VARIANT [N]]"""

import sys
import time
from collections import Counter
from unittest.mock import patch

from bench.harness import benchmark
from bench.solver import SECONDS, peak_megabytes, solved
from busyaces.game.deals import deal
from busyaces.solver.proof import loose_game, waste_deadlines
from busyaces.solver.solve import UNKNOWN, UNWINNABLE, WINNABLE
from busyaces.solver.tight import is_tight
from busyaces.solver.time_budget import OutOfTime, TimeBudget


def truth(seed: str, variant: str) -> str:
    """What the full solver makes of a candidate."""
    with (
        patch.object(loose_game, "COLUMN_COUNT", 11),
        patch.object(waste_deadlines, "COLUMN_COUNT", 11),
    ):
        try:
            if loose_game.LooseGame(deal(seed)[12:], TimeBudget(SECONDS)).can_win(0, b""):
                return "not tight"
        except OutOfTime:
            return "undecided"
    verdict = solved(seed, variant)[0].verdict
    return {WINNABLE: "tight", UNWINNABLE: "not tight", UNKNOWN: "undecided"}[verdict]


if __name__ == "__main__":
    variant = sys.argv[1] if sys.argv[1:] else "classic"
    count = int(sys.argv[2]) if sys.argv[2:] else 6000
    with benchmark() as bench:
        skipped, times = [], []
        for seed in (f"fresh-{number}" for number in range(1, count + 1)):
            began = time.process_time()
            if not is_tight(seed, variant):
                skipped.append(seed)
            times.append(time.process_time() - began)
        accepted = count - len(skipped)
        bench.judge("CPU seconds for each deal found", sum(times) / max(accepted, 1), most=1)
        bench.judge("CPU seconds for the hardest candidate", max(times), most=10)
        bench.judge("megabytes", peak_megabytes(), most=200)
        truths = Counter(truth(seed, variant) for seed in skipped)
        print(f"{variant}: accepted {accepted:,} of {count:,}; the rest are {dict(truths)}")
        share = 100 * accepted / max(accepted + truths["tight"], 1)
        bench.judge("percent accepted of those known to be tight", share, least=95)
