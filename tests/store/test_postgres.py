"""What only a shared database has. `tests/arena` holds both stores to the same contract."""

import asyncio
import os
import re
import signal
import subprocess

import asyncpg
import pytest

from busyaces import Refusal
from busyaces.app import ServerOptions, running
from busyaces.store import schema
from busyaces.store.errors import StoreError, Unavailable
from busyaces.store.postgres import connecting, disconnect, pool, schema_upgrade
from busyaces.store.store import open_store
from tests.postgres import PASSWORD, Postgres, reload, run
from tests.release import stored
from tests.spawned import BUSYACES
from tests.store.test_durability import becomes
from tests.wire import ADMIN, until

OURS = "FROM pg_stat_activity WHERE application_name = 'busyaces' AND datname = current_database()"
WAITING = f"{OURS} AND wait_event = 'SyncRep'"


def name_of(url):
    return url.split("/")[-1]


@pytest.fixture(scope="module")
def second_postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def own_postgres(second_postgres):
    """One that a test may stop, or give other settings."""
    yield second_postgres
    second_postgres.stop()
    (second_postgres.folder / "data" / "postgresql.auto.conf").write_text("")
    second_postgres.start()


async def test_nodes_that_start_together_migrate_once(postgres_url):
    async def start():
        async with open_store(postgres_url) as store:
            return await store.database.query("SELECT version FROM migrations")

    for versions in await asyncio.gather(*(start() for _ in range(6))):
        assert [row[0] for row in versions] == [1, 2, 3, 4, 5]


async def test_a_move_with_a_clock_writes_to_no_index(postgres_url, spawn, dial):
    with spawn("--admin-token", ADMIN, store=postgres_url) as server:
        wire = await dial(server)
        create = "tournament create cup kind=blind deals=1 clock=600 entry=anyone"
        await wire.play([f"admin {ADMIN}", create, "register ada", "next cup"])
        for _ in range(50):
            await wire.ok("d")
    counts = "FROM pg_stat_user_tables WHERE relname = 'games'"
    await until(lambda: run(postgres_url, f"SELECT n_tup_upd >= 50 {counts}"))
    assert await run(postgres_url, f"SELECT n_tup_hot_upd {counts}") >= 45


@pytest.mark.parametrize("begun_on", ["postgres", "sqlite"])
async def test_a_clock_that_the_first_release_started_runs_out(
    postgres_url, spawn, cli, tmp_path, begun_on
):
    if begun_on == "postgres":
        stored.load_postgres(postgres_url)
    else:
        cli("migrate", "--store", stored.copy_sqlite(tmp_path / "old.db"), "--to", postgres_url)
    await run(postgres_url, "UPDATE heartbeat SET uptime = 100000")
    timed_out = "SELECT count(*) FROM games WHERE tournament = 'timed' AND reason = 'clock'"
    before = await run(postgres_url, timed_out)
    spawn(*stored.KEEP_GAMES, store=postgres_url)
    await until(lambda: run(postgres_url, f"SELECT ({timed_out}) = {before + 1}"))


@pytest.mark.parametrize("default", ["off", "local", "remote_write", "remote_apply"])
async def test_commits_are_synchronous_whatever_the_default(postgres_url, default):
    await run(
        postgres_url, f"ALTER DATABASE {name_of(postgres_url)} SET synchronous_commit = {default}"
    )
    async with open_store(postgres_url) as store:
        ((found,),) = await store.database.query("SHOW synchronous_commit")
    assert found == (default if default == "remote_apply" else "on")


async def test_a_reload_takes_back_no_acknowledged_move(spawn, dial, own_postgres):
    url = own_postgres.new_database()
    server = spawn(store=url)
    wire = await dial(server)
    dealt = await wire.ok("new 1")
    await reload(url, synchronous_commit="off", wal_writer_delay="10s")
    for _ in range(20):
        await wire.ok("d")
    own_postgres.stop()
    own_postgres.start()
    assert await run(url, f"SELECT n FROM games WHERE id = '{dealt['game']}'") == 20


