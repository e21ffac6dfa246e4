"""Migrating a store, and keeping nodes away from a schema that they do not know."""

import asyncio

import asyncpg
import pytest

from busyaces.store import schema, totals
from busyaces.store.errors import StoreError, Unavailable
from busyaces.store.postgres import schema_upgrade
from busyaces.store.store import open_store
from tests.postgres import PASSWORD, run
from tests.release import stored
from tests.wire import until

NEWER = len(schema.POSTGRES) + 1
TOO_NEW = f"has schema {NEWER}, which is newer than this busyaces knows"
MIGRATE = f"LOCK TABLE migrations; INSERT INTO migrations VALUES ({NEWER});"
SCHEMA = "SELECT max(version) FROM migrations"


async def totals_in(location):
    async with open_store(location) as store:
        return [
            [tuple(row) for row in await store.database.query(sql)]
            for sql in (totals.STORED, totals.FROM_GAMES)
        ]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_the_migration_adds_up_the_games_that_are_there(kind, tmp_path, request):
    if kind == "sqlite":
        location = str(stored.copy_sqlite(tmp_path / "old.db"))
    else:
        location = stored.load_postgres(request.getfixturevalue("postgres_url"))
    kept, rebuilt = await totals_in(location)
    assert {row[0] for row in kept} >= set(stored.CLOSED)
    assert kept == rebuilt


async def test_a_migration_waits_for_nodes_to_stop_or_is_refused(postgres_url, monkeypatch):
    stored.load_postgres(postgres_url)
    before = await run(postgres_url, SCHEMA)
    node = await asyncpg.connect(postgres_url, server_settings={"application_name": "busyaces"})
    with monkeypatch.context() as patch:
        patch.setattr(schema_upgrade, "_WAIT_FOR_NODES_SECONDS", 0)
        with pytest.raises(StoreError, match="older release are connected to it: stop them all"):
            await totals_in(postgres_url)
    assert await run(postgres_url, SCHEMA) == before

    # Nodes that start together must not take each other for older ones.
    starting = asyncio.gather(*(totals_in(postgres_url) for _ in range(3)))
    waiting = """SELECT count(*) = 2 FROM pg_stat_activity
                 WHERE datname = current_database() AND wait_event = 'advisory'"""
    await until(lambda: node.fetchval(waiting))
    await node.close()
    await starting
    assert await run(postgres_url, SCHEMA) == len(schema.POSTGRES)


async def test_a_refused_move_leaves_an_older_database_as_it_was(cli, tmp_path, postgres_url):
    stored.load_postgres(postgres_url)
    before = await run(postgres_url, SCHEMA)
    moved = cli("migrate", "--store", stored.copy_sqlite(tmp_path / "old.db"), "--to", postgres_url)
    assert moved.returncode == 2
    assert "give an empty database" in moved.stderr
    assert await run(postgres_url, SCHEMA) == before


async def test_a_node_that_meets_a_newer_schema_exits(spawn, dial, cli, postgres_url):
    server = spawn(store=postgres_url)
    wire = await dial(server)
    await wire.play(["new 1", "d"])
    await run(postgres_url, f"DO $$ BEGIN {MIGRATE} END $$")
    uptime = await run(postgres_url, "SELECT uptime FROM heartbeat")
    await until(lambda: server.process.poll() is not None)
    assert server.process.returncode == 2
    await until(lambda: TOO_NEW in server.log)
    assert "Traceback" not in server.log
    assert PASSWORD not in server.log

    again = cli("serve", "--port", 0, "--metrics-port", 0, "--store", postgres_url)
    assert again.returncode == 2
    assert TOO_NEW in again.stderr
    assert await run(postgres_url, "SELECT uptime FROM heartbeat") == uptime


@pytest.mark.parametrize("kind", ["write", "commit"])
async def test_a_write_that_meets_a_migration_is_refused(postgres_url, kind):
    async with open_store(postgres_url) as store:
        newer = await asyncpg.connect(postgres_url)
        async with newer.transaction():
            await newer.execute(MIGRATE)
            writing = asyncio.create_task(
                store.database.write(
                    lambda tx: tx.rows("INSERT INTO players (name, token_hash) VALUES ('ada', '')")
                )
                if kind == "write"
                else store.database.commit([], [], 0)
            )
            await until(lambda: newer.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        await newer.close()
        with pytest.raises(Unavailable, match="upgrade busyaces"):
            await writing
    assert await run(postgres_url, "SELECT count(*) FROM players") == 0


@pytest.mark.parametrize("said", [{}, {"busyaces.schema": "4"}], ids=["1.0.0", "1.1.0"])
async def test_an_older_node_that_comes_back_can_change_no_table(postgres_url, said):
    await totals_in(postgres_url)
    settings = {"application_name": "busyaces", **said}
    node = await asyncpg.connect(postgres_url, server_settings=settings)
    register = "INSERT INTO players VALUES ('ada', '')"
    for sql in (register, *(f"DELETE FROM {table}" for table in schema.COLUMNS)):
        with pytest.raises(asyncpg.RaiseError, match="upgrade busyaces"):
            await node.execute(sql)
    await node.close()


async def test_an_operator_can_write_from_outside_the_stores_schema(postgres_url):
    await totals_in(postgres_url)
    operator = await asyncpg.connect(postgres_url, server_settings={"search_path": "elsewhere"})
    assert await operator.execute("INSERT INTO public.players VALUES ('ada', '')") == "INSERT 0 1"
    await operator.close()
