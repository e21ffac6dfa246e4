import multiprocessing
import os
import signal
from contextlib import closing
from functools import partial
from itertools import count, islice

import pytest

from busyaces_client import process_pool
from busyaces_client.process_pool import WorkerKilled, parallel_map, run_workers
from tests.bots.scripts import eventually


@pytest.fixture(autouse=True)
def _no_worker_is_left():
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


def first_waits_for(folder, last, task):
    (folder / str(task)).touch()
    if task == 0:
        eventually((folder / str(last)).exists)
    return task


def running_total(tasks):
    total = 0
    for task in tasks:
        total += task
        yield "added", task
    yield "total", total


def cleans_up(folder, tasks):
    try:
        for _ in tasks:
            yield os.getpid()
    finally:
        (folder / str(os.getpid())).touch()


def test_results_come_in_order_or_as_they_are_done(tmp_path_factory):
    def results(in_order):
        work = partial(first_waits_for, tmp_path_factory.mktemp("tasks"), 4)
        return list(parallel_map(work, range(5), 2, in_order=in_order))

    assert results(in_order=True) == [0, 1, 2, 3, 4]
    assert results(in_order=False)[:3] == [1, 2, 3]


def test_an_endless_stream_is_read_only_a_little_ahead_of_a_slow_task(tmp_path, monkeypatch):
    monkeypatch.setattr(process_pool, "MAX_TASKS_AHEAD", 6)
    tasks = count()
    with closing(parallel_map(partial(first_waits_for, tmp_path, 5), tasks, 2)) as results:
        assert next(results) == 0
        assert next(tasks) == 6


def test_workers_keep_state_and_have_the_last_word():
    results = list(run_workers(running_total, range(10), 2))
    assert results[:10] == [("added", task) for task in range(10)]
    assert [kind for kind, _ in results[10:]] == ["total", "total"]
    assert sum(total for _, total in results[10:]) == 45


def test_no_more_workers_start_than_there_are_tasks():
    assert list(run_workers(running_total, [], 8)) == []
    assert list(run_workers(running_total, [3], 8)) == [("added", 3), ("total", 3)]


def test_workers_clean_up_when_the_caller_stops_early(tmp_path):
    with closing(run_workers(partial(cleans_up, tmp_path), count(), 2)) as results:
        pids = set(islice(results, 2))
    assert len(pids) == 2
    assert {int(path.name) for path in tmp_path.iterdir()} == pids


def test_a_killed_worker_is_an_error_and_not_a_hang(tmp_path):
    results = run_workers(partial(cleans_up, tmp_path), count(), 2, advice_if_killed="try again")
    os.kill(next(results), signal.SIGKILL)
    with pytest.raises(WorkerKilled, match=r"^a worker was killed: try again$"):
        list(results)


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_error_in_a_task_reaches_the_caller(jobs):
    with pytest.raises(ValueError, match="'three'"):
        list(parallel_map(int, ["1", "2", "three"], jobs))
