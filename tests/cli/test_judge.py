import csv
import json
import os
import re
import unicodedata
from pathlib import Path

import pytest

from busyaces_client.results.audit import Audit
from tests.files.packing import SHORT, WIN, mail, zipped
from tests.people.downloads import answer


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def put(files):
        for name, contents in files.items():
            path = tmp_path / "inbox" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.encode() if isinstance(contents, str) else bytes(contents))

    return put


@pytest.fixture
def judge(tmp_path, invoke):
    """Gives each player's rank and score, once the folder has passed its audit."""

    def run(*paths, status=0, seeds="1-2", out="out"):
        done = invoke("judge", *(paths or ["inbox"]), "--seeds", seeds, "--out", out, "--json")
        assert done.returncode == status, done.stderr
        run.notes = done.stderr
        if status == 2:
            return done.stderr
        audit = Audit(tmp_path / out)
        audit.run()
        assert audit.faults == []
        assert not audit.lacks_record
        rows = map(json.loads, done.stdout.splitlines())
        return {row["player"]: (row["rank"], row["score"]) for row in rows}

    return run


def table(name, *columns):
    with open(
        f"out{'' if name == 'standings' else '.private'}/{name}.csv", encoding="utf-8-sig"
    ) as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def test_every_entrant_is_ranked_and_equals_share_a_rank(inbox, judge):
    inbox(
        {
            "ann/deep/1.sol": WIN,
            "ann/.DS_Store": b"\0",
            "bo.zip": zipped({"x/1.aces": WIN, "2.aces": "seed: 2\nd"}),
            "anything.eml": mail(attached={"1.zip": zipped({"1": WIN})}),
            "cy.txt": SHORT,
            "1.aces": "player: Dee\n" + SHORT + "d\n",
        }
    )
    assert judge() == {
        "ann": (1, 104),
        "fay": (1, 104),
        "bo": (3, 104),
        "cy": (4, 1),
        "dee": (5, 1),
    }
    assert table("rejected") == []


def test_all_that_does_not_count_is_listed_and_nobody_vanishes(inbox, judge):
    inbox(
        {
            "ann/all.aces": f"busyaces: 1\n{SHORT}{WIN}busyaces: 1\nseed: 2\nd\nu\n",
            "bo/illegal": "seed: 1\nd 2-1",
            "bo/lie": "seed: 1\nscore: 104\nd",
            "bo/photo.png": b"\x89PNG",
            "bo/soft": "seed: 1\nvariant: soft\nd",
            "bo/unseeded": "d",
            "bo/wrong": "seed: 9\nd",
            "cy.zip": zipped({"1": WIN})[:-30],
            "m.eml": mail("I forgot the file."),
            "notes.pdf": "%PDF",
        }
    )
    os.mkdir("inbox/dee")
    os.mkfifo("inbox/bo/pipe")
    assert judge(status=1) == {"ann": (1, 104)} | dict.fromkeys(("bo", "cy", "dee", "fay"), (2, 0))
    assert table("rejected", "file", "index", "player", "code") == [
        ("inbox/ann/all.aces", "3", "ann", "denied"),
        ("inbox/bo/illegal", "1", "bo", "illegal-move"),
        ("inbox/bo/lie", "1", "bo", "mismatch"),
        ("inbox/bo/pipe", "", "bo", "unreadable"),
        ("inbox/bo/soft", "1", "bo", "mismatch"),
        ("inbox/bo/unseeded", "1", "bo", "unreadable"),
        ("inbox/bo/wrong", "1", "bo", "mismatch"),
        ("inbox/cy.zip", "", "cy", "unreadable"),
        ("inbox/dee", "", "dee", "unreadable"),
        ("inbox/m.eml", "", "fay", "unreadable"),
        ("inbox/notes.pdf", "", "", "unreadable"),
        ("inbox/ann/all.aces", "1", "ann", "superseded"),
    ]
    assert table("rejected", "line", "reason")[0][1] == "move 2: there is no undo in a tournament"


def test_a_header_counts_only_in_a_loose_file(inbox, judge):
    forged = WIN.replace("player: solver", "player: ann")
    inbox({"ann/1": SHORT, "bo/1": forged, "m.eml": mail(forged), "2": "player: ANN\nseed: 2\nd"})
    assert judge() == {"bo": (1, 104), "fay": (1, 104), "ann": (3, 1)}
    assert table("standings", "player", "played")[2] == ("ann", "2")


