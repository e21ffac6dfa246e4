import asyncio
import hashlib
import json

import pytest

from busyaces.tournament.commitments import blind_seed
from tests.arena.test_jobs import assert_totals_follow_from_games
from tests.wire import ADMIN, until

AT_100, AT_150, AT_300 = (f"2030-03-17T17:{time}Z" for time in ("48:20", "49:10", "51:40"))


@pytest.fixture
async def cup(nodes):
    admin = await nodes.admin(f"tournament create cup kind=blind deals=2 closes={AT_100}")
    ada = await nodes.player("ada", nodes.a, "cup")
    return admin, ada, await nodes.player("bob", nodes.b, "cup")


async def rulings(nodes):
    rows = (await nodes.seat().ok("tournament rulings cup")).rows
    return [
        " ".join(row[name] for name in ("action", "player", "change", "reason")) for row in rows
    ]


async def test_any_setting_changes_until_the_first_deal_and_then_only_two(nodes, cup):
    admin, ada, _ = cup
    line = 'tournament set cup deals=3 variant=soft clock=60 reason="a typo"'
    for _ in range(2):
        assert (await admin.ok(line))["commitment"] == admin.last["commitment"]
    assert (await ada.ok("next cup"))["variant"] == "soft"
    for change in ("deals=9", "clock=59", "rank=moves", "rounds=2 every=9", "clock=99 deals=1"):
        assert await admin.code(f"tournament set cup {change}") == "denied"
    assert await admin.code("tournament set cup") == "bad-request"
    await admin.ok(f"tournament set cup clock=90 closes={AT_150} deals=3")
    await ada.ok("resign")
    assert (await ada.ok("next cup"))["clock_left"] == "90"
    assert await rulings(nodes) == [
        "set - deals=3 variant=soft clock=60 a typo",
        f"set - clock=90 closes={AT_150} -",
    ]


async def test_an_open_tournament_changes_its_seeds_and_its_kind(nodes):
    admin = await nodes.admin("tournament create cup kind=open seeds=1-3")
    ada = await nodes.player("ada", invited_to="cup")
    await admin.ok("tournament set cup seeds=9,3")
    assert await ada.code("submit cup seed=1 moves=d") == "bad-seed"
    assert [
        row[0] for row in await nodes.a.store.database.query("SELECT deal FROM open_seeds")
    ] in (
        [1, 2],
        [2, 1],
    )
    assert await admin.code("tournament set cup kind=blind deals=1 rounds=3 every=9") == "denied"
    assert len((await admin.ok("tournament set cup kind=blind deals=1"))["commitment"]) == 64
    await nodes.finish_jobs()
    assert not await nodes.a.store.database.query("SELECT deal FROM open_seeds")
    await ada.ok("next cup")


