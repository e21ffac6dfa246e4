"""The store port, over either database."""

import contextlib
import re
from collections.abc import AsyncIterator
from importlib.util import find_spec

from busyaces.store.bans import Bans
from busyaces.store.database import Database
from busyaces.store.entrants import Entrants
from busyaces.store.erasures import Erasures
from busyaces.store.errors import StoreError
from busyaces.store.games import Games
from busyaces.store.players import Players
from busyaces.store.rulings import Rulings
from busyaces.store.seeds import Seeds
from busyaces.store.sqlite.database import SqliteDatabase
from busyaces.store.tournaments import Tournaments
from busyaces.text import needs_extra


class SqlStore:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.shared = database.shared
        self.games = Games(database)
        self.players = Players(database)
        self.tournaments = Tournaments(database)
        self.entrants = Entrants(database)
        self.seeds = Seeds(database)
        self.rulings = Rulings(database)
        self.bans = Bans(database)
        self.erasures = Erasures(database)

    async def heartbeat(self, uptime: float) -> float:
        return await self.database.heartbeat(uptime)


def is_postgres(location: str) -> bool:
    if location.lower().startswith(("postgresql://", "postgres://")):
        return True
    if "://" in location:
        scheme = location.partition("://")[0]
        raise StoreError(f"{scheme}:// is no store: give a file, :memory: or postgresql://...")
    if re.search(r"(?:^|\s)(?:host|dbname|password)\s*=", location):
        # As a file's name it would be shown, and it may hold a password.
        raise StoreError("write PostgreSQL's settings as a URL: postgresql://USER@HOST/DATABASE")
    return False


def require_asyncpg() -> None:
    """Call before importing from `postgres`."""
    if not find_spec("asyncpg"):
        raise StoreError(needs_extra("PostgreSQL", "postgres"))


@contextlib.asynccontextmanager
async def open_store(location: str) -> AsyncIterator[SqlStore]:
    """A file, `:memory:` or a `postgresql://` URL. Raises `StoreError` with the cause."""
    database: Database
    if is_postgres(location):
        require_asyncpg()
        from busyaces.store.postgres.database import PostgresDatabase

        database = await PostgresDatabase.open(location)
    else:
        database = SqliteDatabase(location)
    try:
        yield SqlStore(database)
    finally:
        await database.close()
