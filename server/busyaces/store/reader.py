"""What a snapshot needs of a database, and the shape that a store of each schema should have."""

import contextlib
import sqlite3
from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple, Protocol

from busyaces.store import schema
from busyaces.store.records import GameRecord

Rows = list[tuple[Any, ...]]

ROWS_A_PAGE = 1000

_TYPES = {"text": str, "blob": bytes, "double precision": float, "integer": int, "bigint": int}


class Reader(Protocol):
    """It sees one moment of a store. It reports damage to the function that it was made with."""

    version: int

    async def check_structure(self) -> str:
        """Run the database's own check, and give its name."""

    def rows(self, table: str, columns: Sequence[str]) -> AsyncIterator[Rows]:
        """Pages of all that can be read, in spite of damage. Games come oldest first."""

    def pages(self, sql: str, *args: object) -> AsyncIterator[Rows]:
        """Raises `StoreDamaged` if damage is in the way. Other queries still work after that."""

    def bring_up_to_date(self, record: GameRecord) -> None:
        """Add the moves that are not in the game's row yet."""


class Column(NamedTuple):
    type: type
    is_required: bool

    def can_hold(self, value: object) -> bool:
        return not self.is_required if value is None else type(value) is self.type


def columns_at(version: int) -> dict[str, dict[str, Column]]:
    """The tables and columns that both databases have after that many migrations."""
    tables: dict[str, dict[str, Column]] = {}
    with contextlib.closing(empty_store(version)) as connection:
        for table, name, declared, is_required in connection.execute(
            """SELECT t.name, c.name, lower(c.type), c."notnull" OR c.pk
               FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"""
        ):
            tables.setdefault(table, {})[name] = Column(_TYPES[declared], bool(is_required))
    return tables


def empty_store(version: int) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    connection.executescript("".join(schema.SQLITE[:version]))
    return connection
