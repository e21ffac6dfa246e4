"""What a bot pays for each move, in a local run and in Gymnasium: python -m bench.bots"""

import csv
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from statistics import median

import gymnasium

from bench.harness import Bench, benchmark
from busyaces import Game
from busyaces_client.bots.local import prompt_of
from tests.spawned import BUSYACES

DEALS = 1500
ROUND_TRIPS = 100_000
STEPS = 50_000
REPEATS = 5


def local_run(bench: Bench) -> float:
    """Moves a second over the whole command, with its start, its journals and its tables."""
    out, bot = bench.folder / "run", f"first={bench.compiled('first')}"
    flags = ["--bot", bot, "--seeds", f"1-{DEALS}", "--jobs", "1", "--out", str(out)]
    began = time.perf_counter()
    subprocess.run([*BUSYACES, "tournament", "run", *flags], check=True, capture_output=True)
    seconds = time.perf_counter() - began
    subprocess.run([*BUSYACES, "verify", str(out)], check=True, capture_output=True)
    with (out / "results.csv").open() as file:
        moves = sum(int(row["moves"]) for row in csv.DictReader(file))
    shutil.rmtree(out)
    return moves / seconds


def bare_pipes(bench: Bench) -> float:
    """Round trips a second to the same bot, with one fixed position."""
    line = prompt_of(Game(2)).line(None).encode()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(bench.compiled("first"), **pipes) as bot:
        to_bot, from_bot = bot.stdin.fileno(), bot.stdout.fileno()
        began = time.perf_counter()
        for _ in range(ROUND_TRIPS):
            os.write(to_bot, line)
            os.read(from_bot, 100)
        return ROUND_TRIPS / (time.perf_counter() - began)


def steps_a_second(name: str) -> Callable[[], float]:
    """Random legal actions are recorded first, so that only `step` and `reset` are timed."""
    env, actions = gymnasium.make(name), []
    env.action_space.seed(1)
    _, info = env.reset(seed=1)
    for _ in range(STEPS):
        actions.append(env.action_space.sample(info.get("action_mask")))
        _, _, over, cut_short, info = env.step(actions[-1])
        if over or cut_short:
            _, info = env.reset()

    def timed() -> float:
        env.reset(seed=1)
        began = time.perf_counter()
        for action in actions:
            _, _, over, cut_short, info = env.step(action)
            assert not info.get("illegal")
            if over or cut_short:
                env.reset()
        return STEPS / (time.perf_counter() - began)

    return timed


def ratio(what: str, ours: Callable[[], float], peer: Callable[[], float]) -> float:
    pairs = [(ours(), peer()) for _ in range(REPEATS)]
    ratios = sorted(a / b for a, b in pairs)
    rate, peers = map(median, zip(*pairs, strict=True))
    print(
        f"{what}: {rate:,.0f} and {peers:,.0f} a second, ratios {ratios[0]:.2f} to {ratios[-1]:.2f}"
    )
    return median(ratios)


if __name__ == "__main__":
    with benchmark() as bench:
        run = ratio(
            "a local run and bare pipes", lambda: local_run(bench), lambda: bare_pipes(bench)
        )
        bench.judge("  times bare pipes", run, least=0.45)
        envs = map(steps_a_second, ("busyaces_client.gym:BusyAces-v0", "CartPole-v1"))
        bench.judge("  times CartPole", ratio("our steps and CartPole's", *envs), least=0.5)