async def test_reloads_are_followed_and_risks_are_logged_once(own_postgres, caplog, monkeypatch):
    for module in ("connection", "risks"):
        monkeypatch.setattr(f"busyaces.store.postgres.{module}._CHECK_SECONDS", 0)
    url = own_postgres.new_database()
    async with open_store(url) as store:
        await store.heartbeat(1)
        assert (await store.database.query("SHOW synchronous_commit"))[0][0] == "on"
        assert not caplog.records
        await run(url, "ALTER TABLE players SET UNLOGGED")
        await reload(url, fsync="off", full_page_writes="off", synchronous_commit="remote_apply")
        await store.heartbeat(2)
        await store.heartbeat(3)
        assert (await store.database.query("SHOW synchronous_commit"))[0][0] == "remote_apply"
    risks = ("fsync = off", "full_page_writes = off", "players is unlogged")
    assert [caplog.text.count(risk) for risk in risks] == [1, 1, 1]


async def test_backends_do_not_pile_up_nor_moves_show_while_the_standby_is_away(
    own_postgres, dial, monkeypatch
):
    url = own_postgres.new_database()
    async with running(ServerOptions(port=0, metrics_port=0, store=url)) as server:
        players = [await dial(server) for _ in range(20)]
        dealt = await players[0].ok("new 1")
        await reload(url, synchronous_standby_names="away")
        await until(lambda: run(url, f"SELECT count(*) {WAITING}"))
        monkeypatch.setattr(pool, "STALL_SECONDS", 1)
        players[0].send("d")
        assert await players[0].line() == ""
        monkeypatch.setattr(pool, "STALL_SECONDS", 0.2)
        for i, player in enumerate(players[1:]):
            player.send(f"register p{i}")
            await asyncio.sleep(0.05)  # Spread over several time-outs.
        assert not any([(await player.line()).startswith("ok") for player in players[1:]])
        assert await run(url, f"SELECT count(*) {OURS}") <= 8
        assert await run(url, "SELECT count(*) FROM players") == 0
        monkeypatch.undo()
        wire = await dial(server)
        assert (await wire.ok(f"journal {dealt['game']}"))["n"] == "0"
        await reload(url, synchronous_standby_names="")
        await becomes(server, 200)
        assert (await wire.ok(f"resume {dealt['game']} key={dealt['key']}"))["n"] == "1"


async def test_a_commit_whose_wait_is_cancelled_is_not_acknowledged(spawn, dial, own_postgres):
    url = own_postgres.new_database()
    server = spawn(store=url + "?options=-c%20client_min_messages%3Derror")
    mover, newcomer = await dial(server), await dial(server)
    await mover.ok("new 1")
    await reload(url, synchronous_standby_names="away")
    await until(lambda: run(url, f"SELECT count(*) {WAITING}"))
    cancel = f"SELECT pg_cancel_backend(pid) {WAITING} AND query NOT LIKE '%heartbeat%'"
    for wire, request in ((mover, "d"), (newcomer, "register ada")):
        wire.send(request)
        await until(lambda: run(url, cancel))
        assert await wire.line() == ""
    assert "wait for the synchronous standby was cancelled" in server.log


async def test_postgresql_ends_a_slow_query_before_the_node_gives_up(postgres_url):
    limit = "SELECT setting::int / 1000.0 FROM pg_settings WHERE name = 'statement_timeout'"
    async with open_store(postgres_url + "?statement_timeout=0") as store:
        assert 0 < (await store.database.query(limit))[0][0] < connecting.STALL_SECONDS


async def test_a_frozen_backend_does_not_hold_up_a_failover(postgres, own_postgres, monkeypatch):
    monkeypatch.setattr(disconnect, "_LOOK_ELSEWHERE_SECONDS", 0.05)
    hosts = f"127.0.0.1:{own_postgres.port},127.0.0.1:{postgres.port}"
    one = pool.Pool(f"postgresql://aces:{PASSWORD}@{hosts}/postgres", 1)
    async with one.connection() as connection:
        frozen = connection.get_server_pid()
    os.kill(frozen, signal.SIGSTOP)
    try:
        await reload(own_postgres.new_database(), default_transaction_read_only="on")
        with monkeypatch.context() as patch, pytest.raises(Unavailable):  # noqa: PT012
            patch.setattr(pool, "STALL_SECONDS", 0.1)
            async with one.connection() as connection:
                await connection.execute("SELECT")
        async with one.connection() as connection:
            assert await connection.fetchval("SELECT inet_server_port()") == postgres.port
    finally:
        os.kill(frozen, signal.SIGCONT)
        one.close()


