"""What a slip of the organiser's, or an outage, cannot do."""

import pytest

from busyaces.store.errors import Unavailable
from tests.arena.test_rulings import AT_100, AT_150, AT_300

TIMED = f"tournament create cup kind=blind deals=2 closes={AT_100}"
WEEKS = "tournament create cup kind=blind deals=2 rounds=3 every=100"


async def entrants(nodes, create, *names):
    admin = await nodes.admin(create)
    return admin, *[await nodes.player(name, invited_to="cup") for name in names]


async def resign(seat, deals):
    for line in ("next cup", "d", "resign") * deals:
        await seat.ok(line)


async def risk_of(admin, line, needs="force"):
    refused = await admin.ask(line)
    assert (refused.code, refused.get("needs")) == ("denied", needs), refused.line
    assert refused["message"] == f"{refused['risk']}: to go ahead, add {needs}=yes"
    return refused["risk"]


async def down_for(nodes, seconds):
    await nodes.stop()
    nodes.time += seconds
    await nodes.start()
    await nodes.run_jobs()
    return await nodes.admin()


async def test_a_close_that_forgets_its_round_cancels_nothing(nodes):
    admin, ada = await entrants(nodes, WEEKS, "ada")
    await ada.ok("next cup")
    assert await risk_of(admin, "tournament close cup") == "closing cup would cancel rounds 2 to 3"
    await ada.ok("d")
    await admin.ok("tournament close cup round=1")
    assert await risk_of(admin, "tournament close cup") == "closing cup would cancel round 3"
    closed = await admin.ok("tournament close cup force=yes")
    assert closed == await admin.ok("tournament close cup")


@pytest.mark.parametrize(("create", "which"), [(TIMED, ""), (WEEKS, ""), (WEEKS, "round=1")])
async def test_a_close_ends_no_extension_unasked(nodes, create, which):
    admin, _, bob, _ = await entrants(nodes, create, "ada", "bob", "cy")
    for line in (f"extend cup bob closes={AT_300}", f"extend cup cy closes={AT_300}"):
        await admin.ok(f"tournament {line}")
    await admin.ok(f"tournament extend cup ada closes={AT_150}")
    await admin.ok("tournament remove cup cy")
    nodes.time += 160
    risk = await risk_of(admin, f"tournament close cup {which}")
    assert f"end the extension of bob (until {AT_300}" in risk
    assert ("ada" in risk, "cy" in risk) == (False, False)
    await bob.ok("next cup")
    await admin.ok(f"tournament close cup {which} force=yes")
    assert await bob.code("d") == "closed"


async def test_an_extension_in_another_round_or_before_the_deadline_needs_no_force(nodes):
    admin, _ = await entrants(nodes, WEEKS, "ada")
    await admin.ok(f"tournament extend cup ada round=2 closes={AT_300}")
    await admin.ok("tournament close cup round=1")
    await admin.ok("tournament set cup round=3 closes=2031-01-01T00:00:00Z")
    await admin.ok(f"tournament set cup round=2 closes={AT_300}")
    await admin.ok("tournament close cup round=2")


async def test_a_second_retry_drops_no_result_unasked(nodes):
    admin, ada = await entrants(nodes, TIMED, "ada")
    await resign(ada, 1)
    await admin.ok("tournament retry cup ada")
    await resign(ada, 2)
    assert "with its 2 deals" in await risk_of(admin, "tournament retry cup ada")
    assert (await ada.ok("standings cup")).rows[0]["played"] == "2"
    for _ in range(2):
        assert (await admin.ok("tournament retry cup ada force=yes"))["attempt"] == "3"


@pytest.mark.parametrize("count", ["all", "last"])
async def test_a_round_in_which_nobody_was_dealt_a_game_is_not_held(nodes, count):
    admin, ada, _ = await entrants(nodes, f"{WEEKS} count={count}", "ada", "bob")
    nodes.time += 100
    await resign(ada, 2)
    await admin.ok("tournament close cup round=2")
    closed = await admin.ok("tournament close cup")
    assert (closed["ended"], closed["deals"]) == ("2", "2")
    standings = await ada.ok("standings cup")
    assert (standings["rounds"], [row["played"] for row in standings.rows]) == ("1", ["2", "0"])
    assert (await ada.ok("tournament show cup round=3"))["held"] == "no"
    assert [row["rank"] for row in (await ada.ok("standings cup round=3")).rows] == ["-", "-"]


