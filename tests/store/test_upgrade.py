"""Migrating the released samples, also while a released node is still serving."""

import asyncio
import os
import subprocess

import pytest

from busyaces.store import totals
from busyaces.store.store import open_store
from tests.release import stored
from tests.store.test_durability import becomes
from tests.wire import ADMIN, ROOT, until

RELEASE = "1205df8"


@pytest.fixture
def released(tmp_path):
    """What makes `spawn` run the released code."""
    archive = subprocess.run(
        ["git", "-C", ROOT, "archive", RELEASE, "server", "clients"], capture_output=True
    )
    if archive.returncode:
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)("needs git's history")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    return {"env": os.environ | {"PYTHONPATH": f"{tmp_path}/server:{tmp_path}/clients"}}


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


async def test_a_released_nodes_writes_count_or_are_refused(spawn, dial, postgres_url, released):
    old = spawn(*stored.KEEP_GAMES, store=stored.load_postgres(postgres_url), **released)
    admin = await dial(old)
    await admin.play([f"admin {ADMIN}", "tournament create cup kind=blind deals=9999 entry=anyone"])
    resigned = dict.fromkeys(("p0", "p1", "p2"), 0)

    async def play_until_refused(name):
        wire = await dial(old)
        await wire.play(["set detail=brief", f"register {name}"])
        while True:
            for line in ("next cup", "d", "resign"):
                if not (reply := await wire.ask(line)).ok:
                    return reply.code
            resigned[name] += 1

    playing = asyncio.gather(*map(play_until_refused, resigned))
    await until(lambda: min(resigned.values()) > 2)
    new = await asyncio.to_thread(spawn, *stored.KEEP_GAMES, store=postgres_url)
    assert await playing == ["unavailable"] * 3
    for line in ("new", "register late", "tournament invite cup late", "tournament close cup"):
        assert (await admin.ask(line)).code == "unavailable"
    await becomes(old, 503)
    await until(lambda: "upgrade this node too" in old.log)
    rows = (await (await dial(new)).ok("standings cup")).rows
    assert {row["player"]: int(row["played"]) for row in rows} == resigned
    kept, rebuilt = await totals_in(postgres_url)
    assert kept == rebuilt
