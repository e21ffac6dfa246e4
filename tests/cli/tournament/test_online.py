"""The organiser's and the entrants' commands, against a real server."""

import asyncio
import csv
import json
import socket
import subprocess
import sys

import pytest

from busyaces import Game, Journal, read_journals, write_journal
from busyaces.protocol.encode import text_fields
from tests.big_store import add_blind
from tests.bots.scripts import at_move, eventually, pids_in, running, shell_bot
from tests.files.packing import WIN, zipped
from tests.wire import ADMIN


@pytest.fixture
def node(spawn, monkeypatch):
    node = spawn()
    monkeypatch.setenv("BUSYACES_CONNECT", node.address)
    monkeypatch.setenv("BUSYACES_ADMIN_TOKEN", ADMIN)
    return node


@pytest.fixture
def cli(invoke):
    return invoke


@pytest.fixture
def objects(cli):
    def run(*args, status=0):
        done = cli(*args, "--json")
        assert done.returncode == status, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    return run


def ask(node, *requests, line=-1):
    """The fields of the last reply. Quicker than a command, for setting a scene."""
    host, _, port = node.address.rpartition(":")
    with socket.create_connection((host, port)) as link:
        link.sendall("\n".join([f"admin {ADMIN}", *requests, ""]).encode())
        link.shutdown(socket.SHUT_WR)
        lines = link.makefile().read().splitlines()
    assert not [reply for reply in lines if reply.startswith("err")]
    return text_fields(lines[line])


def cup_for_ada(node, settings):
    invited = ask(node, f"tournament create cup {settings}", "tournament invite cup ada")
    return "--name", "ada", "--token", invited["token"]


@pytest.fixture
def start_bot(tmp_path):
    started = []

    def start(script, *args):
        (tmp_path / "bot.sh").write_text(script)
        command = [sys.executable, "-m", "busyaces_client", "bot", "a=sh bot.sh", "--json", *args]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def run_bot(invoke, tmp_path):
    """As `start_bot`, but in this process, and to its end."""

    def run(script, *args):
        (tmp_path / "bot.sh").write_text(script)
        return invoke("bot", "a=sh bot.sh", "--json", *args)

    return run


def endings(process):
    out, said = process.communicate()
    assert process.returncode == 0, said
    return deals_and_lengths(out)


def deals_and_lengths(out):
    return [(game["deal"], game["n"]) for game in map(json.loads, out.splitlines())]


WAIT_AT_MOVE_5 = at_move(5, "echo $$ >pids; until [ -e go ]; do sleep 0.02; done")


def test_a_bot_plays_through_kill_9_and_sees_each_position_once(node, start_bot, objects, tmp_path):
    login = cup_for_ada(node, "kind=blind deals=4 clock=600")
    bot = start_bot(shell_bot(turn='echo "$l" >>seen'), "--tournament", "cup", *login)
    seen = tmp_path / "seen"
    for moves in (30, 150):
        eventually(lambda: seen.exists() and seen.read_text().count("\n") > moves)  # noqa: B023
        node.restart()
    assert endings(bot) == [(deal, 92) for deal in (1, 2, 3, 4)]
    lines = [text_fields(line) for line in seen.read_text().splitlines()]
    drawn = [(int(line["deal"]), int(line["n"])) for line in lines if line["n"] != "92"]
    assert drawn[1:] == [(deal, n) for deal in (1, 2, 3, 4) for n in range(92)]
    trial, first = lines[:2]
    assert (list(trial), trial["tournament"], float(trial["clock_left"])) == (
        list(first),
        "cup",
        600,
    )
    assert not {"seed", "key", "game"} & {name for line in lines for name in line}

    assert objects("tournament", "standings", "cup")[0]["score"] >= 0  # The login is remembered.
    (tmp_path / "data/busyaces/state.json").unlink()
    assert objects("tournament", "standings", "cup")[0]["score"] is None
    assert objects("tournament", "export", "cup", "--out", "early", status=2) == []
    assert not (tmp_path / "early").exists()
    (closed,) = objects("tournament", "close", "cup")
    assert objects("tournament", "export", "cup", "--out", "out")[0]["journals"] == 4
    assert objects("tournament", "audit", "out", "--digest", closed["digest"])[0]["passed"]


def test_a_bot_takes_its_game_back_from_another_connection(quick_node, start_bot, tmp_path):
    login = cup_for_ada(quick_node, "kind=blind deals=1")
    bot = start_bot(shell_bot(turn=WAIT_AT_MOVE_5), "--tournament", "cup", *login)
    eventually(lambda: pids_in(tmp_path / "pids"))
    ask(quick_node, f"login ada {login[3]}", "next cup", "d")
    (tmp_path / "go").touch()
    assert endings(bot) == [(1, 92)]