async def test_a_deadline_missed_in_an_outage_stops_play_and_can_move(nodes):
    _, ada = await entrants(nodes, TIMED, "ada")
    game = (await ada.ok("next cup"))["game"]
    await ada.ok("d")
    admin, ada = await down_for(nodes, 120), await nodes.player("ada")
    shown = await ada.ok("tournament show cup")
    assert (shown["status"], shown.get("waiting"), "secret" in shown) == ("running", "yes", False)
    for line in ("next cup", f"resume {game}"):
        refused = await ada.ask(line)
        assert (refused.code, "waits for its organiser" in refused["message"]) == ("closed", True)
    assert await admin.code("tournament set cup clock=9") == "closed"
    await admin.ok(f"tournament set cup closes={AT_150}")
    assert [(await ada.ok("next cup"))[name] for name in ("game", "n")] == [game, "1"]
    nodes.time += 30
    shown = await ada.ok("tournament show cup")
    assert (shown["closed"], "secret" in shown, "waiting" in shown) == (AT_150, True, False)


async def test_a_missed_deadline_can_also_be_accepted_or_extended_for_one(nodes):
    await entrants(nodes, TIMED, "ada", "bob")
    await nodes.admin(TIMED.replace("cup", "vase"), "tournament invite vase ada")
    admin = await down_for(nodes, 120)
    assert (await admin.ok("tournament close vase"))["closed"] == AT_100
    await admin.ok(f"tournament extend cup bob closes={AT_150}")
    codes = [await (await nodes.player(name)).code("next cup") for name in ("ada", "bob")]
    assert codes == ["closed", None]


async def test_a_clock_that_an_outage_stopped_goes_on_when_its_player_does(nodes):
    _, ada = await entrants(nodes, f"{TIMED} clock=10", "ada")
    game = (await ada.ok("next cup"))["game"]
    await ada.ok("d")
    await nodes.wait(4)
    admin = await down_for(nodes, 120)
    for line in ("tournament show cup", f"tournament set cup closes={AT_300}"):
        await admin.ok(line)
        await nodes.wait(12)
        await nodes.a.expire_clocks()
    assert await nodes.a.store.idle_uptime() is not None
    back = await (await nodes.player("ada", nodes.b)).ok("next cup")
    assert (back["game"], back["n"], float(back["clock_left"])) == (game, "1", 6)
    await nodes.wait(9)
    await nodes.a.expire_clocks()
    assert (await nodes.a.games.load([game]))[0].reason == "clock"


@pytest.mark.parametrize(("create", "which"), [(TIMED, ""), (WEEKS, "round=1")])
async def test_somebody_elses_extension_hides_no_missed_deadline(nodes, create, which):
    admin, ada, _ = await entrants(nodes, create, "ada", "bob")
    await admin.ok(f"tournament extend cup bob closes={AT_150}")
    game = (await ada.ok("next cup"))["game"]
    admin = await down_for(nodes, 120)
    ada, bob = await nodes.player("ada"), await nodes.player("bob")
    assert (await admin.ok("tournament show cup")).get("waiting") == "yes"
    assert await ada.code(f"resume {game}") == "closed"
    await bob.ok(f"resume {(await bob.ok('next cup'))['game']}")
    await bob.ok("d")
    nodes.time += 40
    assert "secret" not in await admin.ok(f"tournament show cup {which}")
    await admin.ok(f"tournament extend cup ada closes={AT_300} {which}")
    assert (await ada.ok("next cup"))["game"] == game
    nodes.time += 140
    assert "secret" in await admin.ok(f"tournament show cup {which}")


@pytest.mark.parametrize(("seen", "waiting"), [(110, "yes"), (160, None)])
async def test_only_the_deadlines_that_no_node_saw_are_missed(nodes, seen, waiting):
    admin, *_ = await entrants(nodes, TIMED, "ada", "bob", "cy")
    await admin.ok(f"tournament extend cup bob closes={AT_150}")
    await admin.ok(f"tournament extend cup cy closes={AT_300}")
    nodes.time += seen
    await nodes.finish_jobs()
    admin = await down_for(nodes, 100)
    assert (await admin.ok("tournament show cup")).get("waiting") == waiting


async def test_a_node_whose_store_took_no_moves_was_down(nodes):
    admin, _ = await entrants(nodes, TIMED, "ada")
    await nodes.a.jobs.start_due()
    nodes.a.health.failed(Unavailable("the disk is full"))
    for _ in range(2):
        nodes.time += 60
        nodes.a.jobs._last_looked -= 60
        await nodes.a.jobs.start_due()
    assert (await admin.ok("tournament show cup")).get("waiting") == "yes"


async def test_nothing_waits_if_every_deal_was_played(nodes):
    admin, ada, _ = await entrants(nodes, TIMED, "ada", "bob")
    await resign(ada, 2)
    await admin.ok("tournament remove cup bob")
    assert "secret" in await (await down_for(nodes, 120)).ok("tournament show cup")


async def test_a_tournament_that_waits_is_not_said_to_have_closed(nodes):
    await entrants(nodes, f"tournament create cup kind=open seeds=1 closes={AT_100}", "ada")
    admin, ada = await down_for(nodes, 120), await nodes.player("ada")
    assert "is yet to close" in (await ada.ask("submit cup seed=1 moves=d"))["message"]
    assert "is yet to close" in (await admin.ask("tournament invite cup bob"))["message"]
    await admin.ok("tournament close cup force=yes")
    assert "has closed" in (await admin.ask("tournament invite cup bob"))["message"]


