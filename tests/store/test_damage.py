"""A damaged game costs only that game. A corrupt page stops a server, until a `backup`."""

import asyncio
import random
import re
import shutil

import pytest

from busyaces.store import damage
from busyaces.store.sqlite import file
from busyaces.store.sqlite.log_recovery import Recovery
from tests.store.damage import (
    copy_of,
    exported,
    fill,
    flip,
    query,
    run,
    saved_sample,
    served,
    try_flip,
)
from tests.wire import ADMIN, health, http_get, until, winning_moves


@pytest.fixture(autouse=True)
def _nothing_reported_yet():
    damage.report.cache_clear()


@pytest.mark.parametrize("change", ["moves = x'd0ff'", "n = 'many'", "seed = CAST(x'ff' AS text)"])
def test_export_and_backup_save_the_rest(store, sample, whole, tmp_path, postgres_url, change):
    game = sample.won[1]
    query(store, f"UPDATE games SET {change} WHERE id = ?", game)
    backup = run("backup", "--store", store, "--out", tmp_path / "copy.db")
    assert (backup.exit_code, "checked" in backup.output) == (1, False)
    assert game in backup.stderr
    assert run("migrate", "--store", store, "--to", postgres_url).exit_code == 1
    for location in (store, tmp_path / "copy.db", postgres_url):  # The damage is copied too.
        done, journals = exported(location)
        assert (done.exit_code, f"game {game} is damaged" in done.stderr) == (1, True)
        assert journals == {name: text for name, text in whole.items() if name != game}


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_a_server_goes_on(spawn, dial, cli, request, kind):
    server = spawn(store=request.getfixturevalue("postgres_url") if kind == "postgres" else None)
    sample = await fill(server, size=2)
    (casual, key), _ = sample.playing.items()
    server.process.terminate()
    server.process.wait()
    sql = f"UPDATE games SET moves = substr(moves, 2) WHERE id IN ('{casual}', '{sample.cup[-1]}')"
    if kind == "sqlite":
        query(server.store, sql)
    else:
        import asyncpg

        connection = await asyncpg.connect(server.store)
        await connection.execute(sql)
        await connection.close()
    server.start()
    wire = await dial(server)
    await wire.play([f"admin {ADMIN}", sample.login, "games", f"watch {sample.won[0]}"])
    for line in (f"journal {casual}", f"watch {casual}", f"resume {casual} key={key}"):
        assert (await wire.ask(line)).code == "damaged"
    assert (await wire.ok("next cup"))["deal"] == "3"
    await wire.ok("tournament close cup")
    assert await health(server) == 200
    assert server.log.count(f"game {casual} is damaged") == 1
    checked = cli("check", "--store", server.store).stdout
    assert ("Found 2 faults" in checked, "digest" in checked) == (True, False)
    saved = cli("tournament", "export", "cup", "--out", "cup", "--connect", server.address)
    assert "all but 1 game" in saved.stderr
    assert sample.cup[-1] in saved.stderr


@pytest.mark.parametrize(
    "change", ["status = 'plaxing'", "player = NULL", "n = x'03'", "tournament = 'cur'"]
)
async def test_a_tournament_with_an_unreadable_game_closes(store, sample, change):
    query(store, f"UPDATE games SET {change} WHERE id = ?", sample.cup[-1])
    async with served(store, sample) as wire:
        assert (await wire.ask(f"journal {sample.cup[-1]}")).code == "damaged"
        assert sample.cup[-1] not in (await asyncio.to_thread(exported, store))[1]
        await wire.play(["next cup", "tournament close cup", "tournament games cup"])


