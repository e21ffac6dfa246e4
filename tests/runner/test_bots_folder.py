"""`tournament run --bots`, on what students really hand in."""

import csv
import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest

from busyaces_client.bots.bot_spec import HANDED_IN, BotSpec
from busyaces_client.bots.interface import CannotStart
from busyaces_client.files.scratch import scratch_folder
from busyaces_client.runner import bot_copies, bot_setup
from busyaces_client.runner.programs import read_program
from tests.bots.scripts import EXAMPLES, shell_bot
from tests.cli.tournament.test_run import RUN
from tests.postgres import program
from tests.runner.test_languages import zipped

BOT = shell_bot()
PYTHON_BOT = (EXAMPLES / "gatherer.py").read_text()
CLASS = (*RUN, "--bots", "class", "--out", "out", "--jobs", "1", "--json")
QUITTER = "while read -r l; do case $l in *status=playing*) echo resign ;; esac; done"


@pytest.fixture(autouse=True, scope="module")
def _bubblewrap():
    program("bwrap")


def hand_in(folder, files):
    """No file gets an executable bit."""
    for name, content in files.items():
        path = folder / "class" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def standings(done, status=0):
    assert done.returncode == status, done.stderr
    return {row["player"]: row for row in map(json.loads, done.stdout.splitlines())}


def causes(folder):
    entrants = json.loads((folder / "out/manifest.json").read_text())["entrants"]
    return {e["player"]: e["cannot_start"] for e in entrants if "cannot_start" in e}


def snapshot(folder):
    return {p: (p.lstat().st_mode, p.is_file() and p.read_bytes()) for p in folder.rglob("*")}


def set_up(folder):
    with scratch_folder() as copies:
        found = read_program(folder / "class/bot", copies)
        ready = bot_setup.set_up(BotSpec("bot", HANDED_IN, program=found))
    assert not copies.exists()
    return ready


def entrants(folder):
    with (folder / "out.private/entrants.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def outcomes(folder):
    return {row["name"]: (row["program"], row["status"]) for row in entrants(folder)}


def answer(folder, source, **cells):
    rows = [row | cells if row["source"].endswith(source) else row for row in entrants(folder)]
    with (folder / "out.private/entrants.csv").open("w", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def public_text(folder):
    files = (path for path in (folder / "out").rglob("*") if path.is_file())
    return "".join(f"{path.relative_to(folder)} {path.read_text()}" for path in files).lower()


def test_untidy_entries_play_and_are_left_as_they_were(invoke, tmp_path):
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
            "packed.zip": zipped({"packed/bot.sh": BOT}),
            "two files/main.py": "import helper",
            "two files/helper.py": PYTHON_BOT,
            os.fsdecode(b"caf\xe9.sh"): BOT,
            "README.md": "The class",
            ".DS_Store": b"\0",
            "__MACOSX/._x": b"\0",
        },
    )
    before = snapshot(tmp_path / "class")
    done = invoke(*CLASS, "--bot", "greedy", "--seeds", "1")
    rows = standings(done)
    names = [
        "caf",
        "greedy",
        "greedy-2",
        "nested",
        "packed",
        "two-files",
        "zoe-muller",
        "zoe-muller-2",
    ]
    assert sorted(rows) == names
    assert {(row["played"], row["forfeits"]) for row in rows.values()} == {(1, 0)}
    assert {row["name"]: row["player"] for row in entrants(tmp_path)}[
        "Zoë Müller"
    ] == "zoe-muller-2"
    assert "Skipped README.md: it is a document." in done.stderr
    assert "built it" in (tmp_path / "out.private/logs/nested.log").read_text()
    assert snapshot(tmp_path / "class") == before


