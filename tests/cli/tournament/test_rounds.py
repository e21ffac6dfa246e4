"""Rounds and rulings on the command line."""

import asyncio
import json
import os
import subprocess
import time

import pytest

from busyaces.values import format_time, time_at
from tests.cli.tournament.test_online import ask, cup_for_ada, objects  # noqa: F401
from tests.spawned import BUSYACES, Spawned
from tests.terminal.test_on_a_terminal import terminal
from tests.wire import ADMIN, Wire, until

# ruff: noqa: F811

ROUNDS = "kind=blind deals=2 rounds=3 every=3600"
LATER = "2100-01-01T00:00:00Z"


@pytest.fixture(scope="module")
def shared_node(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rounds")
    with Spawned(folder / "store.db", folder / "log", "--admin-token", ADMIN) as node:
        yield node


async def empty(node):
    wire = await Wire.open(node.address)
    for line in (f"admin {ADMIN}", "tournament delete cup", "player delete ada"):
        assert (await wire.ask(line)).code in (None, "not-found")
    wire.close()


@pytest.fixture
def node(shared_node, monkeypatch):
    """One server for all these tests, emptied after each."""
    monkeypatch.setenv("BUSYACES_CONNECT", shared_node.address)
    monkeypatch.setenv("BUSYACES_ADMIN_TOKEN", ADMIN)
    yield shared_node
    asyncio.run(empty(shared_node))
    assert "Traceback" not in shared_node.log


@pytest.fixture
def cli(invoke):
    return invoke


def resign(node, ada, deals):
    ask(node, f"login ada {ada[3]}", *["next cup", "d", "resign"] * deals)


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*args):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = os.environ | {"PYTHONUNBUFFERED": "1"}
        started.append(
            subprocess.Popen([*BUSYACES, *args], cwd=tmp_path, env=env, text=True, **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def read_until(stream, words):
    return next(line for line in stream if words in line)


def test_each_ruling_has_a_command_and_a_public_reason(node, cli, objects):
    ada = cup_for_ada(node, ROUNDS)
    env = {"BUSYACES_VARIANT": "soft"}  # It is meant for another command.
    assert "deals: 1\n" in cli("tournament", "set", "cup", "--deals", 1, "clock=9", env=env).stdout
    resign(node, ada, 1)
    for words in (
        ("set", "cup", "--closes", LATER, "--round", 3, "--reason", "a holiday"),
        ("extend", "cup", "ada", "--closes", LATER, "--round", 2, "--reason", 'was "ill"'),
        ("retry", "cup", "ada", "--reason", "power cut"),
    ):
        objects("tournament", *words)
    assert "last move" in (activity := cli("tournament", "activity", "cup", "ada").stdout)
    assert (activity.count("\n"), "resigned" in activity) == (2, False)
    objects("tournament", "close", "cup", "--round", 1)
    table = cli("tournament", "standings", "cup")
    assert table.stdout.splitlines()[0].endswith("retries")
    assert table.stderr == "The standings count round 1 of 3.\n"
    objects("tournament", "remove", "cup", "ada", "--reason", "copied")
    objects("tournament", "invite", "cup", "ada", "--reason", "cleared")
    rulings = objects("tournament", "rulings", "cup")
    assert [(r["action"], r["round"], r["change"], r["reason"]) for r in rulings] == [
        ("set", None, "deals=1 clock=9", None),
        ("set", 3, f"closes={LATER}", "a holiday"),
        ("extend", 2, f"closes={LATER}", 'was "ill"'),
        ("retry", 1, "attempt=2", "power cut"),
        ("remove", None, None, "copied"),
        ("reinstate", None, None, "cleared"),
    ]
    assert cli("tournament", "list").stdout.splitlines()[1].split()[:8] == [
        *("cup", "blind", "running", "invite", "1", "a", "round", "3")
    ]


def test_closing_a_round_says_what_goes_on(node, cli):
    ada = cup_for_ada(node, ROUNDS)
    resign(node, ada, 1)
    first, second = (cli("tournament", "close", "cup", "--round", k) for k in (1, 2))
    assert first.stdout == (
        "Round 1 of cup has closed. The tournament goes on, with round 2 of 3.\n"
        "Publish the record that `busyaces tournament show cup` prints.\n"
    )
    assert second.stdout.startswith("Round 2 of cup is not held, as nobody was dealt a game.")
    resign(node, ada, 1)
    last = cli("tournament", "close", "cup", "--round", 3)
    assert last.stdout.startswith("Round 3 of cup has closed. The whole tournament has closed too.")


@pytest.mark.parametrize("flags", [(), ("--round", 1)])
def test_a_close_that_would_end_an_extension_needs_yes(node, cli, flags):
    cup_for_ada(node, ROUNDS)
    ask(node, f"tournament extend cup ada closes={LATER}")
    refused = cli("tournament", "close", "cup", *flags, input="yes\n")
    assert (refused.returncode, refused.stdout, "give --yes" in refused.stderr) == (2, "", True)
    assert f"end the extension of ada (until {LATER} in round 1)." in refused.stderr
    assert ask(node, "tournament show cup round=1")["status"] == "running"
    closed = cli("tournament", "close", "cup", *flags, "--json", "--yes")
    assert (closed.returncode, json.loads(closed.stdout)["status"]) == (0, "closed")


@pytest.mark.parametrize(
    ("typed", "code", "status"), [("yes\n", 0, "closed"), ("\n", 1, "running")]
)
def test_a_terminal_is_asked(node, typed, code, status):
    cup_for_ada(node, ROUNDS)
    with terminal("tournament", "close", "cup") as screen:
        screen.sees("Go ahead?")
        screen.type(typed)
        assert screen.exit_status() == code
    assert ask(node, "tournament show cup")["status"] == status


def test_a_server_that_was_down_at_the_deadline_keeps_the_secret(node, cli, objects):
    ada = cup_for_ada(node, "kind=blind deals=2")
    closes = time_at(int(time.time()) + 3)
    begin = (f"login ada {ada[3]}", "next cup", "d")
    ask(node, *begin, f"tournament set cup closes={format_time(closes)}")
    node.kill()
    asyncio.run(until(lambda: time.time() > closes.timestamp()))
    node.start()
    asyncio.run(until(lambda: "the deadline of cup passed while the server was down" in node.log))
    shown = cli("tournament", "show", "cup")
    assert ("waiting: yes" in shown.stdout, "secret" in shown.stdout) == (True, False)
    assert "`set --closes`" in shown.stderr
    ask(node, f"tournament set cup closes={LATER}")
    objects("bot", "greedy", "--tournament", "cup", *ada)
    ask(node, "tournament close cup")
    objects("tournament", "export", "cup", "--out", "cup")
    assert "2 journals replayed" in cli("tournament", "audit", "cup").stdout


def test_a_second_retry_needs_yes(node, cli):
    ada = cup_for_ada(node, ROUNDS)
    resign(node, ada, 1)
    ask(node, "tournament retry cup ada")
    resign(node, ada, 2)
    refused = cli("tournament", "retry", "cup", "ada")
    assert (refused.returncode, "with its 2 deals" in refused.stderr) == (2, True)
    assert "attempt: 3" in cli("tournament", "retry", "cup", "ada", "--yes").stdout


@pytest.mark.parametrize(
    "words", ["extend cup", "retry cup", "remove cup", "activity cup", "reset"]
)
def test_a_real_name_gets_a_pointer_to_the_tokens_file(cli, words):
    refused = cli("tournament", *words.split(), "Zoë Müller")
    assert (refused.returncode, "`player` column of the tokens file" in refused.stderr) == (2, True)


def test_win_rates_are_over_the_deals_of_the_rounds_that_count(node, objects):
    ada = cup_for_ada(node, ROUNDS)

    def upper_bound(*flags):
        return round(objects("tournament", "standings", "cup", *flags)[0]["win_rate_high"], 2)

    resign(node, ada, 1)
    for number in (1, 2):
        ask(node, f"tournament close cup round={number}")
        resign(node, ada, 1)
    of_two, of_four = upper_bound("--round", 1), upper_bound()
    ask(node, "tournament close cup")
    assert [of_two, of_four, upper_bound()] == [0.66, 0.49, 0.39]  # No win in 2, 4 and 6 deals.


def test_tight_is_short_for_the_pool(node, objects):
    assert objects("tournament", "create", "cup", "--deals", 1, "--tight")[0]["pool"] == "tight"


def test_deleting_asks_first(node, cli):
    resign(node, cup_for_ada(node, ROUNDS), 2)
    silent = cli("tournament", "delete", "cup", env={"BUSYACES_YES": "1"})
    assert (silent.returncode, "give --yes" in silent.stderr) == (2, True)
    assert "of 3 rounds, with 1 entrant, 2 games in the standings and 0 rulings" in silent.stderr
    assert cli("tournament", "delete", "cup", "--yes").returncode == 0
    assert ask(node, "tournaments")["count"] == "0"


def test_a_bot_stays_for_the_opening_and_every_round_through_a_restart(node, cli, start, tmp_path):
    ada = cup_for_ada(node, f"{ROUNDS} opens={LATER}")
    command = ("bot", "greedy", "--tournament", "cup", *ada, "--out", "mine")
    early = cli(*command)
    assert (early.returncode, f"opens at {LATER}" in early.stderr) == (2, True)
    bot = start(*command, "--stay", "--json")
    assert f"opens at {LATER}" in bot.stderr.readline()
    ask(node, "tournament set cup opens=-")
    read_until(bot.stderr, "of round 1: the next opens at")
    assert "add --stay" in cli(*command).stderr
    node.restart()
    ask(node, "tournament close cup round=1")
    read_until(bot.stderr, "of round 2: the next opens at")
    ask(node, "tournament retry cup ada")
    games = [json.loads(bot.stdout.readline()) for _ in range(6)]
    assert [game["round"] for game in games] == [1, 1, 2, 2, 2, 2]
    ask(node, "tournament close cup force=yes")
    assert (bot.wait(), "Played 6 games" in bot.stderr.read()) == (0, True)
    cli("tournament", "export", "cup", "--round", 2, "--out", "second")
    diff = ["diff", "-r", "-I", "^seed:", "mine/round-2", "second/journals/ada"]
    assert subprocess.run(diff, cwd=tmp_path).returncode == 0


def test_a_crashing_bot_does_not_waste_the_rounds_to_come(node, start):
    ada = cup_for_ada(node, "kind=blind deals=5 rounds=2 every=3600")
    bot = start("bot", "a=sh -c 'read l; echo d; read l'", "--tournament", "cup", *ada, "--stay")
    assert "its other deals are spared" in bot.communicate(timeout=60)[1]


def test_a_person_is_told_of_the_opening_and_of_a_rounds_end(node, cli, start):
    command = ("play", "--tournament", "cup", *cup_for_ada(node, f"{ROUNDS} opens={LATER}"))
    early = cli(*command)
    assert (early.returncode, f"opens at {LATER}" in early.stderr) == (2, True)
    ask(node, "tournament set cup opens=-")
    player = start(*command)
    read_until(player.stdout, "cup, round 1, deal 1")
    ask(node, "tournament close cup round=1")
    lines = ["d", *["next cup", "resign"] * 2, "next cup"]
    said = player.communicate("\n".join(lines))[0]
    assert "For the next round, type next cup" in said
    assert "cup, round 2, deal 2" in said
    assert "every deal of round 2: the next opens at" in said
