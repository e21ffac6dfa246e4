"""Preparing and closing a tournament in steps, and the totals that its standings read."""

import asyncio
import contextlib

import pytest

from busyaces.arena.scheduler import Share
from busyaces.store import totals
from busyaces.store.errors import Unavailable, UnknownOutcome
from tests.wire import until, winning_moves


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    monkeypatch.setattr("busyaces.store.games._ENDS_AT_ONCE", 2)
    monkeypatch.setattr("busyaces.store.players._GAMES_AT_ONCE", 2)
    monkeypatch.setattr("busyaces.arena.tournaments.jobs._GAMES_A_STEP", 2)
    monkeypatch.setattr("busyaces.arena.tournaments.preparing._SEEDS_A_STEP", 2)


@pytest.fixture
async def entrants(nodes):
    """Five of them, each one move into a deal of the tournament `cup`."""
    await nodes.admin("tournament create cup kind=blind deals=2 clock=10 entry=anyone")
    seats = [await nodes.player(f"p{number}") for number in range(5)]
    for seat in seats:
        seat.game = (await seat.ok("next cup"))["game"]
        await seat.ok("d")
    return seats


async def assert_totals_follow_from_games(nodes):
    query = nodes.a.store.database.query
    stored = [tuple(row) for row in await query(totals.STORED)]
    assert stored
    assert stored == [tuple(row) for row in await query(totals.FROM_GAMES)]


async def test_no_move_counts_from_the_moment_of_the_close(nodes, entrants):
    async with Share().turn(nodes.a.scheduler.background):  # The job cannot run.
        await nodes.b.tournaments.close("cup", nodes.time, only_if_due=False)
        await nodes.a.jobs.start_due()
        await nodes.wait(20)
        await nodes.b.expire_clocks()
        assert [await entrants[0].code(line) for line in ("d", "next cup")] == ["closed"] * 2
        for reply in (
            await entrants[1].ok("state"),
            await entrants[2].ok(f"resume {entrants[2].game}"),
            await nodes.seat().ok(f"journal {entrants[3].game}"),
        ):
            assert (reply["status"], reply["n"]) == ("timeout", "1")
    rows = (await nodes.seat().ok("tournament games cup")).rows
    assert [(row["status"], row["n"]) for row in rows] == [("timeout", "1")] * 5
    assert [row["reason"] for row in rows[2:]] == ["closed"] * 3
    assert [row["played"] for row in (await nodes.seat().ok("standings cup")).rows] == ["1"] * 5


async def test_standings_wait_for_the_games_to_end_but_not_for_the_digest(
    nodes, entrants, monkeypatch
):
    monkeypatch.setattr(nodes.a.tournaments, "publish", lambda *_: asyncio.Event().wait())
    monkeypatch.setattr("busyaces.arena.tournaments.jobs._WAIT_SECONDS", 30)
    await nodes.a.tournaments.close("cup", nodes.time, only_if_due=False)
    assert [row["played"] for row in (await nodes.seat().ok("standings cup")).rows] == ["1"] * 5
    monkeypatch.setattr("busyaces.arena.tournaments.jobs._WAIT_SECONDS", 0.01)
    for line in ("tournament show cup", "tournament games cup"):
        assert await nodes.seat().code(line) == "unavailable"


async def test_a_long_digest_holds_up_no_other_close_and_no_start(nodes, entrants, monkeypatch):
    real = nodes.a.tournaments.ended_games

    async def endless(name, after, most):
        return await real(name, None if name == "cup" else after, most)

    monkeypatch.setattr(nodes.a.tournaments, "ended_games", endless)
    await nodes.a.tournaments.close("cup", nodes.time, only_if_due=False)
    async with nodes.a.running():
        admin = await nodes.admin("tournament create small kind=open seeds=1")
        assert "digest" in await admin.ok("tournament close small")
        assert "cup" in nodes.a.jobs._jobs


@pytest.mark.parametrize("writes", range(1, 5))
async def test_a_close_that_fails_at_any_step_is_finished_by_the_next(
    nodes, entrants, monkeypatch, writes
):
    admin, database = await nodes.admin(), nodes.a.store.database
    real, left = database.write, iter(range(writes))

    async def failing(work):
        if next(left, None) is None:
            raise Unavailable("the disk is full")
        return await real(work)

    monkeypatch.setattr(database, "write", failing)
    with pytest.raises(UnknownOutcome):
        await admin.ask("tournament close cup")
    monkeypatch.undo()
    await nodes.stop()
    await nodes.start()
    closed = await asyncio.gather(*(node.jobs.close("cup") for node in (nodes.a, nodes.b)))
    assert closed[0].digest == closed[1].digest == await nodes.a.jobs._digest(Share(), "cup")
    await assert_totals_follow_from_games(nodes)


