import asyncio
import contextlib

import pytest

from busyaces.store import schema
from busyaces.store.sqlite import file
from tests.store.damage import run
from tests.wire import ADMIN, winning_moves


@pytest.fixture
def fill(dial):
    """Puts one of everything in a server, and gives a function that reads it all back."""

    async def fill(server):
        wire = await dial(server)
        login = "login ada " + (await wire.ok("register ada"))["token"]
        await wire.play([f"admin {ADMIN}", "new 1", *winning_moves()])
        for name in ("past", "cup"):
            await wire.ok(f"tournament create {name} kind=blind deals=2 entry=anyone clock=900")
            await wire.play([f"next {name}", "d"])
        await wire.play(
            ["tournament close past", "tournament create o kind=open seeds=9 entry=anyone"]
        )
        dealt = await wire.play(["submit o seed=9 moves=d", "new xmas soft"])
        await wire.play(["d", "d", "u"])

        async def read(server):
            wire = await dial(server)
            resume = f"resume {dealt['game']} key={dealt['key']}"
            answers = [
                await wire.ok(line) for line in (resume, login, "tournaments", "standings o")
            ]
            for line in ("games", *(f"tournament games {name}" for name in ("past", "cup", "o"))):
                answers += [
                    await wire.ok(f"journal {r['game']}") for r in (await wire.ok(line)).rows
                ]
            assert len(answers) == 9
            return [answer.text for answer in answers]

        return read

    return fill


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_a_backup_of_a_live_store_serves_everything(
    spawn, cli, fill, tmp_path, request, kind
):
    server = spawn(store=request.getfixturevalue("postgres_url") if kind == "postgres" else None)
    read = await fill(server)
    done = cli("backup", "--store", server.store, "--out", "ma copie.db")
    assert "5 games, 1 player, 3 tournaments" in done.stdout, done.stderr
    assert (tmp_path / "ma copie.db").stat().st_mode & 0o077 == 0
    again = cli("backup", "--store", server.store, "--out", "ma copie.db")
    assert (again.returncode, "never overwrites" in again.stderr) == (2, True)
    assert await read(spawn(store=tmp_path / "ma copie.db")) == await read(server)


async def test_a_move_to_postgresql_keeps_everything(spawn, cli, dial, fill, postgres_url):
    server = spawn()
    read = await fill(server)
    before = await read(server)
    command = ("migrate", "--store", server.store, "--to", postgres_url)
    assert "in use by another server" in cli(*command).stderr
    server.kill()
    assert "5 games, 1 player, 3 tournaments" in cli(*command).stdout
    again = cli(*command)
    assert (again.returncode, "give an empty database" in again.stderr) == (2, True)
    node = spawn(store=postgres_url)
    assert await read(node) == before
    wire = await dial(node)
    assert (await wire.ok("new"))["game"] == (await wire.ok("games")).rows[0]["game"]


async def test_exported_games_verify_while_the_server_runs_and_after_a_crash(
    spawn, cli, fill, tmp_path
):
    def export(store, *words):
        return asyncio.to_thread(run, "export", "--store", store, *words)

    server = spawn()
    await fill(server)
    live = await export(server.store)
    assert "Wrote 3 journals, and left out 2" in live.stderr
    assert "\nd d u\n" in live.stdout
    server.kill()
    assert (await export(server.store)).stdout == live.stdout
    await export(server.store, "--out", tmp_path / "all")
    assert "3 journals: 3 valid (1 won)" in cli("verify", "all").stdout
    assert (await export(server.store, "gnone")).exit_code == 2
    assert "there is no store" in (await export(tmp_path / "typo.db")).stderr


def test_copies_know_every_table_and_column():
    with contextlib.closing(file.open_to_write(":memory:")) as connection:
        found = connection.execute(
            """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
               WHERE t.type = 'table' AND t.name NOT IN ('log', 'totals', 'casual_scores')"""
        ).fetchall()
    assert set(found) == {
        (table, name) for table in schema.COLUMNS for name in schema.COLUMNS[table]
    }


def test_postgresqls_keyword_settings_are_not_taken_for_a_file(cli, tmp_path):
    done = cli("serve", "--port", 0, "--metrics-port", 0, "--store", "host=db password=hunter2")
    assert (done.returncode, "as a URL" in done.stderr, "hunter2" in done.stderr) == (
        2,
        True,
        False,
    )
    assert not list(tmp_path.glob("host*"))