def test_one_address_is_one_entrant_and_one_name_is_not(inbox, judge):
    inbox(
        {
            "1.eml": mail(SHORT),
            "2.eml": mail(WIN, sender='"Wu, Fäy" <FAY@example.org>'),
            "3.eml": mail(SHORT, sender="Fay Wu <fay@school.example>"),
        }
    )
    assert judge() == {"fay": (1, 104), "fay-2": (2, 1)}
    assert "fay and fay-2 have like names" in judge.notes


def test_names_that_collide_stay_apart_and_keep_their_accounts(inbox, judge):
    apart = unicodedata.normalize("NFD", "José")
    inbox({"José/1": WIN, f"{apart}.zip": zipped({"2": "seed: 2\nd"}), "李明/1": SHORT})
    assert judge() == {"jose": (1, 104), "liming": (2, 1)}
    inbox({"jose/1": SHORT, "黎明/1": SHORT})
    assert judge() == {"jose": (1, 104)} | dict.fromkeys(("jose-2", "liming", "liming-2"), (2, 1))
    assert table("entrants", "name") == [("José",), ("José",), ("jose",), ("李明",), ("黎明",)]


def test_the_judge_can_make_two_senders_one(inbox, judge, tmp_path):
    inbox({"Fay W/1": WIN, "m.eml": mail("seed: 2\nd")})
    judge()
    names = tmp_path / "out.private/entrants.csv"
    names.write_text(names.read_text().replace("fay-w,", "fay,").replace(",", ";"))
    assert judge() == judge() == {"fay": (1, 104)}
    names.write_text("player,name,id\n../x,Fay W,\n")
    assert "is not a name" in judge(status=2)


@pytest.mark.parametrize(
    "names",
    [
        (
            "Ann_11_assignsubmission_file_/1",
            "Ann_11_assignsubmission_file_/2",
            "Ann_12_assignsubmission_file_1",
        ),
        ("ann_11_501_1.aces", "ann_LATE_11_502_2.aces", "ann_12_503_1.aces"),
        (
            "11-7 - Ann - Jan 5, 2030 901 AM/1",
            "11-7 - Ann - Jan 6, 2030 901 AM/2",
            "12-7 - Ann - Jan 5, 2030 901 AM/1",
        ),
        (
            "Cup_ann_attempt_2030-01-05-09-01-00_1",
            "Cup_ann_attempt_2030-01-06-09-01-00_2",
            "Cup_ann-2_attempt_2030-01-05-09-01-00_1",
        ),
    ],
    ids=["moodle", "canvas", "brightspace", "blackboard"],
)
def test_a_learning_platforms_bulk_download(inbox, judge, names):
    sent = (zipped({"1.aces": WIN}), "player: bo\nseed: 2\nd", SHORT)
    inbox({"submissions.zip": zipped(dict(zip(names, sent, strict=True)))})
    assert judge() == judge("inbox/submissions.zip")
    assert list(judge().values()) == [(1, 104), (2, 1)]


@pytest.mark.parametrize("wrapper", ["", "class/"])
def test_an_archive_can_be_the_inbox(inbox, judge, wrapper):
    page = "<html><p>seed: 1</p><p>d w-11</p>"
    inbox({"all.zip": zipped({f"{wrapper}ann/1": WIN, f"{wrapper}bo/onlinetext.html": page})})
    assert judge("inbox/all.zip") == {"ann": (1, 104), "bo": (2, 1)}


def test_another_run_replaces_the_results_even_inside_the_inbox(inbox, judge):
    inbox({"ann.aces": SHORT, "bo.aces": SHORT})
    judge(out="inbox/out")
    os.remove("inbox/bo.aces")
    inbox({"ann/late": WIN, "out/notes.md": "Mine"})
    assert judge(out="inbox/out", seeds="1-10") == {"ann": (1, 104)}
    assert os.listdir("inbox/out/journals") == ["ann"]
    assert os.path.exists("inbox/out/notes.md")


def test_names_and_reasons_stay_text(inbox, judge):
    inbox({"=1+1\x1b[2J/1": "seed: 1\n=cmd", os.fsdecode(b"@an\xff.aces"): SHORT})
    os.rename("inbox", "+in")
    judge("+in", status=1)
    assert table("entrants", "name") == [("'=1+1\\x1b[2J",), ("'@an\\udcff",)]
    assert table("rejected", "file") == [("'+in/=1+1\\x1b[2J/1",)]
    assert "\x1b" not in judge.notes


