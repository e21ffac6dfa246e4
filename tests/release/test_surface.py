"""Commands, replies and metrics may gain things, but lose and change nothing."""

import csv
import json
import re
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.release import observing
from tests.release.driving import (
    ADMIN,
    Link,
    broken,
    busyaces,
    play_transcript,
    serve,
    until,
)
from tests.release.stored import SURFACE, copy_sqlite, copy_terminal

COMMANDS = json.loads((SURFACE / "commands.json").read_text())


@pytest.fixture(scope="module")
def commands():
    return observing.commands()


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with serve(":memory:", tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def admin(shared_server):
    with Link(shared_server.address) as link:
        link.ok(f"admin {ADMIN}")
        yield link


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_arguments_and_flags(commands, name):
    context = commands[name]
    now = observing.parameters(context)
    assert not COMMANDS[name].keys() - now.keys()
    for spelling, was in COMMANDS[name].items():
        param = now[spelling]
        traits = {key: value for key, value in was.items() if key != "accepts"}
        assert not broken(traits, observing.parameter(context, spelling, param), spelling)
        for value in was.get("accepts", ()):
            param.type.convert(value, param, context)
    known = [now[spelling] for spelling in COMMANDS[name]]
    assert not [param.name for param in now.values() if param.required and param not in known]


def test_exit_codes_and_json_and_csv_outputs(tmp_path):
    was = json.loads((SURFACE / "outputs.json").read_text())
    with serve(copy_sqlite(tmp_path / "store.db"), tmp_path) as server:
        now = dict(observing.outputs(was, server.address, tmp_path))
    assert not broken(was, now)
    (forged,) = now["tournament audit forged --json"]["json"]
    assert not broken({"file": "<string>", "message": "<string>"}, forged["faults"][0])


def test_what_the_documented_scripts_cut_out_of_text(shared_server):
    def tournament(*args):
        env = {"BUSYACES_CONNECT": shared_server.address, "BUSYACES_ADMIN_TOKEN": ADMIN}
        return busyaces("tournament", *args, **env).stdout

    created = tournament("create", "cup", "kind=blind", "deals=1")
    assert re.search(r"^commitment: [0-9a-f]{64}$", created, re.MULTILINE)
    assert re.search(r"^token: \S+$", tournament("register", "ada"), re.MULTILINE)
    header, old, new = csv.reader(tournament("invite", "cup", "ada", "bob").splitlines())
    assert header == ["player", "token", "existing"]
    assert old == ["ada", "", "yes"]
    assert new[::2] == ["bob", "no"]
    with Link(shared_server.address) as link:
        link.ok(f"login bob {new[1]}")
    assert re.search(r"^digest: [0-9a-f]{64}$", tournament("close", "cup"), re.MULTILINE)


@pytest.mark.parametrize("format", ["json", "text"])
def test_the_protocol(tmp_path, format):
    with serve(":memory:", tmp_path) as server:
        play_transcript(SURFACE / "protocol.txt", server.address, format)
        server.process.terminate()
        assert server.process.wait(30) == 0


def test_the_greeting_the_settings_and_notes(admin):
    hello = {"type": "hello", "protocol": "1", "server": "busyaces", "message": "<string>"}
    assert not broken(hello, admin.hello)
    assert not broken({"detail": "board", "format": "json"}, admin.ok("set"))
    for request in ("help", "rules", "new 1", "d", "board"):
        assert not broken({"type": "note", "text": "<string>"}, admin.ask(request)[0])


def test_lists_come_in_pages(admin):
    admin.ok("register pager")
    dealt = [admin.ok("new 1")["game"] for _ in range(101)]
    *first, end = admin.ask("games player=pager")
    assert not broken({"count": 100, "more": "<string>"}, end)
    *rest, end = admin.ask(f"games player=pager after={end['more']}")
    assert [row["game"] for row in first + rest if row["type"] == "row"] == dealt[::-1]
    assert "more" not in end


def test_tournaments_and_their_games_come_in_pages(tmp_path):
    with serve(":memory:", tmp_path) as server, Link(server.address) as link:
        link.ok(f"admin {ADMIN}")
        link.ok("register ada")
        link.ok("tournament create all kind=open seeds=1-1001 entry=anyone")
        for i in range(1, 1002):
            link.ok(f"submit all seed={i} moves=d")
        for i in range(1000):
            link.ok(f"tournament create t{i} kind=blind deals=1")
        for request in ("tournaments", "tournament games all"):
            end = link.ok(request)
            assert not broken({"count": 1000, "more": "<string>"}, end)
            assert link.ok(f"{request} after={end['more']}")["count"] == 1


def test_a_clock_that_runs_out(admin):
    admin.ok("register slow")
    admin.ok("tournament create blitz kind=blind deals=1 entry=anyone clock=0.2")
    game = admin.ok("next blitz")["game"]
    until(lambda: admin.ok(f"journal {game}")["status"] != "playing")
    assert not broken({"status": "timeout", "reason": "clock"}, admin.ok(f"journal {game}"))


def test_an_abandoned_game_and_a_failing_store(tmp_path):
    folder = copy_terminal(tmp_path)
    with closing(sqlite3.connect(folder / "games.db")) as db, db:
        db.execute("UPDATE games SET touched = touched - 3 * 86400")
    saved = json.loads((folder / "state.json").read_text())["venues"]["games.db"]["games"][0]
    store, game, key = folder / "games.db", saved["game"], saved["key"]
    with serve(store, tmp_path, "--abandoned-days", 2) as server, Link(server.address) as link:
        until(lambda: link.ok(f"journal {game}")["status"] != "playing")
        assert not broken({"status": "timeout", "reason": "abandoned"}, link.ok(f"journal {game}"))
        assert link.ask(f"resume {game} key={key}")[-1]["code"] == "limit"
        store.unlink()
        assert until(lambda: link.ask("new 1")[-1].get("code")) == "unavailable"


def test_metrics(shared_server):
    was = json.loads((SURFACE / "metrics.json").read_text())
    if sys.platform != "linux":
        was = {name: kind for name, kind in was.items() if "_process_" not in name}
    assert not broken(was, observing.metrics(shared_server.metrics_address))
    assert observing.http_get(shared_server.metrics_address, "/healthz") == "ok\n"
