"""A whole store as it was at one moment, read beside any servers that are using it."""

import contextlib
import sqlite3
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from busyaces.arena.ports import StoreError
from busyaces.arena.records import GameRecord
from busyaces.store import game_rows, schema
from busyaces.store.sqlite import file
from busyaces.store.sqlite.move_log import MoveLog
from busyaces.store.store import is_postgres, require_asyncpg

Rows = list[tuple[Any, ...]]
Reader = Callable[[str], AsyncIterator[Rows]]

_ROWS_A_PAGE = 2000


class Snapshot:
    def __init__(self, read: Reader, log: MoveLog | None = None) -> None:
        self._read = read
        self._log = log

    async def games(self) -> AsyncIterator[GameRecord]:
        async for page in self._read(f"{game_rows.SELECT} ORDER BY serial"):
            for row in page:
                yield self._up_to_date(game_rows.record_of(row))

    async def rows(self, table: str) -> AsyncIterator[Rows]:
        """Pages of `schema.COLUMNS[table]`, in an order that both databases agree on."""
        columns = ", ".join(schema.COLUMNS[table])
        order = "1" if table in ("games", "heartbeat") else "1, 2"
        async for page in self._read(f"SELECT {columns} FROM {table} ORDER BY {order}"):
            yield [self._game_row(row) for row in page] if table == "games" else page

    def _game_row(self, row: Sequence[Any]) -> tuple[Any, ...]:
        serial, touched, *fields = row
        return (
            serial,
            touched,
            *game_rows.fields_of(self._up_to_date(game_rows.record_of(fields))),
        )

    def _up_to_date(self, record: GameRecord) -> GameRecord:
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
    return Snapshot(read, log)


def of_postgres(connection: Any) -> Snapshot:
    """The connection must be in a transaction."""

    async def read(sql: str) -> AsyncIterator[Rows]:
        cursor = await connection.cursor(sql)
        while page := await cursor.fetch(_ROWS_A_PAGE):
            yield [tuple(row) for row in page]

    return Snapshot(read)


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
        if schema.pending(schema.POSTGRES, await migrating.version(pg), name):
            raise StoreError(f"{name} is from an older release: run serve on it once")
        yield of_postgres(pg)
