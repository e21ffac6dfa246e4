"""The counters as Prometheus metrics, read only when they are scraped."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Sized
from importlib.metadata import version
from itertools import accumulate

from prometheus_client import CollectorRegistry, Info, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from busyaces.arena.arena import Arena
from busyaces.arena.counters import Counters, Histogram
from busyaces.game.errors import ErrorCode
from busyaces.game.status import PLAYING, Status

_OUTCOMES = (*(status for status in Status if status is not PLAYING), "sealed")
_LIMITS = (
    *("connections", "connections_per_address", "idle", "slow_watcher", "hints"),
    *("new_games", "new_accounts", "failed_logins", "abandoned"),
)
_LAG_EVERY = 0.1


def registry_for(arena: Arena, connections: Sized) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_ArenaCollector(arena, connections))
    ProcessCollector(namespace="busyaces", registry=registry)
    build = Info("busyaces_build", "The release that this node runs.", registry=registry)
    build.info({"version": version("busyaces")})
    return registry


async def measure_loop_lag(counters: Counters) -> None:
    while True:
        due = time.monotonic() + _LAG_EVERY
        await asyncio.sleep(_LAG_EVERY)
        counters.loop_lag_seconds.observe(max(0.0, time.monotonic() - due))


class _ArenaCollector(Collector):
    def __init__(self, arena: Arena, connections: Sized) -> None:
        self._arena = arena
        self._connections = connections

    def collect(self) -> Iterator[Metric]:
        arena, counters = self._arena, self._arena.counters
        for name, text, value in (
            ("connections", "Open connections.", len(self._connections)),
            ("live_games", "Games that a connection has in memory.", len(arena.live_games)),
            ("watched_games", "Games that somebody is watching.", len(arena.spectators)),
            ("store_up", "1 while the store works.", int(not arena.health.fault)),
        ):
            yield GaugeMetricFamily(f"busyaces_{name}", text, value)
        yield CounterMetricFamily("busyaces_moves", "Moves synced to the store.", counters.moves)
        yield CounterMetricFamily("busyaces_games_started", "Games dealt.", counters.games_started)
        yield _labelled(
            "games_finished", "Games ended.", "outcome", _OUTCOMES, counters.games_finished
        )
        yield _labelled("errors", "Requests refused.", "code", tuple(ErrorCode), counters.errors)
        yield _labelled(
            "limited", "Times that a limit applied.", "limit", _LIMITS, counters.limited
        )
        yield _histogram(
            "reply_seconds", "From taking a request to its reply.", counters.reply_seconds
        )
        yield _histogram(
            "commit_seconds", "From a batch's start to its sync.", counters.commit_seconds
        )
        yield _histogram("commit_batch_size", "Moves in a batch.", counters.batch_size)
        yield _histogram(
            "event_loop_lag_seconds", "How late timers run.", counters.loop_lag_seconds
        )


def _labelled(
    name: str, text: str, label: str, values: tuple[str, ...], counts: Counter[str]
) -> Metric:
    family = CounterMetricFamily(f"busyaces_{name}", text, labels=[label])
    for value in values:
        family.add_metric([value], counts[value])
    return family


def _histogram(name: str, text: str, histogram: Histogram) -> Metric:
    bounds = [*(str(float(bound)) for bound in histogram.bounds), "+Inf"]
    buckets = list(zip(bounds, accumulate(histogram.counts), strict=True))
    return HistogramMetricFamily(f"busyaces_{name}", text, buckets, histogram.sum)