def test_a_bot_that_cannot_start_scores_nothing_until_it_is_mended(invoke, tmp_path):
    hand_in(
        tmp_path,
        {
            "good.sh": BOT,
            "quits.sh": "exit 3",
            "typo.py": "import no_such_module",
            "unbuilt/build": "echo no compiler; exit 4",
        },
    )
    done = invoke(*CLASS, "--seeds", "4")  # This deal starts with two aces on the foundations.
    expected = {
        "quits": "exit status 3",
        "typo": "No module named 'no_such_module'",
        "unbuilt": "its build failed: exit status 4",
    }
    assert causes(tmp_path).keys() == expected.keys()
    for name, cause in causes(tmp_path).items():
        (line,) = (
            line for line in done.stderr.splitlines() if f"{name} cannot start: {cause}" in line
        )
        assert expected[name] in line
        assert outcomes(tmp_path)[name][1] == "cannot start"
        assert standings(done)[name]["score"] == 0
    assert standings(done)["good"]["score"] >= 2
    assert "no compiler" in (tmp_path / "out.private/logs/unbuilt.log").read_text()
    audit = invoke("tournament", "audit", "out")
    assert audit.returncode == 0
    assert "quits could not start" in audit.stdout + audit.stderr

    hand_in(tmp_path, {"quits.sh": BOT})
    assert standings(invoke(*CLASS, "--seeds", "4"))["quits"]["played"] == 1
    assert "quits" not in causes(tmp_path)


def test_a_bot_that_stops_starting_does_not_stop_the_run(invoke, tmp_path):
    hand_in(tmp_path, {"once.sh": "[ -e tried ] && exit 127; touch tried; read -r line"})
    assert standings(invoke(*CLASS, "--no-sandbox", "--seeds", "1-2"))["once"]["forfeits"] == 2


def test_a_late_entry_takes_nobodys_name_and_a_changed_one_plays_again(invoke, tmp_path):
    hand_in(tmp_path, {"Ann Lee/run": BOT, "bob/run": BOT})
    invoke(*CLASS, "--seeds", "1")
    hand_in(tmp_path, {"ann-lee.sh": BOT, "bob/weights.txt": "1"})
    done = invoke(*CLASS, "--seeds", "1")
    assert sorted(standings(done)) == ["ann-lee", "ann-lee-2", "bob"]
    assert "bob has changed" in done.stderr
    assert "Resuming: 1 of 3 games" in done.stderr
    (tmp_path / "class/ann-lee.sh").unlink()
    assert "ann-lee-2, who is not in --bots" in invoke(*CLASS, "--seeds", "1").stderr


def test_only_links_within_the_entry_are_copied(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "grades.txt").write_text("private")
    hand_in(tmp_path, {"bot/src/go": "#!/bin/sh\n" + BOT, "bot/build": "cat grades; true"})
    (tmp_path / "class/bot/run").symlink_to(tmp_path / "class/bot/src/go")
    (tmp_path / "class/bot/run.sh").symlink_to("run.sh")
    (tmp_path / "class/bot/grades").symlink_to("../../grades.txt")
    ready = set_up(Path())
    assert ready.fault is None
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
    assert ready.fault.cause == f"its build was stopped: {cause}"
    assert b"begun" in ready.log


def test_an_entry_of_too_many_files_cannot_start(tmp_path, monkeypatch):
    monkeypatch.setattr(bot_copies, "MAX_FILES", 2)
    hand_in(tmp_path, {"bot/run": BOT, "bot/a": "", "bot/b": ""})
    with pytest.raises(CannotStart, match="it has more than 2 files"):
        set_up(tmp_path)


def test_the_results_are_never_taken_for_a_bot(invoke, tmp_path):
    hand_in(tmp_path, {"out/logs/x.log": ""})
    args = (*RUN, "--bots", "class", "--seeds", "1", "--out")
    assert "has no bots" in invoke(*args, "class/out").stderr
    assert "choose another --out" in invoke(*args, "class/out/deeper").stderr


