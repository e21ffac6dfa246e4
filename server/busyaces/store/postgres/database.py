"""The `Database` on PostgreSQL, which several nodes can share."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import asyncpg
from msgspec.structs import astuple

from busyaces.game.errors import Refusal
from busyaces.protocol.commands import Priority
from busyaces.store import game_rows, schema
from busyaces.store.database import Work, current_priority, placeholders
from busyaces.store.errors import CorruptionLatch, Unavailable, UnknownOutcome
from busyaces.store.postgres.connecting import safe_url, session
from busyaces.store.postgres.connection import PostgresConnection
from busyaces.store.postgres.pool import Pool
from busyaces.store.postgres.risks import RiskWarnings
from busyaces.store.postgres.schema_upgrade import last_migration, migrate
from busyaces.store.records import DONE, Append, AppendResult, GameRecord

T = TypeVar("T")

# Commits hold this advisory lock together. Closing a tournament holds it alone, so that no
# game is added behind its back and it cannot deadlock with a batch.
_GAMES_LOCK = int.from_bytes(b"busyaces")
_NEW_GAME_COLUMNS = ", ".join(game_rows.INSERT_COLUMNS)
_NO_APPENDS = [()] * len(Append.__struct_fields__)
_HEARTBEAT = "UPDATE heartbeat SET uptime = greatest(uptime, $1) RETURNING uptime"
# The empty UPDATE writes nothing, but fails where a write would. If a write would wait for a
# standby that is away, this gives no row.
_IDLE_UPTIME = """
    WITH probe AS (UPDATE heartbeat SET uptime = uptime WHERE false)
    SELECT uptime FROM heartbeat
    WHERE (SELECT min(first_deadline) FROM games
           WHERE first_deadline IS NOT NULL AND status = 'playing') IS NULL
        AND (current_setting('synchronous_standby_names') = ''
            OR EXISTS (SELECT FROM pg_stat_replication))"""
# After the first three parameters comes an array for each field of `Append`.
_COMMIT = f"""
    WITH added AS (
        INSERT INTO games ({_NEW_GAME_COLUMNS}) SELECT {_NEW_GAME_COLUMNS} FROM unnest($3::games[]))
    SELECT * FROM commit_batch(
        {_GAMES_LOCK}, $1, $2, {placeholders(len(Append.__struct_fields__), first=4)})"""


@contextlib.asynccontextmanager
async def open_postgres(url: str) -> AsyncIterator["PostgresDatabase"]:
    """If a heartbeat finds a newer schema, the block is cancelled and `StoreError` is raised."""
    async with session(url) as connection:
        await migrate(connection, url)
    newer = 0

    def interrupt(found: int) -> None:
        nonlocal newer
        if not newer:
            newer = found
            block.reschedule(asyncio.get_running_loop().time())

    database = PostgresDatabase(url, interrupt)
    try:
        async with asyncio.timeout(None) as block:
            yield database
    except TimeoutError:
        if block.expired():
            raise schema.too_new(safe_url(url), newer) from None
        raise
    finally:
        await database.close()


class PostgresDatabase:
    shared = True

    def __init__(self, url: str, on_newer_schema: Callable[[int], None]) -> None:
        self._on_newer_schema = on_newer_schema
        self._is_in_use = True  # Whether a write was tried since the last `idle_uptime`.
        self._risks = RiskWarnings(url)
        self._corruption = CorruptionLatch()
        pool = partial(Pool, url, corruption=self._corruption)
        # No kind of work queues for another's connections. The docs promise eight in all.
        self._commits, self._beats = pool(1), pool(1)
        sizes = {Priority.PLAY: 4, Priority.LOOK: 1, Priority.BACKGROUND: 1}
        self._pools = {priority: pool(size) for priority, size in sizes.items()}

    async def query(self, sql: str, *args: object) -> Sequence[Sequence[Any]]:
        async with self._pools[current_priority.get()].connection() as connection:
            return await _PostgresTransaction(connection).rows(sql, *args)

    async def write(self, work: Work[T]) -> T:
        self._corruption.check()
        self._is_in_use = True
        async with (
            _CommitGuard() as guard,
            self._pools[current_priority.get()].connection() as connection,
        ):
            await connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
            try:
                result = await work(_PostgresTransaction(connection))
            except Refusal as caught:
                # It is raised only outside the block, where it does not cost the connection.
                refusal = caught
                await connection.execute("ROLLBACK")
            else:
                await guard.commit(connection, "COMMIT")
                return result
        raise refusal

    # PostgreSQL itself lets the commits of several connections share a sync. Inside the batch,
    # the work's round trips would hold up every move.
    write_with_moves = write

    async def commit(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> list[AppendResult]:
        self._corruption.check()
        self._is_in_use = True
        columns = list(zip(*map(astuple, appends), strict=True)) or _NO_APPENDS
        games = [
            dict(zip(game_rows.INSERT_COLUMNS, game_rows.row_of(game, now), strict=True))
            for game in dealt
        ]
        async with _CommitGuard() as guard, self._commits.connection() as connection:
            unwritten = await guard.commit(
                connection, _COMMIT, now, game_rows.minute(now), games, *columns
            )
        outcomes = [DONE] * len(appends)
        for place, epoch, n, status, is_over in unwritten:
            append = appends[place - 1]
            outcome = game_rows.check_append(append, epoch, n, status, is_over)
            if outcome is DONE and (append.moves or append.status != status):
                # The deadline had passed, and was moved a moment later.
                outcome = AppendResult.CLOSED
            outcomes[place - 1] = outcome
        return outcomes

    async def load(self, sql: str, games: Sequence[str]) -> list[GameRecord]:
        return [game_rows.record_of(row) for row in await self.query(sql, list(games))]

    async def heartbeat(self, uptime: float) -> float:
        return float(await self._beat(_HEARTBEAT, uptime))

    async def idle_uptime(self) -> float | None:
        was_in_use, self._is_in_use = self._is_in_use, False
        return None if was_in_use else await self._beat(_IDLE_UPTIME)

    async def scrub(self) -> None:
        """Only PostgreSQL's owner can clear its files and its log."""

    async def _beat(self, sql: str, *args: object) -> Any:
        self._corruption.check()
        async with self._beats.connection() as connection:
            if (found := await last_migration(connection)) > len(schema.POSTGRES):
                self._on_newer_schema(found)
            await self._risks.check(connection)
            return await connection.fetchval(sql, *args)

    async def close(self) -> None:
        for pool in (self._commits, self._beats, *self._pools.values()):
            pool.close()


