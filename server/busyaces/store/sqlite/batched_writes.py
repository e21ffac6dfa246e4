"""Small writes that join a batch of moves, and so cost no sync of their own."""

import asyncio
import contextlib
import sqlite3
from collections import deque
from collections.abc import Callable
from typing import Any

from busyaces.store.errors import Unavailable, UnknownOutcome
from busyaces.store.sqlite.corruption import FAILURES, is_corruption

_WRITES_A_BATCH = 16  # More would make the batch's moves wait.
_NEXT_BATCH_SECONDS = 0.002  # If none comes this soon after the last, the writes go alone.


class BatchedWrite:
    def __init__(self, work: Callable[[], object]) -> None:
        self.future: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._work = work
        self._result: object = None
        self._error: Exception | None = None

    def run(self, connection: sqlite3.Connection) -> None:
        """Call inside the batch's transaction. If the work fails, only its own part is undone."""
        connection.execute("SAVEPOINT batched_write")
        try:
            self._result = self._work()
        except Exception as error:
            is_corrupt = isinstance(error, FAILURES) and is_corruption(error, connection)
            if is_corrupt or not connection.in_transaction:
                raise  # The whole batch fails.
            connection.execute("ROLLBACK TO batched_write")
            self._error = error

    def finish(self, batch_error: BaseException | None) -> None:
        if self.future.done():
            return
        if batch_error:
            self.future.set_exception(type(batch_error)(*batch_error.args))
        elif self._error:
            self.future.set_exception(self._error)
        else:
            self.future.set_result(self._result)


class WriteQueue:
    """Those that wait for the next batch. `commit_nothing` must start a batch that has no moves."""

    def __init__(self, commit_nothing: Callable[[], object]) -> None:
        self._commit_nothing = commit_nothing
        self._waiting: deque[BatchedWrite] = deque()
        self._batches = 0  # Those that are at the writer.

    def add(self, work: Callable[[], object]) -> asyncio.Future[Any]:
        self._waiting.append(write := BatchedWrite(work))
        self._go_alone()
        return write.future

    async def drain(self) -> None:
        """Wait for those that are in the queue now, whether they succeed or fail."""
        if self._waiting:
            with contextlib.suppress(Unavailable, UnknownOutcome):
                await self.add(lambda: None)

    def take(self) -> list[BatchedWrite]:
        """Call as a batch starts, and `finish` when it has ended in any way."""
        self._batches += 1
        return [self._waiting.popleft() for _ in range(min(len(self._waiting), _WRITES_A_BATCH))]

    def finish(self, writes: list[BatchedWrite], batch_error: BaseException | None) -> None:
        self._batches -= 1
        for write in writes:
            write.finish(batch_error)
        if self._waiting:
            asyncio.get_running_loop().call_later(_NEXT_BATCH_SECONDS, self._go_alone)

    def _go_alone(self) -> None:
        if self._waiting and not self._batches:
            self._commit_nothing()
