"""What one damaged byte costs, at many places of a real SQLite store: python -m bench.damage"""

import argparse
import random
from collections import Counter

from bench.harness import benchmark
from tests.store.damage import Trial, copy_of, crashed_store, exported, try_flip


def cost_of(trial: Trial) -> str:
    lost = len(trial.not_exported)
    if trial.is_unopenable:
        return "the file cannot be opened"
    if lost:
        return "found, and cost one game" if lost == 1 else "found, and cost several games"
    if trial.altered:
        return f"{'found' if trial.is_found else 'not found'}, and changed a journal"
    return "found, and cost no game" if trial.is_found else "not found, and changed no journal"


def effect_on_server(trial: Trial) -> str:
    if trial.is_stopped:
        return "stopped writing, and named the remedy"
    if trial.refused:
        return "refused more than requests about damaged games"
    return "refused only requests about damaged games, if any"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flips", type=int, default=500)
    options = parser.parse_args()
    with benchmark() as bench:
        sample = crashed_store(bench.folder, size=25)
        sound = copy_of(sample.store, bench.folder / "sound")
        whole = exported(sound)[1]
        # Most zero bytes are unused room, where damage would show nothing.
        places = [offset for offset, byte in enumerate(sound.read_bytes()) if byte]
        rng, costs, effects = random.Random(1), Counter[str](), Counter[str]()
        for offset in rng.sample(places, options.flips):
            mask = rng.choice([1 << rng.randrange(8), rng.randrange(1, 256)])
            trial = try_flip(sample, whole, sound, bench.folder / "trial", offset, mask)
            costs[cost_of(trial)] += 1
            effects[effect_on_server(trial)] += 1
        for cost, count in costs.most_common():
            print(f"{count:5} {cost}")
        for effect, count in effects.most_common():
            print(f"{count:5} serve {effect}")
