"""An entrant who plays several deals of a blind tournament at once, and in any order."""

import asyncio

import pytest

from busyaces.tournament.choices import MAX_UNFINISHED


@pytest.fixture
def cup(nodes):
    async def create(settings):
        admin = await nodes.admin(f"tournament create cup kind=blind {settings}")
        return admin, await nodes.player("ada", nodes.a, "cup"), await nodes.player("ada", nodes.b)

    return create


async def resign(seat, line="next cup"):
    dealt = await seat.ok(line)
    await seat.ok("resign")
    return int(dealt["deal"])


async def games_of(admin):
    await admin.ok("tournament close cup")
    return (await admin.ok("tournament games cup")).rows


async def test_next_alone_gives_the_lowest_deal_that_has_not_ended(cup):
    _, ada, twin = await cup("deals=6")
    assert [await resign(ada, f"next cup deal={deal}") for deal in (6, 2)] == [6, 2]
    fourth = await ada.ok("next cup deal=4")
    await ada.ok("d")
    assert [await twin.code(f"next cup deal={k}") for k in (2, 6, 7, 0)] == [
        *("done", "done", "bad-request", "bad-request")
    ]
    assert [await resign(twin), await resign(twin)] == [1, 3]
    resumed = await twin.ok("next cup")
    assert (resumed["game"], resumed["n"], await ada.code("d")) == (fourth["game"], "1", "taken")
    assert [await resign(ada, "next cup deal=4"), await resign(ada)] == [4, 5]
    assert [await ada.code(f"next cup {k}") for k in ("", "deal=1")] == ["done", "done"]


async def test_a_tournament_s_deal_offers_no_aid_that_it_denies(cup):
    _, ada, _ = await cup("deals=1")
    await ada.ok("set detail=board")
    assert "There is also hint, undo, rules and help." in (await ada.ok("new")).text
    assert "There is also rules and help." in (await ada.ok("next cup")).text


async def test_a_gap_before_many_ended_deals_is_filled_and_they_are_passed(cup):
    _, ada, _ = await cup("deals=140")
    for deal in range(2, 140):
        await resign(ada, f"next cup deal={deal}")
    assert [await resign(ada), await resign(ada), await ada.code("next cup")] == [1, 140, "done"]


async def test_racing_nodes_deal_each_deal_once_and_only_so_many(nodes, cup):
    admin, ada, _ = await cup("deals=100")
    for deal in range(2, MAX_UNFINISHED - 2):
        await ada.ok(f"next cup deal={deal}")
    seats = [await nodes.player("ada", node) for node in (nodes.a, nodes.b) * 8]
    asked = (seat.ask(f"next cup deal={80 + i // 2}") for i, seat in enumerate(seats))
    replies = await asyncio.gather(*asked)
    assert len({(reply["deal"], reply["game"]) for reply in replies if reply.ok}) == 4
    assert [reply.code for reply in replies if not reply.ok] == ["limit"] * 8
    assert await ada.code("next cup deal=1") == "limit"
    assert [await resign(ada), await resign(ada)] == [2, 1]
    assert await ada.code("next cup deal=2") == "done"
    assert len(await games_of(admin)) == MAX_UNFINISHED + 1


async def test_a_deal_that_has_ended_or_is_one_too_many_is_refused_without_a_write(
    nodes, cup, monkeypatch
):
    _, ada, _ = await cup("deals=100")
    await resign(ada, "next cup deal=99")
    for deal in range(1, MAX_UNFINISHED + 1):
        await ada.ok(f"next cup deal={deal}")
    monkeypatch.setattr(nodes.a.store.database, "write_with_moves", None)
    assert [await ada.code(f"next cup deal={deal}") for deal in (99, 100)] == ["done", "limit"]


async def test_each_deal_has_its_own_clock(nodes, cup):
    _, ada, twin = await cup("deals=2 clock=10")
    await ada.ok("next cup deal=2")
    await nodes.wait(6)
    assert (await twin.ok("next cup"))["clock_left"] == "10"
    await nodes.wait(6)
    assert await ada.code("next cup deal=2") == "done"
    assert (await twin.ok("d"))["clock_left"] == "4"


@pytest.mark.parametrize("line", ["enter cup", "tournament retry cup ada"])
async def test_a_further_attempt_resigns_every_deal_and_starts_from_the_first(cup, line):
    admin, ada, _ = await cup("deals=5 attempts=2")
    await resign(ada)
    for deal in (3, 5):
        await ada.ok(f"next cup deal={deal}")
    assert (await (ada if line == "enter cup" else admin).ok(line))["attempt"] == "2"
    assert [await resign(ada, "next cup deal=3"), await resign(ada)] == [3, 1]
    assert [(g["attempt"], g["deal"], g["status"]) for g in await games_of(admin)] == [
        (attempt, deal, "resigned") for attempt, deal in ("11", "13", "15", "21", "23")
    ]


async def test_a_second_retry_counts_the_deals_that_it_would_drop(cup):
    admin, ada, _ = await cup("deals=50")
    await ada.ok("next cup deal=9")
    await admin.ok("tournament retry cup ada")
    await resign(ada, "next cup deal=50")
    await ada.ok("next cup deal=7")
    assert "with its 2 deals" in (await admin.ask("tournament retry cup ada")).line


async def test_a_removal_resigns_every_deal(cup):
    admin, ada, twin = await cup("deals=5")
    await ada.ok("next cup deal=2")
    await twin.ok("next cup deal=4")
    await admin.ok("tournament remove cup ada")
    assert [await seat.code("d") for seat in (ada, twin)] == ["game-over"] * 2


async def test_an_extended_round_comes_first_and_its_deals_end_at_the_extension(nodes, cup):
    admin, ada, _ = await cup("deals=3 rounds=2 every=100")
    await nodes.player("bob", invited_to="cup")
    await admin.ok("tournament extend cup ada closes=2030-03-17T17:48:40Z")
    await admin.ok("tournament extend cup bob closes=2030-03-17T17:49:00Z")
    await resign(ada)
    nodes.time += 110
    assert await ada.code("next cup deal=1") == "done"
    dealt = [await ada.ok(f"next cup deal={deal}") for deal in (3, 2)]
    assert [game["round"] for game in dealt] == ["1", "1"]
    nodes.time += 40
    await nodes.finish_jobs()
    for game in dealt:
        assert (await ada.ok(f"journal {game['game']}"))["finished"] == "2030-03-17T17:48:40Z"
    assert (await ada.ok("next cup deal=3"))["round"] == "2"
