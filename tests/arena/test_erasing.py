"""Deleting accounts and casual games."""

import pytest

from busyaces.store.records import Erasure
from tests.arena.test_best import finish


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    monkeypatch.setattr("busyaces.store.erasures._ERASED_AT_ONCE", 2)
    monkeypatch.setattr("busyaces.store.erasures._COUNTED_AT_ONCE", 2)


async def listed(nodes):
    return {row["game"] for row in (await nodes.seat().ok("games")).rows}


async def test_a_deleted_player_loses_login_and_games_and_the_name_is_free(nodes):
    ada, bob = await nodes.player("ada", nodes.b), await nodes.player("bob")
    hers = {await finish(ada, 1, "d") for _ in range(4)} | {(await ada.ok("new"))["game"]}
    his = await finish(bob, 1)
    preview = (await nodes.admin("player delete ada preview=yes")).last
    assert (preview["games"], preview["tournaments"]) == ("5", "0")
    assert await listed(nodes) == hers | {his}
    await ada.ok("d")

    assert (await nodes.admin("player delete ada")).last["games"] == "5"
    assert await listed(nodes) == {his}
    assert await ada.code("d") == "not-found"
    assert await ada.code("resume") == "bad-request"
    assert await nodes.seat().code(f"login ada {nodes.tokens['ada']}") == "denied"
    assert [row["player"] for row in (await bob.ok("best 1")).rows] == ["bob"]
    await nodes.seat().ok("register ada")
    await ada.ok("new")
    assert not (await bob.ok("games player=ada")).rows


async def test_a_tournament_keeps_a_deleted_entrant_and_so_the_name_stays_taken(nodes):
    await nodes.admin("tournament create cup kind=blind deals=1 entry=anyone")
    ada = await nodes.player("ada")
    game = (await ada.ok("next cup"))["game"]
    admin = await nodes.admin("tournament close cup")
    before = [(await admin.ok(line)).text for line in ("tournament show cup", "standings cup")]
    assert await admin.code(f"game delete {game}") == "denied"
    deleted = await admin.ok("player delete ada")
    assert (deleted["games"], deleted["tournaments"]) == ("0", "1")
    assert [(await admin.ok(x)).text for x in ("tournament show cup", "standings cup")] == before
    assert await nodes.seat().code("register ada") == "exists"
    assert await nodes.seat().code(f"login ada {nodes.tokens['ada']}") == "denied"

    await nodes.admin("tournament delete cup", "player delete ada")
    await nodes.seat().ok("register ada")


async def test_one_game_is_deleted_under_its_player_and_its_watcher(nodes):
    player, watcher = nodes.seat(nodes.b), nodes.seat(nodes.b)
    dealt = await player.ok("new rude-word")
    game = dealt["game"]
    await watcher.ok(f"watch {game}")
    await player.ok("d")
    await nodes.admin(f"game delete {game} preview=yes")
    await player.ok("d")
    admin = await nodes.admin(f"game delete {game}")
    for line in ("d", f"journal {game}", f"resume {game} key={dealt['key']}"):
        assert await player.code(line) == "not-found"
    assert await admin.code(f"game delete {game}") == "not-found"
    await nodes.b.spectators._refresh([game])
    assert "the game has been deleted" in watcher.events[-1]
    await player.ok("new")


async def test_prune_takes_only_casual_games_that_ended_before_the_time(nodes):
    await nodes.admin("tournament create cup kind=blind deals=1 entry=anyone")
    ada = await nodes.player("ada")
    entered = (await ada.ok("next cup"))["game"]
    await ada.ok("resign")
    old = {await finish(seat, 1, "d") for seat in (ada, nodes.seat()) for _ in range(3)}
    unfinished = (await ada.ok("new"))["game"]
    nodes.time += 3600
    recent = await finish(ada, 1)
    prune = "prune before=2030-03-17T18:00:00Z"
    assert (await nodes.admin(f"{prune} preview=yes")).last["games"] == "6"
    await nodes.b.finish_erasures()
    assert await listed(nodes) == old | {unfinished, recent}

    assert (await nodes.admin(prune)).last["games"] == "6"
    await nodes.b.finish_erasures()
    assert await listed(nodes) == {unfinished, recent}
    await ada.ok(f"journal {entered}")
    assert not await nodes.a.store.erasures.unfinished()


