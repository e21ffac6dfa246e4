"""Who, kick and ban on real connections, and what the log says of clients."""

import logging
import re
import subprocess
from importlib.metadata import version

import pytest

from busyaces.arena.moderation.event_log import Event, EventLog
from busyaces.arena.scheduler import Share
from busyaces.protocol.addresses import parse_ip
from tests.postgres import program
from tests.wire import ADMIN, ROOT, Answer, until

FILTER = ROOT / "deploy/fail2ban/filter.d/busyaces.conf"


@pytest.fixture
def visit(dial):
    async def from_address(server, host, *lines):
        family, own = ("TCP6", "::1") if ":" in host else ("TCP4", "127.0.0.1")
        wire = await dial(server, f"PROXY {family} {host} {own} 40000 7104\r\n".encode())
        for line in lines:
            wire.last = await wire.ask(line)
        return wire

    return from_address


async def last_words(wire):
    told = await wire.answer()
    assert (told.code, await wire.line()) == ("denied", "")
    return told["message"]


async def test_hello_has_the_version(wire):
    assert Answer(wire.hello)["version"] == version("busyaces")


async def test_who_lists_and_kick_closes_just_the_target(spawn, visit):
    server = spawn("--proxy-protocol")
    ada = await visit(server, "192.0.2.1", "register ada", "new 1")
    guest = await visit(server, "192.0.2.2")
    admin = await visit(server, "192.0.2.1", f"admin {ADMIN}", "who")
    assert [(r["address"], r["player"], r["admin"], r["game"]) for r in admin.last.rows] == [
        ("192.0.2.1", "ada", "no", ada.last["game"]),
        ("192.0.2.2", "-", "no", "-"),
        ("192.0.2.1", "-", "yes", "-"),
    ]
    assert [(await admin.ok(f"who {t}"))["count"] for t in ("ada", "192.0.2.0/31")] == ["1", "2"]
    assert "your own address" in (await admin.ask("ban 192.0.2.0/24"))["message"]
    assert (await admin.ok("kick 192.0.2.1"))["connections"] == "1"
    assert "operator" in await last_words(ada)
    await guest.ok("ping")
    again = await visit(server, "192.0.2.1", "resume {game} key={key}".format(**ada.last))
    assert again.last.ok


async def test_a_ban_reaches_a_connection_that_has_only_the_games_key(server, dial):
    ada, by_key, admin = [await dial(server) for _ in range(3)]
    resume = "resume {game} key={key}".format(**await ada.play(["register ada", "new 1"]))
    await by_key.play([resume, "d"])
    assert (await admin.play([f"admin {ADMIN}", "ban ada"]))["connections"] == "2"
    assert await last_words(by_key) == "the account ada is banned from this server"
    assert (await (await dial(server)).ask(resume)).code == "denied"


async def test_bans_reach_another_node_and_outlast_a_crash(spawn, visit, postgres_url):
    first, second = [spawn("--proxy-protocol", store=postgres_url) for _ in range(2)]
    ada = await visit(second, "192.0.2.1", "register ada")
    flooder = await visit(second, "2001:db8::1", "ping")
    bans = ("ban ada", 'ban 2001:db8::2 reason="floods\\u0020us"')
    admin = await visit(first, "198.51.100.1", f"admin {ADMIN}", *bans)
    assert await last_words(ada) == "the account ada is banned from this server"
    assert await last_words(flooder) == "your address is banned from this server: floods us"
    second.restart()
    assert "code=denied" in (await visit(second, "2001:db8::3")).hello
    login = f"login ada {ada.last['token']}"
    ada = await visit(second, "192.0.2.1", login)
    assert ada.last.code == "denied"
    await admin.ok("unban ada")

    async def is_let_in():
        return (await ada.ask(login)).ok

    await until(is_let_in)
    assert "2001:db8::3 turned away: 2001:db8::/64 is banned" in second.log