async def test_a_corrupt_page_stops_writes_and_a_backup_loses_only_its_games(
    store, sample, spawn, dial, cli, tmp_path
):
    async with served(store, sample):
        pass  # Stopping folds the log, so the next start reads no game.
    query(store, "UPDATE games SET key_hash = zeroblob(1500) WHERE tournament IS NOT NULL")
    ((seed,),) = query(store, "SELECT seed FROM games WHERE id = ?", sample.cup[1])
    query(store, "VACUUM")
    flip(store, store.read_bytes().rindex(seed.encode()) // 4096 * 4096)
    server = spawn(store=store)
    wire = await dial(server)
    acknowledged = (await wire.ok("new 1"))["game"]
    await wire.play([f"admin {ADMIN}", *winning_moves()[:3]])
    assert await health(server) == 200

    assert (await wire.ask(f"journal {sample.cup[1]}")).code == "unavailable"

    for line in (winning_moves()[3], "new 1", "register bob"):
        assert (await wire.ask(line)).code == "unavailable"
    await wire.ok(f"journal {sample.won[0]}")
    await until(lambda: "busyaces backup" in server.log)
    status, body = await http_get(server.metrics_address, "/healthz")
    assert (status, "busyaces backup" in body) == (503, True)
    server.process.terminate()
    assert server.process.wait() == 0

    saved = cli("backup", tmp_path / "copy.db", "--store", store)
    async with served(tmp_path / "copy.db", sample) as wire:
        lost = {game for game in sample.games if not (await wire.ask(f"journal {game}")).ok}
        assert (await wire.ok(f"journal {acknowledged}"))["n"] == "3"
        await wire.play(["games", "tournament close cup", "tournament games cup"])
    assert (saved.returncode, sample.cup[1] in lost, len(lost) <= 2) == (1, True, True)
    assert all(game in saved.stderr for game in lost)


def test_any_byte_of_the_move_log_costs_one_game_at_most(store, sample):
    def moves_after_recovery():
        named = []
        recovery = Recovery(connection, named.append, pytest.fail)
        recovery.read_log()
        heads = recovery.heads
        return {game: heads[game].tail for game in sample.playing if game in heads}, named

    connection = file.open_to_write(str(store))
    connection.execute("BEGIN")
    sound, _ = moves_after_recovery()
    assert len(sound) == 4
    rows = "SELECT serial, batch FROM log ORDER BY serial DESC LIMIT 3"
    for serial, batch in connection.execute(rows).fetchall():
        for place in range(len(batch)):
            for mask in (0x01, 0x80):
                damaged = batch[:place] + bytes([batch[place] ^ mask]) + batch[place + 1 :]
                connection.execute("UPDATE log SET batch = ? WHERE serial = ?", (damaged, serial))
                found, named = moves_after_recovery()
                changed = [game for game in sound if found.get(game) != sound[game]]
                assert len(changed) <= 1
                for game in changed:  # A changed move is left for the replay to find.
                    assert game in " ".join(named) or len(found[game]) == len(sound[game])
        connection.execute("UPDATE log SET batch = ? WHERE serial = ?", (batch, serial))
    connection.close()


@pytest.mark.parametrize("place", range(4))
async def test_a_damaged_entry_of_the_move_log_is_kept_in_its_game(store, sample, caplog, place):
    playing = list(sample.playing.items())
    (game, key), (other, other_key) = playing[place], playing[place - 1]
    sql = "SELECT serial, batch FROM log WHERE instr(batch, ?) ORDER BY serial DESC"
    serial, batch = query(store, sql, game.encode())[0]
    damaged = b"\xc1" + game[1:].encode()
    query(
        store,
        "UPDATE log SET batch = ? WHERE serial = ?",
        batch.replace(game.encode(), damaged),
        serial,
    )
    for _ in range(2):  # Stopping folds the log.
        async with served(store, sample) as wire:
            assert f"game {game} is damaged" in caplog.text
            assert (await wire.ask(f"resume {game} key={key}")).code == "damaged"
            assert (await wire.ok(f"resume {other} key={other_key}"))["n"] == "30"
    assert query(store, "SELECT count(*) FROM log") == [(0,)]
    assert damaged in query(store, "SELECT moves FROM games WHERE id = ?", game)[0][0]


@pytest.mark.parametrize("name", ["log", "heartbeat", "sqlite_autoindex_games_1"])
def test_a_server_does_not_start_on_a_corrupt_page_that_it_needs(store, whole, cli, tmp_path, name):
    ((page,),) = query(store, "SELECT rootpage FROM sqlite_master WHERE name = ?", name)
    flip(store, (page - 1) * 4096)
    before = store.read_bytes()
    done = cli("serve", "--port", 0, "--metrics-port", 0, "--store", store, timeout=30)
    assert (done.returncode, "busyaces backup" in done.stderr) == (2, True)
    assert store.read_bytes() == before
    assert run("backup", tmp_path / "copy.db", "--store", store).exit_code == 1
    assert run("check", tmp_path / "copy.db").exit_code == 0
    saved = exported(tmp_path / "copy.db")[1]
    assert saved.keys() == whole.keys()
    assert (saved == whole) == (name != "log")


@pytest.mark.parametrize("place", [1, 17, -10 * 4120 + 2000])  # In its header, and in a frame.
def test_a_damaged_wal_is_named_and_kept(sample, tmp_path, spawn, place):
    store = copy_of(sample.store, tmp_path / "stores", with_wal=True)
    wal = store.with_name("store.db-wal")
    shutil.copy(copy_of(sample.store, tmp_path / "folded"), store)  # So that it has its tables.
    flip(wal, place % wal.stat().st_size)
    damaged = wal.read_bytes()
    done, journals = exported(store)
    assert (done.exit_code, "-wal is damaged" in done.stderr) == (1, True)
    assert journals
    assert "-wal is damaged" in spawn(store=store).log
    assert [kept.read_bytes() for kept in store.parent.glob("*.damaged-wal-*")] == [damaged]


def test_an_id_that_is_no_text_costs_only_its_game(store, sample, whole):
    game, *_ = sample.playing
    query(store, "UPDATE games SET id = CAST(id AS blob) WHERE id = ?", game)
    done, journals = exported(store)
    assert (game in done.stderr, whole.keys() - journals.keys()) == (True, {game})


def test_an_id_that_runs_on_into_its_seed_does_not_show_it(store, sample):
    ((seed,),) = query(store, "SELECT seed FROM games WHERE id = ?", sample.cup[0])
    query(store, "UPDATE games SET id = id || seed, seed = '' WHERE id = ?", sample.cup[0])
    said = run("check", "--store", store).output
    assert (sample.cup[0] in said, seed[:8] in said) == (True, False)


@pytest.mark.parametrize("column", [b", prepared integer", b"touched bigint"])
def test_a_backup_mends_the_name_of_a_column(store, whole, tmp_path, column):
    data = store.read_bytes()
    for found in re.finditer(column, data):  # A freed page may hold an earlier definition.
        flip(store, found.start() + 2, 0xC4)
    assert run("backup", "--store", store, "--out", tmp_path / "copy.db").exit_code == 1
    assert exported(tmp_path / "copy.db")[1] == whole


def test_no_byte_gives_a_traceback_or_loses_a_game_in_silence(tmp_path):
    """bench/damage.py does this at many more places, each time in a new store."""
    sample = saved_sample(tmp_path)  # A new store has random ids, so a seed would not fix a place.
    store, whole = sample.store, exported(sample.store)[1]
    rng = random.Random(1)
    places = [offset for offset, byte in enumerate(store.read_bytes()) if byte]
    trials = [
        try_flip(sample, whole, store, tmp_path / "trial", offset, rng.randrange(1, 256))
        for offset in rng.sample(places, 15)
    ]
    assert any(trial.is_found for trial in trials)
