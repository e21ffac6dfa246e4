"""The `Database` on SQLite. One thread writes, and each class of work has its own to read."""

import asyncio
import contextlib
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

from busyaces.protocol.commands import Priority
from busyaces.store import game_rows, players, tournaments
from busyaces.store.database import Work, current_priority
from busyaces.store.errors import (
    Corrupt,
    CorruptionLatch,
    DamageInTheWay,
    Unavailable,
    UnknownOutcome,
)
from busyaces.store.records import Append, AppendResult, GameRecord
from busyaces.store.sqlite import dialect, file
from busyaces.store.sqlite.batched_writes import WriteQueue
from busyaces.store.sqlite.checkpoints import Checkpoints
from busyaces.store.sqlite.corruption import FAILURES, is_corruption
from busyaces.store.sqlite.kept_rows import KeptRows
from busyaces.store.sqlite.lock import Lock
from busyaces.store.sqlite.move_log import MoveLog
from busyaces.store.sqlite.worker import Worker

T = TypeVar("T")

# The writes of each class that may be queued on the writer at once, ahead of a commit.
_MAX_QUEUED_WRITES = {Priority.PLAY: 4, Priority.LOOK: 1, Priority.BACKGROUND: 1}
_KEPT_QUERIES = (players.TOKEN_HASH, tournaments.FIND)  # Only `write` changes their rows.
_TASKS_EVERY = 0.25
_NEARLY_FULL_BYTES = 2**20
_FIRST_DEADLINE = (
    "SELECT min(deadline) FROM games WHERE deadline IS NOT NULL AND status = 'playing'"
)
# After any other I/O error, the commit record may be on the disk though SQLite reported failure.
_SURELY_UNWRITTEN = ("SQLITE_IOERR_WRITE", "SQLITE_IOERR_READ", "SQLITE_IOERR_SHORT_READ")


