"""A whole store as it was at one moment, read beside any servers that are using it."""

import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from busyaces.store import game_rows, schema
from busyaces.store.errors import StoreDamaged, StoreError
from busyaces.store.maintenance.feedback import Loss
from busyaces.store.reader import Reader, Rows, columns_at
from busyaces.store.records import GameRecord
from busyaces.store.sqlite import file
from busyaces.store.sqlite.reading import SqliteReader
from busyaces.store.store import is_postgres, require_asyncpg

OnDamage = Callable[[str], None]


class Snapshot:
    """It may be of an older schema, so it reads only the tables and columns that the store has."""

    def __init__(self, reader: Reader, on_damage: OnDamage) -> None:
        self.reader = reader
        self.on_damage = on_damage
        self.tables = columns_at(reader.version)
        self.columns = {
            table: [column for column in columns if column in self.tables[table]]
            for table, columns in schema.COLUMNS.items()
            if table in self.tables
        }
        self.game_fields = [name for name in self.columns["games"] if name in game_rows.COLUMNS]

    async def count_games(self, where: str = "true") -> int:
        """For a progress bar, so damage makes it 0."""
        with contextlib.suppress(StoreDamaged):
            return int((await self._fetch(f"SELECT count(*) FROM games WHERE {where}"))[0][0])
        return 0

    async def games(self) -> AsyncIterator[list[GameRecord]]:
        """Pages of games, oldest first. They have not been replayed, so any may be damaged."""
        is_running = {
            name: closed is None
            async for page in self.reader.rows("tournaments", ("name", "closed"))
            for name, closed in page
        }
        async for page in self.reader.rows("games", ("serial", *self.game_fields)):
            records = [self.record_of(row[1:]) for row in page]
            hidden = await self._hidden_among({r.seed for r in records if not r.tournament})
            for r in records:
                # A game is also hidden if its tournament is lost, which may have been running.
                r.hidden = is_running.get(r.tournament, True) if r.tournament else r.seed in hidden
                if r.tournament and r.tournament not in is_running:
                    self.on_damage(
                        Loss(f"game {r.id} is of a tournament that the store does not have")
                    )
            yield records

    async def rows(self, table: str, columns: Sequence[str]) -> AsyncIterator[Rows]:
        """Pages of a table, with the move log's moves in their games' rows."""
        async for page in self.reader.rows(table, columns):
            yield [self._game_row(columns, row) for row in page] if table == "games" else page

    def misfits(self, table: str, row: Sequence[Any]) -> list[str]:
        """Those of `columns[table]` whose value is not of the column's type."""
        values = zip(self.columns[table], row, strict=True)
        return [name for name, value in values if not self.tables[table][name].can_hold(value)]

    def record_of(self, row: Sequence[Any]) -> GameRecord:
        """From the values of `game_fields`."""
        record = game_rows.checked(GameRecord(**dict(zip(self.game_fields, row, strict=True))))
        self.reader.bring_up_to_date(record)
        return record

    def _game_row(self, columns: Sequence[str], row: Sequence[Any]) -> tuple[Any, ...]:
        fields = dict(zip(columns, row, strict=True))
        record = self.record_of([fields[name] for name in self.game_fields])
        if not isinstance(fields["touched"], int):
            self.on_damage(f"the time at which game {record.id} was last played cannot be read")
            fields["touched"] = 0
        return tuple([getattr(record, name, stored) for name, stored in fields.items()])

    async def _hidden_among(self, seeds: set[str]) -> set[str]:
        if not seeds:
            return seeds
        try:
            sql = "SELECT seed FROM open_seeds WHERE seed = ANY($1)"
            return {seed for (seed,) in await self._fetch(sql, list(seeds))}
        except StoreDamaged:
            pages = self.reader.rows("open_seeds", ("seed",))
            return {seed async for page in pages for (seed,) in page if seed in seeds}

    async def _fetch(self, sql: str, *args: object) -> Rows:
        return [row async for page in self.reader.pages(sql, *args) for row in page]


@contextlib.asynccontextmanager
async def snapshot(location: str, on_damage: OnDamage) -> AsyncIterator[Snapshot]:
    if not is_postgres(location):
        with file.reading(location, on_damage) as connection:
            yield Snapshot(SqliteReader(connection, location, on_damage), on_damage)
        return
    require_asyncpg()
    from busyaces.store.postgres import connecting, schema_upgrade
    from busyaces.store.postgres.reading import PostgresReader

    async with connecting.session(location) as pg, pg.transaction(isolation="repeatable_read"):
        name, version = connecting.safe_url(location), await schema_upgrade.version(pg)
        if schema.pending(schema.POSTGRES, version, name) == schema.POSTGRES:
            raise StoreError(f"{name} is empty: no server has used it")
        yield Snapshot(PostgresReader(pg, version, on_damage), on_damage)
