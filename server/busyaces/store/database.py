"""What the shared queries need of a database.

They are written in PostgreSQL's dialect, within the part that `sqlite.dialect` can translate.
"""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextvars import ContextVar
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from busyaces.protocol.commands import Priority
from busyaces.store.records import Append, AppendResult, GameRecord

P = ParamSpec("P")
Q = TypeVar("Q", bound="Queries")
T = TypeVar("T")

# The class of the work that the running task does. A database reads it to choose a connection.
current_priority = ContextVar("current_priority", default=Priority.PLAY)


class Transaction(Protocol):
    async def rows(self, sql: str, *args: object) -> Sequence[Sequence[Any]]: ...

    async def flush_moves(self, games: Sequence[str]) -> None:
        """Write these games' logged moves to their rows. Call it before changing a game."""

    async def erase_games(self, games: Sequence[str]) -> None:
        """Delete them, with any moves that are still in a log."""

    async def lock_games(self, *, alone: bool) -> None:
        """Take the lock that keeps a tournament from closing in the middle of a write.

        A write that adds a game shares the lock. One that changes many games takes it `alone`.
        """


Work = Callable[[Transaction], Awaitable[T]]


class Database(Protocol):
    shared: bool

    async def query(self, sql: str, *args: object) -> Sequence[Sequence[Any]]:
        """One read. An unfinished game's moves, `n`, score and deadline may lag in it."""

    async def write(self, work: Work[T]) -> T:
        """Run the work as one synced transaction. It may await nothing but the transaction."""

    async def write_with_moves(self, work: Work[T]) -> T:
        """As `write`, but it shares a sync with others, and no later `write` overtakes it.

        It may change no game that is in play, no account, and no field of a `Tournament`.
        """

    async def commit(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> list[AppendResult]:
        """Add the new casual games and write the appends. Gives a result for each append."""

    async def load(self, sql: str, games: Sequence[str]) -> list[GameRecord]:
        """Run one of the `LOAD` queries of `game_rows`. The games are up to date, in any order."""

    async def heartbeat(self, uptime: float) -> float:
        """Raise the stored uptime to at least this, and give it."""

    async def idle_uptime(self) -> float | None:
        """The stored uptime, found without a write. It fails as far as it can tell that one would.

        None if a heartbeat is due instead: a clock runs, a write was tried since the last call, or
        only a write can tell whether the store works.
        """

    async def scrub(self) -> None:
        """Remove what is left of deleted rows from the files, as far as the database allows."""

    async def close(self) -> None: ...


class Queries:
    """The queries about one kind of thing."""

    def __init__(self, database: Database) -> None:
        self._database = database


def transaction(
    method: Callable[Concatenate[Q, Transaction, P], Awaitable[T]],
) -> Callable[Concatenate[Q, P], Coroutine[Any, Any, T]]:
    """Make a method the work of one `Database.write`. Its callers do not pass the `tx`."""

    async def write(self: Q, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._database.write(lambda tx: method(self, tx, *args, **kwargs))

    return write


def insert_into(table: str, columns: Sequence[str]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders(len(columns))})"


def placeholders(count: int, first: int = 1) -> str:
    return ", ".join(f"${number}" for number in range(first, first + count))
