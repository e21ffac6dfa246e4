"""A run on a machine that is short of something, or that kills it."""

import os
import resource
import subprocess
from itertools import accumulate

import pytest

from busyaces import read_journals
from busyaces_client.runner.workers import MAX_RESTING_BOTS
from tests.bots.scripts import eventually, pids_in, shell_bot
from tests.cli.tournament.test_run import RUN
from tests.postgres import program
from tests.runner.test_bots_folder import CLASS, QUITTER, causes, hand_in, standings
from tests.spawned import BUSYACES


def test_more_bots_play_than_the_soft_limit_on_open_files_allows(cli, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 1024))

    hand_in(tmp_path, {f"bot{number}.sh": QUITTER for number in range(12)})
    rows = standings(cli(*CLASS, "--seeds", "1", preexec_fn=limit))
    assert [(row["played"], row["forfeits"]) for row in rows.values()] == [(1, 0)] * 12


def test_only_a_few_bots_run_at_a_time_and_each_is_started_once(invoke, tmp_path):
    events = tmp_path / "events"
    script = (
        f"read -r l; echo 1 >>{events}; echo resign; {QUITTER}; echo -1 >>{events}; echo bye >&2"
    )
    hand_in(tmp_path, {f"bot{number}.sh": script for number in range(6)})
    bots = [f"--bot=bot{number}=sh class/bot{number}.sh" for number in range(6)]
    standings(invoke(*RUN, *bots, "--seeds", "1-3", "--jobs", "1", "--out", "out", "--json"))
    changes = list(map(int, events.read_text().split()))
    # Each is started once to play, and once to show that it has not changed meanwhile.
    assert (changes.count(1), max(accumulate(changes))) == (6 + 6, MAX_RESTING_BOTS)
    assert all("bye" in (tmp_path / f"out/logs/bot{n}.log").read_text() for n in range(6))


def test_a_bot_that_never_answers_is_given_up_on(invoke, tmp_path):
    (tmp_path / "mute.sh").write_text("echo $$ >>pids; cat 3>&1 >/dev/null")
    args = ("--bot", "mute=sh mute.sh", "--seeds", "1-20", "--move-timeout", "0.1", "--jobs", "1")
    assert standings(invoke(*RUN, *args, "--out", "out", "--json"))["mute"]["forfeits"] == 20
    assert len(pids_in(tmp_path / "pids")) == 3
    (journal,) = read_journals((tmp_path / "out/journals/mute/20.aces").read_text())
    assert journal.headers["reason"] == "given up on, after 3 games without an answer"
    assert invoke("tournament", "audit", "out").returncode == 0


def test_the_copies_of_the_bots_go_when_the_run_is_killed(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    hand_in(tmp_path, {"bot/build": "touch begun; sleep 60", "bot/run": shell_bot()})
    command, env = [*BUSYACES, *CLASS, "--seeds", "1"], os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL) as run:
        eventually(lambda: list(temporary.glob("*/bot/bot/begun")))
        run.kill()
    eventually(lambda: not os.listdir(temporary))


@pytest.mark.parametrize("then", ["exit 1", "exit 0", "rm big; exit 1"])
def test_a_full_temporary_folder_is_no_entrants_fault(invoke, tmp_path, then):
    (small := tmp_path / "small").mkdir()
    build = f"head -c 2000000 /dev/zero >big || {{ {then}; }}"
    hand_in(tmp_path, {"a/build": build, "a/run": QUITTER, "b.sh": QUITTER})
    machine = [program("bwrap"), "--dev-bind", "/", "/", "--size", "1000000", "--tmpfs", small]
    command = [*machine, "--setenv", "TMPDIR", small, *BUSYACES, *CLASS, "--seeds", "1"]
    command.append("--no-sandbox")
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert f"{small} has too little room" in done.stderr
    assert causes(tmp_path) == {}
    assert [row["played"] for row in standings(invoke(*CLASS, "--seeds", "1")).values()] == [1, 1]
