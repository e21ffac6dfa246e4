"""Times a local run of greedy against random, and has the verifier judge its journals.

Run it as `python -m bench.tournament`. It exits 1 if the target is missed.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time

TARGET_SECONDS = 30
DEALS = 1000


def busyaces(*arguments: str) -> list[dict[str, object]]:
    command = [sys.executable, "-m", "busyaces_client", *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"busyaces {arguments[0]} exited {done.returncode}: {done.stderr}")
    return [json.loads(line) for line in done.stdout.splitlines()]


def timed_run(flags: list[str]) -> float:
    with tempfile.TemporaryDirectory() as out:
        bots = ["--bot", "greedy", "--bot", "random"]
        start = time.perf_counter()
        busyaces("tournament", "run", *bots, "--seeds", f"1-{DEALS}", "--out", out, *flags)
        seconds = time.perf_counter() - start
        valid = sum(verdict["valid"] is True for verdict in busyaces("verify", out))
    print(f"{seconds:.1f} s, {valid:,} valid journals")
    if valid != 2 * DEALS:
        sys.exit(f"there should be {2 * DEALS:,} valid journals")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jobs", help="default: one for each core")
    options = parser.parse_args()
    flags = ["--jobs", options.jobs] if options.jobs else []
    median = statistics.median(timed_run(flags) for _ in range(options.runs))
    print(f"median {median:.1f} s, target {TARGET_SECONDS} s")
    sys.exit(median > TARGET_SECONDS)


if __name__ == "__main__":
    main()
