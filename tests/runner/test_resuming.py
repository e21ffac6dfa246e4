"""Runs that are given more bots or seeds, or an edited bot."""

import json
import os
import shutil

import pytest

from busyaces.tournament.choices import Rank
from busyaces_client.bots.bot_spec import parse_bot_spec
from busyaces_client.runner.local_run import LocalRun, RunSettings
from tests.bots.scripts import shell_bot
from tests.cli.tournament.test_run import RUN, files
from tests.release import stored

ONE_JOB = (*RUN, "--jobs", 1)
MINE = ("--bot", "mine=sh bot.sh")


def games_played(folder, bot="mine"):
    """By the bot's latest version."""
    return len((folder / f"logs/{bot}.times.log").read_text().splitlines()) - 1


def test_more_seeds_and_bots_play_only_what_is_missing(invoke, tmp_path):
    (tmp_path / "bot.sh").write_text(shell_bot())
    invoke(*ONE_JOB, *MINE, "--seeds", "1-9", "--out", "grown")
    args = (*ONE_JOB, *MINE, "--bot", "greedy", "--seeds", "1-11", "--out")
    assert "Resuming: 9 of 22 games" in invoke(*args, "grown").stderr
    assert games_played(tmp_path / "grown") == 11
    invoke(*args, "whole", "--jobs", 2)
    assert files(tmp_path / "grown") == files(tmp_path / "whole")


def test_a_comparison_that_is_grown_stays_sequential(invoke, tmp_path):
    def is_sequential(seeds):
        invoke(*ONE_JOB, "--bot", "greedy", "--bot", "random", "--seeds", seeds, "--out", "out")
        return json.loads((tmp_path / "out/comparisons.json").read_text())[0]["sequential"]

    assert list(map(is_sequential, ["1-3", "1-3", "1-5", "1-5"])) == [False, False, True, True]


def test_played_seeds_keep_their_deal_numbers(invoke, tmp_path):
    for seeds in ("5,6", "4-7"):
        invoke(*ONE_JOB, "--bot", "greedy", "--seeds", seeds, "--out", "out")
    assert json.loads((tmp_path / "out/manifest.json").read_text())["seeds"] == "5-6,4,7"
    assert invoke("tournament", "audit", "out").returncode == 0


def test_a_folder_of_the_first_release_grows(invoke, tmp_path):
    stored.copy_run(tmp_path)
    before = (tmp_path / "half/journals/drawer/2.aces").read_bytes()
    done = invoke(*stored.RUN, "--bot", "random", "--seeds", "1-3,xmas,4-9")
    assert "Resuming: 4 of 30 games" in done.stderr
    assert (tmp_path / "half/journals/drawer/02.aces").read_bytes() == before
    assert "The audit passed: 30 journals" in invoke("tournament", "audit", "half").stdout


def test_a_folder_of_the_first_release_notices_an_edit(invoke, tmp_path):
    stored.copy_run(tmp_path)
    script = tmp_path / "drawer.sh"
    script.write_text(script.read_text().replace("n=2", "n=3"))
    assert "drawer has changed" in invoke(*stored.RUN).stderr
    assert "n: 3" in (tmp_path / "half/journals/drawer/1.aces").read_text()


def test_a_kill_at_any_rename_loses_no_game(tmp_path, monkeypatch):
    """Every change to a journal, a table or the manifest takes effect by a rename."""

    def run(folder, deals):
        seeds = [str(seed) for seed in range(1, deals + 1)]
        settings = RunSettings("classic", Rank.WINS, 10, None, None, None)
        local_run = LocalRun(folder, [parse_bot_spec("greedy")], seeds, settings, print)
        with local_run.opened(1) as done:
            local_run.play(lambda game: None)
        return done

    def replace_after_a_snapshot(source, target):
        snapshots.append(shutil.copytree(tmp_path / "out", tmp_path / f"kill {len(snapshots)}"))
        replace(source, target)

    run(tmp_path / "out", 9)
    snapshots, replace = [], os.replace
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_after_a_snapshot)
        run(tmp_path / "out", 10)
    assert len(snapshots) == 17
    for number, snapshot in enumerate(snapshots):
        assert run(snapshot, 10) == (9 if number < 3 else 10)
        assert files(snapshot) == files(tmp_path / "out")


@pytest.mark.parametrize("command", ["cd . && no-such-program", "false", "head -c 1"])
def test_a_bot_that_was_added_by_mistake_can_be_dropped(invoke, tmp_path, command):
    args = (*ONE_JOB, "--bot", "greedy", "--seeds", "1-3", "--out", "out")
    invoke(*args)
    before = files(tmp_path / "out")
    invoke(*args, "--bot", f"oops={command}")
    if command in ("false", "head -c 1"):  # It starts, and so has forfeited its games.
        assert "To drop those games, delete out/journals/oops" in invoke(*args).stderr
        shutil.rmtree(tmp_path / "out/journals/oops")
    assert "Resuming: 3 of 3 games" in invoke(*args).stderr
    assert files(tmp_path / "out") == before


def test_a_refused_run_leaves_the_list_of_hand_ins(invoke, tmp_path):
    for name in ("one/fryal_81_5001_bot.sh", "one/oakcy_83_5002_a.pdf", "two/ngbea_82_5003_bot.sh"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("while read -r line; do echo resign; done")
    run = ("tournament", "run", "--no-sandbox", "--jobs", 1, "--out", "week1", "--bots")
    assert "oakcy: " in invoke(*run, "one", "--seeds", "1").stderr
    files = [path for path in (tmp_path / "week1.private").iterdir() if path.is_file()]
    before = [file.read_bytes() for file in files]
    for download, seeds in [("two", "1"), ("one", "2")]:
        assert invoke(*run, download, "--seeds", seeds).returncode == 2
        assert [file.read_bytes() for file in files] == before
