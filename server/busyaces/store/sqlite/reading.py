"""The `Reader` on SQLite."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeVar

from busyaces.store.errors import StoreDamaged
from busyaces.store.reader import ROWS_A_PAGE, Rows, columns_at
from busyaces.store.records import GameRecord
from busyaces.store.sqlite import dialect, file, salvage
from busyaces.store.sqlite.corruption import FAILURES, altered_definitions, is_corruption
from busyaces.store.sqlite.heads import Head
from busyaces.store.sqlite.log_recovery import Recovery

T = TypeVar("T")

# This index alone tells which games there should be.
_LISTED_GAMES = "SELECT id FROM games INDEXED BY sqlite_autoindex_games_1"


class SqliteReader:
    def __init__(
        self, connection: sqlite3.Connection, path: str, on_damage: Callable[[str], None]
    ) -> None:
        """The connection must be in a transaction."""
        connection.execute("PRAGMA cache_size = -32768")
        self._connection = connection
        self._on_damage = on_damage
        self._is_unsound = False
        self.version = file.version(connection, path)
        self._tables = columns_at(self.version)

    async def check_structure(self) -> str:
        found = await self._off_the_loop(self._faults)
        for fault in found:
            self._on_damage(f"SQLite finds: {fault}")
        self._is_unsound = bool(found)
        return "SQLite's integrity_check"

    async def rows(self, table: str, columns: Sequence[str]) -> AsyncIterator[Rows]:
        def note_gap() -> None:
            self._is_unsound = True
            self._on_damage(f"a part of the table {table} cannot be read")

        rows = salvage.readable_rows(
            self._connection, table, ", ".join(columns), note_gap, self._tables.get(table, ())
        )
        if table == "games" and self._is_unsound:
            rows = self._against_index(rows, 1 + columns.index("id"))
        while page := [row[1:] for row in islice(rows, ROWS_A_PAGE)]:
            yield page
            await asyncio.sleep(0)  # So that a signal can cancel the work.

    async def pages(self, sql: str, *args: object) -> AsyncIterator[Rows]:
        try:
            cursor = await self._off_the_loop(lambda: dialect.execute(self._connection, sql, args))
            while page := cursor.fetchmany(ROWS_A_PAGE):
                yield page
                await asyncio.sleep(0)
        except FAILURES as error:
            if not is_corruption(error, self._connection):
                raise
            raise StoreDamaged("the file is damaged there") from None

    def bring_up_to_date(self, record: GameRecord) -> None:
        if head := self._heads.get(record.id):
            head.bring_up_to_date(record)

    @cached_property
    def _heads(self) -> dict[str, Head]:
        recovery = Recovery(self._connection, self._on_damage, self._on_damage)
        recovery.read_log()
        return recovery.heads

    def _faults(self) -> list[str]:
        faults = [
            f"the definition of {name} is missing or altered"
            for name in altered_definitions(self._connection)
        ]
        found = salvage.attempt(self._connection, "PRAGMA integrity_check(20)")
        if found is None:
            return [*faults, "the file is too damaged for integrity_check to finish"]
        lines = [line for (text,) in found for line in text.splitlines()]
        return faults + [line for line in lines if line != "ok" and not line.startswith("***")]

    def _against_index(
        self, rows: Iterator[salvage.StoredRow], place: int
    ) -> Iterator[salvage.StoredRow]:
        """A damaged page may repeat rows or hide them. This gives each once, and names the rest."""
        seen = set()
        for row in rows:
            if (key := hash(row[place])) not in seen:
                seen.add(key)
                yield row
        try:
            for (game,) in self._connection.execute(_LISTED_GAMES):
                if hash(game) not in seen:
                    self._on_damage(f"game {game!s:.64} is in the index, but cannot be read")
        except FAILURES as error:
            if not is_corruption(error, self._connection):
                raise
            self._on_damage("the index of games cannot be read, so a lost game cannot be named")

    async def _off_the_loop(self, work: Callable[[], T]) -> T:
        """For one long step of SQLite, which a signal must be able to end."""
        running = asyncio.ensure_future(asyncio.to_thread(work))
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            while not running.done():
                self._connection.interrupt()
                await asyncio.wait([running], timeout=0.05)
            running.exception()
            raise
