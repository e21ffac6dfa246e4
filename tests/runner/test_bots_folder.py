"""`tournament run --bots`, on what students really hand in."""

import json
import os

import pytest

from busyaces_client.bots.bot_spec import BotSpec
from busyaces_client.results.folder import FolderError
from busyaces_client.runner import bot_copies, bot_setup
from busyaces_client.runner.bots_folder import find_bots
from busyaces_client.workers import open_workers
from tests.bots.scripts import EXAMPLES, shell_bot
from tests.cli.tournament.test_run import RUN

BOT = shell_bot()
PYTHON_BOT = (EXAMPLES / "gatherer.py").read_text()
CLASS = (*RUN, "--bots", "class", "--out", "out", "--jobs", "1", "--json")


def hand_in(folder, files):
    """No file gets an executable bit."""
    for name, content in files.items():
        path = folder / "class" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def standings(done):
    assert done.returncode == 0, done.stderr
    return {row["player"]: row for row in map(json.loads, done.stdout.splitlines())}


def causes(folder):
    entrants = json.loads((folder / "out/manifest.json").read_text())["entrants"]
    return {e["player"]: e["cannot_start"] for e in entrants if "cannot_start" in e}


def snapshot(folder):
    return {p: (p.lstat().st_mode, p.is_file() and p.read_bytes()) for p in folder.rglob("*")}


def set_up(folder, entry="bot"):
    with bot_setup.copies_folder() as copies, open_workers(1) as workers:
        bot = BotSpec("bot", "", handed_in=folder / "class" / entry)
        [ready] = bot_setup.set_up_bots([bot], copies, False, workers)
    assert not copies.exists()
    return ready


def test_untidy_entries_play_and_are_left_as_they_were(cli, tmp_path):
    hand_in(
        tmp_path,
        {
            "Zoë Müller/run": "\ufeff#!/bin/sh\r\n./play.sh\r\n",
            "Zoë Müller/play.sh": BOT.replace("\n", "\r\n"),
            "zoe-muller.sh": BOT,
            "Greedy.py": "#!/Users/ann/venv/bin/python3.12\r\n" + PYTHON_BOT,
            "nested/nested/build": "cp source run; echo built it",
            "nested/nested/source": BOT,
            "nested/README.md": "My bot",
            "nested/__MACOSX/nested/._run": b"\0",
            "nested.zip": b"PK\3\4\0",
            "two files/main.py": "import helper",
            "two files/helper.py": PYTHON_BOT,
            os.fsdecode(b"caf\xe9.sh"): BOT,
            "README.md": "The class",
            ".DS_Store": b"\0",
            "__MACOSX/._x": b"\0",
        },
    )
    before = snapshot(tmp_path / "class")
    done = cli(*CLASS, "--bot", "greedy", "--seeds", "1")
    rows = standings(done)
    names = ["caf-udce9", "greedy", "greedy-2", "nested", "two-files", "zoe-muller", "zoe-muller-2"]
    assert sorted(rows) == names
    assert {(row["played"], row["forfeits"]) for row in rows.values()} == {(1, 0)}
    assert "Zoë Müller plays as zoe-muller-2." in done.stderr
    assert "Skipped README.md: it is a document." in done.stderr
    assert "Without --sandbox" in done.stderr
    assert "built it" in (tmp_path / "out/logs/nested.log").read_text()
    assert snapshot(tmp_path / "class") == before


def test_a_bot_that_cannot_start_scores_nothing_until_it_is_mended(cli, tmp_path):
    hand_in(
        tmp_path,
        {
            "good.sh": BOT,
            "quits.sh": "exit 3",
            "typo.py": "import no_such_module",
            "unbuilt/build": "echo no compiler; exit 4",
            "unclear/a.py": "",
            "unclear/b.py": "",
            "zipped.zip": b"PK\3\4\0",
            "windows.exe": b"MZ\0",
            "exotic": b"#!/opt/no-such-language\0\n",
        },
    )
    (tmp_path / "class/link.sh").symlink_to(EXAMPLES / "first.sh")
    os.mkfifo(tmp_path / "class/pipe")
    done = cli(*CLASS, "--seeds", "4")  # This deal starts with two aces on the foundations.
    expected = {
        "quits": "exit status 3",
        "typo": "No module named 'no_such_module'",
        "unbuilt": "its build failed: exit status 4",
        "unclear": "it has no file called run",
        "zipped": "is an archive: unpack it",
        "windows": "was compiled for another system",
        "exotic": "no-such-language",
        "link": "it is a symbolic link",
        "pipe": "neither a file nor a folder",
    }
    assert causes(tmp_path).keys() == expected.keys()
    for name, cause in causes(tmp_path).items():
        assert expected[name] in cause
        assert f"{name} cannot start: {cause}" in done.stderr
        assert standings(done)[name]["score"] == 0
    assert standings(done)["good"]["score"] >= 2
    assert "no compiler" in (tmp_path / "out/logs/unbuilt.log").read_text()
    audit = cli("tournament", "audit", "out")
    assert audit.returncode == 0
    assert "quits could not start" in audit.stdout + audit.stderr

    hand_in(tmp_path, {"quits.sh": BOT})
    assert standings(cli(*CLASS, "--seeds", "4"))["quits"]["played"] == 1
    assert "quits" not in causes(tmp_path)