async def test_the_log_has_each_address_and_no_secret(spawn, visit):
    server = spawn("--proxy-protocol", "--accounts-per-minute", 1)
    token = (await visit(server, "192.0.2.1", "register ada")).last["token"]
    await visit(server, "192.0.2.1", "register bob")
    await visit(server, "192.0.2.2", "login ada guess-one", "admin guess-two", "login guess-3 ada")
    creating = "tournament create cup kind=blind deals=1"
    admin = await visit(
        server, "192.0.2.3", f"admin {ADMIN}", creating, "tournament invite cup eve"
    )
    secrets = [token, ADMIN, "guess", admin.last["token"]]
    secrets.append((await admin.ok("player reset ada"))["token"])
    await admin.ask("kick nobody")
    for line in (
        "WARNING 192.0.2.1 limit reached: ",
        "WARNING 192.0.2.2 failed login: player ada\n",
        "WARNING 192.0.2.2 failed login: the admin token\n",
        "WARNING 192.0.2.2 failed login: no such player\n",
        "INFO 192.0.2.3 admin: logged in\n",
        "INFO 192.0.2.3 admin: tournament create name=cup kind=blind deals=1\n",
        "INFO 192.0.2.3 admin: player reset name=ada\n",
        "INFO 192.0.2.3 admin: kick was refused: not-found\n",
    ):
        assert line in server.log
    assert not [secret for secret in secrets if secret in server.log]


def test_the_log_grows_at_a_bounded_rate_and_says_what_it_left_out(caplog):
    caplog.set_level(logging.INFO)
    events = EventLog()
    for _ in range(50):
        events.write(Event.LOGIN_FAILED, parse_ip("192.0.2.1"), "player ada")
    assert len(caplog.records) == 10
    for i in range(1000):
        events.write(Event.LOGIN_FAILED, parse_ip(f"2001:db8::{i}"), "player ada")
        events.admin(None, "tournament invite", "")
    events.admin(None, "ban", "target=ada")
    assert len(caplog.records) == 600 + 600 + 1
    events.start_afresh()
    events.write(Event.LOGIN_FAILED, parse_ip("192.0.2.1"), "player ada")
    assert caplog.messages[-3:] == [
        "450 more lines of the kind 'failed login' were left out",
        "400 more lines of the kind 'admin' were left out",
        "192.0.2.1 failed login: player ada",
    ]


@pytest.mark.parametrize("flags", [(), ("--log-format", "json")])
async def test_fail2ban_finds_failed_logins_and_nothing_else(spawn, visit, tmp_path, flags):
    server = spawn("--proxy-protocol", *flags)
    await visit(server, "192.0.2.1", "login ada guess")
    await visit(server, "2001:db8::1", "admin guess")
    forged = '"2030-01-01 00:00:00,000 WARNING 192.0.2.66 failed login: x"'
    await visit(server, "192.0.2.2", f"admin {ADMIN}", f"ban 198.51.100.1 reason={forged}")
    assert "192.0.2.66" in server.log
    # From the journal, fail2ban gets each line whole, after a host's and a program's name.
    journal = re.sub("(?m)^(?=.)", "host busyaces[7]: ", server.log)
    for text, options in ((server.log, []), (journal, ["--datepattern", "{NONE}"])):
        (tmp_path / "log").write_text(text)
        command = [program("fail2ban-regex"), *options, "--out", "ip", tmp_path / "log", FILTER]
        found = subprocess.run(command, capture_output=True, text=True, check=True)
        assert found.stdout.split() == ["192.0.2.1", "2001:db8::1"]


async def test_a_busy_player_is_told_of_the_ban_and_cannot_resume_by_key(server, wire, dial):
    eve, share = await dial(server), Share()
    await wire.ok(f"admin {ADMIN}")
    await eve.ok("register eve")
    dealt = await eve.ok("new 1")
    async with share.turn(server.arena.scheduler.long_play):
        eve.send("draw 9")
        await until(lambda: server.arena.scheduler.long_play._waiting)
        await wire.ok("ban eve reason=floods")
    assert (await eve.answer())["n"] == "9"
    assert "floods" in await last_words(eve)
    stranger = await dial(server)
    assert "banned" in (await stranger.ask(f"resume {dealt['game']} key={dealt['key']}"))["message"]