def test_a_bot_whose_tournament_closes_stops_in_good_order(quick_node, start_bot, tmp_path):
    login = cup_for_ada(quick_node, "kind=blind deals=3")
    bot = start_bot(shell_bot(turn=WAIT_AT_MOVE_5), "--tournament", "cup", *login)
    eventually(lambda: pids_in(tmp_path / "pids"))
    ask(quick_node, "tournament close cup")
    (tmp_path / "go").touch()
    assert endings(bot) == [(1, 5)]


def test_a_bot_whose_clock_runs_out_goes_on_to_the_next_deal(quick_node, start_bot, tmp_path):
    login = cup_for_ada(quick_node, "kind=blind deals=2 clock=0.5")
    (tmp_path / "trial").touch()
    slow = "rm trial && echo d && continue; " + at_move(
        0, "echo $$ >pids; until [ -e go ]; do sleep 0.02; done; echo resign; continue"
    )
    bot = start_bot(shell_bot(turn=slow), "--tournament", "cup", *login)
    eventually(lambda: pids_in(tmp_path / "pids"))
    eventually(lambda: ask(quick_node, "standings cup", line=-2)["played"] == "1")
    (tmp_path / "go").touch()
    assert endings(bot) == [(1, 0), (2, 0)]


def test_a_stopped_bot_leaves_no_process_and_keeps_its_deal(
    quick_node, start_bot, run_bot, tmp_path
):
    args = ("--tournament", "cup", *cup_for_ada(quick_node, "kind=blind deals=1"))
    bot = start_bot(shell_bot(turn=WAIT_AT_MOVE_5), *args)
    pids = eventually(lambda: pids_in(tmp_path / "pids"))
    bot.terminate()
    assert (bot.communicate(), bot.returncode, running(pids)) == (("", ""), 143, [])
    again = run_bot(shell_bot(), *args)
    assert (again.returncode, deals_and_lengths(again.stdout)) == (0, [(1, 92)])


@pytest.mark.parametrize(
    "broken",
    ["yes 1-1", "python3 -c 'import no_such_module'", "sed -u '/clock_left/Q; s/.*/d/'"],
)
def test_a_broken_bot_is_dealt_nothing(quick_node, cli, broken):
    args = ("--tournament", "cup", *cup_for_ada(quick_node, "kind=blind deals=7 clock=600"))
    done = cli("bot", f"a={broken}", *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert "failed before its first move" in done.stderr
    assert ask(quick_node, "tournament activity cup ada", line=-2).get("game") is None


def test_a_bot_that_fails_before_its_first_move_leaves_the_deal_open(quick_node, run_bot):
    args = ("--tournament", "cup", *cup_for_ada(quick_node, "kind=blind deals=2"))
    bot = run_bot(shell_bot(turn='case $l in *"deal=2 "*) exit 3;; esac'), *args)
    out, said = bot.stdout, bot.stderr
    assert (bot.returncode, len(out.splitlines()), "exit status 3" in said) == (2, 1, True)
    again = run_bot(shell_bot(), *args)
    assert (again.returncode, deals_and_lengths(again.stdout)) == (0, [(2, 92)])


@pytest.mark.parametrize("deals", [1, 12])
def test_of_two_bots_on_one_account_one_stops_and_says_why(quick_node, start_bot, tmp_path, deals):
    args = ("--tournament", "cup", *cup_for_ada(quick_node, f"kind=blind deals={deals}"))
    script = shell_bot(turn=at_move(5, "echo $$ >>pids; until [ -e go ]; do sleep 0.02; done"))
    bots = [start_bot(script, *args)]
    eventually(lambda: pids_in(tmp_path / "pids"))
    bots.append(start_bot(script, *args))
    eventually(lambda: len(pids_in(tmp_path / "pids")) == 2)
    (tmp_path / "go").touch()
    said = {}
    for bot in bots:
        errors = bot.communicate()[1]
        said[bot.returncode] = errors
    assert sorted(said) == [0, 2]
    assert "another `busyaces bot` or player on this account has taken over" in said[2]
    assert ask(quick_node, "standings cup", line=-2)["played"] == str(deals)


def test_a_bot_waits_for_a_server_that_is_not_up_yet(node, start_bot):
    node.kill()
    bot = start_bot(shell_bot(), "--practice", "--games", "2", "--variant", "soft")
    assert "trying again" in bot.stderr.readline()
    node.start()
    assert endings(bot) == [(1, 92), (2, 92)]


def test_mistakes_get_one_line_and_exit_2(node, cli):
    login = cup_for_ada(node, "kind=blind deals=1")
    for args, cause in [
        (("bot", "greedy"), "one of --tournament NAME and --practice"),
        (("bot", "greedy", "--tournament", "cup"), "no login is remembered"),
        (("bot", "greedy", "--tournament", "cap", *login), "cap"),
        (("bot", "greedy", "--tournament", "cup", *login[:3], "wrong"), "token"),
        (("submit", "cup", ".", *login), "cup is blind"),
        (("tournament", "create", "x", "kind=open", "seeds=1-99999999999"), "is the most"),
        (("tournament", "close", "cup", "--admin-token", "wrong"), "token"),
    ]:
        done = cli(*args)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), args
        assert cause in done.stderr
    ask(node, "tournament close cup")
    closed = cli("bot", "greedy", "--tournament", "cup", *login)
    assert closed.stderr == "Error: cup has closed: its standings give the result\n"
    node.kill()
    assert f"cannot connect to {node.address}" in cli("tournament", "show", "cup").stderr


