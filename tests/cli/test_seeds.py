import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from busyaces_client.files.seed_lists import seeds_in
from busyaces_client.files.tables import read_table
from tests.spawned import BUSYACES


def test_ordinary_seeds_are_the_first_candidates(invoke):
    done = invoke("seeds", 3, "--prefix", "cup")
    assert (done.returncode, done.stdout, done.stderr) == (0, "cup-1\ncup-2\ncup-3\n", "")


def test_the_default_prefix_has_128_random_bits(invoke):
    first, second = (invoke("seeds", 1).stdout for _ in range(2))
    assert re.fullmatch(r"s[0-9a-f]{32}-1\n", first)
    assert first != second


def test_a_file_of_seeds_is_private(cli, tmp_path):
    path = tmp_path / "seeds.txt"
    with path.open("w") as file:
        path.chmod(0o644)
        assert cli("seeds", 2, capture_output=False, stdout=file).returncode == 0
    assert (path.stat().st_mode & 0o777, len(path.read_text().split())) == (0o600, 2)


def test_the_longest_list_reads_back_as_a_seed_file(invoke):
    assert (
        len(seeds_in(read_table(invoke("seeds", 100_000, "--prefix", "x" * 50).stdout.encode())))
        == 100_000
    )


@pytest.mark.parametrize("jobs", [1, 3])
def test_tight_seeds_are_the_same_for_any_number_of_jobs(cli, jobs):
    done = cli("seeds", 3, "--tight", "--prefix", "pin", "--variant", "soft", "--jobs", jobs)
    assert (done.returncode, done.stdout, done.stderr) == (0, "pin-33\npin-62\npin-73\n", "")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([0], "1<=x<=100000"),
        ([100_001, "--tight"], "1<=x<=100000"),
        *(([1, "--prefix", p], "not a prefix") for p in ("", "7", "a b", "\x1b[2J", "x" * 51)),
    ],
)
def test_bad_usage_names_the_cause(invoke, args, cause):
    done = invoke("seeds", *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert "\x1b" not in done.stderr


def test_a_terminal_shows_progress_while_the_seeds_go_to_a_file():
    ours, theirs = pty.openpty()
    command = [*BUSYACES, "seeds", "2", "--tight", "--prefix", "pin", "--jobs", "1"]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=env) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
        assert process.stdout.read() == b"pin-33\npin-62\n"
    assert b"Finding tight deals" in shown


def test_ctrl_c_keeps_the_seeds_found_and_leaves_no_worker():
    command = [*BUSYACES, "seeds", "100000", "--tight", "--prefix", "pin", "--jobs", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        assert process.stdout.readline() == "pin-33\n"
        os.killpg(process.pid, signal.SIGINT)
        # The workers hold the pipes too, so these end only when every one of them has.
        _, complaints = process.communicate(timeout=60)
    assert (process.returncode, complaints) == (130, "")
