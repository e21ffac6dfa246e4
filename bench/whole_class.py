"""Marking a class, in memory that must not grow with it: python -m bench.whole_class [DEALS]"""

import csv
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil

from bench.harness import Bench, benchmark
from tests.bots.scripts import EXAMPLES
from tests.spawned import BUSYACES

SMALL_CLASS, LARGE_CLASS = 30, 300
DEALS = 200
MOST_MEGABYTES = 2000
MOST_GROWTH = 1.5
SECONDS_BETWEEN_LOOKS = 0.25


def download(path: Path, students: int) -> None:
    """As Canvas packs it, with a small Python bot from each student."""
    source = (EXAMPLES / "gatherer.py").read_text()
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(1000, 1000 + students):
            archive.writestr(f"student_{number}_5{number}_bot.py", f"{source}# {number}\n")


def resident_bytes(run: psutil.Process) -> int:
    """Of all its processes. A page that they share counts for each, so this is an upper bound."""
    total = 0
    with suppress(psutil.Error):
        for process in [run, *run.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def peak_megabytes(bench: Bench, students: int, deals: int) -> float:
    archive, out = bench.folder / f"{students}.zip", bench.folder / f"marks-{students}"
    download(archive, students)
    flags = ["--bots", archive, "--seeds", f"1-{deals}", "--jobs", "2", "--out", out]
    log, began, peak = out.with_suffix(".log"), time.perf_counter(), 0
    with log.open("w") as file:
        run = psutil.Popen([*BUSYACES, "tournament", "run", *flags], stdout=file, stderr=file)
        while run.poll() is None:
            peak = max(peak, resident_bytes(run))
            time.sleep(SECONDS_BETWEEN_LOOKS)
    seconds = time.perf_counter() - began
    if run.returncode:
        sys.exit(log.read_text())
    with (out / "results.csv").open(encoding="utf-8-sig") as file:
        if sum(not row["reason"] for row in csv.DictReader(file)) != students * deals:
            sys.exit("a game was forfeited, or not played")
    subprocess.run([*BUSYACES, "tournament", "report", out], check=True, capture_output=True)
    report = (out / "report.html").stat().st_size
    print(
        f"{students} bots, {deals} deals: {peak / 1e6:,.0f} MB at most, {seconds:,.0f} s, "
        f"a report of {report / 1e3:,.0f} kB",
        flush=True,
    )
    return peak / 1e6


if __name__ == "__main__":
    deals = int(sys.argv[1]) if sys.argv[1:] else DEALS
    with benchmark() as bench:
        small, large = (peak_megabytes(bench, size, deals) for size in (SMALL_CLASS, LARGE_CLASS))
        bench.judge(f"MB for {LARGE_CLASS} bots", large, most=MOST_MEGABYTES)
        bench.judge(f"that over the MB for {SMALL_CLASS}", large / small, most=MOST_GROWTH)