def test_a_mistake_changes_nothing(inbox, judge, tmp_path):
    inbox({"ann/1": WIN, "junk/a.pdf": "%PDF"})
    judge(status=1)
    before = {path: path.read_bytes() for path in tmp_path.glob("out/**/*.*")}
    assert "inbxo: No such file" in judge("inbox", "inbxo", status=2)
    assert "found no entrant" in judge("inbox/junk", status=2)
    assert "a folder of their own" in judge("out/journals", status=2)
    assert before == {path: path.read_bytes() for path in tmp_path.glob("out/**/*.*")}
    manifest = tmp_path / "out/manifest.json"
    manifest.write_text(manifest.read_text().replace('"source": "judged"', '"source": "hosted"'))
    assert "holds a run or an export" in judge(status=2)


@pytest.mark.parametrize(
    "files",
    [
        {f"inbox/{n}.aces": f"player: {n}\n{SHORT}" for n in ("ann", "bob", "cy")},
        {"inbox/ann/1.aces": SHORT, "inbox/bob.aces": SHORT, "inbox/cy.aces": SHORT},
        {"README.txt": "Hello all"} | {f"inbox/{n}/1": SHORT for n in ("ann", "bob", "cy")},
    ],
)
def test_a_zipped_inbox_keeps_its_entrants(inbox, judge, files):
    inbox({"all.zip": zipped(files)})
    assert set(judge("inbox/all.zip", status=int("README.txt" in files))) == {"ann", "bob", "cy"}
    assert "Warning" not in judge.notes


def test_an_archive_of_one_entrant_is_a_question(inbox, judge):
    inbox({"all.zip": zipped({"ann/1.aces": SHORT, "ann/2.aces": "seed: 2\nd"})})
    assert "2 rows with a blank player" in judge("inbox/all.zip", status=2)


def test_a_link_reaches_only_the_entrants_own_files(inbox, judge, tmp_path):
    inbox({"bob/1.aces": WIN, "eve/own": SHORT, "../private": "hunter2"})
    links = {"eve/1.aces": "../bob/1.aces", "eve/2.aces": "../../private", "eve/3.aces": "own"}
    for name, target in (links | {"mal": "bob", "x.aces": "../private"}).items():
        os.symlink(target, f"inbox/{name}")
    assert judge(status=1) == {"bob": (1, 104), "eve": (2, 1)}
    refused = [file for file, reason in table("rejected", "file", "reason") if "a link" in reason]
    assert refused == ["inbox/eve/1.aces", "inbox/eve/2.aces", "inbox/mal", "inbox/x.aces"]
    assert "hunter2" not in (tmp_path / "out.private/rejected.csv").read_text()


def test_numbers_and_addresses_stay_private(inbox, judge):
    senders = ("Ann Lee <s1234567@x.example>", "21cs10045@x.example")
    inbox({f"{n}.eml": mail(SHORT, sender=sender) for n, sender in enumerate(senders)})
    (pseudonym,) = set(judge()) - {"ann-lee"}
    assert "10045" not in pseudonym
    assert not re.search("s1234567|21cs10045|x.example", public_text())
    assert os.stat("out.private").st_mode & 0o777 == 0o700
    for name in ("out.private/entrants.csv", "out.private/rejected.csv"):
        assert os.stat(name).st_mode & 0o077 == 0
        with open(name, encoding="utf-8") as sheet:
            assert sheet.read(1) == "\ufeff"  # Excel needs it to read accents.


def test_another_run_does_not_merge_two_folders(inbox, judge):
    inbox({"ann/1": WIN, "1.aces": "player: Ann\n" + SHORT})
    judge()
    os.remove("inbox/1.aces")
    inbox({"Ann/1": SHORT})
    assert judge() == {"ann": (1, 104), "ann-2": (2, 1)}


def public_text():
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    return " ".join(f"{path} {path.read_text()}" for path in files).lower()


def test_a_question_changes_no_results_and_is_asked_once(inbox, judge):
    inbox({"ann/1": SHORT})
    judge()
    before = public_text()
    inbox({"dan.aces": "player: cy\n" + SHORT})
    assert "its name says 'dan', its header 'cy'" in judge(status=2)
    assert public_text() == before
    answer({"dan.aces": "dan"})
    assert judge() == judge() == {"ann": (1, 1), "dan": (1, 1)}
    assert sorted(os.listdir("out.private")) == ["entrants.csv", "given.json", "rejected.csv"]


