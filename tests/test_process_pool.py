import logging
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

import psutil
import pytest

from busyaces.process_pool import ProcessPool, WorkerKilled, at_worker_exit
from busyaces_client.workers import Workers, open_workers
from tests.bots.scripts import eventually

seen = []


@pytest.fixture(autouse=True)
def _no_worker_is_left():
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


@pytest.fixture(params=["processes", "another executor"])
def workers(request):
    if request.param == "processes":
        with open_workers(2) as workers:
            yield workers
    else:
        with ThreadPoolExecutor(2) as executor:
            yield Workers(executor, 2, lambda function: [function()])


def first_waits_for(folder, last, task):
    (folder / str(task)).touch()
    if task == 0:
        eventually((folder / str(last)).exists)
    return task


def remember(task):
    seen.append(task)


def remembered():
    return seen


def hangs(folder):
    at_worker_exit.callback((folder / "kept").touch)
    try:
        logging.getLogger("test").warning("%s has begun", "it")
        time.sleep(600)
    finally:
        (folder / "call").touch()


def dies_at(last, task):
    if task == last:
        os.kill(os.getpid(), signal.SIGKILL)
    return task


def test_results_come_in_order_or_as_they_are_done(workers, tmp_path_factory):
    def results(in_order):
        work = partial(first_waits_for, tmp_path_factory.mktemp("tasks"), 4)
        return list(workers.map(work, range(5), in_order=in_order))

    assert results(in_order=True) == [0, 1, 2, 3, 4]
    assert results(in_order=False)[:3] == [1, 2, 3]


def test_an_endless_stream_is_read_only_a_little_ahead(workers, tmp_path, monkeypatch):
    monkeypatch.setattr("busyaces_client.workers.MAX_TASKS_AHEAD", 6)
    tasks = count()
    assert next(workers.map(partial(first_waits_for, tmp_path, 5), tasks)) == 0
    assert next(tasks) == 6


def test_workers_keep_state_and_each_has_the_last_word():
    with open_workers(2) as workers:
        list(workers.map(remember, range(10)))
        shares = workers.on_each(remembered)
    assert sorted(task for share in shares for task in share) == list(range(10))


def test_no_more_workers_start_than_there_are_tasks():
    pool = ProcessPool(8)
    assert pool.on_each(remembered) == []
    pool.submit(remember, 3).result()
    assert pool.on_each(remembered) == [[3]]
    pool.stop()


FORKING = """
import os, sys, threading
from busyaces_client.workers import open_workers
import colorsys
os.dup2(1, 99)
if sys.argv[1:]:
    threading.Thread(target=threading.Event().wait, daemon=True).start()
look = "'colorsys' in __import__('sys').modules, __import__('os').path.exists('/dev/fd/99')"
with open_workers(2) as workers:
    print(*workers.map(eval, [look]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize(("beside", "is_copy"), [([], True), (["a thread"], False)])
def test_a_lone_thread_forks_workers_that_have_its_modules_and_not_its_files(beside, is_copy):
    said = subprocess.check_output([sys.executable, "-c", FORKING, *beside], text=True)
    assert said == f"{is_copy, False}\n"


def test_a_call_is_heard_while_it_runs_and_cleans_up_when_it_is_stopped(tmp_path, caplog):
    with open_workers(2) as workers:
        workers.executor.submit(hangs, tmp_path)
        assert eventually(lambda: caplog.messages) == ["it has begun"]
    assert sorted(os.listdir(tmp_path)) == ["call", "kept"]


def test_a_killed_worker_is_an_error_that_comes_after_what_was_finished():
    results = []
    with (
        pytest.raises(WorkerKilled, match=r"^a worker was killed: try again$"),
        open_workers(2, advice_if_killed="try again") as workers,
    ):
        results.extend(workers.map(partial(dies_at, 5), count()))
    assert results == [0, 1, 2, 3, 4]


def test_a_dead_worker_is_replaced():
    pool = ProcessPool(1)
    dead, later = (pool.submit(dies_at, 0, task) for task in (0, 1))
    assert (type(dead.exception()), later.result()) == (WorkerKilled, 1)
    pool.stop()


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_error_in_a_task_reaches_the_caller(jobs):
    with pytest.raises(ValueError, match="'three'"), open_workers(jobs) as workers:
        list(workers.map(int, ["1", "2", "three"]))