async def test_a_missed_round_waits_while_the_next_goes_on(nodes):
    await entrants(nodes, WEEKS, "ada")
    admin, ada = await down_for(nodes, 120), await nodes.player("ada")
    assert (await ada.ok("next cup"))["round"] == "2"
    assert (await ada.ok("tournament show cup"))["waiting"] == "yes"
    assert "--round K" in (await admin.ask(f"tournament set cup closes={AT_150}"))["message"]
    await admin.ok(f"tournament set cup closes={AT_150} round=1")
    assert (await ada.ok("next cup"))["round"] == "1"
    nodes.time += 30
    assert (await ada.ok("next cup"))["round"] == "2"
    assert (await ada.ok("tournament show cup"))["ended"] == "1"


async def test_a_close_meant_for_a_round_that_waits_does_not_end_the_last_unasked(nodes):
    await entrants(nodes, WEEKS.replace("rounds=3", "rounds=2"), "ada")
    risk = await risk_of(await down_for(nodes, 120), "tournament close cup")
    assert risk == "closing cup would end round 2 as well as round 1, which waits"


async def test_the_whole_does_not_close_over_a_round_that_waits(nodes):
    _, ada = await entrants(nodes, WEEKS, "ada")
    await resign(ada, 1)
    admin = await down_for(nodes, 120)
    nodes.time += 500
    assert (await admin.ok("tournament show cup"))["status"] == "running"
    assert "secret" not in await admin.ok("tournament show cup round=1")
    await admin.ok("tournament close cup round=1")
    assert (await admin.ok("tournament show cup"))["status"] == "closed"


async def test_a_node_that_slept_through_the_deadline_was_down(nodes):
    admin, _ = await entrants(nodes, TIMED, "ada")
    await nodes.a.jobs.start_due()
    nodes.time += 120
    nodes.a.jobs._last_looked -= 120
    assert (await admin.ok("tournament show cup")).get("waiting") == "yes"
    assert "secret" in await nodes.seat(nodes.b).ok("tournament show cup")  # That node was awake.


@pytest.mark.parametrize(
    ("create", "change"),
    [
        (WEEKS, "rounds=2"),
        (WEEKS, "rounds=4 deals=1"),
        (WEEKS, "kind=open seeds=1"),
        (TIMED, "closes=- rounds=1 every=100"),
        (TIMED, "kind=open seeds=1"),
    ],
)
async def test_a_commitment_never_changes(nodes, create, change):
    admin = await nodes.admin(create)
    refused = await admin.ask(f"tournament set cup {change}")
    assert (refused.code, "needs" in refused) == ("denied", False)
    assert "tournament delete cup, create it again" in refused["message"]
    kept = await admin.ok("tournament set cup deals=5 variant=soft dealing=private")
    assert kept["commitment"] == admin.last["commitment"]


async def test_a_refused_create_names_the_way_to_the_commitment(nodes):
    refused = await (await nodes.admin(TIMED)).ask(TIMED)
    assert refused.code == "exists"
    assert "commitment and settings with tournament show cup" in refused["message"]


@pytest.mark.parametrize(
    "settled_by", ["tournament invite cup bob existing=yes", "player reset bob"]
)
async def test_a_stranger_who_registered_the_name_gets_no_seat(nodes, settled_by):
    admin = await nodes.admin(TIMED, TIMED.replace("cup", "vase") + " entry=anyone")
    stranger = await nodes.player("bob")
    await stranger.ok("next vase")
    for name in ("cup", "vase"):
        assert "account bob" in await risk_of(admin, f"tournament invite {name} bob", "existing")
    assert await stranger.code("next cup") == "denied"
    await admin.ok(settled_by)
    assert (await admin.ok("tournament invite vase bob"))["existing"] == "yes"


async def test_an_account_that_an_invitation_made_is_seated_again_until_it_is_erased(nodes):
    admin = await nodes.admin(TIMED, "tournament invite cup ada", "tournament delete cup", TIMED)
    assert (await admin.ok("tournament invite cup ada"))["existing"] == "yes"
    await nodes.admin("tournament delete cup", "player delete ada", TIMED)
    await nodes.player("ada")
    await risk_of(admin, "tournament invite cup ada", "existing")


async def test_an_account_of_an_earlier_release_is_known_by_its_invitations(nodes):
    admin, _ = await entrants(nodes, TIMED, "ada")
    await admin.ok(TIMED.replace("cup", "vase") + " entry=anyone")
    await (await nodes.player("bob")).ok("next vase")
    await nodes.a.store.database.write(lambda tx: tx.rows("UPDATE players SET invited = NULL"))
    await admin.ok("tournament invite vase ada")
    await risk_of(admin, "tournament invite cup bob", "existing")
