"""Opening a store of either kind, given its location."""

import contextlib
import re
from collections.abc import AsyncIterator
from importlib.util import find_spec

from busyaces.store.errors import StoreError
from busyaces.store.queries import Store
from busyaces.store.sqlite.database import SqliteDatabase
from busyaces.text import needs_extra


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
async def open_store(location: str) -> AsyncIterator[Store]:
    """A file, `:memory:` or a `postgresql://` URL. Raises `StoreError` with the cause."""
    if is_postgres(location):
        require_asyncpg()
        from busyaces.store.postgres.database import open_postgres

        async with open_postgres(location) as shared:
            yield Store(shared)
        return
    database = SqliteDatabase(location)
    try:
        yield Store(database)
    finally:
        await database.close()
