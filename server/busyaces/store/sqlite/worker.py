"""A thread that runs jobs in order, off the event loop, and gives up on them if it stalls."""

import asyncio
import contextlib
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from busyaces.store.errors import Unavailable, UnknownOutcome

T = TypeVar("T")

STALL_SECONDS = 5.0
_GIVE_WAY_SECONDS = 0.002

_Job = tuple[Callable[[], Any], bool, asyncio.Future[Any]]


class Worker:
    def __init__(self, name: str) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._running: tuple[_Job, float] | None = None
        self._stalled: _Job | None = None
        self.needs_no_gil = threading.Event()  # A job may set it before it waits for the disk.
        # A daemon, so that a disk that hangs cannot keep the process from ending.
        threading.Thread(target=self._work, name=name, daemon=True).start()

    def run(self, work: Callable[[], T], *, writes: bool) -> asyncio.Future[T]:
        if self._stalled:
            raise Unavailable("the disk has stalled")
        future = self._loop.create_future()
        self.needs_no_gil.clear()
        self._jobs.put((work, writes, future))
        return future

    def give_way(self) -> None:
        """Hold the loop for a moment, until a job ends or says that it needs no GIL.

        A busy loop delays each of a job's statements. This way it works while the job syncs.
        """
        self.needs_no_gil.wait(_GIVE_WAY_SECONDS)

    def check(self) -> None:
        """Call often. Fails a job that takes too long, and all that wait behind it."""
        running = self._running
        if self._stalled or not running or time.monotonic() < running[1] + STALL_SECONDS:
            return
        _, writes, future = self._stalled = running[0]
        _settle(future, None, (UnknownOutcome if writes else Unavailable)("the disk has stalled"))
        with contextlib.suppress(queue.Empty):
            while job := self._jobs.get_nowait():
                _settle(job[2], None, Unavailable("the disk has stalled"))

    def stop(self) -> None:
        self._jobs.put(None)

    def _work(self) -> None:
        while job := self._jobs.get():
            self._running = (job, time.monotonic())
            result = error = None
            try:
                result = job[0]()
            except Exception as caught:
                error = caught
            self._running = None
            self.needs_no_gil.set()
            try:
                self._loop.call_soon_threadsafe(self._done, job, result, error)
            except RuntimeError:
                return  # The loop ended while we were stalled.

    def _done(self, job: _Job, result: object, error: Exception | None) -> None:
        if self._stalled is job:
            self._stalled = None
        _settle(job[2], result, error)


def _settle(future: asyncio.Future[Any], result: object, error: Exception | None) -> None:
    if future.done():
        return
    if error:
        future.set_exception(error)
    else:
        future.set_result(result)
