"""Runs that are given more bots or seeds, or an edited bot."""

import json
import os
import shutil
import zipfile

import pytest

from busyaces import read_journals
from busyaces.tournament.choices import Rank
from busyaces_client.bots.bot_spec import parse_bot_spec
from busyaces_client.runner.local_run import LocalRun, RunSettings
from tests.bots.scripts import at_move, shell_bot
from tests.cli.tournament.test_run import RUN, files
from tests.release import stored

COUNTING_BOT = shell_bot(turn=at_move(0, "echo >>games"))
MINE = ("--bot", "mine=sh bot.sh")


def games_played(tmp_path):
    return len((tmp_path / "games").read_text())


def test_more_seeds_and_bots_play_only_what_is_missing(cli, tmp_path):
    (tmp_path / "bot.sh").write_text(COUNTING_BOT)
    cli(*RUN, *MINE, "--seeds", "1-9", "--out", "grown")
    args = (*RUN, *MINE, "--bot", "greedy", "--seeds", "1-11", "--out")
    assert "Resuming: 9 of 22 games" in cli(*args, "grown").stderr
    assert games_played(tmp_path) == 11
    cli(*args, "whole")
    assert files(tmp_path / "grown") == files(tmp_path / "whole")


def test_played_seeds_keep_their_deal_numbers(cli, tmp_path):
    for seeds in ("5,6", "4-7"):
        cli(*RUN, "--bot", "greedy", "--seeds", seeds, "--out", "out")
    assert json.loads((tmp_path / "out/manifest.json").read_text())["seeds"] == "5-6,4,7"
    assert cli("tournament", "audit", "out").returncode == 0


def test_a_folder_of_the_first_release_grows(cli, tmp_path):
    stored.copy_run(tmp_path)
    before = (tmp_path / "half/journals/drawer/2.aces").read_bytes()
    done = cli(*stored.RUN, "--bot", "random", "--seeds", "1-3,xmas,4-9")
    assert "Resuming: 4 of 30 games" in done.stderr
    assert "does not record which version of drawer played" in done.stderr
    assert (tmp_path / "half/journals/drawer/02.aces").read_bytes() == before
    assert "The audit passed: 30 journals" in cli("tournament", "audit", "half").stdout


def test_a_kill_at_any_rename_loses_no_game(tmp_path, monkeypatch):
    """Every change to a journal, a table or the manifest takes effect by a rename."""

    def run(folder, deals):
        seeds = [str(seed) for seed in range(1, deals + 1)]
        settings = RunSettings("classic", Rank.WINS, 10, None, None, None)
        local_run = LocalRun(folder, [parse_bot_spec("greedy")], seeds, settings, print)
        with local_run.opened() as done:
            local_run.play(1, lambda game: None)
        return done

    def replace_after_a_snapshot(source, target):
        snapshots.append(shutil.copytree(tmp_path / "out", tmp_path / f"kill {len(snapshots)}"))
        replace(source, target)

    run(tmp_path / "out", 9)
    snapshots, replace = [], os.replace
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_after_a_snapshot)
        run(tmp_path / "out", 10)
    assert len(snapshots) == 15
    for number, snapshot in enumerate(snapshots):
        assert run(snapshot, 10) == (9 if number < 2 else 10)
        assert files(snapshot) == files(tmp_path / "out")


def test_an_edited_bot_plays_again_and_its_earlier_games_are_kept(cli, tmp_path):
    (tmp_path / "bot.sh").write_text(COUNTING_BOT)
    args = (*RUN, *MINE, "--bot", "greedy", "--seeds", "1-3", "--json", "--out")
    cli(*args, "out")
    (tmp_path / "bot.sh").touch()
    assert "changed" not in cli(*args, "out").stderr
    (tmp_path / "bot.sh").write_text(shell_bot(turn="echo resign; continue"))
    done = cli(*args, "out")
    assert "bot.sh has changed since mine's earlier games" in done.stderr
    assert "Resuming: 3 of 6 games" in done.stderr
    assert done.stdout == cli(*args, "fresh").stdout
    with zipfile.ZipFile(tmp_path / "out/earlier/mine.1.zip") as earlier:
        games = [read_journals(earlier.read(name))[0] for name in earlier.namelist()]
    assert [len(game.moves) for game in games] == [92] * 3
    assert cli("tournament", "audit", "out").returncode == 0


@pytest.mark.parametrize("command", ["cd . && no-such-program", "false"])
def test_a_bot_that_was_added_by_mistake_can_be_dropped(cli, tmp_path, command):
    args = (*RUN, "--bot", "greedy", "--seeds", "1-3", "--out", "out")
    cli(*args)
    before = files(tmp_path / "out")
    cli(*args, "--bot", f"oops={command}")
    if command == "false":
        assert "To drop those games, delete out/journals/oops" in cli(*args).stderr
        shutil.rmtree(tmp_path / "out/journals/oops")
    assert "Resuming: 3 of 3 games" in cli(*args).stderr
    assert files(tmp_path / "out") == before


@pytest.mark.parametrize("is_cleaned", [False, True])
def test_a_bot_that_builds_itself_never_mixes_two_versions(cli, tmp_path, is_cleaned):
    args = (*RUN, "--bot", "m=cat source | tee bot.sh >&2 && sh bot.sh", "--jobs", 1, "--json")
    (tmp_path / "source").write_text(shell_bot())
    assert "changed" not in cli(*args, "--seeds", "1-2", "--out", "out").stderr
    (tmp_path / "source").write_text(shell_bot(turn="echo resign; continue"))
    if is_cleaned:
        (tmp_path / "bot.sh").unlink()
    done = cli(*args, "--seeds", "1-4", "--out", "out")
    assert "bot.sh has changed since m's earlier games" in done.stderr
    cli(*args, "--seeds", "1-4", "--out", "fresh")
    assert files(tmp_path / "out/journals") == files(tmp_path / "fresh/journals")
    with zipfile.ZipFile(tmp_path / "out/earlier/m.1.zip") as earlier:
        assert len(earlier.namelist()) == 2
    assert "changed" not in cli(*args, "--seeds", "1-5", "--out", "out").stderr


def test_a_bot_that_keeps_changing_is_named_and_the_run_ends(cli, tmp_path):
    (tmp_path / "bot.sh").write_text(shell_bot(turn=at_move(0, "echo >>bot.sh")))
    done = cli(*RUN, *MINE, "--seeds", "1-2", "--out", "out")
    assert "bot.sh has changed again, so mine's games may be of several versions" in done.stderr
    assert "The audit passed: 2 journals" in cli("tournament", "audit", "out").stdout
