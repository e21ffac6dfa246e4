"""An idle server writes nothing, and still knows how its store is."""

import asyncio
import os

import pytest

from tests.store.test_durability import becomes, locked
from tests.store.test_postgres import name_of, run
from tests.wire import ADMIN, health, until

QUIET_SECONDS = 1.2  # More than two pauses between heartbeats.


async def falls_quiet(last_write):
    async def is_quiet():
        before = await last_write()
        await asyncio.sleep(QUIET_SECONDS)  # What is tested is that time changes nothing.
        return await last_write() == before

    await until(is_quiet, 8)


def last_write_to(server):
    async def stamp():
        if str(server.store).startswith("postgres"):
            return await run(server.store, "SELECT xmin::text FROM heartbeat")
        return os.stat(f"{server.store}-wal").st_mtime_ns

    return stamp


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_the_store_is_written_only_while_a_clock_runs(spawn, dial, request, kind):
    server = spawn(store=request.getfixturevalue("postgres_url") if kind == "postgres" else None)
    wire = await dial(server)
    create = "tournament create cup kind=blind deals=2 clock=1.5 entry=anyone rounds=9 every=999"
    await wire.play([f"admin {ADMIN}", create, "register ada", "next cup"])

    async def has_run_out():
        return (await wire.ok("tournament games cup")).rows[0]["status"] == "timeout"

    await until(has_run_out)
    await falls_quiet(last_write_to(server))
    assert await health(server) == 200
    assert (await wire.ok("next cup"))["clock_left"] == "1.5"


async def test_an_idle_server_notices_a_locked_file(spawn):
    server = spawn()
    await falls_quiet(last_write_to(server))
    with locked(server):
        await becomes(server, 503)
    await becomes(server, 200)


async def test_an_idle_node_notices_a_database_that_takes_no_writes(spawn, postgres_url):
    server = spawn(store=postgres_url)
    await falls_quiet(last_write_to(server))
    name = name_of(postgres_url)
    await run(
        postgres_url,
        f"""DO $$ BEGIN
                ALTER DATABASE {name} SET default_transaction_read_only = on;
                PERFORM pg_terminate_backend(pid) FROM pg_stat_activity
                WHERE datname = '{name}' AND pid <> pg_backend_pid();
            END $$""",
    )
    await until(lambda: "read-only" in server.log)
    assert await health(server) == 503
