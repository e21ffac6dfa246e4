"""Bringing a database's schema up to date, though several nodes may start at once."""

from typing import Any

from busyaces.store import schema
from busyaces.store.postgres.connecting import safe_url

# Commits hold this advisory lock together. Closing a tournament holds it alone, so that no
# game is added behind its back and it cannot deadlock with a batch.
GAMES_LOCK = int.from_bytes(b"busyaces")


async def migrate(connection: Any, url: str) -> None:
    async with connection.transaction():
        await connection.execute("SELECT pg_advisory_xact_lock($1)", GAMES_LOCK + 1)
        await connection.execute("CREATE TABLE IF NOT EXISTS migrations (version integer NOT NULL)")
        for migration in schema.pending(schema.POSTGRES, await version(connection), safe_url(url)):
            # Running nodes lock games after taking this lock, so they cannot deadlock with us.
            await connection.execute("SELECT pg_advisory_xact_lock($1)", GAMES_LOCK)
            await connection.execute(migration)
            await connection.execute("INSERT INTO migrations SELECT count(*) + 1 FROM migrations")


async def version(connection: Any) -> int:
    return int(await connection.fetchval("SELECT coalesce(max(version), 0) FROM migrations"))
