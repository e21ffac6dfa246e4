"""The `Database` on PostgreSQL, which several nodes can share."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any, TypeVar
from urllib.parse import urlsplit

import asyncpg
from msgspec.structs import astuple

from busyaces.arena.ports import StoreError, Unavailable, UnknownOutcome
from busyaces.arena.records import DONE, Append, AppendResult, GameRecord
from busyaces.store import game_rows, schema
from busyaces.store.database import Work, placeholders

T = TypeVar("T")

# Commits hold this advisory lock together. Closing a tournament holds it alone, so that no
# game is added behind its back and it cannot deadlock with a batch.
_GATE = int.from_bytes(b"busyaces")
_STALL_SECONDS = 5.0
_SETTINGS = {
    "application_name": "busyaces",
    "lock_timeout": "4s",  # Before we give up, so that the outcome is known.
    "idle_in_transaction_session_timeout": "2s",  # A frozen node must not keep its locks.
}
_FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
_NEW_GAME_COLUMNS = ", ".join(game_rows.INSERT_COLUMNS)
# After the first three parameters comes an array for each field of `Append`.
_COMMIT = f"""
    WITH added AS (
        INSERT INTO games ({_NEW_GAME_COLUMNS}) SELECT {_NEW_GAME_COLUMNS} FROM unnest($3::games[]))
    SELECT * FROM commit_batch(
        {_GATE}, $1, $2, '{{}}', {placeholders(len(Append.__struct_fields__), first=4)})"""


class Pool:
    """Connections, made when needed. One that has failed in any way is never used again."""

    def __init__(self, url: str, size: int) -> None:
        self._url = url
        self._free = asyncio.Semaphore(size)
        self._idle: list[Any] = []

    @contextlib.asynccontextmanager
    async def connection(self) -> AsyncIterator[Any]:
        """Its user has `_STALL_SECONDS`. Any failure of the database becomes `Unavailable`."""
        connection = None
        try:
            async with asyncio.timeout(2 * _STALL_SECONDS) as limit, self._free:
                limit.reschedule(asyncio.get_running_loop().time() + _STALL_SECONDS)
                self._idle = [idle for idle in self._idle if not idle.is_closed()]
                connection = self._idle.pop() if self._idle else await connect(self._url)
                yield connection
                self._idle.append(connection)
                connection = None
        except _FAILURES as error:
            raise Unavailable(_cause(error)) from None
        finally:
            if connection is not None:
                connection.terminate()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().terminate()


class PostgresDatabase:
    shared = True

    def __init__(self, url: str) -> None:
        # Moves and the heartbeat never queue behind other work.
        self._commits, self._beats, self._rest = Pool(url, 1), Pool(url, 1), Pool(url, 6)

    @classmethod
    async def open(cls, url: str) -> "PostgresDatabase":
        async with session(url) as connection:
            await migrate(connection, url)
        return cls(url)

    async def query(self, sql: str, *args: object) -> Sequence[Sequence[Any]]:
        async with self._rest.connection() as connection:
            return await _Transaction(connection).rows(sql, *args)

    async def write(self, work: Work[T]) -> T:
        async with _CommitGuard() as guard, self._rest.connection() as connection:
            await connection.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
            result = await work(_Transaction(connection))
            await guard.commit(connection, "COMMIT")
        return result

    async def commit(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> list[AppendResult]:
        columns = list(zip(*map(astuple, appends), strict=True)) or [()] * len(
            Append.__struct_fields__
        )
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
                outcome = (
                    AppendResult.CLOSED
                )  # The deadline had passed, and was moved a moment later.
            outcomes[place - 1] = outcome
        return outcomes

    async def load(self, games: Sequence[str]) -> list[GameRecord]:
        return [game_rows.record_of(row) for row in await self.query(game_rows.LOAD, list(games))]

    async def heartbeat(self, uptime: float) -> float:
        sql = "UPDATE heartbeat SET uptime = greatest(uptime, $1) RETURNING uptime"
        async with self._beats.connection() as connection:
            return float(await connection.fetchval(sql, uptime))

    async def close(self) -> None:
        for pool in (self._commits, self._beats, self._rest):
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

    async def commit(self, connection: Any, sql: str, *args: object) -> Any:
        self._sent = True
        try:
            return await connection.fetch(sql, *args)
        except asyncpg.PostgresError as error:
            # An ERROR rolled it back. A FATAL, or a lost connection, may have come after it.
            self._sent = getattr(error, "severity_en", None) != "ERROR"
            raise


class _Transaction:
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def rows(self, sql: str, *args: object) -> Sequence[Sequence[Any]]:
        rows: Sequence[Sequence[Any]] = await self._connection.fetch(sql, *args)
        return rows

    async def many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        await self._connection.executemany(sql, rows)

    async def flush_moves(self, games: Sequence[str]) -> None:
        """Rows here are always up to date."""

    async def lock_games(self, *, alone: bool) -> None:
        await self.rows(f"SELECT pg_advisory_xact_lock{'' if alone else '_shared'}($1)", _GATE)


async def connect(url: str) -> Any:
    connection = await asyncpg.connect(url, timeout=_STALL_SECONDS, server_settings=_SETTINGS)
    try:
        # An `ok` is a promise, whatever the database's default. A stronger setting is kept.
        await connection.execute(
            """SELECT set_config('synchronous_commit', 'on', false)
               WHERE current_setting('synchronous_commit') = 'off';
               SET default_transaction_isolation = 'read committed'"""
        )
    except BaseException:
        connection.terminate()
        raise
    return connection


@contextlib.asynccontextmanager
async def session(url: str) -> AsyncIterator[Any]:
    """A connection for long work outside a server. A failure becomes `StoreError`."""
    name = safe_url(url)
    try:
        try:
            connection = await connect(url)
        except (ValueError, IndexError):  # The message could quote a part of the password.
            raise _malformed() from None
        try:
            await connection.execute(
                "SET lock_timeout = '60s'; SET idle_in_transaction_session_timeout = '60s'"
            )
            yield connection
        finally:
            connection.terminate()
    except StoreError:
        raise
    except _FAILURES as error:
        raise StoreError(f"cannot use the store {name}: {_cause(error)}") from None


async def migrate(connection: Any, url: str) -> None:
    async with connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock($1)", _GATE + 1)
        await connection.execute("CREATE TABLE IF NOT EXISTS migrations (version integer NOT NULL)")
        for migration in schema.pending(schema.POSTGRES, await version(connection), safe_url(url)):
            await connection.execute(migration)
            await connection.execute("INSERT INTO migrations SELECT count(*) + 1 FROM migrations")


async def version(connection: Any) -> int:
    return int(await connection.fetchval("SELECT coalesce(max(version), 0) FROM migrations"))


def safe_url(url: str) -> str:
    """The URL without its user, password and options."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise _malformed() from None
    # A bare / ? # or @ in a password would make its pieces look like a host or a database.
    if "@" in parts.path + parts.fragment or parts.netloc.count("@") > 1:
        raise _malformed()
    if "@" in parts.query.partition("=")[0]:
        raise _malformed()
    return f"postgresql://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _malformed() -> StoreError:
    return StoreError(
        "the store's URL is not of the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE "
        "(in a password, write / ? # @ as %2F %3F %23 %40)"
    )


def _cause(error: BaseException) -> str:
    # Only the first line: a DETAIL can quote a row, and so a blind seed.
    if isinstance(error, TimeoutError):
        return "PostgreSQL does not answer"
    return str(error).partition("\n")[0] or type(error).__name__
