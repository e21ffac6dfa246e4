import hashlib

import pytest

from busyaces.tournament.commitments import blind_seed
from tests.arena.conftest import START

CUP = "tournament create cup kind=blind deals=2 rounds=3 every=100"


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
async def cup(nodes):
    """The admin, ada and bob. They are on different nodes."""
    admin = await nodes.admin(CUP)
    ada = await nodes.player("ada", nodes.a, "cup")
    return admin, ada, await nodes.player("bob", nodes.b, "cup")


async def play_round(seat):
    """Resigns every deal after one draw, and gives the replies to `next`."""
    dealt = []
    while (reply := await seat.ask("next cup")).ok:
        dealt.append(reply)
        await seat.ok("d")
        await seat.ok("resign")
    assert reply.code == "done"
    return dealt


def column(reply, name):
    return [row[name] for row in reply.rows]


async def test_each_round_has_its_own_deals_secret_and_digest(nodes, cup):
    admin, ada, bob = cup
    before = [await ada.ok(f"tournament show cup round={k}") for k in (1, 2, 3)]
    assert admin.last["commitment"] == sha256("".join(one["commitment"] for one in before))
    assert [(one["name"], one["closes"][11:]) for one in before] == [
        ("cup", "17:48:20Z"),
        ("cup", "17:50:00Z"),
        ("cup", "17:51:40Z"),
    ]
    first = await play_round(ada)
    assert [(g["tournament"], g["round"], g["deal"]) for g in first] == [
        ("cup", "1", "1"),
        ("cup", "1", "2"),
    ]
    unfinished = await bob.ok("next cup")
    assert column(await ada.ok("standings cup"), "rank") == ["-", "-"]
    nodes.time += 100
    assert await bob.code("d") == "closed"
    second = await bob.ok("next cup")
    assert (second["round"], second["deal"]) == ("2", "1")
    assert second["tableau"] != unfinished["tableau"] == first[0]["tableau"]

    ended, running = [await nodes.seat().ok(f"tournament show cup round={k}") for k in (1, 2)]
    assert (sha256(ended["secret"]), "digest" in ended) == (before[0]["commitment"], True)
    assert not {"secret", "digest", "record"} & set(running)
    journal = await nodes.seat().ok(f"journal {first[1]['game']}")
    assert journal["seed"] == blind_seed(ended["secret"], "shared", "", 1, 2)
    assert (journal["tournament"], journal["round"]) == ("cup", "1")
    assert await ada.code(f"journal {second['game']}") == "denied"
    whole = await ada.ok("tournament show cup")
    assert (whole["status"], whole["round"], whole["ended"]) == ("running", "2", "1")
    assert "secret" not in whole
    assert column(await ada.ok("tournaments"), "name") == ["cup"]


@pytest.mark.parametrize(("count", "played"), [("all", ["4", "2"]), ("last", ["2", "0"])])
async def test_standings_count_the_rounds_that_have_ended(nodes, cup, count, played):
    admin, ada, bob = cup
    await admin.ok(f"tournament set cup count={count} rank=moves")
    for players in ((ada, bob), (ada,)):
        for seat in players:
            await play_round(seat)
        nodes.time += 100
    await play_round(bob)
    standings = await bob.ok("standings cup")
    assert (column(standings, "player"), column(standings, "played")) == (["ada", "bob"], played)
    for row in standings.rows:
        assert int(row["cost"]) == 604 * 2 * int(standings["rounds"]) - int(row["score"])
    assert column(await bob.ok("standings cup round=1"), "rank") == ["1", "1"]
    assert column(await ada.ok("standings cup round=3"), "wins") == ["0", "-"]
    assert await ada.code("standings cup round=4") == "not-found"


async def test_closing_a_round_early_opens_the_next_and_keeps_the_timetable(nodes, cup):
    admin, ada, _ = cup
    assert await admin.code("tournament close cup round=2") == "bad-request"
    nodes.time += 5
    await ada.ok("next cup")
    closed = await admin.ok("tournament close cup round=1")
    assert closed == await admin.ok("tournament close cup round=1")
    assert {"secret", "digest", "record"} <= set(closed)
    assert (await ada.ok("next cup"))["round"] == "2"
    second = await ada.ok("tournament show cup round=2")
    assert (second["opens"], second["closes"][11:]) == (closed["closed"], "17:50:00Z")
    digests = [closed, await admin.ok("tournament close cup round=2")]
    await ada.ok("next cup")
    digests += [await admin.ok("tournament close cup round=3")]
    whole = await ada.ok("tournament show cup")
    assert (whole["status"], whole["deals"]) == ("closed", "6")
    assert whole["digest"] == sha256("".join(one["digest"] for one in digests))
    assert await ada.code("next cup") == "closed"


