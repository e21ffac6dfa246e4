import json
import shlex
import zipfile
from itertools import pairwise
from pathlib import Path

import pytest

from busyaces import Game, Journal, write_journal
from busyaces_client import built_in


def journal(seed, player, moves=None):
    whole = Journal.of(built_in("greedy").play(Game(seed)), player=player)
    if moves:
        whole = Journal({"seed": str(seed), "player": player}, whole.moves[:moves])
    return write_journal(whole)


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_journals_that_cannot_be_analysed_cost_only_themselves(invoke):
    Path("games").mkdir()
    Path("games/1.aces").write_text(journal(1, "ada"))
    Path("games/bad.aces").write_text("seed: 1\n\nd w-f\n")
    Path("games/blind.aces").write_text("tournament: cup\n\nd\n")
    done = invoke("analyse", "games", "--json")
    assert done.returncode == 1
    bad, blind = done.stderr.splitlines()
    assert bad.startswith("games/bad.aces: not analysed: line 3: move 2: ")
    assert blind.startswith("games/blind.aces: not analysed: there is no seed, which is secret")
    game = json.loads(done.stdout)
    worst = game.pop("mistakes")[0]
    assert game == {
        "file": "games/1.aces",
        "index": 1,
        "seed": "1",
        "player": "ada",
        "status": "lost",
        "loss": 1.4216,
    }
    assert worst == {
        "n": 115,
        "move": "w-11",
        "better": "9-11",
        "before": 0.7175,
        "after": 0.1093,
        "kind": "spent_a_column",
    }
    assert invoke("analyse", "games/bad.aces").returncode == 2


def test_the_command_that_it_prints_shows_the_mistake(invoke):
    Path("my games.aces").write_text(journal(1, "ada", 56) + journal(2, "bo", 20))
    for player, mistake in (("ADA", "Move 55, w-5, spent"), ("bo", "Move 16, w-12, spent")):
        lines = invoke("analyse", "my games.aces", "--player", player).stdout.splitlines()
        assert mistake in lines[-2]
        assert f"  ? {mistake}" in invoke(*shlex.split(lines[-1])[1:]).stdout
    refused = invoke("analyse", "my games.aces", "--player", "cy")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "there is no game by 'cy': the players are ada, bo" in refused.stderr


def test_workers_and_a_pipe_give_the_same_as_one_process(cli):
    text = "".join(journal(seed, "ada\x1b[2J", 20) for seed in range(1, 5))
    alone, shared = (cli("analyse", "-", "--jobs", jobs, input=text) for jobs in (1, 2))
    assert (shared.returncode, shared.stdout) == (0, alone.stdout)
    assert alone.stdout.splitlines()[1].split()[1] == "4"
    assert "\x1b" not in alone.stdout
    assert ("Move 16, w-12" in alone.stdout, "replay" in alone.stdout) == (True, False)


def test_a_runs_report_plots_its_lost_games(cli):
    pytest.importorskip("matplotlib")
    cli("tournament", "run", "--bot=greedy", "--seeds=1-2", "--out=run")
    assert cli("tournament", "report", "run").returncode == 0
    page = Path("run/report.html").read_text()
    assert page.count('<figure class="review">') == 1
    assert "Move 115, w-11, spent a column: 71.8% to 10.9%." in page
    assert "busyaces replay journals/greedy/1.aces --move 115" in page


def test_play_in_lines_ends_a_casual_game_with_its_mistakes(cli):
    moves = [move.text for move in built_in("greedy").play(Game(1)).history]
    played = cli("play", "--seed", 1, input="\n".join([*moves, "board"]))
    assert played.stdout.count("  Move 115, w-11, spent a column") == 1


def test_a_journal_in_an_archive_opens_under_the_name_that_is_printed(invoke):
    with zipfile.ZipFile("old.zip", "w") as archive:
        archive.writestr("ada/1.aces", journal(1, "ada"))
        archive.writestr("ada/more.aces", journal(2, "ada") + journal(3, "ada"))
    lines = invoke("analyse", "old.zip").stdout.splitlines()
    shown = [(a, b) for a, b in pairwise(lines) if "busyaces replay old.zip/ada/" in b]
    assert len(shown) == 3
    for mistake, command in shown:
        assert mistake.partition(". ")[2] in invoke(*shlex.split(command)[1:]).stdout
    assert len(invoke("verify", "old.zip/ada/more.aces").stdout.split("valid: ")) == 3
    assert "3 journals. Choose one with --index N." in invoke("replay", "old.zip").stdout
    missing = invoke("replay", "old.zip/ada/2.aces")
    assert (missing.returncode, "no journal" in missing.stderr) == (2, True)