def test_an_entry_that_is_unclear_has_no_result_until_it_is_settled(invoke, tmp_path):
    hand_in(tmp_path, {"ann/a.sh": QUITTER, "bo.sh": QUITTER})
    assert sorted(standings(invoke(*CLASS, "--seeds", "1"))) == ["ann", "bo"]
    assert outcomes(tmp_path) == {"ann": ("a.sh", "played"), "bo": ("bo.sh", "played")}

    hand_in(tmp_path, {"ann/b.sh": BOT})
    done = invoke(*CLASS, "--seeds", "1")
    assert list(standings(done, status=1)) == ["bo"]
    assert "ann has no result (unclear): the program could be 'a.sh' or 'b.sh'" in done.stderr
    assert outcomes(tmp_path)["ann"] == ("", "unclear")
    assert invoke("tournament", "audit", "out").returncode == 0

    answer(tmp_path, "ann", program="b.sh")
    assert standings(invoke(*CLASS, "--seeds", "1"))["ann"]["score"] > 0
    assert "Resuming: 2 of 2" in invoke(*CLASS, "--seeds", "1").stderr
    assert outcomes(tmp_path)["ann"] == ("b.sh", "played")


def test_what_cannot_be_read_or_run_here_gets_no_result(invoke, tmp_path):
    hand_in(tmp_path, {"ok.sh": QUITTER, "cut.zip": b"PK\3\4\0", "odd": "#!/opt/no-such\n"})
    (tmp_path / "class/link.sh").symlink_to(EXAMPLES / "first.sh")
    os.mkfifo(tmp_path / "class/pipe")
    done = invoke(*CLASS, "--seeds", "1")
    assert list(standings(done, status=1)) == ["ok"]
    assert outcomes(tmp_path)["odd"][1] == "machine fault"
    assert {outcomes(tmp_path)[name][1] for name in ("cut", "link", "pipe")} == {"unclear"}
    for cause in ("has no 'no-such'", "damaged or cut short", "symbolic link", "is no file"):
        assert cause in done.stderr
    assert invoke("tournament", "audit", "out").returncode == 0


def test_a_student_who_hands_in_again_plays_again_and_is_named_nowhere(invoke, tmp_path):
    files = {
        "oakann_4101_5001_bot.py": "import ann_oak\nimport sys; sys.stdin.read(1); print('resign')",
        "oakann_4101_5002_ann_oak.py": "import sys; print('by Ann Oak', file=sys.stderr)",
        "pinebo_4102_5003_bo_pine.sh": "read -r line; echo Bo Pine 4102",
        "elmcy_4103_5004_main.py": "import cy_elm",
    }
    args = (*RUN, "--bots", "all.zip", "--out", "out", "--jobs", "1", "--seeds", "1", "--json")
    (tmp_path / "all.zip").write_bytes(zipped(files))
    before = standings(invoke(*args))
    (tmp_path / "all.zip").write_bytes(zipped(files | {"oakann_4101_6001_bot-1.py": PYTHON_BOT}))
    after = standings(invoke(*args))

    (ann,) = (row for row in entrants(tmp_path) if row["program"] == "bot-1.py")
    assert (before.keys(), ann["status"]) == (after.keys(), "played")
    assert after[ann["player"]]["moves"] > before[ann["player"]]["moves"] == 0
    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    (files,) = (e["files"] for e in manifest["entrants"] if e["player"] == ann["player"])
    assert files["bot-1.py"] == hashlib.sha256(PYTHON_BOT.encode()).hexdigest()
    assert "by Ann Oak" in (tmp_path / f"out.private/logs/{ann['player']}.1.log").read_text()
    shutil.rmtree(tmp_path / "out/earlier")
    for private in ("oakann", "ann oak", "ann_oak", "bo pine", "bo_pine", "cy_elm", "_410"):
        assert private not in public_text(tmp_path)


def test_a_later_report_leaves_the_program_and_a_later_helper_is_a_question(invoke, tmp_path):
    hand_in(
        tmp_path,
        {
            "1-7 - Ann Oak - Oct 5, 2030 901 AM/bot.sh": QUITTER,
            "1-7 - Ann Oak - Oct 6, 2030 901 AM/report.pdf": "%PDF",
            "2-7 - Bo Pine - Oct 5, 2030 901 AM/bot.py": PYTHON_BOT,
            "2-7 - Bo Pine - Oct 6, 2030 901 AM/weights.py": "DEPTH = 2",
        },
    )
    assert len(standings(invoke(*CLASS, "--seeds", "1"), status=1)) == 1
    rows = sorted(entrants(tmp_path), key=lambda row: row["source"])
    assert [row["status"] for row in rows] == ["played", "no program", "earlier", "unclear"]


