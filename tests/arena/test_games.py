import asyncio

from busyaces import Game
from tests.wire import Answer, until, winning_moves

DAY = 24 * 3600


async def test_a_whole_game_is_stored_and_read_on_the_other_node(nodes):
    ada = nodes.seat()
    game = (await ada.ok("new 1"))["game"]
    for move in winning_moves():
        last = await ada.ok(move)
    assert (last["status"], last["score"]) == ("won", "104")
    assert [await ada.code(line) for line in ("d", "u", "resign", "auto", "hint")] == [
        "game-over"
    ] * 5
    journal = await nodes.seat(nodes.b).ok(f"journal {game}")
    assert journal["moves"].split(",") == winning_moves()
    assert (journal["status"], journal["finished"]) == ("won", "2030-03-17T17:46:40Z")
    assert nodes.a.counters.games_finished["won"] == 1


async def test_resuming_fences_the_former_owner_whatever_it_asks(nodes):
    for line in ("d", "2-1", "d n=9", "state", "board", "auto", "resign", "journal", "hint"):
        old, new = nodes.seat(), nodes.seat(nodes.b)
        dealt = await old.ok("new 1")
        await old.ok("d")
        assert (await new.ok(f"resume {dealt['game']} key={dealt['key']}"))["n"] == "1"
        assert await old.code(line) == "taken"
        assert (await new.ok("w-11 n=2"))["card"] == "6C"
        assert await old.code("d") == "taken"
        assert (await old.ok(f"resume {dealt['game']} key={dealt['key']}"))["n"] == "2"


async def test_a_move_that_races_a_resume_is_either_in_it_or_refused(nodes):
    for _ in range(20):
        old, new = nodes.seat(), nodes.seat(nodes.b)
        dealt = await old.ok("new 1")
        move, resumed = await asyncio.gather(
            old.ask("d"), new.ok(f"resume {dealt['game']} key={dealt['key']}")
        )
        assert (move.code, resumed["n"]) in ((None, "1"), ("taken", "0"))


async def test_resume_needs_the_key_or_the_login_and_shows_only_a_given_key(nodes):
    ada, eve = await nodes.player("ada"), await nodes.player("eve")
    dealt = await ada.ok("new")
    game = dealt["game"]
    assert await eve.code(f"resume {game}") == "denied"
    assert await eve.code(f"resume {game} key=k0") == "denied"
    assert await eve.code("resume gnothing") == "not-found"
    assert (await ada.ok("d"))["n"] == "1"
    assert (await (await nodes.player("ada", nodes.b)).ok(f"resume {game}"))["key"] == "-"
    assert (await eve.ok(f"resume {game} key={dealt['key']}"))["key"] == dealt["key"]


async def test_guards_make_resending_safe(nodes):
    ada = nodes.seat()
    first = (await ada.ok("new 1"))["game"]
    await ada.ok(f"d n=1 game={first}")
    again = await ada.ask("d n=1")
    assert (again.code, again["n"]) == ("stale", "1")
    assert await ada.code("auto n=1") == "stale"
    await ada.ok("new 1")
    assert await ada.code(f"d n=1 game={first}") == "stale"
    assert await ada.code(f"resign game={first}") == "stale"
    assert (await ada.ok("state"))["status"] == "playing"


async def test_undo_revives_a_lost_game_even_after_a_restart(nodes):
    ada = nodes.seat()
    dealt = await ada.ok("new 2")
    game = Game(2)
    while game.status == "playing":
        move = "d" if "d" in game.legal() else game.legal()[0]
        game.play(move)
        last = await ada.ok(move)
    assert last["status"] == "lost"
    await nodes.stop()
    await nodes.start()
    ada = nodes.seat()
    assert (await ada.ok(f"resume {dealt['game']} key={dealt['key']}"))["legal"] == "-"
    assert await ada.code("resign") == "game-over"
    assert (await ada.ok("u"))["status"] == "playing"
    journal = await ada.ok("journal")
    assert (journal["status"], journal["n"]) == ("playing", str(game.n + 1))
    assert "finished" not in journal
    await ada.ok("resign")
    assert await ada.code("u") == "game-over"


async def test_auto_finishes_a_game_that_has_only_columns_left(nodes):
    ada, game = nodes.seat(), Game(1)
    await ada.ok("new 1")
    assert (await ada.ok("auto"))["moves"] == "-"
    for move in winning_moves():
        if not game.stock and not game.view().waste:
            break
        game.play(move)
        await ada.ok(move)
    commits = sum(nodes.a.counters.commit_seconds.counts)
    done = await ada.ok(f"auto n={game.n + 1}")
    assert sum(nodes.a.counters.commit_seconds.counts) == commits + 1
    assert (done["status"], len(done["moves"].split(","))) == ("won", 104 - game.score)


async def test_games_are_listed_newest_first_in_pages(nodes):
    ada, stranger = await nodes.player("ada"), nodes.seat(nodes.b)
    games = [(await ada.ok(f"new {seed}"))["game"] for seed in range(1, 103)][::-1]
    await ada.ok("d")
    first = await stranger.ok("games")
    rest = await stranger.ok(f"games after={first['more']}")
    assert [row["game"] for row in first.rows + rest.rows] == games
    assert (first.rows[0]["n"], "more" in rest, "key" in first.text) == ("1", False, False)
    await ada.ok("resign")
    assert (await stranger.ok("games status=playing player=ada")).rows[0]["game"] == games[1]
    assert (await stranger.ok("games player=bob")).rows == []


async def test_a_watcher_on_another_node_gets_every_move_and_the_end(nodes):
    ada, fan = nodes.seat(), nodes.seat(nodes.b)
    dealt = await ada.ok("new 1")
    await ada.ok("d")
    spectators = asyncio.create_task(nodes.b.spectators.run())
    watched = await fan.ok(f"watch {dealt['game']}")
    assert (watched["n"], watched["waste"], "key" in watched) == ("1", "6C", False)
    for line in ("w-11", "u", "resign"):
        await ada.ok(line)
    await until(lambda: len(fan.events) == 3)
    spectators.cancel()
    assert [(e["n"], e["move"], e["card"], e["status"]) for e in map(Answer, fan.events)] == [
        ("2", "w-11", "6C", "playing"),
        ("3", "u", "6C", "playing"),
        ("3", "-", "-", "resigned"),
    ]
    await fan.ok("unwatch")
    assert len(nodes.b.spectators) == 0


async def test_an_abandoned_game_ends_and_keeps_its_moves(nodes):
    left, held = nodes.seat(), nodes.seat()
    dealt = await left.ok("new 1")
    await left.ok("d")
    left.session.end()
    await held.ok("new 1")
    nodes.time += 364 * DAY
    await nodes.a.end_abandoned_games()
    assert (await left.ok(f"journal {dealt['game']}"))["status"] == "playing"
    nodes.time += 2 * DAY
    await nodes.a.end_abandoned_games()
    assert await left.code(f"resume {dealt['game']} key={dealt['key']}") == "limit"
    journal = await left.ok(f"journal {dealt['game']}")
    assert (journal["status"], journal["reason"], journal["moves"]) == ("timeout", "abandoned", "d")
    assert nodes.a.counters.limited["abandoned"] == 1
    await held.ok("d")


async def test_games_leave_memory_with_their_players(nodes):
    ada = nodes.seat()
    for _ in range(3):
        await ada.ok("new")
    assert len(nodes.a.live_games) == 1
    ada.session.end()
    assert not nodes.a.live_games
