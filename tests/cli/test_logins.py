"""Where a token may go, and how it is remembered."""

import asyncio
import signal
import stat

import pytest

from busyaces import Refusal
from busyaces_client import Client
from tests.cli.tournament.test_online import ask, cup_for_ada
from tests.terminal.test_on_a_terminal import terminal
from tests.wire import ADMIN

FAR = "cards.invalid:7104"
LOGIN = ("--name", "ada", "--token", "secret")


@pytest.fixture
def network(monkeypatch):
    """Nothing leaves the machine: each connection is noted, and goes to `network.server`."""
    really_open = asyncio.open_connection

    async def network(host, port, **options):
        network.dialled.append(host)
        assert network.server, f"it tried to connect to {host}"
        return await really_open(*network.server.split(":"), **options)

    network.dialled, network.server = [], None
    monkeypatch.setattr(asyncio, "open_connection", network)
    return network


@pytest.mark.parametrize(
    "command",
    [
        ("bot", "greedy", "--tournament", "cup", *LOGIN),
        ("submit", "cup", ".", *LOGIN),
        ("play", "--plain", "--name", "ada"),
        ("tournament", "register", "ada"),
        ("tournament", "enter", "cup", *LOGIN),
        ("tournament", "standings", "cup", *LOGIN),
        ("tournament", "create", "cup", "--deals", "1", "--admin-token", "secret"),
        ("admin", "who", "--admin-token", "secret"),
    ],
)
def test_no_command_connects_to_send_a_token_in_the_clear(network, invoke, command):
    done = invoke(*command, "--connect", FAR)
    assert (done.returncode, network.dialled) == (2, [])
    assert f"tls://{FAR}, or to tcp://{FAR}" in done.stderr


@pytest.mark.parametrize("host", ["cards.invalid", "localhost.invalid", "127.0.0.1.invalid"])
async def test_the_sdk_refuses_before_it_connects(network, host):
    client = Client(host)
    calls = client.login("ada", "t"), client.admin("t"), client.register("ada")
    for call in (*calls, client.request(" LOGIN name=ada token=t")):
        with pytest.raises(Refusal, match="overheard"):
            await call
    assert network.dialled == []


@pytest.mark.parametrize("address", [f"tcp://{FAR}", "localhost", "127.0.0.2", "[::1]"])
async def test_a_token_goes_to_loopback_and_where_it_is_told_to(network, server, address):
    network.server = server.address
    async with Client(address) as client:
        await client.login("ada", await client.register("ada"))


async def test_a_casual_game_needs_no_scheme(network, server):
    network.server = server.address
    async with Client(FAR) as client:
        assert (await client.new(seed=1)).stock == 92


def test_a_remembered_token_is_not_sent_once_the_scheme_is_left_out(network, spawn, invoke):
    running = spawn()
    network.server = running.address
    ask(running, "tournament create cup kind=blind deals=1 entry=anyone")
    assert invoke("tournament", "register", "ada", "--connect", f"tcp://{FAR}").returncode == 0
    done = invoke("tournament", "standings", "cup", "--connect", FAR)
    assert (done.returncode, "You are not logged in as ada: a token" in done.stderr) == (0, True)


def test_register_is_remembered_privately_and_for_that_server_only(
    quick_node, spawn, invoke, tmp_path
):
    other = spawn(store=tmp_path / "other.db")
    for server in (quick_node, other):
        ask(server, "tournament create cup kind=blind deals=3 entry=anyone")
    play = ("bot", "greedy", "--tournament", "cup", "--games", 1)
    invoke("tournament", "register", "ada")
    assert invoke(*play).stdout.startswith("deal 1: ")
    assert stat.S_IMODE((tmp_path / "data/busyaces/state.json").stat().st_mode) == 0o600
    assert "no login is remembered" in invoke(*play, "--connect", other.address).stderr

    invoke("tournament", "register", "bob")
    for command in (play, ("play", "--tournament", "cup"), ("submit", "cup", ".")):
        assert "several accounts are remembered (ada, bob)" in invoke(*command).stderr
    assert invoke(*play, "--name", "ada").stdout.startswith("deal 2: ")


