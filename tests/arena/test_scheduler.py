import asyncio

import pytest

from busyaces.arena.scheduler import Scheduler, Share, Turns


async def test_whoever_has_used_least_goes_next_and_equals_go_in_order():
    turns, order = Turns(1), []

    async def take(name, used):
        await turns.take(used)
        order.append(name)
        turns.give_back(0)

    await turns.take(0)
    waiting = [asyncio.create_task(take(*w)) for w in (("heavy", 9), ("ada", 0), ("bob", 0))]
    await asyncio.sleep(0)
    turns.give_back(0)
    await asyncio.gather(*waiting)
    assert order == ["ada", "bob", "heavy"]


async def test_a_player_with_many_connections_is_ahead_of_another_with_only_one_of_them(nodes):
    seats = [await nodes.player("ada") for _ in range(8)] + [await nodes.player("bob")]
    turns, order = Turns(1), []

    async def take(seat):
        async with seat.session.share.turn(turns):
            order.append(seat.session.player)

    await turns.take(0)
    waiting = [asyncio.create_task(take(seat)) for seat in seats]
    await asyncio.sleep(0)
    turns.give_back(0)
    await asyncio.gather(*waiting)
    assert order == ["ada", "bob", *["ada"] * 7]


async def test_idling_earns_only_a_short_head_start():
    turns = Turns(1)
    await turns.take(9)
    turns.give_back(0)
    assert await turns.take(0) == 8.98


async def test_a_turn_is_followed_by_a_pause_only_while_somebody_plays(monkeypatch):
    pauses = []
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(loop, "call_later", lambda s, then: (pauses.append(s), then()))
    for is_playing in (False, True):
        turns = Turns(1, lambda is_playing=is_playing: is_playing)
        for seconds in (0.01, 0.001, 0.001, 5):
            await turns.take(0)
            turns.give_back(seconds)
            await asyncio.sleep(0)
    assert pauses == [0.01, 0.002, 0.1]


@pytest.mark.parametrize(("leave", "rests"), [(Share.give_back, 1), (Share.leave_for_commit, 0)])
async def test_a_quick_turn_is_followed_by_a_rest_unless_it_waits_for_a_commit(
    monkeypatch, leave, rests
):
    monkeypatch.setattr("busyaces.arena.scheduler.monotonic", lambda: 0.0)
    turns, shares, pauses = Turns(2), [Share(), Share()], []
    for share in shares:
        await share.take(turns)
    waiting = asyncio.create_task(Share().take(turns))
    await asyncio.sleep(0)
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(loop, "call_later", lambda s, then: (pauses.append(s), then()))
    leave(shares[0])
    await waiting
    assert len(pauses) == rests


async def test_a_waiter_that_is_cancelled_holds_nobody_up():
    scheduler = Scheduler()

    async def look():
        async with Share().turn(scheduler.looks):
            return "looked"

    for loop_turns in range(3):  # It is cancelled before, as and after its turn comes.
        async with Share().turn(scheduler.looks):
            first, second = asyncio.create_task(look()), asyncio.create_task(look())
            await asyncio.sleep(0)
        for _ in range(loop_turns):
            await asyncio.sleep(0)
        first.cancel()
        assert await second == "looked"


async def test_others_have_turns_while_one_waits():
    scheduler = Scheduler()

    async def other():
        async with Share().turn(scheduler.looks):
            return "done"

    share = Share()
    async with share.turn(scheduler.looks):
        assert await share.wait_for(other()) == "done"


async def test_everybody_goes_ahead_when_the_store_hangs_and_order_returns_after(monkeypatch):
    monkeypatch.setattr("busyaces.arena.scheduler._STUCK_SECONDS", 0.01)
    is_failing = []
    turns = Turns(1, is_store_failing=lambda: bool(is_failing))
    taking = asyncio.gather(*(turns.take(0) for _ in range(3)))
    assert not (await asyncio.wait([taking], timeout=0.05))[0]
    is_failing.append(True)
    await taking
    monkeypatch.setattr("busyaces.arena.scheduler._STUCK_SECONDS", 600)
    later = asyncio.create_task(turns.take(0))
    for _ in range(3):
        for _ in range(5):
            await asyncio.sleep(0)
        assert not later.done()
        turns.give_back(0)
    await later


async def test_a_slow_store_does_not_put_a_player_behind_a_flood_of_quick_requests():
    turns = Turns(2)
    await turns.take(0)
    await turns.take(0)
    assert turns.give_back(0.5) == turns.give_back(0.00001)


@pytest.mark.parametrize("used", [0, 0.005, 5])  # The first two are on a new server.
async def test_an_endless_stream_of_newcomers_starves_nobody(used):
    turns, served = Turns(1), []

    async def newcomers():
        while len(served) < 1000:
            await turns.take(0)
            served.append("newcomer")
            turns.give_back(0)

    await turns.take(used)
    flood = asyncio.gather(*(newcomers() for _ in range(5)))
    await asyncio.sleep(0)
    turns.give_back(0)
    await turns.take(used + 0.001)
    assert 0 < len(served) < 200
    turns.give_back(0)
    await flood