def test_results_that_another_run_would_lose_are_kept_aside(inbox, judge):
    inbox({"ann/1": WIN, "../late/bo/1": SHORT})
    judge()
    answer({"ann": "oak"})
    assert judge("late") == {"bo": (1, 1)}
    assert "kept in out.private/earlier-1" in judge.notes
    audit = Audit(Path("out.private/earlier-1"))
    audit.run()
    assert (audit.faults, audit.scoreboard.players) == ([], ["ann"])
    assert judge("inbox", "late") == {"oak": (1, 104), "bo": (2, 1)}


def test_a_results_folder_is_no_entrant(inbox, judge):
    inbox({"ann/1": WIN, "bo/1": SHORT})
    for out in ("inbox/a", "inbox/runs/b", "inbox/bo/c", "out"):
        assert judge(out=out) == {"ann": (1, 104), "bo": (2, 1)}


def test_receipts_covering_texts_and_images_are_not_rejected(inbox, judge):
    start = "Cup_20410071_attempt_2030-01-05-09-01-00"
    signed = mail(SHORT)
    signed.add_attachment(b"\x89PNG", "image", "png", cid="<logo>", filename="logo")
    inbox(
        {
            "gradebook.zip": zipped(
                {f"{start}.txt": "Name: Ann Oak (20410071)\n", f"{start}_1": WIN}
            ),
            "m/Timothy_12_assignsubmission_file/1": SHORT,
            "m/Timothy_12_assignsubmission_onlinetext/onlinetext.html": "<p>Here it is</p>",
            "m.eml": signed,
        }
    )
    assert sorted(judge().values()) == [(1, 104), (2, 1), (2, 1)]
    assert not re.search("20410071|ann.oak|timothy|example", public_text())


def test_what_is_dated_after_the_close_is_rejected(inbox, judge):
    def sent(text, date):
        message = mail(text)
        message["Date"] = date
        return message

    inbox(
        {
            "1.eml": sent(SHORT, "5 Jan 2030 17:00:00 +0000"),
            "2.eml": sent(WIN, "5 Jan 2030 17:00:01 +0000"),
            "Cup_bo_attempt_2030-01-05-18-00-00_1": SHORT,
            "Cup_bo_attempt_2030-01-05-18-00-01_1": WIN,
            "cy_LATE_11_501_1": WIN,
            "dee/1": SHORT,
        }
    )
    ranks = judge("inbox", "--closes", "2030-01-05T18:00+01:00", status=1)
    assert sorted(ranks.values()) == [(1, 1), (1, 1), (1, 1), (4, 0)]
    assert table("rejected", "code") == [("late",)] * 3
    assert "whether 1 hand-in came in time" in judge.notes
    assert "with a zone" in judge("inbox", "--closes", "2030-01-05T18:00", status=2)


def test_a_roster_makes_teams_and_lists_who_sent_nothing(inbox, judge):
    lines = ["Name,Email,Group", "Fay Wu,fay@example.org,Reds", "Bo Ash,bo@example.org,Reds"]
    inbox({"../class.csv": "\n".join([*lines, "Cy Elm,cy@example.org,Blues"])})
    inbox({"1.eml": mail(WIN), "2.eml": mail("seed: 2\nd", sender="bo@example.org")})
    assert "give --roster too" in judge("inbox", "--team", "Group", status=2)
    assert len(judge("inbox", "--roster", "class.csv")) == 2
    assert list(judge("inbox", "--roster", "class.csv", "--team", "Group").values()) == [(1, 104)]
    assert ("Cy Elm", "nothing handed in") in table("entrants", "name", "status")
    assert not re.search("fay|reds|example", public_text())


def test_only_the_json_has_win_rates(inbox, invoke):
    pytest.importorskip("matplotlib")
    inbox({"ann/1": WIN})
    command = ("judge", "inbox", "--seeds", "1", "--out", "out")
    assert json.loads(invoke(*command, "--json").stdout)["win_rate"] == 1
    assert "%" not in invoke(*command).stdout
    assert invoke("tournament", "report", "out").returncode == 0
    assert not re.search("win rate|interval", public_text())
