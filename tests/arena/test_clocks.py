import pytest

from tests.wire import until

CLOSES = "closes=2030-03-17T17:46:50Z"  # Ten seconds after the tests' start.


@pytest.fixture
async def ada(nodes):
    await nodes.admin("tournament create cup kind=blind deals=2 clock=10 entry=anyone")
    seat = await nodes.player("ada")
    assert (await seat.ok("next cup"))["clock_left"] == "10"
    return seat


async def test_the_clock_runs_while_the_player_is_away_and_on_any_node(nodes, ada):
    await nodes.wait(3)
    assert (await ada.ok("d"))["clock_left"] == "7"
    ada.session.end()
    await nodes.wait(2)
    back = await (await nodes.player("ada", nodes.b)).ok("next cup")
    assert (back["n"], back["clock_left"]) == ("1", "5")


async def test_a_finished_game_has_no_clock(nodes, ada):
    await nodes.wait(3)
    assert (await ada.ok("resign"))["clock_left"] == "7"
    assert "clock_left" not in await ada.ok("state")


async def test_a_late_move_is_not_played(nodes, ada):
    await nodes.wait(10)
    assert await ada.code("d") == "game-over"
    state = await ada.ok("state")
    assert (state["status"], state["n"], state["clock_left"]) == ("timeout", "0", "0")
    assert (await ada.ok("journal"))["reason"] == "clock"
    assert (await ada.ok("next cup"))["deal"] == "2"


async def test_next_passes_over_a_game_that_has_just_run_out(nodes, ada):
    await nodes.wait(10)
    assert (await (await nodes.player("ada", nodes.b)).ok("next cup"))["deal"] == "2"


async def test_a_game_that_nobody_has_loaded_expires(nodes, ada):
    await ada.ok("d")
    ada.session.end()
    for seconds, played in ((9, "0"), (3, "1")):
        await nodes.wait(seconds)
        await nodes.b.expire_clocks()
        assert (await ada.ok("standings cup")).rows[0]["played"] == played
    assert (await ada.ok("tournament games cup")).rows[0]["n"] == "1"


async def test_downtime_is_not_charged(nodes, ada):
    await nodes.wait(4)
    await nodes.stop()
    nodes.time += 3600
    await nodes.start()
    await nodes.a.expire_clocks()
    assert (await (await nodes.player("ada")).ok("next cup"))["clock_left"] == "6"


async def test_a_slow_disk_is_not_charged_even_after_a_reconnect(nodes, ada, monkeypatch):
    commit = nodes.a.store.games.commit

    async def slow(appends, *rest):
        if any(append.moves for append in appends):
            await nodes.wait(20)
            await nodes.a.expire_clocks()
        return await commit(appends, *rest)

    monkeypatch.setattr(nodes.a.store.games, "commit", slow)
    await nodes.wait(1)
    assert (await ada.ok("d"))["clock_left"] == "9"
    await nodes.a.committer.finish()
    back = await (await nodes.player("ada", nodes.b)).ok("next cup")
    assert (back["deal"], back["clock_left"]) == ("1", "9")


async def test_looking_does_not_stop_the_clock(nodes, ada, monkeypatch):
    commit = nodes.a.store.games.commit

    async def slow(*args):
        await nodes.wait(1)
        return await commit(*args)

    monkeypatch.setattr(nodes.a.store.games, "commit", slow)
    assert [(await ada.ok("state"))["clock_left"] for _ in range(3)] == ["10", "9", "8"]


async def test_no_move_gets_in_after_the_deadline_though_no_node_has_closed_yet(nodes, ada):
    admin = await nodes.admin(f"tournament create late kind=blind deals=1 entry=anyone {CLOSES}")
    await ada.ok("next late")
    await admin.ok("tournament set late closes=2030-03-17T18:46:55+01:00")
    assert await admin.code("tournament set late closes=2029-03-17T17:46:55Z") == "bad-request"
    await nodes.wait(14)
    await ada.ok("d")
    await nodes.wait(1)
    assert await ada.code("d") == "closed"
    assert await admin.code("tournament set late closes=-") == "closed"
    assert (await admin.ok("tournament show late"))["closed"] == "2030-03-17T17:46:55Z"


async def test_a_deadline_that_passed_during_downtime_closes_at_start(nodes):
    await nodes.admin(f"tournament create late kind=blind deals=1 {CLOSES}")
    await nodes.stop()
    nodes.time += 60
    await nodes.start()
    async with nodes.a.running():

        async def digest():
            return (await nodes.b.store.tournaments.find("late")).digest

        assert await until(digest)


async def test_a_close_that_was_cut_short_is_finished(nodes, ada):
    await nodes.a.store.tournaments.close("cup", nodes.time, only_if_due=False)
    await nodes.b.jobs.start_due()

    async def has_digest():
        return "digest" in (await ada.ok("tournaments")).rows[0]

    assert await until(has_digest)


def slow_down(nodes, monkeypatch, port, method, seconds):
    real = getattr(port, method)

    async def slow(*args):
        await nodes.wait(seconds)
        await nodes.a.expire_clocks()
        return await real(*args)

    monkeypatch.setattr(port, method, slow)


@pytest.mark.parametrize("way_back", ["next cup", "resume {game}"])
async def test_the_servers_time_over_a_reconnect_is_not_charged(nodes, ada, monkeypatch, way_back):
    game = (await ada.ok("state"))["game"]
    await nodes.wait(3)
    slow_down(nodes, monkeypatch, nodes.a.players, "token_hash", 20)
    slow_down(nodes, monkeypatch, nodes.a.games, "claim", 20)
    back = await nodes.player("ada")
    await nodes.wait(1)
    await nodes.a.expire_clocks()
    assert (await back.ok(way_back.format(game=game)))["clock_left"] == "6"
    await nodes.a.committer.finish()
    await nodes.b.expire_clocks()
    assert (await back.ok("d"))["clock_left"] == "6"


async def test_sending_next_without_end_does_not_stop_the_clock(nodes, ada, monkeypatch):
    slow_down(nodes, monkeypatch, nodes.a.games, "claim", 1)
    left = []
    for _ in range(13):
        left.append((await ada.ok("next cup"))["clock_left"])
        await nodes.a.committer.finish()
    assert left == ["10"] * 10 + ["9", "8", "7"]


async def test_a_node_that_wakes_after_another_charges_nobody_for_catching_up(nodes):
    await nodes.admin("tournament create cup kind=blind deals=2 clock=10 entry=anyone")
    ada, bob = await nodes.player("ada"), await nodes.player("bob", nodes.b)
    await bob.ok("enter cup")
    await nodes.wait(5)
    idle_at = nodes.b.clock.uptime()
    await nodes.wait(3)
    assert nodes.b.clock.uptime() == idle_at
    await ada.ok("next cup")
    nodes.time += 0.5
    await nodes.a.heartbeat()
    await bob.ok("next cup")
    await nodes.wait(3)
    assert [(await seat.ok("d"))["clock_left"] for seat in (ada, bob)] == ["6.5", "7"]
