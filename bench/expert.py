"""The expert on one core, beside the greedy bot: python -m bench.expert [VARIANT [SEEDS]]"""

import sys
import time

from bench.harness import benchmark
from busyaces import Game
from busyaces.game.seeds import parse_seeds
from busyaces.game.status import Status
from busyaces.tournament.statistics import win_rate
from busyaces_client.bots.builtin import BuiltInBot
from busyaces_client.bots.local import play_out

FRESH = [f"fresh-{number}" for number in range(1, 2001)]  # Never used to fit or tune anything.


def played(bot: str, seeds: list[str], variant: str) -> tuple[float, float]:
    """The percentage won, and the CPU seconds a game."""
    wins, moves, times = 0, 0, []
    for seed in seeds:
        game, began = Game(seed, variant), time.process_time()
        play_out(game, BuiltInBot(bot))
        times.append(time.process_time() - began)
        wins += game.status == Status.WON
        moves += game.n
    rate, low, high = win_rate(wins, len(seeds))
    mean = sum(times) / len(seeds)
    print(
        f"{bot}, {variant}: won {wins:,} of {len(seeds):,}, {rate:.1%} ({low:.1%} to {high:.1%}); "
        f"{moves / len(seeds):.0f} moves and {mean:.3f} CPU s a game, {max(times):.2f} s at most"
    )
    return 100 * rate, mean


if __name__ == "__main__":
    variant = sys.argv[1] if sys.argv[1:] else "classic"
    seeds = parse_seeds(sys.argv[2]) if sys.argv[2:] else FRESH
    with benchmark() as bench:
        peer, _ = played("greedy", seeds, variant)
        percent, seconds = played("expert", seeds, variant)
        print(f"the expert loses {(100 - percent) / max(100 - peer, 0.01):.3f} times as often")
        bench.judge("percent won", percent, least=85)
        bench.judge("CPU seconds a game", seconds, most=1)