def test_a_token_is_given_once_and_a_wrong_one_does_not_displace_it(quick_node, invoke):
    token = cup_for_ada(quick_node, "kind=blind deals=2")[3]
    play = ("bot", "greedy", "--tournament", "cup", "--games", 1)
    assert invoke(*play, "--name", "ada", env={"BUSYACES_TOKEN": token}).returncode == 0
    assert invoke(*play, env={"BUSYACES_TOKEN": "wrong"}).returncode == 2
    assert invoke(*play).stdout.startswith("deal 2: ")


@pytest.mark.parametrize("command", [("bot", "greedy"), ("play", "--plain")])
def test_a_terminal_asks_for_the_token_and_does_not_show_it(quick_node, command):
    token = cup_for_ada(quick_node, "kind=blind deals=1")[3]
    with terminal(*command, "--tournament", "cup", "--name", "ada") as screen:
        screen.sees("Paste the token of ada")
        screen.type(f"{token}\n")
        screen.sees("deal 1")
        screen.type("quit\n")
        assert (screen.exit_status(), token in screen.output) == (0, False)


def test_play_never_goes_on_with_a_tournament_under_another_name(quick_node, cli, invoke):
    token = ask(quick_node, "tournament create cup kind=blind deals=1 entry=anyone", "register bot")
    first = cli("play", "--name", "ada", "--tournament", "cup").stdout
    invoke("tournament", "standings", "cup", "--name", "bot", "--token", token["token"])
    assert cli("play").stdout == first.partition("\n")[2]
    invoke("tournament", "register", "bob")
    assert "a random deal" in cli("play").stdout
    assert ask(quick_node, "standings cup")["count"] == "1"


@pytest.mark.parametrize("command", [("bot", "greedy"), ("play", "--plain")])
def test_a_remembered_token_that_was_reset_is_asked_for_again(quick_node, invoke, command):
    invoke("tournament", "standings", "cup", *cup_for_ada(quick_node, "kind=blind deals=1"))
    token = ask(quick_node, "player reset ada")["token"]
    refused = invoke(*command, "--tournament", "cup")
    assert (refused.returncode, "set BUSYACES_TOKEN" in refused.stderr) == (2, True)
    with terminal(*command, "--tournament", "cup") as screen:
        screen.sees("The remembered login of ada was refused")
        screen.sees("press enter")
        screen.type(f"{token}\n")
        screen.sees("deal 1")
    assert invoke("tournament", "standings", "cup").stderr == ""


def test_ctrl_c_ends_the_question_for_a_token(quick_node):
    ask(quick_node, "register ada")
    with terminal("play", "--plain", "--name", "ada") as screen:
        screen.sees("Paste the token of ada")
        screen.process.send_signal(signal.SIGINT)
        assert screen.exit_status() == 130


def test_looking_at_a_strangers_tournament_sends_no_admin_token(network, quick_node, invoke):
    network.server = quick_node.address
    create = "tournament create later --seeds 1-3 --entry anyone --opens 2099-01-01T00:00Z"
    assert invoke(*create.split()).returncode == 0
    show, far = ("tournament", "show", "later", "--json"), f"tcp://{FAR}"

    network.dialled.clear()
    stranger = invoke(*show, "--connect", far)
    assert (stranger.returncode, len(network.dialled)) == (0, 1)
    assert '"seeds"' not in stranger.stdout
    assert "BUSYACES_CONNECT" in stranger.stderr

    assert '"seeds"' in invoke(*show, env={"BUSYACES_CONNECT": far}).stdout
    for exported in (far, FAR, "tcp://other.example", "no address"):
        shown = invoke(*show, "--connect", far, env={"BUSYACES_CONNECT": exported})
        assert (shown.returncode, '"seeds"' in shown.stdout) == (0, exported == far)
    assert '"seeds"' in invoke(*show, "--connect", far, "--admin-token", ADMIN).stdout
    assert '"seeds"' in invoke(*show, "--connect", quick_node.address).stdout
