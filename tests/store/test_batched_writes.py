"""`next` and `submit` share the moves' commit on SQLite."""

import asyncio
import sqlite3

import pytest

from busyaces import Refusal
from busyaces.store.errors import Corrupt, Unavailable
from busyaces.store.records import GameRecord
from busyaces.store.sqlite import salvage
from busyaces.store.store import open_store
from tests.store.damage import flip, query


@pytest.fixture
async def database(tmp_path):
    async with open_store(str(tmp_path / "a.db")) as store:
        yield store.database


def adding(name, refuse=False):
    async def work(tx):
        await tx.rows("INSERT INTO players (name, token_hash) VALUES ($1, $2)", name, b"")
        if refuse:
            raise Refusal("denied", name)
        return name

    return work


async def names(database):
    return {row[0] for row in await database.query("SELECT name FROM players")}


async def test_writes_share_the_next_batchs_commit_and_a_refusal_undoes_only_its_own(database):
    statements = []
    database._writing.set_trace_callback(statements.append)

    async def two_batches():
        for game in ("g1", "g2"):
            await database.commit([], [GameRecord(game, "1", "classic")], 0)

    _, *results = await asyncio.gather(
        two_batches(),
        *(database.write_with_moves(adding(name, name == "bob")) for name in ("ada", "bob", "cy")),
        return_exceptions=True,
    )
    assert (results[0], results[1].message, results[2]) == ("ada", "bob", "cy")
    assert await names(database) == {"ada", "cy"}
    assert statements.count("COMMIT") == 2


async def test_with_no_moves_they_go_alone_however_many(database):
    many = {f"p{number}" for number in range(40)}
    assert set(await asyncio.gather(*(database.write_with_moves(adding(n)) for n in many))) == many
    assert await names(database) == many


async def test_they_fail_with_their_batch(database):
    database._writing.execute("PRAGMA query_only = true")
    with pytest.raises(Unavailable):
        await database.write_with_moves(adding("ada"))
    database._writing.execute("PRAGMA query_only = false")
    assert await names(database) == set()
    assert await database.write_with_moves(adding("ada")) == "ada"


async def test_a_later_write_does_not_overtake_them(database):
    async def count(tx):
        return (await tx.rows("SELECT count(*) FROM players"))[0][0]

    writes = [database.write_with_moves(adding(f"p{number}")) for number in range(40)]
    *_, counted = await asyncio.gather(*writes, database.write(count))
    assert counted == 40


async def test_those_that_wait_are_written_before_the_store_closes(tmp_path):
    many = {f"p{number}" for number in range(200)}
    async with open_store(str(tmp_path / "a.db")) as store:
        writes = asyncio.gather(*(store.database.write_with_moves(adding(n)) for n in many))
        await asyncio.sleep(0)
    assert set(await asyncio.wait_for(writes, 5)) == many


async def test_one_that_meets_a_corrupt_page_undoes_its_batch_and_stops_all_writes(tmp_path):
    path = tmp_path / "a.db"
    async with open_store(str(path)):
        pass
    query(path, "CREATE TABLE spare (value)")
    ((page,),) = query(path, "SELECT rootpage FROM sqlite_master WHERE name = 'spare'")
    flip(path, (page - 1) * 4096)

    async with open_store(str(path)) as store:
        database = store.database

        async def two_batches():
            for game in ("g1", "g2"):
                await database.commit([], [GameRecord(game, "1", "classic")], 0)

        results = await asyncio.gather(
            two_batches(),
            database.write_with_moves(adding("ada")),
            database.write_with_moves(lambda tx: tx.rows("INSERT INTO spare VALUES (1)")),
            database.write_with_moves(adding("cy")),
            return_exceptions=True,
        )
        assert [type(result) for result in results] == [Corrupt] * 4
        with pytest.raises(Corrupt, match="busyaces backup"):
            await database.write(adding("di"))
        assert await names(database) == set()
        assert await database.query("SELECT id FROM games") == [("g1",)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELEC 1",
        "SELECT nothing FROM games",
        "INSERT INTO players (name, token_hash) VALUES ('ada', x'')",
    ],
)
async def test_a_wrong_query_is_no_corruption(database, sql):
    await database.write(adding("ada"))
    for run in (database.write, database.write_with_moves):
        with pytest.raises(Unavailable) as raised:
            await run(lambda tx: tx.rows(sql))
        assert raised.type is Unavailable
    with pytest.raises(sqlite3.Error):
        salvage.attempt(database._writing, sql)
    assert await database.write(adding("bob")) == "bob"