def test_a_program_that_was_saved_as_text_is_no_document(invoke, tmp_path):
    hand_in(
        tmp_path,
        {
            "1-7 - Ann Oak - Oct 5, 2030 901 AM/bot.sh": BOT,
            "1-7 - Ann Oak - Oct 6, 2030 901 AM/bot.sh.txt": QUITTER,
            "bo.py.txt": PYTHON_BOT,
        },
    )
    done = invoke(*CLASS, "--seeds", "1")
    assert standings(done, status=1) == {}
    for name in ("bot.sh.txt", "bo.py.txt"):
        assert f"(unclear): '{name}' may be the program, but is saved as plain text" in done.stderr
    answer(tmp_path, "Oct 6, 2030 901 AM", program="bot.sh.txt")
    (ann,) = standings(invoke(*CLASS, "--seeds", "1"), status=1).values()
    assert (ann["played"], ann["moves"], ann["forfeits"]) == (1, 0, 0)


def test_a_lone_project_is_one_persons(invoke, tmp_path):
    hand_in(tmp_path, {"ann/src/play.sh": QUITTER, "ann/venv/pyvenv.cfg": ""})
    assert list(standings(invoke(*CLASS, "--seeds", "1"))) == ["ann"]


def test_a_renamed_entrant_plays_under_the_new_name(invoke, tmp_path):
    hand_in(tmp_path, {"ann.sh": QUITTER})
    invoke(*CLASS, "--seeds", "1")
    answer(tmp_path, "ann.sh", player="ace")
    assert list(standings(invoke(*CLASS, "--seeds", "1"))) == ["ace"]
    assert invoke("tournament", "audit", "out").returncode == 0


def test_a_team_is_one_entrant_and_the_absent_are_listed(invoke, tmp_path):
    (tmp_path / "list.csv").write_text(
        "Name,ID,Group\nAnn Oak,101,red\nBo Pine,102,red\nCy Elm,103,blue\n"
    )
    hand_in(tmp_path, {"oakann_101_5001_a.sh": "exit 1", "pinebo_102_5002_b.sh": QUITTER})
    (row,) = standings(
        invoke(*CLASS, "--seeds", "1", "--roster", "list.csv", "--team", "Group")
    ).values()
    assert row["played"] == 1
    statuses = {row["id"]: row["status"] for row in entrants(tmp_path)}
    assert statuses == {"101": "earlier", "102": "played", "103": "nothing handed in"}


def test_only_what_was_handed_in_is_confined(invoke, tmp_path):
    (tmp_path / "secret").write_text("private words")
    script = f"cat {tmp_path}/secret >&2; {QUITTER}"
    hand_in(tmp_path, {"ann/bot.sh": script})
    own = ("--bot", "mine=class/ann", "--seeds", "1")
    standings(invoke(*RUN, *own, "--jobs", 1, "--out", "out", "--json"))
    assert sorted(standings(invoke(*CLASS, *own))) == ["ann", "mine"]
    assert "private words" in (tmp_path / "out/logs/mine.log").read_text()
    assert "private words" not in (tmp_path / "out.private/logs/ann.log").read_text()


def test_a_folder_of_ones_own_that_cannot_start_stops_the_run(invoke, tmp_path):
    hand_in(tmp_path, {"two/a.sh": QUITTER, "two/b.sh": QUITTER, "bad/bot.py": "import typo"})
    for folder, cause in (("two", "'a.sh' or 'b.sh'"), ("bad", "No module named 'typo'")):
        done = invoke(
            *RUN, "--bot", f"mine=class/{folder}", "--seeds", 1, "--jobs", 1, "--out", "out"
        )
        assert (done.returncode, cause in done.stderr) == (2, True)
