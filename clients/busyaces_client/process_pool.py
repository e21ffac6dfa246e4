"""Running tasks in worker processes, none of which outlives the command that started it.

Tasks are taken only as workers become free, so there may be no end to them. Wrap the results in
`contextlib.closing`: closing them ends the workers, whether on Ctrl-C or because you have enough.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain, islice
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

# Results that wait for a slow one before them take memory, so workers pause this far ahead of it.
MAX_TASKS_AHEAD = 4096

_STOP_SECONDS = 10
_MEMORY_ADVICE = "if memory ran out, use fewer --jobs"

_pipe_to_parent: Connection | None = None  # Only a worker has one.


class WorkerKilled(OSError):
    """A worker process ended before its work was done."""


def parallel_map(
    function: Callable[[Task], Result], tasks: Iterable[Task], jobs: int, *, in_order: bool = True
) -> Generator[Result, None, None]:
    """Like `map`, on `jobs` processes. A single job runs in this process."""
    if jobs == 1:
        return _apply(function, tasks)
    return run_workers(partial(_apply, function), tasks, jobs, in_order=in_order)


def run_workers(
    work: Callable[[Iterator[Task]], Generator[Result, None, None]],
    tasks: Iterable[Task],
    jobs: int,
    *,
    in_order: bool = True,
    advice_if_killed: str = _MEMORY_ADVICE,
    on_notice: Callable[[Any], None] = lambda notice: None,
) -> Generator[Result, None, None]:
    """Run the generator function `work` in each of up to `jobs` processes, and yield its results.

    `work` loops over its share of the tasks and yields exactly one result for each, so it can keep
    state in its local variables. What it yields after its loop is passed on last. Its `finally`
    blocks run when it is stopped early, and an exception that it raises is raised here.
    """
    remaining = iter(tasks)
    first = list(islice(remaining, jobs))
    workers = _Workers(advice_if_killed, on_notice)
    try:
        with _ctrl_c_ignored():
            for _ in first:
                workers.start(work)
        yield from _share_out(workers, chain(first, remaining), in_order)
        yield from workers.finish()
    finally:
        workers.stop()


def send_notice(notice: object) -> None:
    """From a worker in the middle of a task, pass something to `on_notice` at once."""
    assert _pipe_to_parent is not None
    _pipe_to_parent.send(_Notice(notice))


def _apply(
    function: Callable[[Task], Result], tasks: Iterable[Task]
) -> Generator[Result, None, None]:
    for task in tasks:
        yield function(task)


def _share_out(workers: "_Workers", tasks: Iterator[Any], in_order: bool) -> Iterator[Any]:
    idle = list(workers.pipes)
    busy: dict[Connection, int] = {}  # The number of the task that each is working on.
    held: dict[int, Any] = {}  # Results that are not yielded yet, by their tasks' numbers.
    sent = yielded = 0
    while True:
        # Workers get their next tasks before we yield, so that they work while the caller does.
        for task in islice(tasks, min(len(idle), MAX_TASKS_AHEAD - (sent - yielded))):
            pipe = idle.pop()
            workers.send(pipe, task)
            busy[pipe] = sent
            sent += 1
        number = yielded if in_order else next(iter(held), None)
        if number in held:
            yielded += 1
            yield held.pop(number)
        elif busy:
            for pipe in workers.wait():
                if not isinstance(result := workers.receive(pipe), _Notice):
                    held[busy.pop(pipe)] = result
                    idle.append(pipe)
        else:
            return


class _End:
    """Sent to a worker after its last task, and by a worker after its last result."""


class _Raised(NamedTuple):
    error: Exception


class _Notice(NamedTuple):
    content: object


class _Workers:
    """The worker processes, and a pipe to each."""

    def __init__(self, advice_if_killed: str, on_notice: Callable[[Any], None]) -> None:
        self._on_notice = on_notice
        self.pipes: list[Connection] = []
        self._processes: list[BaseProcess] = []
        self._if_killed = f"a worker was killed: {advice_if_killed}"

    def start(self, work: Callable[..., object]) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        self.pipes.append(ours)
        with theirs:
            process = context.Process(target=_worker_main, args=(theirs, work), daemon=True)
            process.start()
        self._processes.append(process)

    def send(self, pipe: Connection, message: object) -> None:
        try:
            pipe.send(message)
        except OSError:
            self.receive(pipe)  # The worker has gone, and may have said why.
            raise WorkerKilled(self._if_killed) from None

    def wait(self) -> list[Connection]:
        """The pipes of the workers that have sent something, or have died."""
        ready = wait(self.pipes)
        return [pipe for pipe in self.pipes if pipe in ready]

    def receive(self, pipe: Connection) -> Any:
        try:
            message = pipe.recv()
        except (EOFError, OSError):
            raise WorkerKilled(self._if_killed) from None
        if isinstance(message, _Raised):
            raise message.error
        if isinstance(message, _Notice):
            self._on_notice(message.content)
        return message

    def finish(self) -> Iterator[Any]:
        """Tell the workers that no task is left, and yield what they still have to give."""
        for pipe in self.pipes:
            self.send(pipe, _End)
        for pipe in self.pipes:
            while (result := self.receive(pipe)) is not _End:
                yield result

    def stop(self) -> None:
        """Ask every worker to clean up and exit, and kill those that take too long."""
        for process in self._processes:
            process.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        try:
            for process in self._processes:
                process.join(max(0, deadline - time.monotonic()))
        finally:
            for process in self._processes:
                process.kill()
                process.join()
            for pipe in self.pipes:
                pipe.close()


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """Ctrl-C reaches the workers too. Those started in here ignore it, and leave it to us."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _worker_main(
    pipe: Connection, work: Callable[[Iterator[Any]], Generator[Any, None, None]]
) -> None:
    global _pipe_to_parent
    _pipe_to_parent = pipe
    signal.signal(signal.SIGTERM, _unwind)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        with closing(work(_tasks_from(pipe))) as results:
            for result in results:
                pipe.send(result)
        pipe.send(_End)
    except SystemExit:
        os._exit(1)  # A normal exit would spend time on freeing the memory of a large search.
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        with suppress(ConnectionError):
            pipe.send(_Raised(error))
    finally:
        # `work` has cleaned up, so from here on SIGTERM may end us at once.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _tasks_from(pipe: Connection) -> Iterator[Any]:
    while (task := pipe.recv()) is not _End:
        yield task


def _unwind(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # A second signal must not interrupt the cleaning up.
    sys.exit()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
