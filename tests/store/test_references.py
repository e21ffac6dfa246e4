"""What `check` and `backup` make of a store that has lost the first page of a table."""

import asyncio
import contextlib

import pytest

from tests.spawned import Spawned
from tests.store.damage import Sample, copy_of, query, run, served
from tests.wire import ADMIN, Wire, until

CREATE = "tournament create"
UNPREPARED = """SELECT 1 FROM tournaments WHERE prepared = 0
                UNION SELECT 1 FROM entrants WHERE prepared = 0"""


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    async def fill(server):
        with contextlib.closing(await Wire.open(server.address)) as wire:
            await wire.play([f"admin {ADMIN}", "register ada", "new 7", "register eve"])
            for name in ("past", "cup"):
                await wire.ok(f"{CREATE} {name} kind=blind deals=1 entry=anyone")
                await wire.play([f"next {name}", "resign"])
            await wire.play(["tournament retry cup eve", "tournament close past"])
            await wire.play([f"{CREATE} open kind=open seeds=7-9", "tournament invite open finn"])
            await wire.ok(f"{CREATE} hard kind=blind deals=1 pool=tight")
            await wire.ok("tournament invite hard eve existing=yes")
            await until(lambda: not query(server.store, UNPREPARED))
            await wire.play(["next hard", "resign", "tournament retry hard eve"])
            await wire.ask("next hard")
            await until(lambda: not query(server.store, UNPREPARED))

    folder = tmp_path_factory.mktemp("sound")
    with Spawned(folder / "store.db", folder / "log", "--admin-token", ADMIN) as server:
        asyncio.run(fill(server))
    return server.store


def salvaged(sound, folder, table):
    store = copy_of(sound, folder)
    assert run("check", store).exit_code == 0
    ((page,),) = query(store, "SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    with open(store, "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "serve that copy" in run("check", store).stdout
    done = run("backup", folder / "saved.db", "--store", store)
    assert (done.exit_code, f"the table {table} cannot be read" in done.stderr) == (1, True)
    return folder / "saved.db", done.stderr


@pytest.fixture
def copy(sound, tmp_path, table):
    return salvaged(sound, tmp_path, table)


@pytest.mark.parametrize("table", ["players"])
async def test_a_name_with_a_seat_or_a_game_stays_taken(copy):
    saved, said = copy
    assert (await asyncio.to_thread(run, "check", saved)).exit_code == 0
    async with served(saved, Sample(saved, "ping", [], {}, [], [])) as wire:
        for name in ("ada", "eve", "finn"):
            assert f"busyaces tournament reset {name}" in said
            assert not (await wire.ask(f"register {name}")).ok
            token = (await wire.ok(f"player reset {name}"))["token"]
            await wire.ok(f"login {name} {token}")


@pytest.mark.parametrize("table", ["open_seeds", "tight_seeds"])
async def test_lost_seeds_are_stored_again(sound, copy, tmp_path, table):
    saved, seeds = copy[0], f"SELECT seed FROM {table} ORDER BY seed"
    async with served(saved, Sample(saved, "ping", [], {}, [], [])):
        await until(lambda: not query(saved, UNPREPARED))
    assert query(saved, seeds) == query(copy_of(sound, tmp_path / "sound"), seeds) != []


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ("entrants", "eve has games in cup, but the seat is lost"),
        ("rulings", "rulings of cup are lost"),
        ("tournaments", "tournament open has entrants, rounds, rulings or seeds, but is lost"),
        ("games", "of past do not have its digest: some were lost or changed"),
    ],
)
def test_a_loss_is_named_in_the_copy_and_no_further_copy_is_advised(sound, tmp_path, table, named):
    done = run("check", salvaged(sound, tmp_path, table)[0])
    assert (done.exit_code, named in done.stdout) == (1, True)
    assert "busyaces restore" in done.stdout
    assert "busyaces backup" not in done.stdout


@pytest.mark.parametrize(
    ("table", "named"), [("players", "finn has games or a seat"), ("open_seeds", "seeds of open")]
)
def test_a_copy_mends_what_an_earlier_one_left_out(sound, tmp_path, postgres_url, table, named):
    store = copy_of(sound, tmp_path)
    query(store, f"DELETE FROM {table}")
    done = run("check", store)
    assert (named in done.stdout, "serve that copy" in done.stdout) == (True, True)
    assert run("backup", tmp_path / "saved.db", "--store", store).exit_code == 1
    assert run("migrate", "--store", store, "--to", postgres_url).exit_code == 1
    for copy in (tmp_path / "saved.db", postgres_url):
        assert run("check", "--store", copy).exit_code == 0
