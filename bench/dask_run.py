"""A run on two Dask workers beside --jobs 2: python -m bench.dask_run [BOT [DEALS [PAIRS]]]"""

import filecmp
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from bench.harness import benchmark
from tests.dask_cluster import DaskCluster
from tests.spawned import BUSYACES


class Cost(NamedTuple):
    """In seconds, over the whole command."""

    wall: float
    cpu: float  # Of the command, with the processes that it starts.
    scheduler: float
    workers: float  # Of Dask's own processes, without those that play.


def cpu_of(*processes: subprocess.Popen) -> float:
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def timed_run(cluster: DaskCluster, out: Path, *flags: str) -> Cost:
    def clocks() -> Cost:
        own = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        workers = cpu_of(*(worker.process for worker in cluster.workers))
        return Cost(time.perf_counter(), own, cpu_of(cluster.scheduler), workers)

    shutil.rmtree(out, ignore_errors=True)
    before = clocks()
    command = [*BUSYACES, "tournament", "run", "--out", str(out), *flags]
    subprocess.run(command, check=True, capture_output=True)
    return Cost(*(end - start for start, end in zip(before, clocks(), strict=True)))


def main(bot: str = "expert", deals: str = "1000", pairs: str = "3") -> None:
    with benchmark() as bench, DaskCluster(bench.folder) as cluster:
        cluster.add_worker()
        cluster.add_worker()
        here, there = bench.folder / "here", bench.folder / "there"
        games, on_cluster = ("--bot", bot, "--seeds", f"1-{deals}"), ("--cluster", cluster.address)
        one_game = ("--bot", "greedy", "--seeds", "1", *on_cluster)
        timed_run(cluster, there, *one_game)  # The first task of a cluster imports much.
        start = timed_run(cluster, there, *one_game)
        print(f"one game on the cluster: {start.wall:.2f} s, and {start.cpu:.2f} s of CPU here")
        ratios = []
        for _ in range(int(pairs)):
            local = timed_run(cluster, here, *games, "--jobs", "2")
            dask = timed_run(cluster, there, *games, *on_cluster)
            if not filecmp.cmp(here / "results.csv", there / "results.csv", shallow=False):
                sys.exit("the results differ")
            ratios.append(local.wall / dask.wall)
            gathering, scheduler, workers = (
                1000 * (cpu - fixed) / int(deals)
                for cpu, fixed in zip(dask[1:], start[1:], strict=True)
            )
            print(
                f"--jobs 2: {local.wall:.1f} s, and {local.cpu:.1f} s of CPU. "
                f"--cluster: {dask.wall:.1f} s. CPU for each further game: {gathering:.2f} ms to "
                f"gather, {scheduler:.2f} in the scheduler, {workers:.2f} in Dask's workers",
                flush=True,
            )
        bench.judge(f"{deals} deals of {bot}, times --jobs 2", median(ratios), least=0.8)


if __name__ == "__main__":
    main(*sys.argv[1:])