async def test_preparing_goes_on_where_it_stopped(nodes, monkeypatch):
    real = nodes.a.seeds.add_listed

    async def failing(name, first_deal, *args, **options):
        if first_deal > 3:
            raise Unavailable("the disk is full")
        await real(name, first_deal, *args, **options)

    monkeypatch.setattr(nodes.a.seeds, "add_listed", failing)
    await nodes.admin("tournament create cup kind=open seeds=5-8,xmas,1 entry=anyone")
    ada = await nodes.player("ada")
    assert await ada.code("submit cup seed=1 moves=d") == "unavailable"
    monkeypatch.setattr(nodes.a.seeds, "add_listed", real)
    await nodes.b.jobs.start_due()

    async def submitted():
        return (await ada.ask("submit cup seed=1 moves=d")).get("deal")

    assert await until(submitted) == "6"
    assert (await ada.ok("submit cup seed=xmas moves=d"))["deal"] == "5"
    await nodes.admin("tournament close cup")
    assert not await nodes.a.store.database.query("SELECT seed FROM open_seeds")


async def test_totals_follow_every_way_in_which_a_game_ends_or_is_replaced(nodes, entrants):
    admin = await nodes.admin(
        "tournament create tries kind=blind deals=2 attempts=2 entry=anyone",
        "tournament create open kind=open seeds=1-2 entry=anyone",
    )
    ada, bob = entrants[:2]
    await ada.ok("resign")
    await admin.ok("tournament remove cup p1")
    await nodes.wait(12)
    await nodes.b.expire_clocks()
    for line in ("next tries", "d", "enter tries", "next tries", "d"):
        await bob.ok(line)
    win = winning_moves()
    long_win = [*win[:1], *["1-11", "11-1"] * 200, *win[1:]]
    for moves in (["d"], win[:100], long_win, win):
        assert (await ada.ok(f"submit open seed=1 moves={','.join(moves)}"))["kept"] == "yes"
        await assert_totals_follow_from_games(nodes)
    for name in ("cup", "tries", "open"):
        await admin.ok(f"tournament close {name}")
    await assert_totals_follow_from_games(nodes)
    (row,) = (await ada.ok("standings open")).rows
    assert (row["played"], row["wins"], row["moves"]) == ("1", "1", str(len(win)))


async def test_a_reset_takes_every_game_however_many_there_are(nodes):
    seats = [await nodes.player("ada", nodes.b) for _ in range(5)]
    for seat in seats:
        await seat.ok("new 1")
    await nodes.admin("player reset ada")
    assert [await seat.code("d") for seat in seats] == ["taken"] * 5


async def test_a_reset_ends_the_old_tokens_watch_of_a_hidden_game(nodes):
    await nodes.admin("tournament create cup kind=open seeds=1")
    ada, thief = await nodes.player("ada"), await nodes.player("ada", nodes.b)
    game = (await ada.ok("new 1"))["game"]
    await thief.ok(f"watch {game}")
    nodes.tokens["ada"] = (await nodes.admin("player reset ada")).last["token"]
    ada = await nodes.player("ada")
    await ada.ok(f"resume {game}")
    await ada.ok("d")
    watching = asyncio.create_task(nodes.b.spectators.run())
    await until(lambda: thief.events)
    watching.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await watching
    (event,) = thief.events
    assert "watching=no" in event
    assert "token was reset" in event


async def test_a_removed_entrant_leaves_a_place_and_the_last_place_goes_to_one(nodes, monkeypatch):
    monkeypatch.setattr("busyaces.store.entrants.MAX_ENTRANTS", 2)
    admin = await nodes.admin(
        "tournament create cup kind=blind deals=1 entry=anyone",
        *(f"tournament {verb} cup {name}" for verb, name in (("invite", "x"), ("invite", "y"))),
        "tournament remove cup y",
    )
    seats = [await nodes.player(f"p{i}", (nodes.a, nodes.b)[i % 2]) for i in range(6)]
    codes = await asyncio.gather(*(seat.code("enter cup") for seat in seats))
    assert (codes.count(None), codes.count("limit")) == (1, 5)
    assert [await admin.code(f"tournament invite cup {name}") for name in "xy"] == [None, "limit"]


async def test_a_close_that_meets_a_job_which_has_just_ended_starts_another(nodes, entrants):
    jobs = nodes.a.jobs
    ended = jobs._start("cup").task
    while not ended.done():
        await asyncio.sleep(0)
    assert jobs._jobs["cup"].task is ended  # Its callback has not run yet.
    assert not jobs._start("cup").task.done()
    assert (await jobs.close("cup")).digest