class _CommitGuard:
    """Turns `Unavailable` into `UnknownOutcome` if a commit was sent and not plainly refused."""

    def __init__(self) -> None:
        self._sent = False

    async def __aenter__(self) -> "_CommitGuard":
        return self

    async def __aexit__(self, kind: object, error: object, traceback: object) -> None:
        if self._sent and isinstance(error, Unavailable):
            raise UnknownOutcome(str(error)) from None

    async def commit(self, connection: PostgresConnection, sql: str, *args: object) -> Any:
        self._sent = True
        try:
            return await connection.fetch(sql, *args)
        except asyncpg.PostgresError as error:
            # An ERROR rolled it back. A FATAL, or a lost connection, may have come after it.
            self._sent = getattr(error, "severity_en", None) != "ERROR"
            raise


class _PostgresTransaction:
    def __init__(self, connection: PostgresConnection) -> None:
        self._connection = connection

    async def rows(self, sql: str, *args: object) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = await self._connection.fetch(sql, *args)
        return rows

    async def flush_moves(self, games: Sequence[str]) -> None:
        """Rows here are always up to date."""

    async def erase_games(self, games: Sequence[str]) -> None:
        await self.rows("DELETE FROM games WHERE id = ANY($1)", list(games))

    async def lock_games(self, *, alone: bool) -> None:
        take = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
        await self.rows(f"SELECT {take}($1)", _GAMES_LOCK)
