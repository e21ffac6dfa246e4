"""The time and the peak memory of one `busyaces` command."""

import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from tests.spawned import BUSYACES

# A child inherits the peak memory of the process that starts it, so a small one does that.
_MEASURE = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
cost = time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
print("\\n", *cost, end="", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def run_measured(
    command: Sequence[object], **options: Any
) -> tuple["subprocess.CompletedProcess[str]", Cost]:
    """The options are those of `subprocess.run`. Stderr is always captured."""
    words = [sys.executable, "-c", _MEASURE, *map(str, command)]
    done = subprocess.run(words, stderr=subprocess.PIPE, text=True, **options)
    done.stderr, _, cost = done.stderr.rpartition("\n")
    return done, Cost(*map(float, cost.split()))


def cost_of(*arguments: object) -> Cost:
    """Ends the benchmark if the command fails."""
    done, cost = run_measured([*BUSYACES, *arguments], stdout=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, arguments[:2]))} failed: {done.stderr}")
    return cost
