"""An executor whose calls are made by the workers of a Dask scheduler.

Dask chooses the worker, and repeats what a lost one had. It spends more on a task than a quick bot
does on a game, so calls travel in batches. A thread of ours runs the event loop of Dask's client.
"""

import asyncio
import logging
import math
import pickle
import threading
from collections import deque
from collections.abc import Callable, Collection, Coroutine, Hashable
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, TypeVar

from distributed import Client, KilledWorker

from busyaces.process_pool import WorkerKilled
from busyaces.text import counted, describe_os_error, printable, some_of
from busyaces_client.cluster import visit
from busyaces_client.cluster.visit import BATCH_SECONDS, BatchReply, Sender

T = TypeVar("T")

_CONNECT_SECONDS = 10
_SILENCE_SECONDS = 120  # A scheduler that says nothing for this long is lost.
_LOOK_SECONDS = 1
_BATCHES_A_CORE = 2  # With one in hand and one waiting, a core is busy while results travel.
_MAX_BATCH = 250
_MAX_DEATHS = 5  # A call that has seen this many processes die may be what kills them.


class ClusterError(OSError):
    """The cluster cannot do the work. No bot is to blame."""


@dataclass
class _Call:
    future: Future[Any]
    pickled: bytes
    deaths: int = 0


@dataclass
class _Batch:
    """Loading its pickle does the work.

    So Dask has only bytes to carry, and a worker without our package fails just this task.
    """

    sender: Sender
    calls: list[bytes]

    def __reduce__(self) -> tuple[Any, ...]:
        return visit.work, (self.sender, self.calls)


