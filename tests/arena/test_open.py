import pytest

from tests.wire import Answer, winning_moves

WIN = ",".join(winning_moves())
LONGER_WIN = f"1-11,11-1,{WIN}"


async def test_the_best_is_kept_and_ranked_by_wins_score_moves_then_time(nodes):
    admin = await nodes.admin("tournament create cup kind=open seeds=1-2,xmas entry=anyone")
    assert admin.last["seeds"] == "1-2,xmas"
    ada, bob, cy, dee = [await nodes.player(n, nodes.b) for n in ("ada", "bob", "cy", "dee")]
    for seat, moves, kept in (
        (dee, "d", "yes"),
        (ada, LONGER_WIN, "yes"),
        (cy, LONGER_WIN, "yes"),
        (bob, WIN, "yes"),
        (ada, WIN, "yes"),
        (bob, WIN, "no"),
        (bob, "d", "no"),
    ):
        assert (await seat.ok(f"submit cup seed=001 moves={moves}"))["kept"] == kept
    running = (await nodes.seat().ok("standings cup")).rows
    assert [(row["rank"], row["player"], row["wins"]) for row in running] == [
        ("1", "bob", "1"),
        ("2", "ada", "1"),
        ("3", "cy", "1"),
        ("4", "dee", "0"),
    ]
    await admin.ok("tournament close cup")
    assert (await admin.ok("standings cup")).rows == running
    assert await ada.code(f"submit cup seed=1 moves={WIN}") == "closed"


async def test_what_is_not_taken(nodes):
    await nodes.admin(
        "tournament create cup kind=open seeds=1", "tournament create blind kind=blind deals=1"
    )
    assert await nodes.seat().code("submit cup seed=1 moves=d") == "denied"
    ada = await nodes.player("ada")
    assert await ada.code("submit cup seed=1 moves=d") == "denied"
    await nodes.admin("tournament invite cup ada existing=yes")
    for line, code, n in (
        ("submit cup seed=2 moves=d", "bad-seed", None),
        ("submit cup seed=1 moves=d,2-1", "illegal-move", "2"),
        ("submit cup seed=1 moves=d,d,u", "denied", "3"),
        (f"submit cup seed=1 moves={WIN},d", "game-over", str(len(winning_moves()) + 1)),
        ("submit cup seed=1 variant=soft moves=d", "bad-request", None),
        ("submit blind seed=1 moves=d", "bad-request", None),
        ("submit nowhere seed=1 moves=d", "not-found", None),
        ("next cup", "bad-request", None),
    ):
        refused = await ada.ask(line)
        assert (refused.code, refused.get("n")) == (code, n)
    assert (await ada.ok("standings cup")).rows[0]["played"] == "0"


async def test_submissions_and_practice_on_its_seeds_are_hidden_until_the_close(nodes):
    ada, eve = await nodes.player("ada"), await nodes.player("eve", nodes.b)
    practice = (await ada.ok("new 1"))["game"]
    anonymous = nodes.seat()
    await anonymous.ok("new 1")
    await eve.ok(f"watch {practice}")
    admin = await nodes.admin("tournament create cup kind=open seeds=1 entry=anyone")
    await ada.ok("d")
    await (await nodes.player("ada", nodes.b)).ok(f"watch {practice}")
    assert [Answer(event)["watching"] for event in eve.events] == ["no"]

    await ada.ok(f"submit cup seed=1 moves={WIN}")
    submission = (await ada.ok("tournament games cup")).rows[0]["game"]
    assert (await ada.ok(f"journal {submission}"))["moves"] == WIN
    assert await ada.code(f"resume {submission}") == "denied"
    assert await anonymous.code(f"watch {(await anonymous.ok('journal'))['game']}") == "denied"
    for seat in (eve, admin):
        for game in (practice, submission):
            assert await seat.code(f"journal {game}") == "denied"
            assert await seat.code(f"watch {game}") == "denied"
        for line in ("games", "games player=ada", "tournament games cup"):
            assert (await seat.ok(line)).rows == []
    assert (await eve.ok(f"tournament games cup after={submission}")).rows == []

    await admin.ok("tournament close cup")
    assert (await eve.ok(f"journal {submission}"))["moves"] == WIN
    assert len((await eve.ok("games")).rows) == 2


async def test_tournaments_and_their_submissions_come_in_pages(nodes, monkeypatch):
    monkeypatch.setattr("busyaces.arena.handlers.tournaments.ROWS_A_PAGE", 2)
    ada = await nodes.player("ada")
    for seed, name in enumerate("abc", 1):
        await nodes.admin(f"tournament create {name} kind=open seeds=1-3 entry=anyone")
        await ada.ok(f"submit a seed={seed} moves=d")
    for request, field, listed in (
        ("tournaments", "name", "abc"),
        ("tournament games a", "seed", "123"),
    ):
        first = await ada.ok(request)
        rest = await ada.ok(f"{request} after={first['more']}")
        assert [row[field] for row in (*first.rows, *rest.rows)] == list(listed)
        assert (first["count"], "more" in rest) == ("2", False)


OPENS = "opens=2030-03-17T18:00:00Z"


async def test_until_it_opens_only_the_admin_can_learn_its_seeds(nodes):
    eve, guest = await nodes.player("eve", nodes.b), nodes.seat()
    admin = await nodes.admin(
        f"tournament create cup kind=open seeds=easter entry=anyone {OPENS}",
        "tournament set cup seeds=xmas,7",
    )
    await nodes.finish_jobs()
    assert (await admin.ok("tournament show cup"))["seeds"] == "xmas,7"
    assert (await admin.ok("tournament rulings cup")).rows[0]["change"] == "seeds=xmas,7"
    for line in ("tournament show cup", "tournaments", "tournament rulings cup", "standings cup"):
        assert "xmas" not in (await eve.ok(line)).text

    games = {}
    for seed in ("xmas", "other"):  # A right guess looks like a wrong one.
        games[seed] = game = (await eve.ok(f"new {seed}"))["game"]
        await eve.ok("resign")
        assert await eve.code(f"submit cup seed={seed} moves=d") == "unavailable"
        await guest.ok(f"journal {game}")
        await guest.ok(f"watch {game}")
        for line in (f"best {seed}", "games"):
            assert (await guest.ok(line)).rows[0]["game"] == game

    nodes.time += 3600
    assert (await eve.ok("tournament show cup"))["seeds"] == "xmas,7"
    assert [await guest.code(f"journal {game}") for game in games.values()] == ["denied", None]
    assert (await eve.ok("tournament rulings cup")).rows[0]["change"] == "seeds=xmas,7"
    assert (await eve.ok("submit cup seed=7 moves=d"))["deal"] == "2"


@pytest.mark.parametrize(
    "change", ["entry=anyone", "variant=soft", "seeds=20-23,9,1", OPENS, f"seeds=8-9 {OPENS}"]
)
async def test_no_change_of_settings_lays_practice_open(nodes, monkeypatch, change):
    monkeypatch.setattr("busyaces.arena.tournaments.preparing._SEEDS_A_STEP", 2)
    admin = await nodes.admin("tournament create cup kind=open seeds=1-9")
    game = (await nodes.seat().ok("new 9"))["game"]
    database, seen = nodes.a.store.database, []
    write = database.write

    async def write_and_pry(work):
        result = await write(work)
        seen.append((await nodes.b.games.load([game]))[0].hidden)
        return result

    monkeypatch.setattr(database, "write", write_and_pry)
    await admin.ok(f"tournament set cup {change}")
    nodes.time += 3600
    await nodes.finish_jobs()
    assert set(seen) == {True}
