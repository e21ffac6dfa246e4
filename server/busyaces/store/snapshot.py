"""A whole store as it was at one moment, read beside any servers that are using it."""

import contextlib
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import Any

import msgspec

from busyaces.arena.ports import StoreError
from busyaces.arena.records import GameRecord
from busyaces.store import game_rows, schema
from busyaces.store.sqlite import file
from busyaces.store.sqlite.move_log import MoveLog
from busyaces.store.store import is_postgres, require_asyncpg

Rows = list[tuple[Any, ...]]
Reader = Callable[[str], AsyncIterator[Rows]]

_ROWS_A_PAGE = 2000
_SQLITE_COLUMNS = """
    SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table'"""
_POSTGRES_COLUMNS = """
    SELECT name, attname FROM unnest($1::text[]) name
    JOIN pg_attribute ON attrelid = to_regclass(name) AND NOT attisdropped"""


class Snapshot:
    """It may be of an older schema, so it reads only the tables and columns that the store has."""

    def __init__(
        self, read: Reader, found: Iterable[Sequence[str]], log: MoveLog | None = None
    ) -> None:
        """`found` has a table's name and a column's name for every column in the store."""
        self._read = read
        self._log = log
        has = {(table, column) for table, column in found}
        self.columns = {
            table: kept
            for table, columns in schema.COLUMNS.items()
            if (kept := tuple(column for column in columns if (table, column) in has))
        }

    async def games(self) -> AsyncIterator[GameRecord]:
        columns = self.columns["games"]
        sql = f"SELECT {', '.join(columns)}, {game_rows.IS_HIDDEN} FROM games ORDER BY serial"
        async for page in self._read(sql):
            for row in page:
                yield self._record((*columns, "hidden"), row)

    async def rows(self, table: str, columns: Sequence[str]) -> AsyncIterator[Rows]:
        """Pages of a table, in an order that both databases agree on."""
        order = "1" if table in ("games", "heartbeat") else "1, 2"
        async for page in self._read(f"SELECT {', '.join(columns)} FROM {table} ORDER BY {order}"):
            yield [self._game_row(columns, row) for row in page] if table == "games" else page

    def _game_row(self, columns: Sequence[str], row: Sequence[Any]) -> tuple[Any, ...]:
        record = self._record(columns, row)
        return tuple(getattr(record, name, was) for name, was in zip(columns, row, strict=True))

    def _record(self, columns: Sequence[str], row: Sequence[Any]) -> GameRecord:
        record = msgspec.convert(dict(zip(columns, row, strict=True)), GameRecord, strict=False)
        if self._log and (heads := self._log.heads([record.id])):
            heads[record.id].bring_up_to_date(record)
        return record


def of_sqlite(connection: sqlite3.Connection) -> Snapshot:
    """The connection must be in a transaction."""

    async def read(sql: str) -> AsyncIterator[Rows]:
        cursor = connection.execute(sql)
        while page := cursor.fetchmany(_ROWS_A_PAGE):
            yield page

    log = MoveLog(connection)
    log.recover()
    return Snapshot(read, connection.execute(_SQLITE_COLUMNS), log)


async def of_postgres(connection: Any) -> Snapshot:
    """The connection must be in a transaction."""

    async def read(sql: str) -> AsyncIterator[Rows]:
        cursor = await connection.cursor(sql)
        while page := await cursor.fetch(_ROWS_A_PAGE):
            yield [tuple(row) for row in page]

    return Snapshot(read, await connection.fetch(_POSTGRES_COLUMNS, list(schema.COLUMNS)))


@contextlib.asynccontextmanager
async def snapshot(location: str) -> AsyncIterator[Snapshot]:
    if not is_postgres(location):
        with (
            contextlib.closing(file.open_to_read(location)) as connection,
            file.explained(location),
        ):
            connection.execute("BEGIN")
            yield of_sqlite(connection)
        return
    require_asyncpg()
    from busyaces.store.postgres import connecting, migrating

    async with connecting.session(location) as pg, pg.transaction(isolation="repeatable_read"):
        name = connecting.safe_url(location)
        if schema.pending(schema.POSTGRES, await migrating.version(pg), name) == schema.POSTGRES:
            raise StoreError(f"{name} is empty: no server has used it")
        yield await of_postgres(pg)
