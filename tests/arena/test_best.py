"""Friends on one seed: `best`, and games that follow their account."""

import random

from busyaces import Game
from busyaces.game.seeds import daily_seed
from busyaces.values import time_at
from tests.arena.test_costs import advise


async def finish(seat, seed, *moves):
    game = (await seat.ok(f"new {seed}"))["game"]
    for move in (*moves, "resign"):
        await seat.ok(move)
    return game


def columns(reply, *names):
    return [tuple(row[name] for name in names) for row in reply.rows]


async def test_each_player_is_listed_once_with_what_helped_them(nodes):
    nodes.a.advise = advise
    ada, bob, cat = [await nodes.player(name) for name in ("ada", "bob", "cat")]
    await finish(ada, 1, "d", "d")
    await finish(ada, 1, "d")
    await finish(bob, 1, "d", "u", "hint", "hint")
    await finish(cat, 1, "d")
    await finish(cat, "1 soft")
    await finish(nodes.seat(), 1)
    await bob.ok("new 1")
    listed = await nodes.seat(nodes.b).ok("best 1")
    assert columns(listed, "rank", "player", "n", "undos", "hints", "repeat") == [
        ("1", "ada", "1", "0", "0", "yes"),
        ("1", "cat", "1", "0", "0", "no"),
        ("3", "bob", "2", "1", "2", "no"),
    ]
    assert columns(await ada.ok("best 1 soft"), "player") == [("cat",)]


async def test_with_no_seed_it_is_the_deal_of_the_day_and_people_are_told_it_is_on_trust(nodes):
    ada, seed = await nodes.player("ada"), daily_seed(time_at(nodes.time))
    game = await finish(ada, seed)
    await ada.ok("set detail=board")
    listed = await ada.ok("best")
    assert (listed["seed"], columns(listed, "game")) == ("daily-2030-03-17", [(game,)])
    assert "on trust" in listed.text
    other = await ada.ok("best soft")
    assert (other["seed"], other["variant"], other.rows) == (seed, "soft", [])


async def test_it_shows_nothing_of_a_seed_in_a_running_open_tournament(nodes):
    await finish(await nodes.player("ada"), 1, "d")
    await nodes.admin("tournament create cup kind=open seeds=1")
    assert await nodes.seat().code("best 1") == "denied"
    await nodes.admin("tournament close cup")
    assert len((await nodes.seat().ok("best 1")).rows) == 1


async def test_it_equals_a_plain_ranking_as_games_end_and_are_deleted(nodes):
    rng, games = random.Random(1), {}
    seats = {name: await nodes.player(name) for name in ("ada", "bob", "cat")}
    for _ in range(40):
        if games and rng.random() < 0.35:
            game = min(games, key=games.get) if rng.random() < 0.5 else rng.choice(list(games))
            await nodes.admin(f"game delete {game}")
            del games[game]
        else:
            name, played = rng.choice(list(seats)), Game("1")
            for _ in range(rng.randrange(12)):
                played.play(played.legal()[0])
            game = await finish(seats[name], 1, *map(str, played.history))
            games[game] = (-played.score, len(played.history), name)
        bests = {one[2]: one for one in sorted(games.values(), reverse=True)}
        listed = columns(await nodes.seat().ok("best 1"), "score", "n", "player")
        found = [(-int(score), int(n), player) for score, n, player in listed]
        assert sorted(found) == sorted(bests.values())
        assert [one[:2] for one in found] == sorted(one[:2] for one in found)


async def test_resume_alone_takes_up_the_latest_unfinished_game_on_any_node(nodes):
    ada = await nodes.player("ada")
    assert await nodes.seat().code("resume") == "bad-request"
    assert await ada.code("resume") == "not-found"
    first, second = [(await ada.ok(f"new {seed}"))["game"] for seed in (1, 2)]
    await finish(ada, 3)
    await (await nodes.player("bob")).ok("new")
    elsewhere = await nodes.player("ada", nodes.b)
    assert (await elsewhere.ok("resume"))["game"] == second
    await elsewhere.ok("resign")
    assert (await elsewhere.ok("resume"))["game"] == first


async def test_it_follows_the_variant_of_the_connections_game(nodes):
    ada = await nodes.player("ada")
    for line in ("daily soft", "d", "resign"):
        await ada.ok(line)
    assert [row["player"] for row in (await ada.ok("best")).rows] == ["ada"]
    assert (await ada.ok("best classic")).rows == []
