"""What a command keeps on a Dask worker: a process for each thread, and a temporary folder.

Dask's own threads only pass work on, since bots, the solver's caches and the timing of moves each
expect a process. All of it ends with the command or with the worker, however either ends.
"""

import asyncio
import os
import pickle
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from busyaces.process_pool import ProcessPool, WorkerKilled
from busyaces.text import describe_os_error
from busyaces_client.files.scratch import scratch_folder

if TYPE_CHECKING:
    from distributed import Worker

# No call of a batch begins later than this, so a finished one does not wait long to go home.
BATCH_SECONDS = 1
_LOOK_SECONDS = 5
# Dask sets these for its workers. The first would change the moves of a bot that iterates a set.
_SET_BY_DASK = ("PYTHONHASHSEED", "MALLOC_TRIM_THRESHOLD_")


class Sender(NamedTuple):
    """The command, as its workers know it."""

    client: str  # Its name at the scheduler.
    release: str
    variables: dict[str, str]  # Its own values of those that Dask sets.

    @classmethod
    def here(cls, client: str) -> "Sender":
        variables = {name: os.environ[name] for name in _SET_BY_DASK if name in os.environ}
        return cls(client, version("busyaces"), variables)

    @property
    def log_topic(self) -> str:
        return f"{self.client}-log"


class BatchReply(NamedTuple):
    """What came of the first calls of a batch. The rest are still to be made."""

    results: list[bytes]  # Pickled, so that Dask does not look into them.
    seconds: float = 0
    error: Exception | None = None  # That of the call after the results.
    wanted: Hashable | None = None  # The parcel that the call after the results needs.


class _ParcelWanted(Exception):
    pass


_contents: dict[Hashable, Any] = {}  # In a process of a visit, what came of each parcel.
_visits: dict[str, "_Visit"] = {}
_departed: set[str] = set()
_visits_lock = threading.Lock()


def contents(parcel: Hashable) -> Any:
    """What this worker made of a parcel. A call may start again here, so it must ask first."""
    if parcel not in _contents:
        raise _ParcelWanted(parcel)
    return _contents[parcel]


class _Visit:
    def __init__(self, sender: Sender, worker: "Worker") -> None:
        if (release := version("busyaces")) != sender.release:
            raise ImportError(f"busyaces {release} cannot work for {sender.release}")
        variables = {name: value for name, value in os.environ.items() if name not in _SET_BY_DASK}
        self._stack = ExitStack()
        self._folder = self._stack.enter_context(scratch_folder())
        self.pool = ProcessPool(
            worker.state.nthreads,
            variables | sender.variables,
            lambda record: worker.log_event(sender.log_topic, pickle.dumps(record)),
        )
        self._stack.callback(self.pool.stop)
        self.parcels: dict[Hashable, bytes] = {}
        self._opened: dict[Hashable, Any] = {}
        self._opening: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)

    def work(self, calls: Sequence[bytes]) -> BatchReply:
        opened: dict[Hashable, Any] = {}
        while True:
            reply = self.pool.submit(_make_calls, calls, opened).result()
            if reply.results or reply.wanted is None or not self._open(reply.wanted):
                return reply
            opened[reply.wanted] = self._opened[reply.wanted]

    def end(self) -> None:
        self._stack.close()

    def _open(self, parcel: Hashable) -> bool:
        """False if it has not arrived."""
        with self._opening[parcel]:
            if parcel not in self._opened and parcel in self.parcels:
                place = Path(tempfile.mkdtemp(dir=self._folder))
                self._opened[parcel] = self.pool.submit(_open, self.parcels[parcel], place).result()
                del self.parcels[parcel]
            return parcel in self._opened


def work(sender: Sender, calls: Sequence[bytes]) -> tuple[str, BatchReply]:
    """The one kind of task that Dask is given. It also returns the worker's address."""
    from distributed import get_worker

    worker = get_worker()
    try:
        return worker.address, _visit_of(sender, worker).work(calls)
    except OSError as error:
        return worker.address, BatchReply([], error=error)


def _visit_of(sender: Sender, worker: "Worker") -> _Visit:
    with _visits_lock:
        if sender.client in _departed:
            raise WorkerKilled("it is closing, or the command has ended")
        if sender.client not in _visits:
            _visits[sender.client] = _Visit(sender, worker)
            worker.loop.add_callback(_leave_with, sender.client, worker)
        return _visits[sender.client]


def receive(client: str, parcel: Hashable, data: bytes) -> None:
    if visit := _visits.get(client):
        visit.parcels[parcel] = data


async def on_each(client: str, function: Callable[[], Any]) -> list[Any]:
    visit = _visits.get(client)
    return await asyncio.to_thread(visit.pool.on_each, function) if visit else []


async def leave(client: str) -> None:
    await asyncio.to_thread(_end_visit, client)


def _end_visit(client: str) -> None:
    with _visits_lock:
        _departed.add(client)
        visit = _visits.pop(client, None)
    if visit:
        visit.end()


async def _leave_with(client: str, worker: "Worker") -> None:
    """A command that is killed cannot say that it leaves, but the scheduler notices.

    A worker that closes would wait for its tasks, however long, so they are ended here too.
    """
    try:
        while client in _visits and worker.status.name not in ("closing", "closed"):
            with suppress(OSError):
                events = await asyncio.wait_for(
                    worker.scheduler.events(topic=client), _LOOK_SECONDS
                )
                if any(event["action"] == "remove-client" for _, event in events):
                    break
            await asyncio.sleep(_LOOK_SECONDS)
    finally:
        threading.Thread(target=_end_visit, args=(client,)).start()


def _open(parcel: bytes, place: Path) -> Any:
    try:
        return pickle.loads(parcel)(place)
    except OSError as error:
        raise _in_words(error) from None


def _make_calls(calls: Sequence[bytes], opened: dict[Hashable, Any]) -> BatchReply:
    _contents.update(opened)
    began = time.monotonic()
    results = []
    error = wanted = None
    try:
        for call in calls:
            results.append(pickle.dumps(pickle.loads(call)()))
            if time.monotonic() - began > BATCH_SECONDS:
                break
    except _ParcelWanted as wish:
        (wanted,) = wish.args
    except Exception as raised:
        error = _in_words(raised) if isinstance(raised, OSError) else raised
    return BatchReply(results, time.monotonic() - began, error, wanted)


def _in_words(error: OSError) -> OSError:
    """Some errors look at the machine when they are put into words, so that is done here."""
    return OSError(describe_os_error(error))