def test_a_roster_gives_tokens_and_an_existing_account_keeps_its_own(
    quick_node, cli, objects, tmp_path
):
    ask(quick_node, "tournament create cup kind=blind deals=1", "register bob")
    roster = tmp_path / "entrées.csv"
    roster.write_text("Name;Player\r\nAda L.;Ada\r\nBob;bob\r\nCy;c y\r\n", "utf-16", newline="")
    refused = cli("tournament", "invite", "cup", "--roster", roster)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "line 4: 'c y' is not a name" in refused.stderr

    roster.write_text(roster.read_text("utf-16").replace("c y", "cy"), "utf-16")
    done = cli("tournament", "invite", "cup", "--roster", roster, "--existing")
    ada, bob, cy = csv.DictReader(done.stdout.splitlines())
    assert [row["existing"] for row in (ada, bob, cy)] == ["no", "yes", "no"]
    assert bob["token"] == ""
    (reset,) = objects("tournament", "reset", "bob")
    for player, token in (("ada", ada["token"]), ("bob", reset["token"])):
        assert ask(quick_node, f"login {player} {token}", "next cup")["deal"] == "1"


def test_tokens_are_printed_even_if_the_server_dies_half_way(node, tmp_path):
    ask(node, "tournament create cup kind=blind deals=1")
    # Their tokens are more than a pipe holds, so the command cannot finish before the restart.
    (tmp_path / "roster").write_text("player\n" + "\n".join(f"p{i}" for i in range(2000)))
    command = [sys.executable, "-m", "busyaces_client", "tournament", "invite", "cup", "--json"]
    with subprocess.Popen(
        [*command, "--roster", tmp_path / "roster"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as inviting:
        lines = [inviting.stdout.readline() for _ in range(3)]
        node.restart()
        ask(node, "tournament close cup")  # In case it rode the restart out.
        lines += inviting.stdout.readlines()
        assert f"stopped at p{len(lines)}".encode() in inviting.stderr.read()
    last = json.loads(lines[-1])
    assert ask(node, f"login {last['player']} {last['token']}")["player"] == last["player"]


def test_an_open_tournament_from_submission_to_audit(quick_node, objects, tmp_path):
    objects("tournament", "create", "cup", "--seeds", "1-2,xmas", "--entry", "anyone")
    ada = "--name", "ada", "--token", objects("tournament", "register", "ada")[0]["token"]
    assert len(objects("bot", "greedy", "--tournament", "cup", *ada)) == 3
    undone = Game(2)
    undone.play("d")
    undone.play("u")
    (tmp_path / "a.aces").write_text(
        "busyaces: 1\nseed: 1\nDRAW, d\n"
        "busyaces: 1\nseed: 1\nd 1-1\n"
        "busyaces: 1\nseed: 9\nd\n" + write_journal(Journal.of(undone))
    )
    sent = objects("submit", "cup", "a.aces", *ada, status=1)
    assert [(row["accepted"], row["kept"]) for row in sent] == [(True, False)] + [
        (False, False)
    ] * 3
    assert sent[1]["error"]["line"] == 6
    assert sent[3]["error"]["message"] == "there is no undo in a tournament"
    bob = "--name", "bob", "--token", ask(quick_node, "register bob")["token"]
    assert objects("submit", "cup", "gone.aces", "a.aces", *bob, status=2)[1]["kept"]

    ask(quick_node, "tournament close cup")
    assert objects("submit", "cup", "a.aces", *bob, status=2) == []
    objects("tournament", "export", "cup", "--out", "out")
    assert objects("tournament", "audit", "out")[0]["journals"] == 4
    assert read_journals((tmp_path / "out/journals/bob/1.aces").read_text())[0].moves == ["d", "d"]


def test_submit_looks_inside_archives_and_names_what_it_skips(quick_node, cli, tmp_path):
    ada = cup_for_ada(quick_node, "kind=open seeds=1-3")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/2.sol").write_text("seed: 2\nd\n")
    (tmp_path / "mine/all.zip").write_bytes(zipped({"1.aces": WIN, "3.aces": "seed: 3\nd u"}))
    done = cli("submit", "cup", "mine", *ada)
    kept, refused = done.stdout.splitlines()
    assert kept.startswith("mine/all.zip/1.aces: kept: seed 1, won")
    assert refused == "mine/all.zip/3.aces:2: refused: move 2: there is no undo in a tournament"
    assert (done.returncode, done.stderr.startswith("mine/2.sol: skipped: ")) == (1, True)


def test_the_close_does_not_change_an_open_tournaments_win_rate(quick_node, objects, tmp_path):
    (tmp_path / "1.aces").write_text(WIN)
    objects("submit", "cup", "1.aces", *cup_for_ada(quick_node, "kind=open seeds=1-3"))
    before = objects("tournament", "standings", "cup")
    objects("tournament", "close", "cup")
    assert objects("tournament", "standings", "cup") == before
    assert before[0]["win_rate"] == pytest.approx(1 / 3)


def test_attempts_and_removals_survive_the_audit(quick_node, objects, tmp_path):
    ada = cup_for_ada(quick_node, "kind=blind deals=2 attempts=3")
    bob = ask(quick_node, "tournament invite cup bob")["token"]
    ask(
        quick_node, f"login bob {bob}", "next cup", "d", "login ada " + ada[3], "next cup", "resign"
    )
    ask(quick_node, "login ada " + ada[3], "next cup", "resign")
    assert objects("tournament", "enter", "cup", *ada)[0]["attempt"] == 2
    ask(quick_node, "login ada " + ada[3], "next cup", "d", "d")
    objects("tournament", "remove", "cup", "bob")
    objects("tournament", "set", "cup", "--closes", "2000-01-01T00:00:00Z", status=2)
    objects("tournament", "set", "cup", "--closes", "2100-01-01T00:00:00Z")
    objects("tournament", "close", "cup")
    eventually(lambda: ask(quick_node, "tournament show cup")["status"] == "closed")
    objects("tournament", "export", "cup", "--out", "out")
    (audit,) = objects("tournament", "audit", "out")
    assert audit["journals"] == 4
    assert audit["on_trust"] == ["bob was removed, and is left out of the standings"]
    assert (tmp_path / "out/journals/ada/attempt-2/1.aces").exists()
    assert [(r["player"], r["moves"]) for r in objects("tournament", "standings", "cup")] == [
        ("ada", 2)
    ]


def test_nobody_is_invited_unless_there_is_room_for_all(spawn, cli, tmp_path):
    asyncio.run(add_blind(tmp_path / "full.db", "cup", entrants=9999, deals=1))
    node = spawn(store=tmp_path / "full.db")
    invite = ("tournament", "invite", "cup", "--connect", node.address, "--admin-token", ADMIN)
    refused = cli(*invite, "ada", "bob", "p1")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "nobody was invited: cup has 9,999 entrants, 2 more were named" in refused.stderr
    ask(node, "tournament remove cup p2")
    done = cli(*invite, "ada", "bob", "p1")
    existing = [row["existing"] for row in csv.DictReader(done.stdout.splitlines())]
    assert (done.returncode, existing) == (0, ["no", "no", "yes"])


def test_seeds_must_be_few_enough_and_fit_in_a_request(quick_node, cli, objects, tmp_path):
    create = ("tournament", "create", "cup", "--seeds")
    assert "100,000 seeds at most, and these are 100,001" in cli(*create, "1-100001").stderr
    seeds = [str(seed) for seed in range(100_000, 140_000, 2)]
    (tmp_path / "seeds").write_text("\n".join(seeds))
    said = cli(*create, "@seeds").stderr
    assert "20,000 seeds take 139,999 characters" in said
    assert "use the first 18,681, or consecutive numbers" in said
    (tmp_path / "seeds").write_text("\n".join(seeds[:18_681]))
    assert objects(*create, "@seeds")[0]["deals"] == 18_681
