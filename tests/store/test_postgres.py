"""What only a shared database has. `tests/arena` holds both stores to the same contract."""

import asyncio
import signal

import asyncpg
import pytest

from busyaces.store.store import open_store
from tests.postgres import PASSWORD, Postgres
from tests.store.test_durability import becomes
from tests.wire import until


async def test_nodes_that_start_together_migrate_once(postgres_url):
    async def start():
        async with open_store(postgres_url) as store:
            return await store.database.query("SELECT version FROM migrations")

    for versions in await asyncio.gather(*(start() for _ in range(6))):
        assert [row[0] for row in versions] == [1, 2]


async def test_a_database_that_does_not_sync_by_default_is_made_to(postgres_url):
    pg = await asyncpg.connect(postgres_url)
    await pg.execute(f"ALTER DATABASE {postgres_url.split('/')[-1]} SET synchronous_commit = off")
    await pg.close()
    async with open_store(postgres_url) as store:
        assert (await store.database.query("SHOW synchronous_commit"))[0][0] == "on"


async def test_a_frozen_node_acknowledges_nothing_for_a_game_that_moved_on(
    spawn, dial, postgres_url
):
    frozen, other = spawn(store=postgres_url), spawn(store=postgres_url)
    old, new = await dial(frozen), await dial(other)
    dealt = await old.ok("new 1")
    await old.ok("d")
    frozen.process.send_signal(signal.SIGSTOP)
    old.send("d\nstate")
    await new.play([f"resume {dealt['game']} key={dealt['key']}", "w-11"])
    frozen.process.send_signal(signal.SIGCONT)
    assert [(await old.answer()).code for _ in range(2)] == ["taken"] * 2
    assert (await new.ok("journal"))["moves"] == "d,w-11"


async def test_a_restart_of_postgresql_is_ridden_out(spawn, dial):
    with Postgres() as postgres:
        server = spawn(store=postgres.new_database())
        wire = await dial(server)
        await wire.play(["new 1", "d"])
        postgres.stop()
        await becomes(server, 503)
        for line in ("d", "new", "games", "register ada"):
            assert (await wire.ask(line)).code == "unavailable"
        postgres.start()
        await becomes(server, 200)
        assert (await wire.ok("w-11 n=2"))["card"] == "6C"
        server.kill()
    assert PASSWORD not in server.log


async def test_a_commit_cut_off_in_flight_closes_its_connection(spawn, dial, postgres_url):
    server = spawn(store=postgres_url)
    wire = await dial(server)
    dealt = await wire.ok("new 1")
    pg = await asyncpg.connect(postgres_url)
    cut = """SELECT pg_terminate_backend(pid) FROM pg_locks
             WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"""
    async with pg.transaction():
        await pg.execute("SELECT FROM games FOR UPDATE")
        wire.send("d")
        await until(lambda: pg.fetchval(cut))
        assert await wire.line() == ""
    await pg.close()
    wire = await dial(server)
    assert (await wire.ok(f"resume {dealt['game']} key={dealt['key']}"))["n"] == "0"


@pytest.mark.parametrize("password", ["wrong-secret", "se/cret", "se?cret", "se#cret", "se@cret"])
def test_no_password_is_ever_printed(cli, postgres_url, password):
    url = postgres_url.replace(PASSWORD, password)
    done = cli("serve", "--port", 0, "--metrics-port", 0, "--store", url)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "cret" not in done.stdout + done.stderr
