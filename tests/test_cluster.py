"""`--cluster`, on a real scheduler and real workers. Each result is compared with one from here."""

import json
import os
import signal
import site
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from busyaces_client.workers import open_workers
from tests.bots.scripts import at_move, eventually, pids_in, running, shell_bot
from tests.dask_cluster import DaskCluster
from tests.postgres import program
from tests.runner.test_bots_folder import hand_in
from tests.spawned import BUSYACES

RUN = ("tournament", "run")

# It goes round in circles, by the move that Python's hash of a string chooses.
BY_HASH = """
import sys
for line in sys.stdin:
    if "status=playing" in line:
        legal = line.split("legal=")[1].split()[0].split(",")
        print(min(legal, key=lambda move: (move == "d", hash(move))), flush=True)
"""


@pytest.fixture(scope="module", autouse=True)
def _dask():
    if not find_spec("distributed"):
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)("needs Dask")
    with pytest.MonkeyPatch.context() as patch:
        # Dask would spend more CPU on watching itself than on these tests.
        patch.setenv("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")
        patch.setenv("DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL", "10s")
        patch.setenv("DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL", "500ms")
        patch.setenv("DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED", "False")
        yield


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One worker with two threads, under a nanny as `dask worker` starts it."""
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.add_worker(threads=2, nanny=True)
        yield cluster


@pytest.fixture(scope="module")
def bare_scheduler(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture
def empty(bare_scheduler):
    """A cluster with no workers."""
    yield bare_scheduler
    for worker in bare_scheduler.workers:
        worker.kill()


@contextmanager
def started(folder, *args):
    """The command, with its stderr in the file `said`."""
    with (
        open(folder / "said", "w") as said,
        subprocess.Popen(
            [*BUSYACES, *args], cwd=folder, stdout=subprocess.DEVNULL, stderr=said
        ) as command,
    ):
        try:
            yield command
        finally:
            command.kill()


def said(folder):
    return (folder / "said").read_text()


def journals(out):
    return {str(path.relative_to(out)): path.read_text() for path in out.rglob("*.aces")}


def held_run(folder, cluster):
    """A run whose bot waits in its fourth game for as long as the file `hold` is there."""
    (folder / "hold").touch()
    wait = f"echo $$ >> {folder}/held; while [ -e {folder}/hold ]; do sleep 0.05; done"
    # Its third game is slow, so that the batch ends there.
    turn = f"games=$((games + 1)); case $games in 3) sleep 1.1 ;; 4) {wait} ;; esac"
    (folder / "bot").mkdir()
    (folder / "bot/run").write_text(shell_bot(turn=at_move(0, turn)))
    (folder / "bot/build").write_text(f'echo "$PWD" >> {folder}/built')
    run = (*RUN, "--bot", "a=bot", "--seeds", "1-12", "--move-timeout", "99")
    return *run, "--out", "out", "--cluster", cluster.address


def without_seconds(lines):
    return [json.loads(line) | {"seconds": 0} for line in lines.splitlines()]


def test_every_port_is_on_loopback(shared):
    nanny = psutil.Process(shared.workers[0].process.pid)
    processes = [psutil.Process(shared.scheduler.pid), nanny, *nanny.children()]
    assert {c.laddr.ip for process in processes for c in process.net_connections()} == {"127.0.0.1"}


def test_solve_seeds_and_analyse_give_what_they_give_here(invoke, shared, tmp_path):
    def both(*args):
        here, there = invoke(*args, "--jobs", 1), invoke(*args, "--cluster", shared.address)
        assert (here.returncode, there.returncode, there.stderr) == (0, 0, here.stderr)
        return here.stdout, there.stdout

    here, there = both("seeds", 1, "--tight", "--prefix", "x")
    assert (there, len(there.split())) == (here, 1)
    here, there = map(without_seconds, both("solve", "1-3", "--json"))
    assert (there, len(there)) == (here, 3)
    invoke(*RUN, "--bot", "greedy", "--seeds", "1-2", "--out", "out", "--jobs", 1)
    here, there = both("analyse", tmp_path / "out", "--json")
    assert (there, len(there.splitlines())) == (here, 2)


def test_a_call_whose_process_dies_is_made_again_but_not_for_ever(shared, tmp_path, monkeypatch):
    monkeypatch.setattr("busyaces_client.cluster.executor._MAX_DEATHS", 2)
    with open_workers(1, cluster=shared.address) as workers:
        dies_once = f"[ -e {tmp_path}/died ] || {{ touch {tmp_path}/died; kill -9 $PPID; }}"
        assert list(workers.map(os.system, [dies_once, "exit 1"])) == [0, 256]
        with pytest.raises(OSError, match=f"on worker {shared.workers[0].address}: .* killed"):
            list(workers.map(os.system, ["kill -9 $PPID"]))


def test_a_class_plays_in_the_sandbox_as_it_does_here(invoke, shared, tmp_path):
    program("bwrap")
    (secret := tmp_path / "secret").write_text("the seeds")
    look = f"cat data >&2; cat {secret} >&2"
    files = {"ann/run": shell_bot(look), "ann/build": "echo made by the build > data"}
    hand_in(tmp_path, files | {"bob/run": shell_bot(), "bob/build": "echo oops; exit 3"})
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/source").write_text(BY_HASH)
    (tmp_path / "mine/bot.py").symlink_to("source")
    run = (*RUN, "--bots", "class", "--bot", "mine=mine", "--bot", "greedy", "--seeds", "1-4")
    run += ("--max-moves", 600)
    here = invoke(*run, "--out", "here", "--jobs", 1)
    there = invoke(*run, "--out", "there", "--cluster", shared.address)
    assert (there.returncode, here.returncode) == (0, 0), there.stderr
    assert len(journals(tmp_path / "there")) >= 12
    assert journals(tmp_path / "there") == journals(tmp_path / "here")
    for name in ("manifest.json", "results.csv"):
        assert (tmp_path / "there" / name).read_text() == (tmp_path / "here" / name).read_text()
    assert "mine is going round in circles" in there.stderr
    log = (tmp_path / "there.private/logs/ann.log").read_text()
    assert "made by the build" in log
    assert "the seeds" not in log
    assert "oops" in (tmp_path / "there.private/logs/bob.log").read_text()
    assert not list(shared.workers[0].tmp.glob("busyaces*"))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_keeps_its_games_and_leaves_nothing(shared, tmp_path, stop):
    tmp = shared.workers[0].tmp
    with started(tmp_path, *held_run(tmp_path, shared)) as command:
        # Each thread has a bot, and they share one build.
        eventually(lambda: len(pids_in(tmp_path / "held")) == 2)
        eventually(lambda: len(journals(tmp_path / "out")) == 6)
        (built,) = (tmp_path / "built").read_text().split()
        assert Path(built).is_relative_to(tmp.resolve())
        command.send_signal(stop)
        status = command.wait()
    if stop == signal.SIGINT:
        assert (status, said(tmp_path)[-43:]) == (
            130,
            "Stopped. The same command resumes the run.\n",
        )
        assert not list(tmp.glob("busyaces*"))
    eventually(lambda: not (running(pids_in(tmp_path / "held")) or list(tmp.glob("busyaces*"))))
    assert len(journals(tmp_path / "out")) == 6


def test_a_run_waits_for_workers_and_loses_nothing_with_one(invoke, empty, tmp_path):
    run = held_run(tmp_path, empty)
    with started(tmp_path, *run) as command:
        eventually(lambda: "has no workers. Waiting for one." in said(tmp_path))
        first = empty.add_worker()
        (bot,) = eventually(lambda: pids_in(tmp_path / "held"))
        # A worker that joins late is used while the first is busy.
        empty.add_worker()
        eventually(lambda: len(pids_in(tmp_path / "built")) == 2)
        # The bot dies before its worker, as it may when Slurm ends a job.
        with suppress(ProcessLookupError):
            os.kill(int(bot), signal.SIGTERM)
        eventually(lambda: not running([bot]))
        first.process.kill()
        eventually(lambda: f"Lost 1 worker ({first.address})" in said(tmp_path))
        eventually(lambda: not list(first.tmp.glob("busyaces*")))
        (tmp_path / "hold").unlink()
        assert command.wait() == 0, said(tmp_path)
    assert len(pids_in(tmp_path / "built")) == 2
    invoke(*run[:-4], "--out", "here", "--jobs", 1)
    assert len(journals(tmp_path / "out")) == 12
    assert journals(tmp_path / "out") == journals(tmp_path / "here")


def test_a_lost_scheduler_ends_a_run_that_can_be_resumed_here(invoke, tmp_path):
    (tmp_path / "dask").mkdir()
    with DaskCluster(tmp_path / "dask") as cluster:
        worker = cluster.add_worker()
        run = held_run(tmp_path, cluster)
        with started(tmp_path, *run) as command:
            eventually(lambda: pids_in(tmp_path / "held") and len(journals(tmp_path / "out")) == 3)
            cluster.scheduler.kill()
            assert command.wait() == 2
        eventually(lambda: not list(worker.tmp.glob("busyaces*")))
    assert said(tmp_path).endswith(f"{cluster.address} is lost: start it, and run this again\n")
    (tmp_path / "hold").unlink()
    assert "Resuming: 3 of 12 games" in invoke(*run[:-2], "--jobs", 1).stderr


def test_workers_without_our_release_are_named(invoke, empty, tmp_path):
    (tmp_path / "old/busyaces-0.9.dist-info").mkdir(parents=True)
    (tmp_path / "old/busyaces-0.9.dist-info/METADATA").write_text("Name: busyaces\nVersion: 0.9")
    old = empty.add_worker(PYTHONPATH=str(tmp_path / "old"))
    (others := tmp_path / "others").mkdir()
    for path in Path(site.getsitepackages()[0]).iterdir():
        if "busyaces" not in path.name:
            (others / path.name).symlink_to(path)
    bare = empty.add_worker(python=(sys.executable, "-S"), PYTHONPATH=str(others))
    done = invoke("solve", "1", "--cluster", empty.address)
    assert done.returncode == 2
    assert f"worker {old.address} has busyaces 0.9" in done.stderr
    assert f"worker {bare.address} has no busyaces" in done.stderr


def test_a_worker_without_bubblewrap_blames_no_entrant(invoke, empty, tmp_path):
    worker = empty.add_worker(PATH=str(tmp_path))
    hand_in(tmp_path, {"ann/run": shell_bot()})
    done = invoke(*RUN, "--bots", "class", "--seeds", 1, "--out", "out", "--cluster", empty.address)
    assert done.returncode == 2
    assert f"on worker {worker.address}: the sandbox needs" in done.stderr
    assert not journals(tmp_path / "out")
    assert "cannot start" not in (tmp_path / "out.private/entrants.csv").read_text()


def test_a_command_plays_only_where_its_files_are(invoke, shared, tmp_path):
    (tmp_path / "bot.sh").write_text(shell_bot())
    run = (*RUN, "--seeds", "1-2", "--cluster", shared.address, "--out")
    assert invoke(*run, "out", "--bot", "a=sh bot.sh").returncode == 0
    assert ["reason" in text for text in journals(tmp_path / "out").values()] == [False] * 2
    # Each process finds another file under this name, as each machine would.
    with open(tmp_path / "bot.sh") as script:
        only_here = f"/proc/self/fd/{os.dup2(script.fileno(), 900)}"
        done = invoke(*run, "other", "--bot", f"a=sh {only_here}")
        os.close(900)
    assert done.returncode == 2
    assert "is missing or different: give --bot a=FOLDER" in done.stderr
    done = invoke(*run, "other", "--bot", "a=echo no weights >&2; exit 3")
    assert done.returncode == 2
    assert "bot a does not start: it ended at once: exit status 3: no weights" in done.stderr


def test_an_address_with_no_scheduler_is_refused(invoke, monkeypatch):
    monkeypatch.setattr("busyaces_client.cluster.executor._CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports = [f"127.0.0.1:{sock.getsockname()[1]}" for sock in (silent, closed)]
        for address in (*ports, "nonsense://127.0.0.1:1"):
            refusal = pytest.raises(OSError, match=f"^no Dask scheduler answers at {address} ")
            with refusal, open_workers(1, cluster=address):
                pass
    for address in ("", "127.0.0.1", "127.0.0.1:port"):
        assert (
            "give the scheduler's host and port" in invoke("solve", 1, "--cluster", address).stderr
        )


def test_without_dask_the_advice_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with (
        pytest.raises(OSError, match=r"busyaces\[cluster\]"),
        open_workers(1, cluster="127.0.0.1:1"),
    ):
        pass