async def test_closing_the_whole_skips_the_rounds_that_had_not_opened(nodes, cup):
    admin, ada, _ = cup
    await admin.ok("tournament set cup count=last")
    await ada.ok("next cup")
    assert (await admin.ok("tournament close cup force=yes"))["ended"] == "1"
    assert column(await ada.ok("standings cup"), "played") == ["1", "0"]


async def test_rounds_roll_over_across_downtime_with_nobody_asking(nodes, cup):
    for seat in cup[1:]:
        await play_round(seat)
    await nodes.stop()
    nodes.time += 150
    await nodes.start()
    await nodes.finish_jobs()
    rounds = await nodes.a.tournaments.rounds("cup")
    assert [one.digest is not None for one in rounds] == [True, False, False]
    assert rounds[0].closed.timestamp() == START + 100
    assert (await (await nodes.player("ada")).ok("next cup"))["round"] == "2"
    nodes.time += 200
    await nodes.finish_jobs()
    assert (await nodes.a.tournaments.find("cup")).digest


async def test_a_late_entrant_joins_the_current_round_and_changes_no_ended_one(nodes, cup):
    nodes.time += 100
    record = (await cup[1].ok("tournament show cup round=1"))["record"]
    cy = await nodes.player("cy", invited_to="cup")
    assert (await cy.ok("next cup"))["round"] == "2"
    assert column(await cy.ok("standings cup"), "player") == ["ada", "bob", "cy"]
    assert (await cy.ok("tournament show cup round=1"))["record"] == record


async def test_games_are_listed_across_rounds_as_far_as_each_may_be_seen(nodes, cup, monkeypatch):
    monkeypatch.setattr("busyaces.arena.handlers.tournaments.ROWS_A_PAGE", 3)
    _, ada, bob = cup
    for _ in range(2):
        await play_round(ada)
        await play_round(bob)
        nodes.time += 100
    nodes.time -= 100
    first = await ada.ok("tournament games cup")
    rows = [*first.rows, *(await ada.ok(f"tournament games cup after={first['more']}")).rows]
    assert [row["player"][0] + row["round"] for row in rows] == ["a1", "a1", "b1", "b1", "a2", "a2"]


@pytest.mark.parametrize("settings", ["kind=blind deals=1", "kind=open seeds=1"])
async def test_nothing_is_played_before_it_opens(nodes, settings):
    await nodes.admin(f"tournament create cup {settings} entry=anyone opens=2030-03-17T17:47:00Z")
    ada = await nodes.player("ada")
    line = "next cup" if "blind" in settings else "submit cup seed=1 moves=d"
    early = await ada.ask(line)
    assert (early.code, "opens at 2030-03-17T17:47:00Z" in early["message"]) == (
        "unavailable",
        True,
    )
    nodes.time += 20
    await ada.ok(line)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("rounds=2", "go together"),
        ("every=5", "go together"),
        ("rounds=101 every=5", "100 is the most"),
        ("rounds=2 every=5 closes=2031-01-01T00:00Z", "leave closes= out"),
        ("rounds=100 every=5 deals=10001", "1,000,000 deals"),
        ("count=last", "with rounds"),
        ("rounds=2 every=5 opens=2030-01-01T00:00Z", "has passed"),
        ("rounds=9 every=31000000 opens=9998-01-01T00:00Z", "9999"),
        ("opens=2032-01-01T00:00Z closes=2031-01-01T00:00Z", "after opens"),
        ("pool=tight entry=anyone", "shared"),
        ("pool=tight rounds=100 every=5", "10,000 tight deals"),
    ],
)
async def test_settings_that_do_not_fit_create_nothing(nodes, settings, words):
    admin = await nodes.admin()
    settings += " deals=101" * ("deals" not in settings)
    assert words in (await admin.ask(f"tournament create x kind=blind {settings}"))["message"]
    assert not (await admin.ok("tournaments")).rows
