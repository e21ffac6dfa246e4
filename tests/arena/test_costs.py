"""What each request may cost. These tests walk the command table, so a new command meets them."""

import asyncio
import contextlib
import shutil

import pytest

from busyaces import Game
from busyaces.arena.arena import Arena
from busyaces.arena.limits import Limits
from busyaces.arena.scheduler import Share
from busyaces.protocol.commands import COMMANDS, Access, Priority
from busyaces.store.database import current_priority
from busyaces.store.store import open_store
from tests import big_store
from tests.arena.conftest import Seat
from tests.arena.examples import EXAMPLES
from tests.wire import ADMIN

SIZES = (30, 600)  # Deals, and casual games of each kind.


async def advise(view):
    return "d", "it is a test"


async def fill(path, size):
    await big_store.add_blind(path, "big", 3, size)
    await big_store.add_blind(path, "past", 1001, 1)
    await big_store.add_open(path, "opened", 3, size)
    done, fresh = big_store.played("done"), Game("fresh")
    games = [big_store.record_of(done, player="p1") for _ in range(200)]
    games += [big_store.record_of(done, player="p2") for _ in range(size)]
    games += [big_store.record_of(fresh, player="p2") for _ in range(200 + size)]
    await big_store.add_casual(path, games)
    async with seated(path) as (seat, _):
        await seat.ok("tournament close past")
        await seat.ok("ban 198.51.100.7")
        await seat.ok("tournament create spare kind=blind deals=1")


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("costs") / "store.db" for _ in SIZES]
    for path, size in zip(paths, SIZES, strict=True):
        asyncio.run(fill(path, size))
    return paths


@contextlib.asynccontextmanager
async def seated(path):
    async with open_store(str(path)) as store:
        arena = Arena(store, advise, None, Limits(), ADMIN)
        seat = Seat(arena)
        await seat.ok(EXAMPLES["admin"])
        await seat.ok(EXAMPLES["login"])
        yield seat, await seat.ok("new word")
        await arena.jobs.stop()
        await arena.committer.finish()


def test_every_command_has_an_example():
    assert set(EXAMPLES) == set(COMMANDS)


async def steps_of(path, line):
    """The steps that SQLite's virtual machine takes for a request, which no load can change."""
    steps = []
    async with seated(path) as (seat, dealt):
        database = seat.session.arena.store.database
        for connection in (database._writing, *(c for _, c in database._readers.values())):
            connection.set_progress_handler(lambda: steps.append(1), 10)
        await seat.ok(line.format(**dealt))
        return 10 * len(steps)


@pytest.mark.parametrize(
    "line",
    [
        *EXAMPLES.values(),
        *("games", "games status=playing", "games status=playing player=p1"),
        "resume",
        *("standings opened", "tournament remove big p1", "submit opened seed=1 moves=d,w-11,1-f"),
    ],
)
async def test_no_request_costs_more_in_a_store_with_twenty_times_the_games(stores, tmp_path, line):
    line = line.replace("seed=1 moves=d,w-11,1-f", "seed=2 moves=" + improving_moves())
    small, large = [
        await steps_of(shutil.copy(path, tmp_path / f"{i}.db"), line)
        for i, path in enumerate(stores)
    ]
    assert large <= 1.1 * small + 100


def improving_moves():
    return ",".join(move.text for move in big_store.played("2").history)


@pytest.mark.parametrize("verb", COMMANDS)
async def test_only_play_goes_on_while_other_work_has_its_turns(stores, tmp_path, verb):
    async with seated(shutil.copy(stores[0], tmp_path)) as (seat, dealt):
        arena = seat.session.arena
        async with (
            Share().turn(arena.scheduler.looks),
            Share().turn(arena.scheduler.background),
        ):
            asked = asyncio.create_task(seat.ok(EXAMPLES[verb].format(**dealt)))
            if COMMANDS[verb].priority is Priority.PLAY:
                await asked
            else:
                await Seat(arena).ok("new")
                assert not asked.done()
        await asked


@pytest.mark.parametrize("verb", [v for v, c in COMMANDS.items() if c.access is not Access.ANYONE])
async def test_permission_is_checked_before_any_value_is_read_or_any_wait(verb):
    async with open_store(":memory:") as store:
        arena = Arena(store, None, None, Limits(), ADMIN)
        async with Share().turn(arena.scheduler.looks), Share().turn(arena.scheduler.background):
            assert await Seat(arena).code(f"{verb} ! seeds=9-1") == "denied"


@pytest.mark.parametrize("priority", [Priority.LOOK, Priority.BACKGROUND])
async def test_play_does_not_wait_for_the_stores_connections_of_other_work(nodes, priority):
    await nodes.admin("tournament create cup kind=blind deals=1 entry=anyone")
    endless = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT max(x) FROM c"
    database = nodes.a.store.database
    sql = "SELECT pg_sleep(60)" if database.shared else endless
    before = current_priority.set(priority)
    slow = [asyncio.create_task(database.query(sql)) for _ in range(8)]
    current_priority.reset(before)
    try:
        ada = await nodes.player("ada")
        for line in (f"login ada {nodes.tokens['ada']}", "next cup", "d"):
            await ada.ok(line)
        assert not any(task.done() for task in slow)
    finally:
        if database.shared:
            for task in slow:
                task.cancel()
        while not all(task.done() for task in slow):
            if not database.shared:
                database._readers[priority][1].interrupt()
            await asyncio.wait(slow, timeout=0.01)
        await asyncio.gather(*slow, return_exceptions=True)


async def test_a_page_of_games_passes_over_only_so_many_hidden_ones(nodes, monkeypatch):
    monkeypatch.setattr("busyaces.store.games._MOST_LOOKED_AT", 100)
    seat = nodes.seat()
    shown = (await seat.ok("new shown"))["game"]
    await asyncio.gather(*(nodes.seat().ok("new 1") for _ in range(150)))
    await nodes.admin("tournament create cup kind=open seeds=1")
    first = await seat.ok("games")
    second = await seat.ok(f"games after={first['more']}")
    assert (first.rows, [row["game"] for row in second.rows]) == ([], [shown])
    assert "more" not in second


async def test_looking_for_due_work_reads_no_round_that_is_still_to_come(tmp_path):
    steps, counts = [], []
    async with open_store(str(tmp_path / "a.db")) as store:
        arena = Arena(store, advise, None, Limits(), ADMIN)
        seat = Seat(arena)
        await seat.ok(EXAMPLES["admin"])
        for rounds in (2, 100):
            await seat.ok(
                f"tournament create t{rounds} kind=blind deals=1 rounds={rounds} every=99"
            )
            for _, connection in store.database._readers.values():
                connection.set_progress_handler(lambda: steps.append(1), 1)
            steps.clear()
            await arena.jobs.start_due()
            counts.append(len(steps))
    assert 0 < counts[1] <= counts[0]