class ClusterExecutor(Executor):
    """Call `start` first and `stop` last. What a call logs is logged in this process."""

    def __init__(self, address: str, tell: Callable[[str], None]) -> None:
        self._address = address
        self._tell = tell
        self._client: Any = None
        self._threads: dict[str, int] = {}  # By worker.
        self.cores = 0
        self._batch_size = 1
        self._waiting: deque[_Call] = deque()
        self._sent: set[asyncio.Task[None]] = set()
        self._is_sending_due = False
        self._packers: dict[Hashable, Callable[[], Callable[[Path], Any]]] = {}
        self._deliveries: dict[tuple[str, Hashable], asyncio.Task[None]] = {}
        self._failure: Exception | None = None
        self._watching: asyncio.Task[None] | None = None
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def start(self) -> None:
        """Connect, and wait for a first worker."""
        # Dask would log with tracebacks what we say in a line.
        for name in ("distributed", "tornado"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._wait_for(self._start())

    def stop(self) -> None:
        """End what runs on the workers, and remove what was sent there."""
        try:
            self._wait_for(self._stop())
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)

    @property
    def calls_wanted(self) -> int:
        """This many unfinished calls keep every core busy, with a batch for each in reserve."""
        return (_BATCHES_A_CORE + 1) * max(1, self.cores) * self._batch_size

    def submit(self, function: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        self._waiting.append(_Call(future, pickle.dumps(partial(function, *args, **kwargs))))
        if not self._is_sending_due:
            self._is_sending_due = True
            self._loop.call_soon_threadsafe(self._send)
        return future

    def on_each(self, function: Callable[[], T]) -> list[T]:
        """Call the function in each process that has started, and can still be reached."""
        replies = self._wait_for(self._ask(None, visit.on_each, self._client.id, function))
        return [one for reply in replies.values() if isinstance(reply, list) for one in reply]

    def offer(self, parcel: Hashable, pack: Callable[[], Callable[[Path], Any]]) -> None:
        """Let calls ask for `visit.contents(parcel)`.

        What `pack` returns is sent once to each worker that asks, and is called there with an empty
        folder. It returns the contents.
        """
        self._packers[parcel] = pack

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def _start(self) -> None:
        try:
            self._client = Client(
                self._address, asynchronous=True, timeout=_CONNECT_SECONDS, set_as_default=False
            )
            # Dask's own limit does not cover a peer that accepts us and then says nothing.
            await asyncio.wait_for(self._client, _CONNECT_SECONDS + _LOOK_SECONDS)
        except Exception as error:  # What answers in place of a scheduler may say anything.
            raise ClusterError(
                f"no Dask scheduler answers at {printable(self._address)} ({_why_not(error)}): "
                "give the address that it printed, such as tcp://10.0.0.1:8786"
            ) from None
        self._sender = Sender.here(self._client.id)
        self._client.subscribe_topic(self._sender.log_topic, _log)
        await self._look()
        if not self.cores:
            self._tell_of_waiting()
        while not self.cores:
            await asyncio.sleep(_LOOK_SECONDS)
            await self._look()
        self._watching = asyncio.create_task(self._watch())

    async def _stop(self) -> None:
        self._fail(ClusterError("the workers were stopped"))
        if self._watching:
            self._watching.cancel()
        if self._client:
            # Whoever does not hear this learns from the scheduler that we have gone.
            with suppress(OSError):
                await asyncio.wait_for(
                    self._ask(None, visit.leave, self._client.id), _CONNECT_SECONDS
                )
            with suppress(OSError):
                await asyncio.wait_for(self._client.close(), _LOOK_SECONDS)

    async def _watch(self) -> None:
        try:
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                await self._look()
                self._send()
        except Exception as error:
            self._fail(error)

    async def _look(self) -> None:
        """Take note of the workers that have come and gone."""
        threads = await self._from_scheduler(self._client.nthreads, _SILENCE_SECONDS)
        if new := threads.keys() - self._threads.keys():
            await self._require_our_release(new)
        gone = sorted(self._threads.keys() - threads.keys())
        self._threads, self.cores = threads, sum(threads.values())
        if gone:
            lost = counted(len(gone), "worker")
            self._tell(f"Lost {lost} ({some_of(gone, 3)}). Unfinished work is done again.")
            if not threads:
                self._tell_of_waiting()

    def _tell_of_waiting(self) -> None:
        self._tell(f"The scheduler at {self._address} has no workers. Waiting for one.")

    async def _require_our_release(self, workers: Collection[str] | None) -> None:
        ours, faults = self._sender.release, []
        for worker, theirs in sorted((await self._ask(workers, version, "busyaces")).items()):
            if isinstance(theirs, PackageNotFoundError):
                faults.append(f"worker {worker} has no busyaces")
            elif isinstance(theirs, str) and theirs != ours:
                faults.append(f"worker {worker} has busyaces {printable(theirs)}")
        if faults:
            raise ClusterError(f"{some_of(faults, 10)}: each needs busyaces {ours}, as here")

    async def _ask(self, workers: Collection[str] | None, *call: Any) -> dict[str, Any]:
        """Each worker's reply, or its error. They answer at once, even if they are busy."""
        named = None if workers is None else list(workers)
        ask = partial(self._client.run, *call, workers=named, on_error="return")
        replies: dict[str, Any] = await self._from_scheduler(ask, None)
        return replies

    async def _from_scheduler(self, ask: Callable[[], Any], seconds: float | None) -> Any:
        if self._client.status == "running":
            with suppress(OSError):
                return await asyncio.wait_for(ask(), seconds)
        raise ClusterError(
            f"the scheduler at {self._address} is lost: start it, and run this again"
        )

    def _send(self) -> None:
        self._is_sending_due = False
        if self._failure:
            self._fail(self._failure)
        while self._waiting and len(self._sent) < _BATCHES_A_CORE * self.cores:
            # The last calls are spread over all cores.
            size = min(self._batch_size, math.ceil(len(self._waiting) / self.cores))
            calls = [self._waiting.popleft() for _ in range(size)]
            if calls := [call for call in calls if not call.future.cancelled()]:
                self._sent.add(task := asyncio.create_task(self._see_through(calls)))
                task.add_done_callback(partial(self._after_batch, calls))

    def _after_batch(self, calls: list[_Call], task: asyncio.Task[None]) -> None:
        self._sent.remove(task)
        self._waiting.extendleft(call for call in reversed(calls) if not call.future.done())
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self._fail(error)
        self._send()

    def _fail(self, error: Exception) -> None:
        """Every call that has not finished, or is still to come, raises the first error."""
        self._failure = self._failure or error
        for task in self._sent:
            task.cancel()
        while self._waiting:
            with suppress(InvalidStateError):
                self._waiting.popleft().future.set_exception(self._failure)

    async def _see_through(self, calls: list[_Call]) -> None:
        """Have a batch worked on. Those of its calls that are left unfinished are sent again."""
        worker, reply = await self._work(calls, None)
        while reply.wanted is not None and not reply.results:
            await self._deliver(worker, reply.wanted)
            worker, reply = await self._work(calls, worker)
        for call, result in zip(calls, reply.results, strict=False):
            with suppress(InvalidStateError):  # It may have been cancelled.
                call.future.set_result(pickle.loads(result))
        if reply.error:
            self._on_error(calls[len(reply.results)], worker, reply.error)
        elif reply.results:
            fitting = BATCH_SECONDS / 2 * len(reply.results) / max(reply.seconds, 1e-6)
            self._batch_size = max(1, min(int(fitting), 4 * self._batch_size, _MAX_BATCH))

    async def _work(self, calls: list[_Call], preferred: str | None) -> tuple[str, BatchReply]:
        batch = pickle.dumps(_Batch(self._sender, [call.pickled for call in calls]))
        where = {"workers": [preferred], "allow_other_workers": True} if preferred else {}
        try:
            worker, reply = await self._client.submit(pickle.loads, batch, pure=False, **where)
        except KilledWorker as error:
            return error.last_worker.address, BatchReply([], error=WorkerKilled("it was killed"))
        except Exception:
            # The likely causes are a lost scheduler, and a worker that we have not yet looked at.
            await self._require_our_release(None)
            raise
        return worker, reply

    def _on_error(self, call: _Call, worker: str, error: Exception) -> None:
        call.deaths += isinstance(error, WorkerKilled)
        if isinstance(error, WorkerKilled) and call.deaths < _MAX_DEATHS:
            return
        if isinstance(error, OSError):
            error = ClusterError(f"on worker {worker}: {describe_os_error(error)}")
        with suppress(InvalidStateError):
            call.future.set_exception(error)

    async def _deliver(self, worker: str, parcel: Hashable) -> None:
        async def deliver() -> None:
            try:
                data = await asyncio.to_thread(lambda: pickle.dumps(self._packers[parcel]()))
                replies = await self._ask([worker], visit.receive, self._client.id, parcel, data)
                if (error := replies.get(worker)) and not isinstance(error, OSError):
                    raise ClusterError(f"worker {worker} cannot take {parcel}: {error!r}")
            finally:
                del self._deliveries[worker, parcel]

        if (worker, parcel) not in self._deliveries:
            self._deliveries[worker, parcel] = asyncio.create_task(deliver())
        await self._deliveries[worker, parcel]


def _why_not(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    if isinstance(error, MemoryError):  # Dask takes the first bytes that it reads for a length.
        return "something else does"
    return printable(str(error).rpartition("] ")[2][:200]) or "timed out"


def _log(event: tuple[float, bytes]) -> None:
    record = pickle.loads(event[1])
    logging.getLogger(record.name).handle(record)
