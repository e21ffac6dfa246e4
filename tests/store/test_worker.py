import asyncio
import contextlib
import threading

import pytest

from busyaces.store.records import GameRecord
from busyaces.store.sqlite.move_log import MoveLog
from busyaces.store.sqlite.worker import Worker
from busyaces.store.store import open_store
from tests.wire import until


@pytest.fixture
async def worker():
    worker = Worker("test")
    await worker.run(int, writes=False)  # What one job says of itself must not hold for the next.
    yield worker
    worker.stop()


@pytest.fixture
def patient(monkeypatch):
    """A wait that only its limit ends would now time the test out."""
    monkeypatch.setattr("busyaces.store.sqlite.worker._GIVE_WAY_SECONDS", 3600)


async def test_the_loop_gives_way_until_a_job_needs_no_gil(worker, patient):
    disk, steps = threading.Event(), []

    def work():
        steps.append("statements")
        worker.needs_no_gil.set()
        disk.wait()
        steps.append("synced")

    job = worker.run(work, writes=True)
    worker.give_way()
    assert steps == ["statements"]
    disk.set()
    await job


async def test_a_job_that_fails_holds_the_loop_no_longer(worker, patient):
    job = worker.run(lambda: 1 / 0, writes=True)
    worker.give_way()
    with pytest.raises(ZeroDivisionError):
        await job


async def test_a_job_that_hangs_holds_the_loop_only_for_a_moment(worker):
    disk = threading.Event()
    job = worker.run(disk.wait, writes=True)
    worker.give_way()
    assert not worker.needs_no_gil.is_set()
    disk.set()
    await job


async def test_the_loop_goes_on_while_a_new_game_syncs(patient, monkeypatch):
    syncing, synced, transaction = threading.Event(), threading.Event(), MoveLog.transaction

    @contextlib.contextmanager
    def slow_to_sync(log):
        with transaction(log):
            yield
            syncing.set()
            assert synced.wait(10), "the loop is still held"

    monkeypatch.setattr(MoveLog, "transaction", slow_to_sync)
    async with open_store(":memory:") as store:
        commit = asyncio.create_task(store.games.commit([], [GameRecord("g1", "1", "classic")], 0))
        await until(syncing.is_set)
        synced.set()
        await commit
        assert [record.id for record in await store.games.load(["g1"])] == ["g1"]
