import asyncio
import contextlib
import os
import pty
import subprocess

import asyncpg
import pytest

from tests.cli.tournament.test_online import ask
from tests.release import stored
from tests.spawned import BUSYACES
from tests.store.damage import fill, flip, query, run
from tests.wire import Wire, health, until


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_a_store_in_use_is_sound(spawn, request, kind):
    server = spawn(store=request.getfixturevalue("postgres_url") if kind == "postgres" else None)
    await fill(server, size=2)
    done = await asyncio.to_thread(run, "check", "--store", server.store)
    assert done.exit_code == 0, done.stdout
    assert "8 games, 1 player, 2 tournaments" in done.stdout
    assert ("integrity_check" if kind == "sqlite" else "amcheck is not installed") in done.stdout


def test_rounds_are_not_counted_as_tournaments(spawn, invoke):
    server = spawn()
    ask(server, "tournament create cup kind=blind deals=1 rounds=4 every=100")
    assert "1 tournament," in invoke("check", "--store", server.store).stdout
    assert "1 tournament:" in invoke("backup", "--store", server.store, "copy.db").stdout


def test_the_released_samples_are_sound(tmp_path, postgres_url):
    file = stored.copy_sqlite(tmp_path / "old.db")
    before = file.read_bytes()
    for store in (file, stored.load_postgres(postgres_url)):
        assert "The store is sound" in run("check", "--store", store).stdout
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("games SET moves = x'd0d0ff' WHERE id = '{cup}'", "{cup} is damaged: its moves cannot"),
        ("games SET moves = x'd0d011' WHERE id = '{cup}'", "{cup} is damaged: move 3 is not legal"),
        ("games SET n = 4 WHERE id = '{cup}'", "{cup} is damaged: its n does not follow"),
        ("games SET score = 50 WHERE id = '{cup}'", "{cup} is damaged: its score does not"),
        ("games SET status = 'won' WHERE id = '{cup}'", "{cup} is damaged: its status does not"),
        ("games SET deal = 9 WHERE id = '{cup}'", "{cup} does not have the seed that the secret"),
        ("games SET finished = 1 WHERE id = '{past}'", "of past do not have its digest"),
        ("totals SET wins = 1 WHERE tournament = 'cup'", "totals of ada in cup do not follow"),
        ("tournaments SET kind = 'bland' WHERE name = 'cup'", "tournament cup is damaged"),
        ("players SET token_hash = 7", "player ada is damaged"),
    ],
)
def test_damage_is_named_and_no_secret_is(store, sample, change, named):
    games = {"cup": sample.cup[0], "past": sample.past[0]}
    query(store, "UPDATE " + change.format(**games))
    done = run("check", "--store", store)
    assert done.exit_code == 1
    assert named.format(**games) in done.stdout
    assert "busyaces restore" in done.stdout
    secrets = query(store, "SELECT secret FROM tournaments UNION SELECT seed FROM games")
    assert not [text for (text,) in secrets if len(text) > 1 and text in done.output]


def test_a_damaged_index_is_found_and_a_backup_rebuilds_it(store, tmp_path):
    ((page,),) = query(store, "SELECT rootpage FROM sqlite_master WHERE name = 'one_try_a_deal'")
    flip(store, page * 4096 - 1)
    done = run("check", "--store", store)
    assert (done.exit_code, "missing from index one_try_a_deal" in done.stdout) == (1, True)
    assert run("backup", "--store", store, "--out", tmp_path / "copy.db").exit_code == 1
    assert run("check", "--store", tmp_path / "copy.db").exit_code == 0


@pytest.mark.parametrize(
    "command",
    [
        "check FILE",
        "backup copy.db --store FILE",
        "restore FILE --store new.db",
        "export --store FILE",
        "migrate --store FILE --to URL",
        "serve --port 0 --metrics-port 0 --store FILE",
    ],
)
def test_every_command_exits_2_for_a_file_that_is_no_database(
    cli, invoke, tmp_path, request, command
):
    if "URL" in command:
        command = command.replace("URL", request.getfixturevalue("postgres_url"))
    (tmp_path / "notes.txt").write_text(notes := "These are not games.\n" * 50)
    words = command.replace("FILE", "notes.txt").split()
    done = (cli if "serve" in words else invoke)(*words)
    assert (done.returncode, "notes.txt is not a database" in done.stderr) == (2, True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes.txt": notes}


def test_backup_and_check_take_a_file_as_restore_does(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BUSYACES_STORE", str(store))
    assert "Copied and checked 16 games" in run("backup", "monday.db").stdout
    query(store, "DELETE FROM heartbeat")
    assert (run("check", "monday.db").exit_code, run("check").exit_code) == (0, 1)
    assert run("restore", "monday.db").exit_code == run("check").exit_code == 0
    for command, said in {
        "backup": "name the file",
        "backup monday.db": "never overwrites",
        "backup a.db --out b.db": "only one",
        "check monday.db --store b.db": "only one",
        "check typo.db": "there is no store",
    }.items():
        done = run(*command.split())
        assert (done.exit_code, said in done.stderr) == (2, True), command


def test_a_terminal_gets_a_progress_bar(store):
    ours, theirs = pty.openpty()
    command = [*BUSYACES, "check", "--store", store]
    subprocess.run(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Checking" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_a_corrupt_page_of_postgresql_stops_writes_and_a_backup_loses_only_its_games(
    postgres, postgres_url, store, tmp_path, spawn
):
    async def play(server):
        with contextlib.closing(await Wire.open(server.address)) as wire:
            await wire.play(["new 1", "d"])
            for line in (f"journal {lost_game}", "d", "new 1"):
                assert (await wire.ask(line)).code == "unavailable"
        await until(lambda: "busyaces backup" in server.log)
        assert await health(server) == 503

    async def fetch(*statements):
        connection = await asyncpg.connect(postgres_url)
        found = [await connection.fetch(sql) for sql in statements]
        await connection.close()
        return found[-1]

    query(store, _MANY_MORE_GAMES)
    assert run("migrate", "--store", store, "--to", postgres_url).exit_code == 0
    ((path, total, lost, lost_game),) = asyncio.run(
        fetch(
            "CREATE EXTENSION amcheck",
            """SELECT pg_relation_filepath('games'), count(*),
                   count(*) FILTER (WHERE (ctid::text::point)[0] = 3),
                   min(id) FILTER (WHERE (ctid::text::point)[0] = 3) FROM games""",
        )
    )
    assert "with amcheck and a full read" in run("check", "--store", postgres_url).stdout
    postgres.stop("fast")
    flip(postgres.folder / "data" / path, 3 * 8192 + 13)  # In the header of page 3.
    postgres.start()
    done = run("check", "--store", postgres_url)
    assert (done.exit_code, "amcheck finds in games: invalid page" in done.stdout) == (1, True)
    assert done.stdout.count("the game with serial") == lost > 0
    saved = run("backup", "--store", postgres_url, "--out", tmp_path / "copy.db")
    assert saved.exit_code == 1
    assert query(tmp_path / "copy.db", "SELECT count(*) FROM games") == [(total - lost,)]
    asyncio.run(play(spawn(store=postgres_url)))


_MANY_MORE_GAMES = """
    WITH RECURSIVE copies (i) AS (SELECT 1 UNION SELECT i + 1 FROM copies WHERE i < 50)
    INSERT INTO games (id, seed, variant, epoch, n, status, score, touched, moves)
    SELECT id || i, seed, variant, epoch, n, status, score, touched, moves
    FROM games, copies WHERE status = 'won'"""
