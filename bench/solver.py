"""The solver on one core, beside a plain beam: python -m bench.solver [VARIANT [SEEDS]]"""

import resource
import sys
import time
from collections import defaultdict
from statistics import median

from bench.harness import benchmark
from bench.solver_peer import plain_beam_wins
from busyaces import Game, Journal, verify_journal
from busyaces.game.seeds import format_seeds, parse_seeds
from busyaces.solver.solve import UNKNOWN, UNWINNABLE, WINNABLE, SolveResult, solve
from busyaces.tournament.statistics import win_rate

SECONDS = 10
COMPARED = 200  # The plain beam is slow where it fails, so it gets only the first seeds.


def solved(seed: str, variant: str, *, shortest: bool = False) -> tuple[SolveResult, float, float]:
    """A solution, with its wall and CPU seconds. A win that does not verify ends the run."""
    began, used = time.perf_counter(), time.process_time()
    solution = solve(Game(seed, variant), SECONDS, shortest=shortest)
    times = time.perf_counter() - began, time.process_time() - used
    journal = Journal({"seed": seed, "variant": variant}, [move.text for move in solution.moves])
    if solution.verdict == WINNABLE and not verify_journal(journal, require_win=True).valid:
        sys.exit(f"the moves for {seed} do not win")
    return solution, *times


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    variant = sys.argv[1] if sys.argv[1:] else "classic"
    seeds = parse_seeds(sys.argv[2] if sys.argv[2:] else "1-1000")
    with benchmark() as bench:
        solutions, wall, cpu = zip(*(solved(seed, variant) for seed in seeds), strict=True)
        by_verdict = defaultdict(list)
        for seed, solution in zip(seeds, solutions, strict=True):
            by_verdict[solution.verdict].append(seed)
        wins, unknown = len(by_verdict[WINNABLE]), len(by_verdict[UNKNOWN])
        low, high = win_rate(wins, len(seeds)).low, win_rate(wins + unknown, len(seeds)).high
        moves = sum(len(solution.moves) for solution in solutions) / max(wins, 1)
        print(f"{variant}: {wins:,} of {len(seeds):,} won, in {moves:.0f} moves on average")
        for verdict in (UNWINNABLE, UNKNOWN):
            print(f"{verdict}: {format_seeds(by_verdict[verdict]) or 'none'}")
        print(f"the share that can be won is {low:.2%} to {high:.2%}")
        print(f"CPU seconds: median {median(cpu):.3f}, mean {sum(cpu) / len(cpu):.3f}")
        print(f"wall seconds: mean {sum(wall) / len(wall):.3f}, longest {max(wall):.2f}")
        bench.judge("percent decided", 100 - 100 * unknown / len(seeds), least=98)
        bench.judge("median wall milliseconds", 1000 * median(wall), most=100)
        bench.judge("megabytes", peak_megabytes(), most=500)

        began = time.process_time()
        peer_wins = sum(plain_beam_wins(Game(seed, variant), SECONDS) for seed in seeds[:COMPARED])
        ratio = (time.process_time() - began) / sum(cpu[:COMPARED])
        own_wins = len(set(seeds[:COMPARED]) & set(by_verdict[WINNABLE]))
        print(
            f"of the first {len(seeds[:COMPARED])}, the solver won {own_wins} and a plain beam "
            f"{peer_wins}, in {ratio:.1f} times the CPU time"
        )
        if any(plain_beam_wins(Game(seed, variant), 1) for seed in by_verdict[UNWINNABLE]):
            sys.exit("the plain beam won a deal that was called unwinnable")
