"""Running the pages' scripts in a real shell, without starting Python for each command."""

import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

# It stands in for `busyaces`: it hands the call to the test, and passes on what that gives.
# Only a process of its own can read a pipe.
STAND_IN = """#!/bin/sh
[ -p /dev/stdin ] && exec python -m busyaces_client "$@"
here=$(dirname "$0")
env -0 > "$here/environment"
printf '%s\\0' "$PWD" "$@" > "$here/call"
echo > "/dev/fd/$CALLS_FD"
read -r status < "/dev/fd/$RESULTS_FD"
cat "$here/stdout"
cat "$here/stderr" >&2
exit "$status"
"""


@pytest.fixture
def shell(invoke, tmp_path, tmp_path_factory):
    """shell(script, folder) gives all that the script printed. Each command must succeed."""
    here = tmp_path_factory.mktemp("shell")
    (here / "busyaces").write_text(STAND_IN)
    (here / "busyaces").chmod(0o700)
    path = os.pathsep.join([str(here), str(Path(sys.executable).parent), os.environ["PATH"]])

    def carry_out():
        folder, *args = (here / "call").read_text().split("\0")[:-1]
        variables = (here / "environment").read_text().split("\0")[:-1]
        env = dict(one.split("=", 1) for one in variables)
        with chdir(folder):
            done = invoke(*args, env=env)
        (here / "stdout").write_text(done.stdout)
        (here / "stderr").write_text(done.stderr)
        return done.returncode

    def run(script, folder=tmp_path):
        (calls, its_calls), (its_results, results) = os.pipe(), os.pipe()
        ends = {"CALLS_FD": str(its_calls), "RESULTS_FD": str(its_results)}
        with (
            open(here / "said", "w") as said,
            subprocess.Popen(
                ["sh", "-ec", script],
                cwd=folder,
                env=os.environ | ends | {"PATH": path},
                stdin=subprocess.DEVNULL,
                stdout=said,
                stderr=said,
                pass_fds=(its_calls, its_results),
            ) as process,
            open(calls) as calls,
            open(results, "w") as results,
        ):
            os.close(its_calls)
            os.close(its_results)
            for _ in calls:
                print(carry_out(), file=results, flush=True)
        text = (here / "said").read_text()
        assert process.returncode == 0, text
        return text

    return run
