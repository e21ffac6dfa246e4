"""Bans as each node knows them. tests/net/test_keeping_order.py has their effect on connections."""

import pytest

from busyaces.protocol.addresses import parse_ip


def is_banned(arena, host):
    return arena.bans.refusal_for_address(parse_ip(host)) is not None


@pytest.mark.parametrize(
    ("typed", "stored", "inside", "outside"),
    [
        ("203.0.113.9", "203.0.113.9", "::ffff:203.0.113.9", "203.0.113.8"),
        ("203.0.113.9/25", "203.0.113.0/25", "203.0.113.127", "203.0.113.128"),
        ("::ffff:203.0.113.9/120", "203.0.113.0/24", "203.0.113.1", "203.0.114.1"),
        ("2001:DB8::1", "2001:db8::/64", "2001:db8::ffff", "2001:db8:0:1::1"),
        ("0.0.0.0/0", "0.0.0.0/0", "203.0.113.1", "2001:db8::1"),
    ],
)
async def test_a_ban_of_addresses_holds_on_every_node(nodes, typed, stored, inside, outside):
    assert (await nodes.admin(f"ban {typed}")).last["target"] == stored
    await nodes.b.bans.refresh()
    for arena in (nodes.a, nodes.b):
        assert (is_banned(arena, inside), is_banned(arena, outside)) == (True, False)
    await nodes.admin(f"unban {typed}")
    await nodes.b.bans.refresh()
    assert not is_banned(nodes.b, inside)


async def test_a_ban_of_an_account_outlasts_a_restart_and_a_kick_and_then_ends(nodes):
    await nodes.player("ada")
    await nodes.admin('ban ADA until=2030-03-17T18:00:00Z reason="rude seeds"', "kick ada")
    await nodes.stop()
    await nodes.start()
    await nodes.b.bans.refresh()
    login = f"login ada {nodes.tokens['ada']}"
    told = "the account ada is banned from this server until 2030-03-17T18:00:00Z: rude seeds"
    assert (await nodes.seat(nodes.b).ask(login))["message"] == told
    assert "banned" not in (await nodes.seat(nodes.b).ask("login ada guess"))["message"]
    nodes.time += 3600
    await nodes.seat(nodes.b).ok(login)
    assert not (await nodes.admin("bans")).last.rows


async def test_a_node_sees_new_bans_after_old_ones_have_been_erased(nodes):
    await nodes.admin("ban 192.0.2.1", "kick 192.0.2.2", "ban 192.0.2.3", "unban 192.0.2.3")
    await nodes.b.bans.refresh()
    nodes.time += 2 * 86_400
    await nodes.a.forget_the_past()
    assert {ban.target for ban in await nodes.a.store.bans.changed(0, 9)} == {"192.0.2.1", ""}
    await nodes.admin("ban 192.0.2.4")
    await nodes.b.bans.refresh()
    assert [is_banned(nodes.b, f"192.0.2.{i}") for i in (1, 2, 3, 4)] == [True, False, False, True]


async def test_bans_come_in_pages_and_have_a_limit(nodes, monkeypatch):
    monkeypatch.setattr("busyaces.store.bans.MAX_BANS", 3)
    monkeypatch.setattr("busyaces.arena.handlers.moderation.ROWS_A_PAGE", 2)
    admin = await nodes.admin(*(f"ban 192.0.2.{i}" for i in (1, 2, 3, 3)), "bans")
    rest = await admin.ok(f"bans after={admin.last['more']}")
    assert [row["target"][-1] for row in admin.last.rows + rest.rows] == ["1", "2", "3"]
    assert await admin.code("ban 192.0.2.4") == "limit"


async def test_mistakes_are_refused_with_their_cause(nodes):
    admin = await nodes.admin()
    for line, cause in (
        ("ban nobody", "no player nobody"),
        ("kick nobody", "no player nobody"),
        ("unban 192.0.2.1", "no ban"),
        ("ban 192.0.2", "an address or a range"),
        ("ban 192.0.2.0/33", "an address or a range"),
        ("ban 192.0.2.1 until=2020-01-01T00:00:00Z", "has passed"),
        ("who after=x", "a cursor"),
    ):
        assert cause in (await admin.ask(line))["message"]
