"""How often a tournament ranks the expert ahead of weaker copies: python -m bench.separation"""

import argparse
import csv
import random
import shlex
import subprocess
import sys
from pathlib import Path

from bench.harness import benchmark
from busyaces.tournament.ranking import cost_of_game
from tests.spawned import BUSYACES

COPIES = ("narrow", "careless")
SIZES = (50, 200, 1000)
RESAMPLES = 4000


def play(folder: Path, name: str, count: int, jobs: int) -> dict[str, list[tuple[int, int, int]]]:
    """For each bot and deal: whether it won, its score, and its cost negated. More is better."""
    seeds, out = folder / f"{name}.txt", folder / name
    tight = ["--tight"] if name == "tight" else []
    with seeds.open("w") as file:
        command = ["seeds", str(count), "--prefix", "separation", "--jobs", str(jobs), *tight]
        subprocess.run([*BUSYACES, *command], stdout=file, check=True)
    program = f"{shlex.quote(sys.executable)} -m bench.weak_experts"
    bots = [f"--bot={bot}" for bot in ("expert", *(f"{c}={program} {c}" for c in COPIES))]
    command = ["tournament", "run", *bots, f"--seeds=@{seeds}", f"--out={out}", f"--jobs={jobs}"]
    subprocess.run([*BUSYACES, *command], check=True)
    games: dict[str, list[tuple[int, int, int]]] = {}
    with (out / "results.csv").open() as file:
        for row in csv.DictReader(file):
            won, score = row["status"] == "won", int(row["score"])
            cost = cost_of_game(won, score, int(row["moves"]))
            games.setdefault(row["player"], []).append((won, score, -cost))
    return games


def share_ahead(gaps: list[tuple[int, ...]], deals: int, by_moves: bool) -> float:
    rng, ahead = random.Random(1), 0
    for _ in range(RESAMPLES):
        wins, score, saved = map(sum, zip(*rng.choices(gaps, k=deals), strict=True))
        ahead += saved > 0 if by_moves else (wins, score) > (0, 0)
    return ahead / RESAMPLES


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    with benchmark() as bench:
        for name, count in (("tight", 300), ("ordinary", 600)):
            games = play(bench.folder, name, count, options.jobs)
            for copy in COPIES:
                gaps = [
                    tuple(a - b for a, b in zip(ours, theirs, strict=True))
                    for ours, theirs in zip(games["expert"], games[copy], strict=True)
                ]
                for rank in ("wins", "moves"):
                    shares = (f"{n}: {share_ahead(gaps, n, rank == 'moves'):.1%}" for n in SIZES)
                    print(f"{name} deals, ahead of {copy} by {rank}, in", *shares, flush=True)
