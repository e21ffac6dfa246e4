"""The large limits that the docs state, at the limit and one past it: python -m bench.limits

The limits that are quick to try are in tests/docs/test_limits.py.
"""

import argparse
import asyncio
import contextlib
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import limit_inputs as inputs
from bench.command_cost import run_measured
from bench.harness import Bench, benchmark
from bench.limit_inputs import MIB
from tests.spawned import BUSYACES, memory_cap
from tests.wire import ADMIN, Wire

MEGABYTES, SECONDS = 2000, 300

# What makes the input, the limit, and a pattern for the refusal.
FILES = (
    (inputs.archive_files, 100_000, "limit of 100,000 packed files"),
    (inputs.inner_archive_files, 10_000, "limit of 10,000 packed files"),
    (inputs.archive_unpacked, 1000 * MIB, "limit of 1,000 MiB"),
    (inputs.inner_archive_unpacked, 100 * MIB, "limit of 100 MiB"),
    (inputs.tar_unpacked, 1000 * MIB, "limit of 1,000 MiB"),
    (inputs.archive_depth, 5, "nested 5 deep"),
    (inputs.archive_bytes, 256 * MIB, "larger than 256 MiB"),
    (inputs.archived_file_bytes, 100 * MIB, "100 MiB for one file"),
    (inputs.mail_bytes, 100 * MIB, "100 MiB at most"),
    (inputs.mail_lines, 2_000_000, "2,000,000 lines"),
    (inputs.mail_parts, 1000, "1,000 parts"),
    (inputs.mail_text, 4 * MIB, "over 4 MiB"),
    (inputs.inbox_entrants, 10_000, "10,000 is the"),
    (inputs.entry_journals, 1_000_000, "1,000,000 journals at most"),
    (inputs.seed_file_lines, 3_000_000, "more than 3,000,000 lines"),
    (inputs.seed_file_row, MIB, "1,048,576 characters"),
    (inputs.bots, 1000, "1,000 bots at most"),
    (inputs.bot_bytes, 512 * MIB, "larger than 512 MiB"),
    (inputs.bot_files, 20_000, "more than 20,000 files"),
    (inputs.bot_depth, 50, "more than 50 deep"),
    (inputs.roster_players, 10_000, "10,000 entrants at most"),
    (inputs.roster_bytes, 16 * MIB, "16 MiB"),
    (inputs.roster_rows, 100_000, "100,000 rows"),
    (inputs.roster_columns, 16_382, "16,384 columns"),  # The file of tokens has two more.
    (inputs.workbook_parts, 1000, "1,000 parts"),
    (inputs.workbook_unpacked, 32 * MIB, "32 MiB when unpacked"),
    (inputs.workbook_cells, 5_000_000, "5,000,000 cells"),
)
# A request that counts, and the most of them.
REQUESTS = {
    "entrants": ("tournament invite cup ann{0}", 10_000),
    "rulings": ("tournament set cup clock=1{0}", 10_000),
    "bans": ("ban 10.0.{1}.{2}", 10_000),
}


@contextlib.contextmanager
def _server_with_cup(bench: Bench) -> Iterator[str]:
    with bench.server("--admin-token", ADMIN, preexec_fn=memory_cap(MEGABYTES)) as server:
        create = ["tournament", "create", "cup", "--deals", "1", *_as_admin(server.address)]
        subprocess.run([*BUSYACES, *create], check=True, capture_output=True)
        yield server.address


def _as_admin(address: str) -> list[str]:
    return ["--connect", address, "--admin-token", ADMIN]


def _run(folder: Path, words: list[str]) -> tuple[int, str]:
    done, cost = run_measured(
        ["timeout", SECONDS, *BUSYACES, *words],
        cwd=folder,
        stdout=subprocess.PIPE,
        preexec_fn=memory_cap(MEGABYTES),
    )
    print(f"{cost.seconds:8.1f} s {cost.megabytes:6.0f} MB", end="")
    return done.returncode, done.stdout + done.stderr


def try_file(bench: Bench, make: Callable[[Path, int], list[str]], most: int, refusal: str) -> None:
    for size in (most, most + 1):
        print(f"{make.__name__:<24}{size:>15,}", end="")
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=bench.folder)))
            words = make(folder, size)
            if is_invite := "invite" in words:
                words += _as_admin(stack.enter_context(_server_with_cup(bench)))
            code, said = _run(folder, words)
            if is_invite and not code:  # The second run has to read what the first one wrote.
                code, said = _run(folder, words)
        was_refused = bool(re.search(refusal, said))
        ended_well = "Traceback" not in said and code in ((0, 1, 2) if was_refused else (0,))
        if not ended_well or was_refused != (size > most):
            bench.missed.append(f"{make.__name__} at {size:,}")
            print(f"  MISSED, with exit code {code}:\n{said[-600:]}", end="")
        print(flush=True)


async def try_requests(bench: Bench, name: str, address: str) -> None:
    request, most = REQUESTS[name]
    lines = [request.format(number, *divmod(number, 256)) for number in range(most + 1)]
    with contextlib.closing(await Wire.open(address)) as wire:
        await wire.ok(f"admin {ADMIN}")
        began = time.monotonic()
        for line in lines[:-1]:
            await wire.ok(line)
        print(f"{name:<24}{most:>15,}{time.monotonic() - began:8.1f} s", flush=True)
        if (await wire.ask(lines[-1])).code != "limit":
            bench.missed.append(f"{name} at {most + 1:,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the names of the limits")
    only = re.compile(parser.parse_args().only)
    with benchmark() as bench:
        for make, most, refusal in FILES:
            if only.search(make.__name__):
                try_file(bench, make, most, refusal)
        for name in filter(only.search, REQUESTS):
            with _server_with_cup(bench) as address:
                asyncio.run(try_requests(bench, name, address))
