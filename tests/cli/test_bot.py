"""What `busyaces bot` keeps and says. Its play is tested in tournament/test_online.py."""

import json
import subprocess

import pytest

from busyaces import read_journals, verify_journal
from tests.bots.scripts import at_move, shell_bot
from tests.cli.tournament.test_online import ask, cup_for_ada, node  # noqa: F401
from tests.spawned import BUSYACES

pytestmark = pytest.mark.usefixtures("node")


@pytest.fixture
def cup(request):
    node = request.getfixturevalue("node")  # noqa: F811
    return lambda settings: ("--tournament", "cup", *cup_for_ada(node, settings))


def test_a_bot_that_keeps_crashing_is_stopped_and_its_last_lines_are_shown(cli, cup, tmp_path):
    (tmp_path / "bot.sh").write_text(shell_bot(turn=at_move(3, "exit 9")))
    args = cup("kind=blind deals=20")
    done = cli("bot", "a=sh bot.sh", *args)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 5)
    assert "forfeited 5 games in a row (crashed: exit status 9)" in done.stderr
    assert "\n  < d\n  > ok variant=classic tournament=cup deal=5 n=3 " in done.stderr
    assert json.loads(cli("bot", "greedy", *args, "--games", 1, "--json").stdout)["deal"] == 6


def test_a_bot_that_shuttles_is_warned_once(cli, cup, tmp_path):
    shuttle = 'case $l in *" n="*[02468]" status"*) echo 12-11;; *) echo 11-12;; esac; continue'
    (tmp_path / "bot.sh").write_text(shell_bot(turn=f"{at_move(1100, 'exit')}; {shuttle}"))
    done = cli("bot", "a=sh bot.sh", *cup("kind=open seeds=1"))
    assert done.stderr.count("going round in circles: 500 moves without a draw or a score") == 1


def test_a_variant_that_the_tournament_lacks_is_refused(cli, cup):
    args = ("bot", "greedy", *cup("kind=open seeds=1 variant=soft"))
    done = cli(*args, "--variant", "classic")
    assert (done.returncode, done.stdout, "cup is soft" in done.stderr) == (2, "", True)
    assert cli(*args).stderr.startswith("Played 1 game")


def test_forfeits_that_are_not_in_a_row_do_not_stop_it(cli, cup, tmp_path):
    turn = f'case $l in *"deal=4 "*) echo resign; continue;; esac; {at_move(1, "exit")}'
    (tmp_path / "bot.sh").write_text(shell_bot(turn=turn))
    done = cli("bot", "a=sh bot.sh", *cup("kind=blind deals=8"))
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 8)


@pytest.mark.parametrize("attempts", [1, 2])
def test_blind_journals_differ_from_the_export_only_by_the_seed(cli, cup, tmp_path, attempts):
    args = cup(f"kind=blind deals=10 attempts={attempts}")
    cli("bot", "greedy", *args, "--games", 2, "--out", "mine")
    kept = [path.read_text() for path in (tmp_path / "mine").rglob("*.aces")]
    assert ["seed" in read_journals(text)[0].headers for text in kept] == [False, False]
    cli("tournament", "close", "cup")
    cli("tournament", "export", "cup", "--out", "cup")
    diff = ["diff", "-r", "-I", "^seed:", "mine", "cup/journals/ada"]
    compared = subprocess.run(diff, cwd=tmp_path, capture_output=True, text=True)
    assert (compared.returncode, compared.stdout) == (0, "")


def test_other_journals_verify_and_none_is_replaced(cli, cup, tmp_path):
    args = cup("kind=open seeds=1-2")
    for bot in ("greedy", "greedy", "random"):
        cli("bot", bot, *args, "--out", "mine")
    cli("bot", "greedy", "--practice", "--games", 1, "--out", "mine")
    paths = sorted((tmp_path / "mine").iterdir())
    assert [path.stem for path in paths] == ["1-2", "1-3", "1", "2-2", "2"]
    assert all(verify_journal(read_journals(path.read_text())[0]).valid for path in paths)


def test_a_folder_that_cannot_be_made_costs_no_deal(cli, cup, tmp_path):
    args = cup("kind=blind deals=1")
    (tmp_path / "file").touch()
    assert cli("bot", "greedy", *args, "--out", "file/mine").returncode == 2
    assert cli("bot", "greedy", *args).stdout.startswith("deal 1: ")


def test_it_waits_past_its_patience_while_tight_deals_are_found(cli, cup):
    command = [*BUSYACES, "bot", "greedy", *cup("kind=blind deals=1000 pool=tight")]
    with subprocess.Popen([*command, "--patience", "0.01"], stderr=subprocess.PIPE) as bot:
        try:
            assert b"cup is still finding its deals" in bot.stderr.readline()
            cli("tournament", "show", "cup")
            assert bot.poll() is None
        finally:
            cli("tournament", "close", "cup")
        said = bot.stderr.read()
    assert (said.count(b"\n"), b"closed" in said) == (1, True)
