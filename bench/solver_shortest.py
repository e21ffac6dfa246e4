"""Short wins, beside the first found: python -m bench.solver_shortest [VARIANT [SEEDS]]"""

import sys
from statistics import mean

from bench.harness import benchmark
from bench.solver import peak_megabytes, solved
from busyaces.game.seeds import parse_seeds

if __name__ == "__main__":
    variant = sys.argv[1] if sys.argv[1:] else "classic"
    seeds = parse_seeds(sys.argv[2] if sys.argv[2:] else "1-50")
    with benchmark() as bench:
        rows = []
        for seed in seeds:
            first, (short, wall, cpu) = (
                solved(seed, variant)[0],
                solved(seed, variant, shortest=True),
            )
            if first.moves and short.lower_bound:
                rows.append((len(first.moves), len(short.moves), short.lower_bound, wall, cpu))
        firsts, shorts, bounds, walls, cpus = zip(*rows, strict=True)
        print(
            f"{variant}: {len(rows)} of {len(seeds)} won, in {min(shorts)} to {max(shorts)} moves"
        )
        print(f"the first win found has {mean(firsts) / mean(shorts):.2f} times as many")
        print(f"the lower bound is {mean(bounds):.1f} on average")
        print(
            f"seconds: {mean(cpus):.1f} of the CPU on average, {max(walls):.2f} of the wall at most"
        )
        bench.judge("moves on average", mean(shorts), most=265)
        bench.judge("megabytes", peak_megabytes(), most=500)
