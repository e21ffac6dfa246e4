"""The `Reader` on PostgreSQL."""

import contextlib
from collections.abc import AsyncIterator, Callable, Sequence

import asyncpg

from busyaces.store.errors import StoreDamaged
from busyaces.store.postgres.connecting import cause_of
from busyaces.store.postgres.connection import PostgresConnection
from busyaces.store.reader import ROWS_A_PAGE, Rows, columns_at
from busyaces.store.records import GameRecord

# Class XX has the errors for damaged tables and indexes. A damaged row gives the others.
_DAMAGE = (
    asyncpg.InternalServerError,
    asyncpg.CharacterNotInRepertoireError,
    asyncpg.UndefinedFileError,
    UnicodeDecodeError,
)
_MOST_LOST_IN_A_ROW = 10_000
_AMCHECK = """
    SELECT extnamespace::regnamespace::text, array(
        SELECT proname::text FROM pg_proc WHERE pronamespace = extnamespace
            AND has_function_privilege(pg_proc.oid, 'EXECUTE'))
    FROM pg_extension WHERE extname = 'amcheck'"""
_INDEXES = """
    SELECT indexrelid::regclass::text FROM pg_index
    JOIN pg_class c ON c.oid = indexrelid JOIN pg_am a ON a.oid = c.relam
    WHERE indrelid = $1::text::regclass AND indisvalid AND amname = 'btree'"""


class PostgresReader:
    def __init__(
        self, connection: PostgresConnection, version: int, on_damage: Callable[[str], None]
    ) -> None:
        """The connection must be in a transaction."""
        self._connection = connection
        self._on_damage = on_damage
        self.version = version

    async def check_structure(self) -> str:
        """These functions take the same lock as a SELECT does, so servers go on beside them."""
        home, allowed = await self._connection.fetchrow(_AMCHECK) or (None, [])
        if not home:
            return "a full read (the extension amcheck is not installed in this database)"
        if "bt_index_check" not in allowed:
            return "a full read (this role may not run amcheck)"
        tables = [table for table in columns_at(self.version) if table != "log"]
        for table in tables:
            if "verify_heapam" in allowed:  # From PostgreSQL 14 on.
                await self._run_check(
                    table,
                    f"""SELECT format('block %s: %s', blkno, msg)
                        FROM {home}.verify_heapam($1::text::regclass) LIMIT 20""",
                )
            for (index,) in await self._connection.fetch(_INDEXES, table):
                sql = f"SELECT {home}.bt_index_check($1::text::regclass, true)"
                await self._run_check(index, sql)
        return "amcheck and a full read"

    async def rows(self, table: str, columns: Sequence[str]) -> AsyncIterator[Rows]:
        select = f"SELECT {', '.join(columns)} FROM {table}"
        after = 0
        try:
            async for page in self.pages(
                f"{select} ORDER BY serial" if table == "games" else select
            ):
                after = page[-1][0]
                yield page
        except StoreDamaged as error:
            self._on_damage(f"a part of the table {table} cannot be read: {error}")
            if table == "games":
                async for page in self._games_past_damage(select, after):
                    yield page

    async def pages(self, sql: str, *args: object) -> AsyncIterator[Rows]:
        async with self._savepoint():
            cursor = await self._connection.cursor(sql, *args)
        while True:
            async with self._savepoint():
                page = await cursor.fetch(ROWS_A_PAGE)
            if page:
                yield [tuple(row) for row in page]
            if len(page) < ROWS_A_PAGE:
                return

    def bring_up_to_date(self, record: GameRecord) -> None:
        """Rows here are always up to date."""

    async def _games_past_damage(self, select: str, after: int) -> AsyncIterator[Rows]:
        """Through the index, in ranges that narrow down to the rows that cannot be read."""
        await self._connection.execute("SET LOCAL enable_seqscan = off")
        sql = f"{select} WHERE serial > $1 AND serial <= $2 ORDER BY serial"
        last = await self._connection.fetchval(
            "SELECT pg_sequence_last_value(pg_get_serial_sequence('games', 'serial'))"
        )
        size, lost = ROWS_A_PAGE, 0
        while after < (last or 0) and lost < _MOST_LOST_IN_A_ROW:
            try:
                async with self._savepoint():
                    page = await self._connection.fetch(sql, after, after + size)
            except StoreDamaged:
                if size == 1:
                    after, lost = after + 1, lost + 1
                    self._on_damage(f"the game with serial {after} cannot be read")
                size = max(1, size // 2)
                continue
            if page:
                yield [tuple(row) for row in page]
            after, size, lost = after + size, min(2 * size, ROWS_A_PAGE), 0

    async def _run_check(self, relation: str, sql: str) -> None:
        try:
            async with self._savepoint():
                faults = [row[0] for row in await self._connection.fetch(sql, relation) if row[0]]
        except StoreDamaged as error:
            faults = [str(error)]
        for fault in faults:
            self._on_damage(f"amcheck finds in {relation}: {fault}")

    @contextlib.asynccontextmanager
    async def _savepoint(self) -> AsyncIterator[None]:
        """Without it, an error would end the transaction, and so the moment that is being read."""
        try:
            async with self._connection.transaction():
                yield
        except _DAMAGE as error:
            raise StoreDamaged(cause_of(error)) from None