async def test_the_deadlines_of_rounds_move_in_order(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=1 rounds=2 every=100")
    ada = await nodes.player("ada", invited_to="cup")
    assert (await ada.ok("next cup"))["round"] == "1"
    assert await admin.code(f"tournament set cup closes={AT_300}") == "bad-request"
    await admin.ok(f"tournament set cup closes={AT_300} round=2")
    await admin.ok(f"tournament set cup closes={AT_150}")
    assert (await ada.ok("tournament show cup round=2"))["opens"] == AT_150
    assert (await ada.ok("tournament show cup"))["closes"] == AT_300


async def test_a_rounds_deadline_is_a_ruling_of_its_own_and_outlasts_others(nodes):
    admin = await nodes.admin(
        "tournament create cup kind=blind deals=1 clock=5 rounds=2 every=100",
        f"tournament set cup closes={AT_150}",
        "tournament set cup deals=2",
    )
    assert (await admin.ok("tournament show cup round=1"))["closes"] == AT_150
    await (await nodes.player("ada", invited_to="cup")).ok("next cup")
    assert await admin.code(f"tournament set cup clock=9 closes={AT_100}") == "bad-request"


async def test_an_extension_is_for_one_entrant_and_keeps_the_secret(nodes, cup):
    admin, ada, bob = cup
    for seat in (ada, bob):
        await seat.ok("next cup")
    assert await admin.code(f"tournament extend cup bob closes={AT_100}") == "bad-request"
    assert await admin.code(f"tournament extend cup eve closes={AT_150}") == "not-found"
    for _ in range(2):
        await admin.ok(f"tournament extend cup bob closes={AT_150} reason=ill")
    nodes.time += 120
    await nodes.finish_jobs()
    assert [await ada.code(line) for line in ("d", "next cup")] == ["closed"] * 2
    assert (await ada.ok("journal"))["finished"] == AT_100
    for line in ("d", "resign", "next cup", "d"):
        await bob.ok(line)
    shown = await ada.ok("tournament show cup")
    assert (shown["status"], "secret" in shown) == ("running", False)
    assert (await ada.ok("standings cup")).rows[1]["score"] == "-"
    nodes.time += 30
    assert await bob.code("d") == "closed"
    shown = await ada.ok("tournament show cup")
    assert (shown["closed"], shown.rows[1]["closes"]) == (AT_150, AT_150)
    assert await rulings(nodes) == [f"extend bob closes={AT_150} ill"]


async def test_an_extended_round_is_played_before_the_next_and_ranked_last(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=1 rounds=2 every=100")
    ada, bob = [await nodes.player(name, invited_to="cup") for name in ("ada", "bob")]
    assert (await admin.ok(f"tournament extend cup bob closes={AT_300}"))["round"] == "1"
    nodes.time += 120
    assert (await ada.ok("next cup"))["round"] == "2"
    for round in "12":
        assert (await bob.ok("next cup"))["round"] == round
        await bob.ok("resign")
    nodes.time += 100
    shown = await ada.ok("tournament show cup")
    assert (shown["status"], shown["ended"]) == ("running", "2")
    assert "secret" not in await ada.ok("tournament show cup round=1")
    nodes.time += 100
    assert (await ada.ok("tournament show cup"))["ended"] == "1,2"


async def test_a_retry_is_on_private_deals_and_marked(nodes, cup):
    admin, ada, bob = cup
    assert await admin.code("tournament retry cup ada") == "bad-request"
    first = await ada.ok("next cup")
    for _ in range(2):
        assert (await admin.ok('tournament retry cup ada reason="power cut"'))["attempt"] == "2"
    assert await ada.code("d") == "game-over"
    again = await ada.ok("next cup")
    assert await ada.code("enter cup") == "limit"
    assert (await bob.ok("next cup"))["tableau"] == first["tableau"] != again["tableau"]
    secret = (await admin.ok("tournament close cup"))["secret"]
    seed = (await bob.ok(f"journal {again['game']}"))["seed"]
    assert seed == blind_seed(secret, "private", "ada", 2, 1)
    rows = {row["player"]: row for row in (await bob.ok("standings cup")).rows}
    assert (rows["ada"]["retries"], rows["ada"]["played"], "retries" in rows["bob"]) == (
        "1",
        "1",
        False,
    )
    assert await rulings(nodes) == ["retry ada attempt=2 power cut"]
    await assert_totals_follow_from_games(nodes)


async def test_a_disqualification_changes_the_record_and_not_the_digest(nodes, cup):
    admin, ada, _ = cup
    await ada.ok("next cup")
    closed = await admin.ok("tournament close cup")
    nodes.time += 1
    for _ in range(2):
        await admin.ok('tournament remove cup ada reason="=copied, \\"all\\" of it"')
    assert [row["player"] for row in (await ada.ok("standings cup")).rows] == ["bob"]
    shown = await ada.ok("tournament show cup")
    assert (shown["digest"], shown["record"] != closed["record"]) == (closed["digest"], True)
    document = {
        "entrants": [["ada", "1", "yes", "0", "-"], ["bob", "1", "no", "0", "-"]],
        "rulings": [
            ["1", "2030-03-17T17:46:41Z", "remove", "ada", "-", "-", '=copied, "all" of it']
        ],
        "tournament": {
            name: shown[name]
            for name in "name kind deals dealing closes closed commitment digest".split()  # noqa: SIM905
        },
    }
    text = json.dumps(document, sort_keys=True, separators=(",", ":"))
    assert shown["record"] == hashlib.sha256(text.encode()).hexdigest()
    assert await admin.code("tournament invite cup cy") == "closed"
    await admin.ok("tournament invite cup ada reason=cleared")
    assert len((await ada.ok("standings cup")).rows) == 2
    assert (await rulings(nodes))[1:] == ["reinstate ada - cleared"]


async def test_a_removal_holds_in_every_round(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=1 rounds=3 every=100")
    ada = await nodes.player("ada", invited_to="cup")
    nodes.time += 100
    await ada.ok("next cup")
    await admin.ok("tournament remove cup ada")
    assert [await ada.code(line) for line in ("d", "next cup")] == ["game-over", "denied"]
    for which in ("", "round=1", "round=3"):
        assert not (await ada.ok(f"standings cup {which}")).rows


async def test_a_ruling_past_a_limit_is_neither_recorded_nor_carried_out(nodes, cup, monkeypatch):
    admin, ada, _ = cup
    assert await admin.code(f"tournament remove cup ada reason={'x' * 201}") == "bad-request"
    assert await admin.code('tournament remove cup ada reason="\\u001b[2J"') == "bad-request"
    monkeypatch.setattr("busyaces.store.rulings.MAX_RULINGS", 0)
    assert await admin.code("tournament remove cup ada") == "limit"
    await ada.ok("next cup")
    assert await rulings(nodes) == []


async def test_activity_gives_times_and_why_the_server_ended_a_game_and_no_more(nodes, cup):
    admin, ada, _ = cup
    games = [(await ada.ok("next cup"))["game"]]
    for line in ("d", "resign", "next cup", "state"):
        nodes.time += 2
        games += [(await ada.ok(line)).get("game")]
    await admin.ok("tournament remove cup ada")
    assert [row.line for row in (await admin.ok("tournament activity cup ada")).rows] == [
        f"row game={games[0]} attempt=1 deal=1 dealt=2030-03-17T17:46:40Z "
        "moved=2030-03-17T17:46:42Z reason=-",
        f"row game={games[3]} attempt=1 deal=2 dealt=2030-03-17T17:46:46Z moved=- reason=removed",
    ]
    assert await ada.code("tournament activity cup ada") == "denied"


@pytest.mark.parametrize("settings", ["deals=2", "deals=2 rounds=2 every=100"])
async def test_deleting_leaves_nothing_and_frees_the_name(nodes, settings, monkeypatch):
    monkeypatch.setattr("busyaces.store.tournaments._ERASED_AT_ONCE", 1)
    admin = await nodes.admin(f"tournament create cup kind=blind {settings}")
    ada = await nodes.player("ada", nodes.b, "cup")
    for line in ("next cup", "d", "resign", "next cup", "d"):
        await ada.ok(line)
    await admin.ok("tournament set cup closes=2030-03-17T17:47:00Z")
    await admin.ok("tournament delete cup")
    assert [await ada.code(line) for line in ("d", "next cup")] == ["not-found"] * 2
    assert await admin.code("tournament delete cup") == "not-found"
    database = nodes.a.store.database
    tables = ["games", "tournaments", "entrants", "totals", "rulings"]
    assert [table for table in tables if await database.query(f"SELECT 1 FROM {table}")] == []

    async def log_is_empty():
        return database.shared or not await database.query("SELECT 1 FROM log")

    monkeypatch.setattr("busyaces.store.sqlite.move_log._FOLD_AFTER_SECONDS", 0)
    await until(log_is_empty)
    await admin.ok("tournament create cup kind=open seeds=1")
    assert (await ada.ok("standings cup")).rows == []


async def test_a_deletion_that_was_cut_short_is_finished(nodes):
    admin = await nodes.admin("tournament create cup kind=open seeds=1-5")
    await nodes.a.tournaments.mark_deleted("cup", nodes.time)
    assert (await admin.code("standings cup"), (await admin.ok("tournaments")).rows) == (
        "not-found",
        [],
    )
    await nodes.finish_jobs()
    for table in ("tournaments", "open_seeds"):
        assert not await nodes.a.store.database.query(f"SELECT 1 FROM {table}")


async def test_a_later_ruling_undoes_no_earlier_one_and_changes_no_ended_rounds_record(nodes):
    admin = await nodes.admin(
        "tournament create cup kind=blind deals=1 rounds=2 every=100 clock=9",
        f"tournament set cup round=1 closes={AT_150}",
        "tournament set cup deals=2",
    )
    await (await nodes.player("ada", invited_to="cup")).ok("next cup")
    closed = await admin.ok("tournament close cup round=1")
    await admin.ok("tournament set cup clock=90")
    assert closed["closes"] == AT_150
    assert (await admin.ok("tournament show cup round=1"))["record"] == closed["record"]


async def test_the_whole_record_follows_a_removal_though_the_rounds_are_cached(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=1 rounds=2 every=100")
    await (await nodes.player("ada", invited_to="cup")).ok("next cup")
    await admin.ok("tournament close cup round=1")
    before = await admin.ok("tournament show cup")
    await admin.ok("tournament remove cup ada")
    records = [
        (await nodes.seat(n).ok("tournament show cup"))["record"] for n in (nodes.a, nodes.b)
    ]
    assert before["record"] != records[0] == records[1]


async def test_the_close_ends_each_game_at_its_own_players_deadline(nodes, cup):
    admin, ada, bob = cup
    cy = await nodes.player("cy", invited_to="cup")
    for seat in (ada, bob, cy):
        await seat.ok("next cup")
    for player, closes in (("bob", AT_150), ("cy", AT_300)):
        await admin.ok(f"tournament extend cup {player} closes={closes}")
    nodes.time += 400
    rows = (await admin.ok("tournament games cup")).rows
    assert [row["finished"] for row in rows] == [AT_100, AT_150, AT_300]


async def test_the_deadline_moves_for_all_while_an_extension_keeps_the_secret(nodes, cup):
    admin, ada, _ = cup
    await admin.ok(f"tournament extend cup bob closes={AT_150}")
    nodes.time += 120
    await admin.ok(f"tournament set cup closes={AT_300}")
    await ada.ok("next cup")


@pytest.mark.parametrize("extension_is_first", [True, False])
async def test_rulings_that_come_together_take_effect_in_turn(nodes, extension_is_first):
    await nodes.admin("tournament create cup kind=blind deals=1 rounds=2 every=9")
    await nodes.player("bob", invited_to="cup")
    lines = [f"extend cup bob closes={AT_300}", "set cup every=100"]
    seats = [nodes.seat(node) for node in (nodes.a, nodes.b)]
    for seat in seats:
        await seat.ok(f"admin {ADMIN}")
    asks = [seat.ask(f"tournament {line}") for seat, line in zip(seats, lines, strict=True)]
    await asyncio.gather(*(asks if extension_is_first else reversed(asks)))
    rows = (await seats[0].ok("tournament rulings cup")).rows
    assert [(row["action"], row["round"]) for row in rows] in (
        [("extend", "1")],  # After an extension, the rounds cannot be planned anew.
        [("set", "-"), ("extend", "1")],
    )


async def test_a_ruling_is_judged_by_the_one_that_overtook_it(nodes, monkeypatch):
    admin = await nodes.admin("tournament create cup kind=blind deals=1 rounds=2 every=100")
    await nodes.player("bob", invited_to="cup")
    database = nodes.a.store.database

    async def overtaken(work):
        monkeypatch.setattr(database, "write", write)
        await nodes.admin("tournament set cup every=400")
        return await write(work)

    write = database.write
    monkeypatch.setattr(database, "write", overtaken)
    # The first round ends after this by then, so it would extend nothing.
    assert await admin.code(f"tournament extend cup bob closes={AT_300}") == "bad-request"
    assert await rulings(nodes) == ["set - every=400 -"]


@pytest.mark.parametrize("settings", [f"closes={AT_100}", "rounds=1 every=100"])
async def test_a_removed_entrants_extension_keeps_nothing_open(nodes, settings):
    admin = await nodes.admin(f"tournament create cup kind=blind deals=1 {settings}")
    for player, closes in (("ada", AT_150), ("bob", AT_300)):
        await nodes.player(player, invited_to="cup")
        await admin.ok(f"tournament extend cup {player} closes={closes}")
    await admin.ok("tournament remove cup bob")
    nodes.time += 149
    assert (await admin.ok("tournament show cup"))["status"] == "running"
    nodes.time += 10
    assert (await admin.ok("tournament show cup"))["closed"] == AT_150


async def test_an_extension_comes_back_with_its_entrant_but_reopens_nothing(nodes, cup):
    admin, _, bob = cup
    for line in (f"extend cup bob closes={AT_300}", "remove cup bob"):
        await admin.ok(f"tournament {line}")
    await admin.ok("tournament invite cup bob")
    nodes.time += 150
    await bob.ok("next cup")
    for line in ("remove cup bob", "invite cup bob"):
        await admin.ok(f"tournament {line}")
    nodes.time += 10
    assert (await admin.ok("tournament show cup"))["closed"] == AT_150


async def test_removing_again_ends_an_extension_that_an_earlier_release_let_stand(nodes, cup):
    admin = cup[0]
    await admin.ok(f"tournament extend cup bob closes={AT_300}")
    await nodes.a.store.database.write(lambda tx: tx.rows("UPDATE entrants SET removed = 1"))
    await admin.ok("tournament remove cup bob")
    nodes.time += 120
    assert (await admin.ok("tournament show cup"))["closed"] == AT_100


async def test_a_change_to_the_timetable_is_safe_to_resend(nodes):
    admin = await nodes.admin("tournament create cup kind=blind deals=1 rounds=3 every=9")
    first, second = [await admin.ok("tournament set cup closes=- rounds=3 every=100") for _ in "12"]
    assert first["closes"] == second["closes"] == AT_300
    for change in (f"rounds=3 closes={AT_150}", "closes=- clock=9", "closes=-"):
        assert await admin.code(f"tournament set cup {change}") == "bad-request"
    assert await rulings(nodes) == ["set - every=100 -"]


async def test_a_damaged_ruling_is_named(nodes, cup):
    admin = cup[0]
    await admin.ok("tournament set cup clock=9")
    await nodes.a.store.database.write(lambda tx: tx.rows("UPDATE rulings SET change = 'clock'"))
    assert await admin.code("tournament rulings cup") == "damaged"
