"""An executor whose workers are processes, none of which outlives the one that started it.

`ProcessPoolExecutor` cannot end a call that is running or reach each of its workers, it leaves them
behind when it is killed, and it hangs if one dies in the middle of a reply. So here each thread of
a `ThreadPoolExecutor` hands its call to a process, over pipes that only those two hold.
"""

import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from queue import SimpleQueue
from typing import IO, Any, TypeVar

T = TypeVar("T")

# A worker runs these callbacks when it is stopped, for what its calls have left running.
at_worker_exit = ExitStack()

_STOP_SECONDS = 10
_WORKER = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"


class WorkerKilled(OSError):
    """A worker process ended in the middle of a call."""


def _log_here(record: logging.LogRecord) -> None:
    logging.getLogger(record.name).handle(record)


class ProcessPool(ThreadPoolExecutor):
    """Workers start as they are needed. One that dies fails its own call, and is replaced.

    What a call logs is given to `log` at once, from one of the pool's threads.
    """

    def __init__(
        self,
        jobs: int,
        environment: Mapping[str, str] | None = None,
        log: Callable[[logging.LogRecord], None] = _log_here,
    ) -> None:
        super().__init__(jobs)
        self._workers = [_Worker(environment, log) for _ in range(jobs)]
        self._idle = self._workers.copy()

    def fork(self) -> None:
        """Start a worker for each core now, as a copy of this process, so that it imports nothing.

        That is safe only on Linux, and while there is no other thread, which might hold a lock.
        """
        with suppress(FileNotFoundError):
            if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
                for worker in self._workers[-len(os.sched_getaffinity(0)) :]:
                    worker.start(as_copy=True)

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return super().submit(self._call, partial(function, *args, **kwargs))

    def on_each(self, function: Callable[[], T]) -> list[T]:
        """Call the function in each worker that has started, once that is free."""
        submit = super().submit
        calls = [submit(worker.call, function) for worker in self._workers if worker.process]
        return [call.result() for call in calls]

    def stop(self) -> None:
        """End every worker at once, in the middle of its call if need be."""
        self.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.terminate()
        for worker in self._workers:
            worker.close()
        self.shutdown()

    def _call(self, function: Callable[[], T]) -> T:
        worker = self._idle.pop()
        try:
            return worker.call(function)
        finally:
            self._idle.append(worker)


class _Worker:
    def __init__(
        self, environment: Mapping[str, str] | None, log: Callable[[logging.LogRecord], None]
    ) -> None:
        self._environment = environment
        self._log = log
        self.process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False
        self._starting = threading.Lock()
        self._calling = threading.Lock()

    def start(self, as_copy: bool = False) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _WORKER, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self._environment,
            process_group=0,  # Ctrl-C is for us to act on.
            restore_signals=False,  # A copy must go on ignoring SIGPIPE, as any Python does.
            preexec_fn=_serve_as_copy if as_copy else None,
        )

    def call(self, function: Callable[[], T]) -> T:
        request = pickle.dumps(pickle.dumps(function))
        with self._calling:
            requests, replies = self._pipes()
            try:
                requests.write(request)
                requests.flush()
                while isinstance(reply := pickle.load(replies), logging.LogRecord):
                    self._log(reply)
            except (OSError, EOFError, pickle.UnpicklingError):
                self.close()
                raise WorkerKilled("a worker was killed") from None
        result: T
        result, error = pickle.loads(reply)
        if error:
            raise error
        return result

    def terminate(self) -> None:
        with self._starting:
            self._is_stopped = True
            if self.process:
                self.process.terminate()

    def close(self) -> None:
        """Wait for a process that is ending, and kill it if it takes too long."""
        if process := self.process:
            with suppress(BrokenPipeError), process:
                try:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_STOP_SECONDS)
                finally:
                    process.kill()

    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        with self._starting:
            if self._is_stopped:
                raise WorkerKilled("the workers were stopped")
            if self.process is None or self.process.poll() is not None:
                self.close()
                self.start()
        assert self.process
        assert self.process.stdin
        assert self.process.stdout
        return self.process.stdin, self.process.stdout


def _serve_as_copy() -> None:
    """`Popen` calls this between fork and exec. It never returns, and so takes the exec's place.

    Unlike `os.fork`, this gives a copy the same pipes, group and handle as a new interpreter.
    """
    gc.freeze()  # A file of the parent's that was collected would close a descriptor of ours.
    gc.enable()
    # Among these are the parent's locks, and the pipe whose end `Popen` is waiting for.
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor > 2:
            os.closerange(descriptor, descriptor + 1)
    _serve()


def _serve() -> None:
    """The program of a worker. Calls and outcomes are pickled twice, so a bad one fails alone."""
    nothing = os.open(os.devnull, os.O_RDWR)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read_calls, args=(requests, calls), daemon=True).start()
    logging.root.addHandler(parent := _Parent(replies))
    signal.signal(signal.SIGTERM, _unwind)
    try:
        with at_worker_exit:
            while True:
                parent.send(_outcome_of(calls.get()))
    finally:
        os._exit(1)  # A normal exit would spend time on freeing the memory of a large search.


def _read_calls(requests: IO[bytes], calls: SimpleQueue[bytes]) -> None:
    """The system closes this pipe however the parent ends, and then we end too."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(1)


def _outcome_of(call: bytes) -> bytes:
    try:
        return pickle.dumps((pickle.loads(call)(), None))
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return pickle.dumps((None, error))


def _unwind(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # A second signal must not interrupt the cleaning up.
    sys.exit()


class _Parent(logging.Handler):
    """A worker's pipe to its parent, for outcomes and for what it logs."""

    def __init__(self, replies: IO[bytes]) -> None:
        super().__init__()
        self._replies = replies

    def send(self, reply: object) -> None:
        self._replies.write(pickle.dumps(reply))
        self._replies.flush()

    def emit(self, record: logging.LogRecord) -> None:
        record.msg, record.args, record.exc_info = self.format(record), None, None
        self.send(record)
