"""Durable moves a second, beside Redis and beside PostgreSQL: python -m bench.server"""

import argparse
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import busyaces
from bench.harness import Bench, Figures, benchmark, cpu_of, redis
from bench.tournament_traffic import Cup
from busyaces.protocol.move_reply import C_MODULE
from tests.postgres import Postgres
from tests.spawned import BUSYACES, Spawned
from tests.wire import ADMIN

# Entrants, and the least share of Redis's rate.
TOURNAMENTS = ((100, 0.45), (1, 0.6))
# Connections, depth, and the least share of Redis's rate.
BRIEF_LOADS = ((1, 1, 0.6), (100, 1, 0.6), (100, 32, 0.5))


def told(name: str, runs: Sequence[Figures]) -> float:
    rate, p50, p99, busy = (median(values) for values in zip(*runs, strict=True))
    print(
        f"  {name:<11}{rate:>10,.0f} a second   p50 {p50:6.2f} ms   p99 {p99:6.2f} ms   "
        f"generator {busy:.0%} busy"
    )
    return rate


def told_cpu(cpu: float, runs: Sequence[Figures], seconds: float) -> None:
    moves = sum(run.rate for run in runs) * (seconds + 0.5)  # The first half second is a warm-up.
    print(f"  {1e6 * cpu / moves:.1f} µs of the server's CPU a move")


def ratio(ours: Sequence[Figures], theirs: Sequence[Figures]) -> float:
    ratios = sorted(a.rate / b.rate for a, b in zip(ours, theirs, strict=True))
    print(f"  ratios of the pairs: {ratios[0]:.2f} to {ratios[-1]:.2f}")
    return median(ratios)


def _tournament(
    bench: Bench, server: Spawned, entrants: int, seconds: float, repeats: int
) -> float:
    with redis(bench.folder) as peer:
        cups = [Cup(bench, server, entrants, seconds) for _ in range(repeats)]
        cpu = cpu_of(server)
        ours, theirs = zip(*[(cup.play(), cup.play(peer)) for cup in cups], strict=True)
    told("busyaces", ours)
    told("Redis", theirs)
    told_cpu(cpu_of(server) - cpu, ours, seconds)
    cups[-1].audit()
    return ratio(ours, theirs)


def tournaments(bench: Bench, seconds: float, repeats: int) -> None:
    assert C_MODULE, "the C module was not built"
    with bench.server("--admin-token", ADMIN) as server:
        for entrants, target in TOURNAMENTS:
            print(f"tournament traffic, {entrants} entrants")
            measured = _tournament(bench, server, entrants, seconds, repeats)
            bench.judge("  times Redis", measured, least=target)


def turns(bench: Bench, seconds: float, repeats: int) -> None:
    print("tournament traffic, 100 entrants who send turns")
    with bench.server("--admin-token", ADMIN) as server, redis(bench.folder) as peer:
        cups = [
            [Cup(bench, server, 100, seconds, t) for t in (True, False)] for _ in range(repeats)
        ]
        cpu = cpu_of(server)
        runs = [(cup.play(), by_move.play(peer), cup.play(peer)) for cup, by_move in cups]
        ours, by_moves, by_turns = zip(*runs, strict=True)
        told("busyaces", ours)
        told_cpu(cpu_of(server) - cpu, ours, seconds)
        cups[-1][0].audit()
    told("Redis", by_turns)
    print(f"  times Redis with the same turns: {ratio(ours, by_turns):.2f}")
    told("Redis", by_moves)
    bench.judge("  times Redis with one move to a request", ratio(ours, by_moves), least=0.9)


def no_compiler(bench: Bench, seconds: float, repeats: int) -> None:
    print("tournament traffic, 100 entrants, without the C module")
    copy = bench.folder / "without-c"
    source = Path(busyaces.__file__).parent
    shutil.copytree(source, copy / "busyaces", ignore=shutil.ignore_patterns("*.so"))
    env = os.environ | {"PYTHONPATH": str(copy)}
    said = subprocess.run([*BUSYACES, "--version"], env=env, check=True, capture_output=True)
    assert b"without its C module" in said.stderr
    with bench.server("--admin-token", ADMIN, env=env) as server:
        bench.judge("  times Redis", _tournament(bench, server, 100, seconds, repeats), least=0.28)


def brief(bench: Bench, seconds: float, repeats: int) -> None:
    rates = []
    with bench.server() as server, redis(bench.folder) as peer:
        for connections, depth, target in BRIEF_LOADS:
            print(f"detail=brief, {connections} connections, {depth} deep")
            ours, theirs, cpu = [], [], cpu_of(server)
            for _ in range(repeats):
                ours.append(bench.load(server.address, connections, seconds, depth=depth))
                theirs.append(bench.load(peer, connections, seconds, peer="redis", depth=depth))
            rates.append(told("busyaces", ours))
            told("Redis", theirs)
            told_cpu(cpu_of(server) - cpu, ours, seconds)
            print(f"  {bench.check_journals(server.address)} journals verified")
            bench.judge("  times Redis", ratio(ours, theirs), least=target)
    bench.judge("100 connections over one", rates[1] / rates[0], least=8)


def postgres(bench: Bench, seconds: float, repeats: int) -> None:
    print("tournament traffic, 100 entrants, by store")
    with (
        Postgres() as pg,
        bench.server("--admin-token", ADMIN, store=pg.new_database()) as node,
        bench.server("--admin-token", ADMIN) as alone,
    ):
        cups = [[Cup(bench, s, 100, seconds) for s in (node, alone)] for _ in range(repeats)]
        cpu = cpu_of(node)
        ours, theirs = zip(*[(first.play(), second.play()) for first, second in cups], strict=True)
        told("PostgreSQL", ours)
        told("SQLite", theirs)
        told_cpu(cpu_of(node) - cpu, ours, seconds)
        cups[-1][0].audit()
    bench.judge("  PostgreSQL over SQLite", ratio(ours, theirs), least=0.6)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (turns, tournaments, no_compiler, brief, postgres)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    with benchmark() as bench:
        for name in [options.only] if options.only else parts:
            parts[name](bench, options.seconds, options.repeats)
