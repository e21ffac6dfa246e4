"""Durable moves a second, beside Redis and beside PostgreSQL: python -m bench.server"""

import argparse
from statistics import median

from bench.harness import Bench, Figures, benchmark, cpu_of, redis
from tests.postgres import Postgres

# Detail, connections, depth, and the least share of Redis's rate.
LOADS = (
    ("brief", 1, 1, 0.8),
    ("brief", 100, 1, 0.8),
    ("brief", 100, 32, 0.5),
    ("full", 100, 1, 0.4),
)


def told(name: str, runs: list[Figures]) -> float:
    rate, p50, p99, busy = (median(values) for values in zip(*runs, strict=True))
    print(
        f"  {name:<11}{rate:>10,.0f} a second   p50 {p50:6.2f} ms   p99 {p99:6.2f} ms   "
        f"generator {busy:.0%} busy"
    )
    return rate


def ratio(ours: list[Figures], theirs: list[Figures]) -> float:
    ratios = sorted(a.rate / b.rate for a, b in zip(ours, theirs, strict=True))
    print(f"  ratios of the pairs: {ratios[0]:.2f} to {ratios[-1]:.2f}")
    return median(ratios)


def beside_redis(bench: Bench, seconds: float, repeats: int) -> None:
    rates = []
    with bench.server() as server, redis(bench.folder) as peer:
        for detail, connections, depth, target in LOADS:
            print(f"detail={detail}, {connections} connections, {depth} deep")
            ours, theirs, cpu = [], [], cpu_of(server)
            for _ in range(repeats):
                how = {"depth": depth, "detail": detail}
                ours.append(bench.load(server.address, connections, seconds, **how))
                theirs.append(bench.load(peer, connections, seconds, peer="redis", **how))
            rates.append(told("busyaces", ours))
            told("Redis", theirs)
            moves = sum(run.rate for run in ours) * (seconds + 0.5)
            print(f"  {1e6 * (cpu_of(server) - cpu) / moves:.1f} µs of the server's CPU a move")
            print(f"  {bench.check_journals(server.address)} journals verified")
            bench.judge("  times Redis", ratio(ours, theirs), least=target)
    bench.judge("100 connections over one", rates[1] / rates[0], least=8)


def on_postgres(bench: Bench, seconds: float, repeats: int) -> None:
    print("detail=brief, 100 connections, by store")
    with Postgres() as pg, bench.server(store=pg.new_database()) as node, bench.server() as alone:
        ours, theirs, cpu = [], [], cpu_of(node)
        for _ in range(repeats):
            ours.append(bench.load(node.address, 100, seconds))
            theirs.append(bench.load(alone.address, 100, seconds))
        told("PostgreSQL", ours)
        told("SQLite", theirs)
        moves = sum(run.rate for run in ours) * (seconds + 0.5)
        print(f"  {1e6 * (cpu_of(node) - cpu) / moves:.1f} µs of the node's CPU a move")
        print(f"  {bench.check_journals(node.address)} journals verified")
    bench.judge("  PostgreSQL over SQLite", ratio(ours, theirs), least=0.4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with benchmark() as bench:
        beside_redis(bench, options.seconds, options.repeats)
        on_postgres(bench, options.seconds, options.repeats)