class SqliteDatabase:
    shared = False

    def __init__(self, path: str) -> None:
        with contextlib.ExitStack() as undo:
            self._lock = None if path == file.MEMORY else undo.enter_context(Lock(path))
            self._writing = undo.enter_context(contextlib.closing(file.open_to_write(path)))
            # Or a batch of deals would open a file for its savepoints.
            self._writing.execute("PRAGMA temp_store = MEMORY")
            reading = [
                undo.enter_context(contextlib.closing(file.open_to_read(path)))
                for _ in (Priority if path != file.MEMORY else ())
            ]
            self._files = undo.pop_all()
        self._path = path
        self._is_in_use = True  # Whether a write was tried since the last `idle_uptime`.
        self._kept = KeptRows()
        self._log = MoveLog(self._writing, self._kept)
        self._batched = WriteQueue(lambda: self._start_batch([], [], time.time()))
        self._checkpoints = Checkpoints(self._writing)
        self._corruption = CorruptionLatch()
        self._lost_files: str | None = None
        self._writer = Worker("store-writer")
        self._readers = {
            priority: (Worker(f"store-reader-{priority.name.lower()}"), reading[priority])
            if reading
            else (self._writer, self._writing)
            for priority in Priority
        }
        self._workers = {self._writer, *(worker for worker, _ in self._readers.values())}
        self._write_slots = {p: asyncio.Semaphore(most) for p, most in _MAX_QUEUED_WRITES.items()}
        self._tasks = [
            asyncio.create_task(self._watch_for_stalls()),
            asyncio.create_task(self._tidy()),
        ]

    async def query(self, sql: str, *args: object) -> Sequence[Sequence[Any]]:
        if sql in _KEPT_QUERIES and (rows := self._kept.get(sql, args)):
            return rows
        reader, connection = self._readers[current_priority.get()]

        def read() -> list[Any]:
            try:
                return self._rows(connection, sql, args)
            except FAILURES as error:
                raise self._failure(error, connection) from None

        return await reader.run(read, writes=False)

    async def write(self, work: Work[T]) -> T:
        self._is_in_use = True
        async with self._write_slots[current_priority.get()]:
            await self._batched.drain()  # Or a close could shut out a `submit` that came in time.
            return await self._on_writer(lambda: self._transact(work))

    async def write_with_moves(self, work: Work[T]) -> T:
        try:
            result: T = await self._batched.add(lambda: _run(work, self._transaction()))
        except sqlite3.Error as error:  # Corruption would have failed the whole batch.
            raise _unavailable(error) from None
        return result

    async def commit(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> list[AppendResult]:
        return await self._start_batch(appends, dealt, now)

    async def load(self, sql: str, games: Sequence[str]) -> list[GameRecord]:
        while (heads := self._log.heads(games)) is None:
            await self._on_writer(lambda: None, writes=False)
        records = [game_rows.record_of(row) for row in await self.query(sql, list(games))]
        for record in records:
            if head := heads.get(record.id):
                head.bring_up_to_date(record)
        return records

    async def heartbeat(self, uptime: float) -> float:
        def work() -> float:
            sql = "UPDATE heartbeat SET uptime = max(uptime, ?) RETURNING uptime"
            stored = _uptime_in(self._writing.execute(sql, [uptime]))
            self._checkpoints.ignore_one_change()
            return stored

        return await self._on_writer(work)

    async def idle_uptime(self) -> float | None:
        def look() -> float | None:
            with self._log.transaction():  # It takes the lock that a write would need.
                if self._writing.execute(_FIRST_DEADLINE).fetchall() != [(None,)]:
                    return None
                uptime = _uptime_in(self._writing.execute("SELECT uptime FROM heartbeat"))
            return uptime if self._path == file.MEMORY or _seems_writable(self._path) else None

        await self._writer.run(self._check_files, writes=False)
        was_in_use, self._is_in_use = self._is_in_use, False
        return None if was_in_use else await self._on_writer(look, writes=False)

    async def scrub(self) -> None:
        with contextlib.suppress(Unavailable):  # It is tried again until it works.
            await self._on_writer(self._checkpoints.empty_wal, writes=False)

    async def close(self) -> None:
        watch, tidy = self._tasks
        tidy.cancel()
        try:
            await self._batched.drain()
            with contextlib.suppress(Unavailable, UnknownOutcome):  # The log keeps what is left.
                while await self._on_writer(lambda: self._log.fold(at_once=True)):
                    pass
            with contextlib.suppress(Unavailable):
                for worker in self._workers:
                    await worker.run(lambda: None, writes=False)
                await self._writer.run(self._files.close, writes=False)
        finally:
            watch.cancel()
            for worker in self._workers:
                worker.stop()

    def _start_batch(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> asyncio.Future[list[AppendResult]]:
        self._is_in_use = True
        writes, writer = self._batched.take(), self._writer
        try:
            batch = self._on_writer(
                lambda: self._log.commit(appends, dealt, now, writes, writer.needs_no_gil.set)
            )
            if dealt:
                writer.give_way()
        except Unavailable as error:
            batch = asyncio.get_running_loop().create_future()
            batch.set_exception(error)

        def finish(_: object) -> None:
            unknown = UnknownOutcome("the server is stopping")
            self._batched.finish(writes, unknown if batch.cancelled() else batch.exception())

        batch.add_done_callback(finish)
        return batch

    def _rows(
        self, connection: sqlite3.Connection, sql: str, args: tuple[object, ...]
    ) -> list[Any]:
        read = self._kept.read if sql in _KEPT_QUERIES else dialect.rows
        return read(connection, sql, args)

    def _transaction(self) -> "_Transaction":
        return _Transaction(partial(self._rows, self._writing), self._log)

    def _check_files(self) -> None:
        self._lost_files = self._lock.renew() if self._lock else None
        if self._lost_files:
            self._log.invalidate()
            self._kept.forget()

    def _on_writer(self, work: Callable[[], T], *, writes: bool = True) -> asyncio.Future[T]:
        def guarded() -> T:
            self._corruption.check()
            if self._lost_files:
                raise Unavailable(self._lost_files)
            try:
                self._log.recover()
                return work()
            except Corrupt as error:
                raise self._corruption.trip(str(error)) from None
            except FAILURES as error:
                name = getattr(error, "sqlite_errorname", "")
                if writes and name.startswith("SQLITE_IOERR") and name not in _SURELY_UNWRITTEN:
                    self._log.invalidate()
                    raise UnknownOutcome(f"{error} ({name})") from None
                raise self._failure(error, self._writing) from None

        return self._writer.run(guarded, writes=writes)

    def _failure(self, error: Exception, connection: sqlite3.Connection) -> Unavailable:
        """Call on the connection's thread."""
        with contextlib.suppress(*FAILURES):  # If it cannot tell now, the next failure will.
            # Memory may really have run out, and that must not stop the store for good.
            if not isinstance(error, MemoryError) and is_corruption(error, connection):
                return self._corruption.trip(_cause(error))
        return _unavailable(error)

    def _transact(self, work: Work[T]) -> T:
        transaction = self._transaction()
        with self._kept.while_changing(), self._log.transaction():
            result = _run(work, transaction)
        self._log.forget(transaction.flushed)
        return result

    async def _watch_for_stalls(self) -> None:
        while True:
            await asyncio.sleep(_TASKS_EVERY)
            for worker in self._workers:
                worker.check()

    async def _tidy(self) -> None:
        while True:
            await asyncio.sleep(_TASKS_EVERY)
            with contextlib.suppress(Unavailable, UnknownOutcome):  # The heartbeat reports these.
                while await self._on_writer(self._log.fold):
                    pass
            with contextlib.suppress(Unavailable, UnknownOutcome):  # It must not wait for a fold.
                await self._on_writer(self._checkpoints.run_if_due, writes=False)


def _run(work: Work[T], transaction: "_Transaction") -> T:
    """Nothing that the work awaits ever suspends, so one step runs it to its end."""
    try:
        work(transaction).__await__().send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise RuntimeError("a transaction awaited something else")


def _uptime_in(rows: sqlite3.Cursor) -> float:
    match rows.fetchall():
        case [(float() | int() as stored,)]:
            return float(stored)
    raise Corrupt("its heartbeat cannot be read")


def _seems_writable(path: str) -> bool:
    try:
        return os.access(path, os.W_OK) and shutil.disk_usage(path).free > _NEARLY_FULL_BYTES
    except OSError:
        return False


def _unavailable(error: Exception) -> Unavailable:
    # The server writes no NULL where none may be, so a trigger has copied it from a damaged row.
    if getattr(error, "sqlite_errorname", "") == "SQLITE_CONSTRAINT_NOTNULL":
        return DamageInTheWay(f"{_cause(error)}: run busyaces check")
    return Unavailable(_cause(error))


def _cause(error: Exception) -> str:
    return f"{error} ({getattr(error, 'sqlite_errorname', type(error).__name__)})"


class _Transaction:
    def __init__(self, rows: Callable[[str, tuple[object, ...]], list[Any]], log: MoveLog) -> None:
        self._rows = rows
        self._log = log
        self.flushed: set[str] = set()

    async def rows(self, sql: str, *args: object) -> Sequence[Sequence[Any]]:
        return self._rows(sql, args)

    async def flush_moves(self, games: Sequence[str]) -> None:
        self._log.write_rows(set(games) - self.flushed)
        self.flushed.update(games)

    async def erase_games(self, games: Sequence[str]) -> None:
        await self.rows("DELETE FROM games WHERE id = ANY($1)", list(games))
        self._log.note_erased(games)
        self.flushed.update(games)

    async def lock_games(self, *, alone: bool) -> None:
        """A transaction here is always alone."""
