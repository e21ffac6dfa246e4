"""The tally as Prometheus metrics, read only when they are scraped."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Sized
from itertools import accumulate

from prometheus_client import CollectorRegistry, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from busyaces.arena.arena import Arena
from busyaces.arena.counters import Histogram, Tally
from busyaces.game.errors import ErrorCode

_OUTCOMES = ("won", "lost", "resigned", "timeout", "sealed")
_LIMITS = (
    *("connections", "connections_per_address", "idle", "slow_watcher", "hints"),
    *("new_games", "new_accounts", "failed_logins", "abandoned"),
)
_LAG_EVERY = 0.1


def registry_for(arena: Arena, connections: Sized) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_ArenaCollector(arena, connections))
    ProcessCollector(namespace="busyaces", registry=registry)
    return registry


async def measure_loop_lag(tally: Tally) -> None:
    while True:
        due = time.monotonic() + _LAG_EVERY
        await asyncio.sleep(_LAG_EVERY)
        tally.loop_lag_seconds.observe(max(0.0, time.monotonic() - due))


class _ArenaCollector(Collector):
    def __init__(self, arena: Arena, connections: Sized) -> None:
        self._arena = arena
        self._connections = connections

    def collect(self) -> Iterator[Metric]:
        arena, tally = self._arena, self._arena.tally
        for name, text, value in (
            ("connections", "Open connections.", len(self._connections)),
            ("live_games", "Games that a connection has in memory.", len(arena.tables)),
            ("watched_games", "Games that somebody is watching.", len(arena.gallery)),
            ("store_up", "1 while the store works.", int(not arena.health.fault)),
        ):
            yield GaugeMetricFamily(f"busyaces_{name}", text, value)
        yield CounterMetricFamily("busyaces_moves", "Moves synced to the store.", tally.moves)
        yield CounterMetricFamily("busyaces_games_started", "Games dealt.", tally.games_started)
        yield _by("games_finished", "Games ended.", "outcome", _OUTCOMES, tally.games_finished)
        yield _by("errors", "Requests refused.", "code", tuple(ErrorCode), tally.errors)
        yield _by("limited", "Times that a limit applied.", "limit", _LIMITS, tally.limited)
        yield _spread("reply_seconds", "From taking a request to its reply.", tally.reply_seconds)
        yield _spread("commit_seconds", "From a batch's start to its sync.", tally.commit_seconds)
        yield _spread("commit_batch_size", "Moves in a batch.", tally.batch_size)
        yield _spread("event_loop_lag_seconds", "How late timers run.", tally.loop_lag_seconds)


def _by(name: str, text: str, label: str, values: tuple[str, ...], counts: Counter[str]) -> Metric:
    family = CounterMetricFamily(f"busyaces_{name}", text, labels=[label])
    for value in values:
        family.add_metric([value], counts[value])
    return family


def _spread(name: str, text: str, histogram: Histogram) -> Metric:
    bounds = [*(str(float(bound)) for bound in histogram.bounds), "+Inf"]
    buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
    return HistogramMetricFamily(f"busyaces_{name}", text, buckets, histogram.sum)
