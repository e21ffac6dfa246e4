import threading

import pytest

from busyaces.store.sqlite.worker import Worker


@pytest.fixture
async def worker():
    worker = Worker("test")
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
