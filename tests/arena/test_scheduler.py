import asyncio

from busyaces.arena.scheduler import Scheduler, Share, Turns
from busyaces.protocol.commands import Priority


async def test_whoever_has_used_least_goes_next_and_equals_go_in_order():
    turns, order = Turns(lambda: False), []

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


async def test_idling_saves_no_time_up():
    turns = Turns(lambda: False)
    await turns.take(9)
    turns.give_back(0)
    assert await turns.take(0) == 9


async def test_a_turn_is_followed_by_a_pause_only_while_somebody_plays(monkeypatch):
    pauses = []
    loop = asyncio.get_running_loop()
    monkeypatch.setattr(loop, "call_later", lambda s, then: (pauses.append(s), then()))
    for is_playing in (False, True):
        turns = Turns(lambda is_playing=is_playing: is_playing)
        for seconds in (0.01, 0.001, 0.001, 5):
            await turns.take(0)
            turns.give_back(seconds)
    assert pauses == [0.01, 0.002, 0.05]


async def test_a_waiter_that_is_cancelled_holds_nobody_up():
    scheduler = Scheduler()

    async def look():
        async with Share(scheduler).turn(Priority.LOOK):
            return "looked"

    for loop_turns in range(3):  # It is cancelled before, as and after its turn comes.
        async with Share(scheduler).turn(Priority.LOOK):
            first, second = asyncio.create_task(look()), asyncio.create_task(look())
            await asyncio.sleep(0)
        for _ in range(loop_turns):
            await asyncio.sleep(0)
        first.cancel()
        assert await second == "looked"


async def test_others_have_turns_while_one_waits():
    scheduler = Scheduler()

    async def other():
        async with Share(scheduler).turn(Priority.LOOK):
            return "done"

    share = Share(scheduler)
    async with share.turn(Priority.LOOK):
        assert await share.wait_for(other()) == "done"
