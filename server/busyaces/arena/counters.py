"""What the server counts. Plain numbers, so that counting costs a move almost nothing."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

_SECONDS = tuple(round(step * 10**power, 6) for power in range(-4, 1) for step in (1, 2.5, 5))


class Histogram:
    def __init__(self, bounds: Sequence[float]) -> None:
        self.bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.sum = 0.0

    def observe(self, value: float, times: int = 1) -> None:
        self.counts[bisect_left(self.bounds, value)] += times
        self.sum += value * times


class Counters:
    def __init__(self) -> None:
        self.moves = 0
        self.games_started = 0
        self.games_finished: Counter[str] = Counter()
        self.errors: Counter[str] = Counter()
        self.limited: Counter[str] = Counter()
        self.reply_seconds = Histogram(_SECONDS)
        self.commit_seconds = Histogram(_SECONDS)
        self.batch_size = Histogram([4**power for power in range(9)])
        self.loop_lag_seconds = Histogram(_SECONDS)
