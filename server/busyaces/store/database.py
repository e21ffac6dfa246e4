"""The little that the shared queries need of a database.

They are written in PostgreSQL's dialect, within the part that `sqlite.dialect` can translate.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

from busyaces.arena.records import Append, GameRecord, Outcome

T = TypeVar("T")


class Transaction(Protocol):
    async def rows(self, sql: str, *args: object) -> Sequence[Sequence[Any]]: ...

    async def many(self, sql: str, rows: Iterable[Sequence[object]]) -> None: ...

    async def settle(self, games: Sequence[str]) -> None:
        """Bring these games' rows up to date. Call it before changing a game."""

    async def gate(self, *, alone: bool) -> None:
        """Call first in a write that adds a game. With `alone`, in one that changes many."""


Work = Callable[[Transaction], Awaitable[T]]


class Database(Protocol):
    shared: bool

    async def query(self, sql: str, *args: object) -> Sequence[Sequence[Any]]:
        """One read. An unfinished game's moves, `n`, score and deadline may lag in it."""

    async def write(self, work: Work[T]) -> T:
        """Run the work as one synced transaction. It may await nothing but the transaction."""

    async def commit(
        self, appends: Sequence[Append], dealt: Sequence[GameRecord], now: float
    ) -> list[Outcome]: ...

    async def load(self, games: Sequence[str]) -> list[GameRecord]:
        """Up to date, in any order."""

    async def beat(self, uptime: float) -> float: ...

    async def close(self) -> None: ...


def places(count: int) -> str:
    return ", ".join(f"${place}" for place in range(1, count + 1))
