"""What `busyaces bot` keeps and says. Its play is tested in tournament/test_online.py."""

import json
import subprocess

import pytest

from busyaces import read_journals, verify_journal
from tests.bots.scripts import at_move, shell_bot
from tests.cli.tournament.test_online import cup_for_ada
from tests.spawned import BUSYACES


@pytest.fixture
def cup(quick_node):
    return lambda settings: ("--tournament", "cup", *cup_for_ada(quick_node, settings))


def test_a_bot_that_keeps_crashing_is_stopped_and_its_last_lines_are_shown(invoke, cup, tmp_path):
    (tmp_path / "bot.sh").write_text(shell_bot(turn=at_move(3, "exit 9")))
    args = cup("kind=blind deals=20")
    done = invoke("bot", "a=sh bot.sh", *args)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 5)
    assert "forfeited 5 games in a row (crashed: exit status 9)" in done.stderr
    assert "\n  < d\n  > ok variant=classic tournament=cup deal=5 n=3 " in done.stderr
    assert json.loads(invoke("bot", "greedy", *args, "--games", 1, "--json").stdout)["deal"] == 6


def test_a_bot_that_shuttles_is_warned_once(invoke, cup, tmp_path):
    shuttle = 'case $l in *" n="*[02468]" status"*) echo 12-11;; *) echo 11-12;; esac; continue'
    (tmp_path / "bot.sh").write_text(shell_bot(turn=f"{at_move(1100, 'exit')}; {shuttle}"))
    done = invoke("bot", "a=sh bot.sh", *cup("kind=open seeds=1"))
    assert done.stderr.count("going round in circles: 500 moves without a draw or a score") == 1


def test_a_variant_that_the_tournament_lacks_is_refused(invoke, cup):
    args = ("bot", "greedy", *cup("kind=open seeds=1 variant=soft"))
    done = invoke(*args, "--variant", "classic")
    assert (done.returncode, done.stdout, "cup is soft" in done.stderr) == (2, "", True)
    assert invoke(*args).stderr.startswith("Played 1 game")


def test_forfeits_that_are_not_in_a_row_do_not_stop_it(invoke, cup, tmp_path):
    turn = f'case $l in *"deal=4 "*) echo resign; continue;; esac; {at_move(1, "exit")}'
    (tmp_path / "bot.sh").write_text(shell_bot(turn=turn))
    done = invoke("bot", "a=sh bot.sh", *cup("kind=blind deals=8"))
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 8)


@pytest.mark.parametrize("attempts", [1, 2])
def test_blind_journals_differ_from_the_export_only_by_the_seed(invoke, cup, tmp_path, attempts):
    args = cup(f"kind=blind deals=10 attempts={attempts}")
    invoke("bot", "greedy", *args, "--games", 2, "--out", "mine")
    kept = [path.read_text() for path in (tmp_path / "mine").rglob("*.aces")]
    assert ["seed" in read_journals(text)[0].headers for text in kept] == [False, False]
    invoke("tournament", "close", "cup")
    invoke("tournament", "export", "cup", "--out", "cup")
    diff = ["diff", "-r", "-I", "^seed:", "mine", "cup/journals/ada"]
    compared = subprocess.run(diff, cwd=tmp_path, capture_output=True, text=True)
    assert (compared.returncode, compared.stdout) == (0, "")


def test_other_journals_verify_and_none_is_replaced(invoke, cup, tmp_path):
    args = cup("kind=open seeds=1-2")
    for bot in ("greedy", "greedy", "random"):
        invoke("bot", bot, *args, "--out", "mine")
    invoke("bot", "greedy", "--practice", "--games", 1, "--out", "mine")
    paths = sorted((tmp_path / "mine").iterdir())
    assert [path.stem for path in paths] == ["1-2", "1-3", "1", "2-2", "2"]
    assert all(verify_journal(read_journals(path.read_text())[0]).valid for path in paths)


def test_a_folder_that_cannot_be_made_costs_no_deal(invoke, cup, tmp_path):
    args = cup("kind=blind deals=1")
    (tmp_path / "file").touch()
    assert invoke("bot", "greedy", *args, "--out", "file/mine").returncode == 2
    assert invoke("bot", "greedy", *args).stdout.startswith("deal 1: ")


def test_it_waits_past_its_patience_while_tight_deals_are_found(invoke, cup):
    command = [*BUSYACES, "bot", "greedy", *cup("kind=blind deals=1000 pool=tight")]
    with subprocess.Popen([*command, "--patience", "0.01"], stderr=subprocess.PIPE) as bot:
        try:
            assert b"cup is still finding its deals" in bot.stderr.readline()
            invoke("tournament", "show", "cup")
            assert bot.poll() is None
        finally:
            invoke("tournament", "close", "cup")
        said = bot.stderr.read()
    assert (said.count(b"\n"), b"closed" in said) == (1, True)