def test_a_bot_that_stops_starting_does_not_stop_the_run(cli, tmp_path):
    hand_in(tmp_path, {"once.sh": "[ -e tried ] && exit 127; touch tried; read -r line"})
    assert standings(cli(*CLASS, "--seeds", "1-2"))["once"]["forfeits"] == 2


def test_a_late_entry_takes_nobodys_name_and_a_changed_one_plays_again(cli, tmp_path):
    hand_in(tmp_path, {"Ann Lee/run": BOT, "bob/run": BOT})
    cli(*CLASS, "--seeds", "1")
    hand_in(tmp_path, {"ann-lee.sh": BOT, "bob/weights.txt": "1"})
    done = cli(*CLASS, "--seeds", "1")
    assert "ann-lee.sh plays as ann-lee-2." in done.stderr
    assert "bob has changed" in done.stderr
    assert "Resuming: 1 of 3 games" in done.stderr
    (tmp_path / "class/ann-lee.sh").unlink()
    assert "'ann-lee.sh', which is no longer in --bots" in cli(*CLASS, "--seeds", "1").stderr


def test_only_links_within_the_entry_are_copied(tmp_path):
    (tmp_path / "grades.txt").write_text("private")
    hand_in(tmp_path, {"bot/src/go": "#!/bin/sh\n" + BOT, "bot/build": "cat grades; true"})
    (tmp_path / "class/bot/run").symlink_to(tmp_path / "class/bot/src/go")
    (tmp_path / "class/bot/run.sh").symlink_to("run.sh")
    (tmp_path / "class/bot/grades").symlink_to("../../grades.txt")
    ready = set_up(tmp_path)
    assert ready.cannot_start is None
    assert b"'grades' is left out" in ready.log
    assert b"private" not in ready.log


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        ("echo begun; sleep 60", "it took more than 2 s"),
        ("echo begun; truncate -s 600M big; sleep 60", "it is larger than 512 MiB"),
        ("echo begun; mkdir -p $(printf 'a/%.0s' $(seq 60))", "its folders are more than 50 deep"),
    ],
)
def test_a_build_has_limits(tmp_path, monkeypatch, build, cause):
    monkeypatch.setattr(bot_setup, "BUILD_SECONDS", 2)
    hand_in(tmp_path, {"bot/build": build, "bot/run": BOT})
    ready = set_up(tmp_path)
    assert ready.cannot_start == f"its build was stopped: {cause}"
    assert b"begun" in ready.log


def test_an_entry_of_too_many_files_cannot_start(tmp_path, monkeypatch):
    monkeypatch.setattr(bot_copies, "MAX_FILES", 2)
    hand_in(tmp_path, {"bot/run": BOT, "bot/a": "", "bot/b": ""})
    assert set_up(tmp_path).cannot_start == "it has more than 2 files"


def test_the_results_are_never_taken_for_a_bot(tmp_path):
    hand_in(tmp_path, {"out/logs/x.log": ""})
    folder = tmp_path / "class"
    with pytest.raises(FolderError, match="has no bots"):
        find_bots(folder, folder / "out", [], print)
    with pytest.raises(FolderError, match="choose another --out"):
        find_bots(folder, folder / "out/deeper", [], print)


def test_a_learning_platforms_number_is_left_out_of_the_name(tmp_path):
    hand_in(tmp_path, {"Ann Lee_1234567_assignsubmission_file_/bot.sh": BOT})
    told = []
    find_bots(tmp_path / "class", tmp_path / "out", (), told.append)
    assert told == ["Ann Lee_1234567_assignsubmission_file_ plays as ann-lee."]