async def test_an_export_waits_for_its_reader_without_limit(postgres_url, dial):
    async with running(ServerOptions(port=0, metrics_port=None, store=postgres_url)) as server:
        await (await dial(server)).ok("new 1")
    await run(
        postgres_url,
        """INSERT INTO games (id, seed, variant, epoch, n, status, score, touched, moves)
           SELECT id || i, seed, variant, epoch, n, status, score, touched, moves
           FROM games, generate_series(1, 2999) i""",
    )
    limits = ("idle_in_transaction_session_timeout", "statement_timeout")
    for limit in limits:
        await run(postgres_url, f"ALTER DATABASE {name_of(postgres_url)} SET {limit} = '300ms'")
    async with connecting.session(postgres_url) as session:
        assert [await session.fetchval(f"SHOW {limit}") for limit in limits] == ["0", "0"]
    paused = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
        AND application_name = 'busyaces maintenance' AND state_change < now() - interval '0.6 s'"""
    command = [*BUSYACES, "export", "--store", postgres_url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
        await until(lambda: run(postgres_url, paused))
        assert b"Wrote 3,000 journals" in export.communicate()[1]


@pytest.fixture
async def guest_url(postgres_url):
    """For a role that has been granted nothing."""
    role = f"guest_{name_of(postgres_url)}"
    await run(postgres_url, f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    await run(postgres_url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    return postgres_url.replace("aces:", f"{role}:")


async def why_not(url):
    with pytest.raises(StoreError) as refusal:
        async with open_store(url):
            pass
    return str(refusal.value)


async def test_a_role_that_only_uses_the_tables(postgres_url, guest_url, dial, monkeypatch):
    grant = "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO"
    assert "needs its tables created" in await why_not(guest_url)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "POSTGRES", schema.POSTGRES[:1])
        async with open_store(postgres_url):
            assert grant in await why_not(guest_url)
    await run(postgres_url, f"{grant} PUBLIC")
    assert re.search("migration from schema 1.* a role that owns", await why_not(guest_url))
    async with open_store(postgres_url) as store:
        tables = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        assert {row[0] for row in await store.database.query(tables)} == set(schema_upgrade.TABLES)
    assert grant in await why_not(guest_url)  # The migration added a table.
    await run(postgres_url, f"{grant} PUBLIC")
    async with running(ServerOptions(port=0, metrics_port=None, store=guest_url)) as server:
        await (await dial(server)).play(["register ada", "new 1", "d", "resign"])


@pytest.mark.parametrize(
    "theirs",
    [
        "TABLE migrations AS SELECT 1 AS version",
        "TABLE migrations AS SELECT 20240101 AS version",
        "TABLE migrations (version integer)",
        "TABLE migrations (id serial, migration text, batch integer)",
        "TABLE players (id serial)",
        "SEQUENCE live_games",
    ],
)
async def test_another_programs_tables_are_left_alone(postgres_url, theirs):
    await run(postgres_url, f"CREATE {theirs}")
    remedy = "CREATE SCHEMA busyaces and end the URL with ?search_path=busyaces"
    assert remedy in (refusal := await why_not(postgres_url))
    assert theirs.split()[1] in refusal
    assert await run(postgres_url, "SELECT to_regclass('games')") is None
    await run(postgres_url, "CREATE SCHEMA busyaces")
    async with open_store(postgres_url + "?search_path=busyaces") as store:
        assert await store.heartbeat(1) == 1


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


async def test_a_restart_of_postgresql_is_ridden_out(spawn, dial, own_postgres):
    server = spawn(store=own_postgres.new_database())
    wire = await dial(server)
    await wire.play(["new 1", "d"])
    own_postgres.stop()
    await becomes(server, 503)
    for line in ("d", "new", "games", "register ada"):
        assert (await wire.ask(line)).code == "unavailable"
    own_postgres.start()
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


async def test_a_refusal_changes_nothing_and_keeps_its_connection(postgres_url):
    async def refused(tx):
        await tx.rows("INSERT INTO players (name, token_hash) VALUES ('ada', '')")
        raise Refusal("denied", "no")

    async with open_store(postgres_url) as store:
        ask = "SELECT pg_backend_pid(), count(*) FROM players"
        before = await store.database.query(ask)
        with pytest.raises(Refusal):
            await store.database.write(refused)
        assert await store.database.query(ask) == before
