"""Sharing out a command's work, over any `concurrent.futures` executor.

Work is a picklable function of a picklable task. It writes no results: it returns them, and the
command's own process writes them. It may keep things in its worker for later tasks, such as a
running bot, but never counts on which worker gets a task.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from busyaces.process_pool import ProcessPool, WorkerKilled, at_worker_exit
from busyaces.text import needs_extra

if TYPE_CHECKING:
    from busyaces_client.cluster.executor import ClusterExecutor

Task = TypeVar("Task")
Result = TypeVar("Result")

# Results that wait for a slow one before them take memory, so workers pause this far ahead of it.
MAX_TASKS_AHEAD = 4096
_TASKS_A_JOB = 2  # With one in hand and one waiting, a worker is busy while the caller is.


@dataclass(frozen=True)
class Workers:
    executor: Executor | None  # Without one, the work is done in this process.
    jobs: int
    on_each: Callable[[Callable[[], Any]], Iterable[Any]]  # Calls a function in every worker.
    cluster: "ClusterExecutor | None" = None  # The executor, if its workers come and go.

    def map(
        self, function: Callable[[Task], Result], tasks: Iterable[Task], *, in_order: bool = True
    ) -> Generator[Result, None, None]:
        """Like `map`. Tasks are taken only as workers become free, so there may be no end to them.

        Closing the results cancels the tasks that have not begun.
        """
        if self.executor is None:
            yield from map(function, tasks)
            return
        tasks = iter(tasks)
        unyielded: dict[Future[Result], bool] = {}  # In the order of the tasks: is each finished?
        finished: SimpleQueue[Future[Result]] = SimpleQueue()
        unfinished = 0
        try:
            while True:
                wanted = self.cluster.calls_wanted if self.cluster else _TASKS_A_JOB * self.jobs
                room = min(wanted - unfinished, max(wanted, MAX_TASKS_AHEAD) - len(unyielded))
                for task in islice(tasks, max(0, room)):
                    future = self.executor.submit(function, task)
                    future.add_done_callback(finished.put)
                    unyielded[future] = False
                    unfinished += 1
                if not unyielded:
                    return
                future = finished.get()
                unyielded[future] = True
                unfinished -= 1
                while unyielded.get(due := next(iter(unyielded), future) if in_order else future):
                    del unyielded[due]
                    yield due.result()
        finally:
            for future in unyielded:
                future.cancel()


@contextmanager
def open_workers(
    jobs: int,
    advice_if_killed: str = "if memory ran out, use fewer --jobs",
    cluster: str | None = None,
    tell: Callable[[str], None] = print,
) -> Iterator[Workers]:
    """`jobs` processes, which end at once on the way out. A single job runs in this process.

    With the address of a `cluster`, they are its workers, and `tell` hears when those are lost.
    """
    if cluster is not None:
        with _open_cluster(cluster, tell) as workers:
            yield workers
        return
    if jobs == 1:
        with at_worker_exit:
            yield Workers(None, 1, lambda function: [function()])
        return
    pool = ProcessPool(jobs)
    try:
        pool.fork()
        yield Workers(pool, jobs, pool.on_each)
    except WorkerKilled as error:
        raise WorkerKilled(f"{error}: {advice_if_killed}") from None
    finally:
        pool.stop()


@contextmanager
def _open_cluster(address: str, tell: Callable[[str], None]) -> Iterator[Workers]:
    if not find_spec("distributed"):
        raise OSError(needs_extra("--cluster", "cluster"))
    from busyaces_client.cluster.executor import ClusterExecutor

    cluster = ClusterExecutor(address, tell)
    try:
        cluster.start()
        yield Workers(cluster, cluster.cores, cluster.on_each, cluster)
    finally:
        cluster.stop()
