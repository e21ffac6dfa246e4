"""Bringing a database's schema up to date, though several nodes may start at once."""

from typing import Any

import asyncpg
import tenacity

from busyaces.store import schema
from busyaces.store.errors import StoreError, StoreInUse
from busyaces.store.postgres.connecting import NODE_NAME, cause_of, safe_url
from busyaces.store.postgres.connection import PostgresConnection

_MIGRATION_LOCK = int.from_bytes(b"busyaces") + 1  # An advisory lock, the same in every release.

TABLES = ("migrations", "totals", "casual_scores", *schema.COLUMNS)
# Every schema has these, and no other program is likely to have them all.
_MARKS = {"migrations", "open_seeds", "heartbeat"}
_FIND_TABLES = """
    SELECT relname, nspname, nspname = current_schema() AS is_in_the_way,
        has_table_privilege(c.oid, 'SELECT') AS may_read,
        has_table_privilege(c.oid, 'INSERT, UPDATE') AS may_write
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relname = ANY($1::text[]) AND pg_table_is_visible(c.oid) ORDER BY relname"""
_NODES_CONNECTIONS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = $1"""
_WAIT_FOR_NODES_SECONDS = 10.0  # Nodes that are being replaced may still be draining.
_NAME_TAKEN = (
    asyncpg.DuplicateTableError,
    asyncpg.DuplicateObjectError,
    asyncpg.DuplicateFunctionError,
)


async def migrate(connection: PostgresConnection, url: str) -> None:
    """If the schema is up to date, this needs no right to create or alter anything."""
    name = safe_url(url)
    async with connection.transaction():
        # A frozen node must not keep these locks.
        await connection.execute("SET LOCAL idle_in_transaction_session_timeout = '60s'")
        await connection.execute("SELECT pg_advisory_xact_lock($1)", _MIGRATION_LOCK)
        found = await version(connection)
        if due := schema.pending(schema.POSTGRES, found, name):
            await _apply(connection, due, found, name)
        for table in await _tables(connection):
            if not (table["may_read"] and (table["may_write"] or table["relname"] == "migrations")):
                raise _not_granted(table)


async def _apply(
    connection: PostgresConnection, due: tuple[str, ...], found: int, name: str
) -> None:
    try:
        await connection.execute("SET LOCAL lock_timeout = '10s'")
        if found:
            await _wait_for_nodes_to_stop(connection, name)
            # A node that was cut off may come back. Its `require_schema` waits for this lock.
            await connection.execute("LOCK TABLE migrations")
        else:
            await connection.execute("CREATE TABLE migrations (version integer NOT NULL)")
        for migration in due:
            await connection.execute(migration)
            await connection.execute("INSERT INTO migrations SELECT count(*) + 1 FROM migrations")
    except _NAME_TAKEN as error:
        raise _belongs_to_another(cause_of(error)) from None
    except asyncpg.LockNotAvailableError:
        raise StoreError(
            f"{name} needs a migration, but its tables are held, as by an export or a backup: "
            "start again when that has ended"
        ) from None
    except asyncpg.InvalidSchemaNameError:
        raise StoreError(
            f"{name} has no schema on the search_path that this role may use: CREATE SCHEMA, or "
            "GRANT USAGE on it"
        ) from None
    except asyncpg.InsufficientPrivilegeError as error:
        need = f"a migration from schema {found}" if found else "its tables created"
        raise StoreError(
            f"{name} needs {need}, which this role may not do ({cause_of(error)}): start one node "
            "as a role that owns the tables and may create more, then GRANT this role their use"
        ) from None


async def _wait_for_nodes_to_stop(connection: PostgresConnection, name: str) -> None:
    async for attempt in tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception_type(StoreInUse),
        wait=tenacity.wait_fixed(0.1),
        stop=tenacity.stop_after_delay(_WAIT_FOR_NODES_SECONDS),
        reraise=True,
    ):
        with attempt:
            # A transaction would otherwise go on seeing the backends that it saw first.
            await connection.execute("SELECT pg_stat_clear_snapshot()")
            if await connection.fetchval(_NODES_CONNECTIONS, NODE_NAME):
                raise StoreInUse(
                    f"{name} needs a migration, but nodes of an older release are connected to it: "
                    "stop them all, and start this one again"
                )


async def version(connection: PostgresConnection) -> int:
    """It is 0 if no server has used the database."""
    tables = await _tables(connection)
    marks = {table["relname"]: table for table in tables if table["relname"] in _MARKS}
    if len(marks) < len(_MARKS) or len({table["nspname"] for table in marks.values()}) > 1:
        if taken := [table["relname"] for table in tables if table["is_in_the_way"]]:
            raise _belongs_to_another(f"it has {', '.join(taken)}")
        return 0
    if not marks["migrations"]["may_read"]:
        raise _not_granted(marks["migrations"])
    return await last_migration(connection)


async def last_migration(connection: PostgresConnection) -> int:
    return int(await connection.fetchval("SELECT coalesce(max(version), 0) FROM migrations"))


async def _tables(connection: PostgresConnection) -> Any:
    return await connection.fetch(_FIND_TABLES, TABLES)


def _belongs_to_another(evidence: str) -> StoreError:
    return StoreError(
        f"another program uses names that busyaces needs in this database ({evidence}): give an "
        "empty database, or CREATE SCHEMA busyaces and end the URL with ?search_path=busyaces"
    )


def _not_granted(table: Any) -> StoreError:
    return StoreError(
        f"this role may not use the table {table['relname']}: as its owner, GRANT SELECT, INSERT, "
        f"UPDATE, DELETE ON ALL TABLES IN SCHEMA {table['nspname']} TO the role"
    )
