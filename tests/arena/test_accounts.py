from tests.wire import ADMIN


async def test_a_name_is_taken_once_in_any_case_and_logs_in_on_any_node(nodes):
    token = (await nodes.seat().ok("register Ada"))["token"]
    other = nodes.seat(nodes.b)
    assert await other.code("register ADA") == "exists"
    wrong, unknown = await other.ask("login ada nope"), await other.ask("login bob nope")
    assert (wrong.code, wrong.line) == ("denied", unknown.line)
    assert (await other.ok(f"login aDa {token}"))["player"] == "ada"


async def test_a_reset_throws_out_whoever_had_the_old_token(nodes):
    await nodes.admin("tournament create cup kind=blind deals=2")
    thief = await nodes.player("ada", nodes.b, invited_to="cup")
    await thief.ok("next cup")
    await thief.ok("d")
    token = (await nodes.admin("player reset ada")).last["token"]
    assert await thief.code("d") == "taken"
    assert await thief.code("next cup") == "denied"
    assert await thief.code(f"login ada {nodes.tokens['ada']}") == "denied"
    ada = nodes.seat()
    await ada.ok(f"login ada {token}")
    assert (await ada.ok("next cup"))["n"] == "1"


async def test_logging_in_as_another_leaves_the_former_players_game(nodes):
    await nodes.admin("tournament create cup kind=blind deals=1 entry=anyone")
    seat = await nodes.player("ada")
    await seat.ok("next cup")
    await seat.ok("register bob")
    assert await seat.code("state") == "no-game"


async def test_admin_commands_need_the_admin_token(nodes):
    ada = await nodes.player("ada")
    await nodes.admin("tournament create cup kind=blind deals=1")
    assert await ada.code("admin wrong") == "denied"
    for line in (
        "tournament create x kind=blind deals=1",
        "tournament invite cup ada",
        "tournament remove cup ada",
        "tournament set cup closes=-",
        "tournament close cup",
        "player reset ada",
    ):
        assert await ada.code(line) == "denied"
    nodes.a.admin_hash = None
    for line in ('admin ""', "tournament close cup"):
        assert "--admin-token" in (await ada.ask(line))["message"]


async def test_failed_logins_are_limited_for_each_address_and_right_ones_are_free(nodes):
    await nodes.player("ada")
    login = f"login ada {nodes.tokens['ada']}"
    guesser, neighbour = nodes.seat(address="192.0.2.1"), nodes.seat(address="192.0.2.2")
    for _ in range(30):
        await guesser.ok(login)
    codes = [await guesser.code(line) for line in ("login ada x", "admin x") * 11]
    assert codes == ["denied"] * 20 + ["limit"] * 2
    assert [await guesser.code(line) for line in (login, f"admin {ADMIN}")] == ["limit"] * 2
    await neighbour.ok(login)
    await nodes.wait(3)
    await guesser.ok(login)