async def test_prune_with_a_time_to_come_spares_the_games_that_end_later(nodes):
    await nodes.admin("prune before=9000-01-01T00:00:00Z")
    nodes.time += 1
    game = await finish(nodes.seat(), 1)
    await nodes.a.finish_erasures()
    assert await listed(nodes) == {game}


async def test_an_erasure_that_was_cut_short_goes_on_after_a_restart(nodes):
    ada = await nodes.player("ada")
    for _ in range(5):
        await finish(ada, 1, "d")
    await nodes.a.store.erasures.begin(Erasure(player="ada"))
    await nodes.a.store.erasures.erase_some(Erasure(player="ada"))
    await nodes.stop()
    await nodes.start()
    assert len(await listed(nodes)) == 3
    assert await nodes.seat().code("register ada") == "exists"
    await nodes.b.finish_erasures()
    assert not await listed(nodes)
    await nodes.seat().ok("register ada")


@pytest.mark.parametrize("name", ["admin", "Admin_2", "the-operator", "ROOT", "busy-aces"])
async def test_a_name_that_could_pass_for_the_servers_own_is_reserved(wire, name):
    refused = await wire.ask(f"register {name}")
    assert (refused.code, "reserved" in refused["message"]) == ("exists", True)
    await wire.ok("register badminton")


async def test_a_listing_is_not_silently_cut_short_by_a_deletion(nodes, monkeypatch):
    monkeypatch.setattr("busyaces.arena.handlers.queries.GAMES_A_PAGE", 1)
    seat = nodes.seat()
    for _ in range(2):
        await seat.ok("new")
    cursor = (await seat.ok("games"))["more"]
    await nodes.admin(f"game delete {cursor}")
    assert await seat.code(f"games after={cursor}") == "not-found"


async def race(nodes, monkeypatch, seat, line, meanwhile):
    """Ask, and let something happen just after the request's login has been checked."""
    players = seat.session.arena.players
    token_hash = players.token_hash

    async def overtaken(name):
        monkeypatch.setattr(players, "token_hash", token_hash)
        found = await token_hash(name)
        await meanwhile()
        return found

    monkeypatch.setattr(players, "token_hash", overtaken)
    return await seat.ask(line)


@pytest.mark.parametrize("stranger_first", [False, True])
@pytest.mark.parametrize("line", ["next cup", "enter cup", "submit open seed=1 moves=d"])
async def test_an_entry_that_races_the_deletion_is_not_a_strangers(
    nodes, monkeypatch, line, stranger_first
):
    admin = await nodes.admin(
        "tournament create cup kind=blind deals=1 entry=anyone",
        "tournament create open kind=open seeds=1 entry=anyone",
    )
    ada, stranger = await nodes.player("ada", nodes.b), nodes.seat()

    async def delete():
        await admin.ok("player delete ada")
        if stranger_first:
            for request in ("register ada", "enter open", "next cup"):
                await stranger.ok(request)

    refused = await race(nodes, monkeypatch, ada, line, delete)
    assert refused.code == "denied" or (stranger_first and line == "enter cup")  # It only reads.
    if stranger_first:
        await stranger.ok("d")
    else:
        await stranger.ok("register ada")
    assert len((await stranger.ok("tournament games cup")).rows) == stranger_first
    assert not (await stranger.ok("tournament games open")).rows


async def test_a_new_game_that_races_the_deletion_is_not_a_strangers(nodes, monkeypatch):
    ada, stranger = await nodes.player("ada", nodes.b), nodes.seat()
    database, admin = nodes.b.store.database, await nodes.admin()

    def overtaken(write):
        async def late(*args):
            monkeypatch.undo()
            await admin.ok("player delete ada")
            await stranger.ok("register ada")
            return await write(*args)

        return late

    for port, method in ((database, "write_with_moves"), (nodes.b.games, "commit")):
        monkeypatch.setattr(port, method, overtaken(getattr(port, method)))
    await ada.ask("new")
    assert await stranger.code("resume") == "not-found"
    assert not await listed(nodes)


@pytest.mark.parametrize("has_a_game", [False, True])
async def test_an_entrant_who_races_the_deletion_does_not_play_on(nodes, monkeypatch, has_a_game):
    admin = await nodes.admin("tournament create cup kind=blind deals=1 entry=anyone")
    ada = await nodes.player("ada", nodes.b)
    await ada.ok("next cup" if has_a_game else "enter cup")
    await race(nodes, monkeypatch, ada, "next cup", lambda: admin.ok("player delete ada"))
    assert not (await ada.ask("d")).ok
