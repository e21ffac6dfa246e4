"""`busyaces grades`, on folders that the other commands and the releases made."""

import base64
import csv
import hashlib
import html
import itertools
import re
import shutil

import pytest

from busyaces import read_journals
from tests.release import stored
from tests.wire import ROOT

WINS = {"1": ROOT / "examples/deal-1.aces", "xmas": ROOT / "examples/xmas.aces"}
CANVAS = (
    "Student,ID,SIS User ID,Section,Aces (5)\n    Points Possible,,,,10.00\n"
    '"Fry, Al",81,20410071,B,{}\n"Ng, <b>Bea",82,20410072,=B,{}\n"Oak, Cy",83,20410073,B,{}\n'
)
ROSTER = ("--roster", "class.csv")
SCALE = ("--scale", "0=0,50=6,100=10")


@pytest.fixture
def judge(invoke, tmp_path):
    """judge("week1", fryal_81=2) makes a week from a Canvas download in which Al won twice."""
    (tmp_path / "class.csv").write_text(CANVAS.format("", "", ""))

    uploads = itertools.count(5001)

    def judge(week, *flags, **wins):
        inbox = tmp_path / f"{week}-inbox"
        inbox.mkdir()
        for sender, count in wins.items():
            for seed, file in list(WINS.items())[:count]:
                shutil.copy(file, inbox / f"{sender}_{next(uploads)}_{seed}.aces")
        done = invoke("judge", inbox.name, "--seeds", "1,xmas", "--out", week, *flags)
        assert done.returncode < 2, done.stderr

    return judge


@pytest.fixture
def sheet(invoke, tmp_path):
    def sheet(*arguments, columns=("status", "mark"), status=0):
        done = invoke("grades", *arguments, "--jobs", 1, "--out", "marks.csv")
        assert done.returncode == status, done.stderr
        with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
            return [tuple(row[name] for name in columns) for row in csv.DictReader(file)]

    return sheet


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page.read_text())).split())


def test_a_sheet_has_everybody_and_all_that_a_mark_follows_from(judge, sheet, tmp_path):
    judge("week1", fryal_81=2, ngbea_LATE_82=1)
    columns = ("Section", "status", "late", "wins", "deals", "win_rate", "mark")
    assert sheet("week1", *ROSTER, *SCALE, columns=columns) == [
        ("B", "played", "", "2", "2", "100", "10"),
        ("'=B", "played", "yes", "1", "2", "50", "6"),
        ("B", "nothing handed in", "", "", "2", "0", "0"),
    ]
    assert (tmp_path / "marks.csv").stat().st_mode & 0o777 == 0o600
    assert sorted(sheet("week1", columns=("id", "mark"))) == [("81", "100"), ("82", "50")]


def test_weeks_count_alike_and_the_worst_is_dropped(judge, sheet):
    judge("week1", fryal_81=2, ngbea_82=1)
    judge("week2", *ROSTER, "--closes", "2030-01-01T00:00Z", fryal_81=1, oakcy_LATE_83=2)
    weeks = ("week1", "week2", *ROSTER, *SCALE)
    assert sheet(*weeks, columns=("week1 mark", "week2 status", "week2 mark", "mark")) == [
        ("10", "played", "6", "8"),
        ("6", "nothing handed in", "0", "3"),
        ("0", "late", "0", "0"),
    ]
    dropped = sheet(*weeks, "--drop", 1, columns=("dropped", "mark"))
    assert dropped == [("week2", "10"), ("week2", "6"), ("week1", "0")]


def test_a_gradebook_comes_back_and_only_its_own_output_is_replaced(judge, invoke, tmp_path):
    judge("week1", fryal_81=2, ngbea_82=1)
    command = ("grades", "week1", *ROSTER, "--into", "Aces (5)", "--out")
    scales = (("--scale", "0=0,100=8"), SCALE)
    assert [invoke(*command, "up.csv", *scale).returncode for scale in scales] == [0, 0]
    assert (tmp_path / "up.csv").read_text() == CANVAS.format(10, 6, 0)
    edit(tmp_path / "up.csv", ",6", ",5")
    for out, cells in [("up.csv", (10, 5, 0)), ("class.csv", ("", "", ""))]:
        assert invoke(*command, out, *SCALE).returncode == 2
        assert (tmp_path / out).read_text() == CANVAS.format(*cells)


@pytest.mark.parametrize(
    ("sender", "question"), [("oakcy_99", "has no '99'"), ("oakcy_20410071", "lines 3 and 5")]
)
def test_a_hand_in_of_nobody_or_of_two_is_a_question(
    judge, invoke, sheet, tmp_path, sender, question
):
    edit(tmp_path / "class.csv", '"Oak, Cy",83,20410073', '"Oak, Cy",20410071,83')
    judge("week1", ngbea_82=2, **{sender: 1})
    done = invoke("grades", "week1", *ROSTER, "--out", "marks.csv")
    assert (done.returncode, question in done.stderr) == (2, True)
    assert not (tmp_path / "marks.csv").exists()
    edit(tmp_path / "week1.private/entrants.csv", f",{sender.partition('_')[2]},", ",83,")
    assert [mark for _, mark in sheet("week1", *ROSTER)] == ["0", "100", "50"]
    edit(tmp_path / "week1.private/entrants.csv", ",83,", ",-,")
    assert [mark for _, mark in sheet("week1", *ROSTER)] == ["0", "100", "0"]


def test_whole_names_serve_where_the_roster_has_other_numbers(invoke, sheet, tmp_path):
    for sender in ("Al Fry_11", "Bea Ng_12", "Cy Oak_13"):
        (folder := tmp_path / f"inbox/{sender}_assignsubmission_file").mkdir(parents=True)
        shutil.copy(WINS["1"], folder)
    invoke("judge", "inbox", "--seeds", "1", "--out", "week1")
    people = "Al Fry,1,al@x.org\nBea Ng,2,bea@x.org\nCy Oak,3,cy@x.org\nDee Ash,13,dee@x.org\n"
    (tmp_path / "class.csv").write_text(f"Name,ID number,Email\n{people}")
    assert [mark for _, mark in sheet("week1", *ROSTER)] == ["100", "100", "100", "0"]
    edit(tmp_path / "class.csv", "Cy Oak", "Cyril Oak")
    done = invoke("grades", "week1", *ROSTER, "--out", "marks.csv")
    assert (done.returncode, "has no '13'" in done.stderr) == (2, True)
    edit(tmp_path / "week1.private/entrants.csv", ",13,", ",cy@x.org,")
    assert [mark for _, mark in sheet("week1", *ROSTER)] == ["100", "100", "100", "0"]


def test_a_team_shares_its_mark(judge, sheet):
    judge("week1", *ROSTER, "--team", "Section", fryal_81=2, ngbea_82=1)
    assert sheet("week1", *ROSTER) == [("played", "100"), ("played", "50"), ("played", "100")]


@pytest.mark.parametrize("flags", [(), ROSTER])
def test_a_groups_hand_in_is_a_question_until_the_teams_are_known(invoke, sheet, tmp_path, flags):
    (tmp_path / "class.csv").write_text(CANVAS.format("", "", ""))
    (tmp_path / "inbox").mkdir()
    shutil.copy(WINS["1"], tmp_path / "inbox/alpha_81_5001_1.aces")
    command = ("judge", "inbox", "--seeds", "1", "--out", "week1")
    done = invoke(*command, *flags)
    done = done if flags else invoke("grades", "week1", *ROSTER, "--out", "marks.csv")
    assert (done.returncode, "--team" in done.stderr) == (2, True)
    assert not (tmp_path / "marks.csv").exists()
    invoke(*command, *ROSTER, "--team", "Section")
    assert [mark for _, mark in sheet("week1", *ROSTER)] == ["100", "0", "100"]


def test_a_name_that_is_no_groups_is_settled_in_its_row(judge, sheet, tmp_path):
    judge("week1", smithjo_81=2)
    edit(tmp_path / "week1.private/entrants.csv", ",smithjo,", ",Al Fry,")
    assert [mark for _, mark in sheet("week1", *ROSTER)] == ["100", "0", "0"]


def test_a_program_that_made_no_move_is_blank_until_it_is_settled(invoke, sheet, tmp_path):
    (tmp_path / "class.csv").write_text(CANVAS.format("", "", ""))
    (bots := tmp_path / "bots").mkdir()
    (shelf := tmp_path / "shelf").mkdir()
    start, loop = f"import sys\nsys.path.append({str(shelf)!r})\n", "for line in sys.stdin:\n"
    answer = " print('d' if ' n=0 ' in line else 'resign', flush=True)\n"
    (bots / "fryal_81_5001_bot.py").write_text(f"{start}import rare\n{loop}{answer}")
    (bots / "ngbea_82_5002_bot.py").write_text(f"{start}{loop} import rare\n{answer}")
    (bots / "oakcy_83_5003_bot.py").write_text("this is (not Python")
    run = ("tournament", "run", "--bots", "bots", "--no-sandbox", "--jobs", 1, "--seeds", "1")
    invoke(*run, "--out", "week1")
    asked = invoke(
        "grades", "week1", "--feedback", "back", "--jobs", 1, "--out", "marks.csv"
    ).stderr
    assert (asked.count("No module named 'rare'"), asked.count("SyntaxError")) == (2, 1), asked
    assert "--confirm-zeros" in asked
    assert all("Error" in text_of(page) for page in (tmp_path / "back").iterdir())
    assert sheet("week1", *ROSTER) == [("made no move", "")] * 3
    (shelf / "rare.py").touch()
    invoke(*run, "--out", "week1")
    settled = [("played", "0"), ("played", "0"), ("cannot start", "0")]
    assert sheet("week1", *ROSTER) == [*settled[:2], ("made no move", "")]
    assert sheet("week1", *ROSTER, "--confirm-zeros") == settled
    invoke(*run, "--out", "week1")
    assert sheet("week1", *ROSTER) == settled
    (bots / "oakcy_83_5003_bot.py").write_text("import rarer")
    invoke(*run, "--out", "week1")
    assert sheet("week1", *ROSTER)[2] == ("made no move", "")


def test_every_file_of_a_hand_in_is_named(invoke, sheet, tmp_path):
    (bots := tmp_path / "bots").mkdir()
    names = ["fryal_LATE_81_5001_bot.py", "fryal_LATE_81_5002_report.pdf"]
    for name in names:
        (bots / name).write_text("input()")
    invoke("tournament", "run", "--bots", "bots", "--no-sandbox", "--seeds", "1", "--out", "week1")
    found = sheet("week1", "--feedback", "back", columns=("source", "late"))
    assert found == [(f"bots/{' + '.join(names)}", "yes")]
    assert " + ".join(names) in text_of(next((tmp_path / "back").iterdir()))


def test_the_teacher_hears_who_plays_as_a_built_in_bot(invoke, tmp_path):
    invoke("tournament", "run", "--bot", "greedy", "--seeds", "1-5", "--jobs", 1, "--out", "own")
    (tmp_path / "inbox").mkdir()
    for number, file in enumerate((tmp_path / "own").rglob("*.aces")):
        [journal] = read_journals(file.read_bytes())
        text = f"seed: {journal.headers['seed']}\n{' '.join(journal.moves)}\n"
        (tmp_path / f"inbox/fryal_81_500{number}_{number}.aces").write_text(text)
    invoke("judge", "inbox", "--seeds", "1-5", "--out", "week1")
    done = invoke("grades", "week1", "--out", "marks.csv")
    assert "made the same moves as the built-in bot greedy" in done.stderr


def test_a_team_keeps_a_member_whose_hand_in_is_left_out(judge, invoke, sheet, tmp_path):
    team = (*ROSTER, "--team", "Section")
    judge("week1", *team, fryal_81=2, ngbea_82=1, oakcy_83=1)
    file = tmp_path / "week1.private/entrants.csv"
    file.write_text(re.sub(r"(?m)^[\w-]+(?=,(oakcy|ngbea),)", "-", file.read_text()))
    for flags in (team, team, ()):  # The last run forgets the roster.
        invoke("judge", "week1-inbox", "--seeds", "1,xmas", "--out", "week1", *flags)
        assert sheet("week1", *ROSTER) == [("played", "100"), ("left out", "0"), ("played", "100")]
    sheet("week1", *ROSTER, "--feedback", "back")
    assert "left out by your teacher" in text_of(tmp_path / "back/ng-b-bea_82.html")


def test_a_roster_that_was_replaced_gives_nobody_a_player(judge, invoke, sheet, tmp_path):
    judge("week1", *ROSTER, "--team", "Section", fryal_81=2)
    (tmp_path / "few.csv").write_text('Student,ID,SIS User ID\n"Fry, Al",81,20410071\n')
    invoke("judge", "week1-inbox", "--seeds", "1,xmas", "--out", "week1", "--roster", "few.csv")
    found = sheet("week1", *ROSTER, columns=("player", "status"))
    assert found[1:] == [("", "nothing handed in")] * 2


def test_a_deadline_holds_until_another_is_given(invoke, sheet, tmp_path):
    (tmp_path / "inbox").mkdir()
    for day, file in enumerate(WINS.values(), 1):
        heading = f"From: al@x.org\nDate: {day} Jan 2030 12:00 +0000\nSubject: try\n\n"
        (tmp_path / f"inbox/{day}.eml").write_text(heading + file.read_text())
    command = ("judge", "inbox", "--seeds", "1,xmas", "--out", "cup")
    assert invoke(*command, "--closes", "2030-01-02T00:00+01:00").returncode == 1
    assert "deadline is still 2030-01-02T00:00:00+01:00" in invoke(*command).stderr
    assert sheet("cup", "--feedback", "back") == [("played", "50")]
    [page] = (tmp_path / "back").iterdir()
    assert "1.eml. Handed in: 2.eml. It came late." in text_of(page)
    assert invoke(*command, "--closes", "2030-01-03T00:00Z").returncode == 0


def test_an_answer_that_cannot_be_started_is_asked_again(invoke, sheet, tmp_path):
    (tmp_path / "bots").mkdir()
    (tmp_path / "bots/fryal_81_5001_bot.code").write_text("input()")
    run = ("tournament", "run", "--bots", "bots", "--bot", "greedy", "--no-sandbox", "--jobs", 1)
    invoke(*run, "--seeds", "1", "--out", "week1")
    edit(tmp_path / "week1.private/entrants.csv", ",,unclear", ",bot.code,unclear")
    assert (
        "needs a known language's suffix" in invoke(*run, "--seeds", "1", "--out", "week1").stderr
    )
    assert ("unclear", "") in sheet("week1")


def test_a_rename_that_was_not_run_moves_no_mark(judge, invoke, sheet, tmp_path):
    judge("week1", fryal_81=2)
    [(player,)] = sheet("week1", columns=["player"])
    edit(tmp_path / "week1.private/entrants.csv", player, "al")
    done = invoke("grades", "week1", *ROSTER, "--out", "other.csv")
    assert (done.returncode, "run its command again" in done.stderr) == (2, True)


def test_a_folder_that_fails_its_audit_gives_no_marks(judge, invoke, tmp_path):
    judge("week1", fryal_81=2)
    next((tmp_path / "week1").rglob("*.aces")).unlink()
    done = invoke("grades", "week1", "--out", "marks.csv", "--feedback", "back")
    assert (done.returncode, "fails its audit" in done.stderr) == (1, True)
    assert not (tmp_path / "marks.csv").exists()
    assert not (tmp_path / "back").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("week1 --drop 1 --out m.csv", "leaves nothing"),
        ("week1 ./week1 --out m.csv", "given twice"),
        ("week1 --into Aces --out m.csv", "give --roster too"),
        ("week1 --roster class.csv --into 5 --out m.csv", "out of 10: give a --scale"),
        ("week1 --out week1/m.csv", "for publishing"),
        ("week1 --roster class.csv --scale 27=6,80=10 --out m.csv", "begin it with 0=MARK"),
    ],
)
def test_a_slip_writes_nothing(judge, invoke, tmp_path, arguments, cause):
    judge("week1", fryal_81=1)
    done = invoke("grades", *arguments.split())
    assert (done.returncode, cause in done.stderr, list(tmp_path.rglob("m.csv"))) == (2, True, [])


@pytest.mark.parametrize("release", stored.RELEASES)
def test_an_unfinished_run_gives_blank_marks(sheet, tmp_path, release):
    stored.copy_run(tmp_path, release)
    stored.copy("marks", tmp_path / "marks", release)
    found = sheet("marks", "half", "--drop", 1, status=1)
    assert set(found) == {("run not finished", "")}


FOLDERS = [
    manifest.parent.relative_to(stored.SAMPLES)
    for manifest in sorted(stored.SAMPLES.rglob("manifest.json"))
    if manifest.parent.parent.name != "run" and not manifest.parent.name.startswith("round")
]


@pytest.mark.parametrize("folder", FOLDERS, ids=str)
def test_a_released_folder_gives_the_wins_of_its_standings(sheet, tmp_path, folder):
    shutil.copytree(stored.SAMPLES / folder, tmp_path / "old")
    marks = dict(sheet("old", columns=("player", "mark")))
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        wins = {
            row["player"]: sum(
                int(cell or 0) for name, cell in row.items() if name.endswith("wins")
            )
            for row in csv.DictReader(file)
            if row["status"] != "removed"
        }
    with (tmp_path / "old/standings.csv").open() as file:
        assert wins == {row["player"]: int(row["wins"]) for row in csv.DictReader(file)}
    assert {player for player, mark in marks.items() if mark} == set(wins)


def test_a_token_file_links_a_servers_players_to_a_gradebook(invoke, sheet, tmp_path):
    stored.copy("exports/open-done", tmp_path / "cup", "1.1.0")
    marks = dict(sheet("cup", columns=("player", "mark")))
    rows = "".join(f"{player},k{n:032},no,{n}@x.org\n" for n, player in enumerate(marks))
    (tmp_path / "tokens.csv").write_text(f"player,token,existing,Email\n{rows}")
    (tmp_path / "class.csv").write_text("Email,Aces\n" + "".join(f"{n}@x.org,\n" for n in range(9)))
    done = invoke("grades", "cup", *ROSTER, "--out", "marks.csv")
    assert (done.returncode, "put --roster TOKENS" in done.stderr) == (2, True)
    flags = ("--roster", "tokens.csv", *ROSTER, "--into", "Aces", "--feedback", "back")
    found = sheet("cup", *flags, columns=["Aces"])
    assert "You have no mark yet: not entered" in text_of(tmp_path / "back/8-x-org.html")
    assert [mark for (mark,) in found] == [*marks.values(), *[""] * (9 - len(marks))]


def test_a_page_is_private_and_about_one_person(judge, sheet, tmp_path):
    judge("week1", fryal_81=2, ngbea_82=1)
    (al,), (bea,), _ = sheet("week1", *ROSTER, *SCALE, "--feedback", "back", columns=["player"])
    pages = sorted((tmp_path / "back").iterdir())
    names = [f"fry-al_81_{al}.html", f"ng-b-bea_82_{bea}.html", "oak-cy_83.html"]
    assert [page.name for page in pages] == names
    assert [path.stat().st_mode & 0o077 for path in (*pages, tmp_path / "back")] == [0] * 4
    assert re.search("Your mark is 0.*Nothing of yours was among the hand-ins", text_of(pages[2]))
    source, text = pages[1].read_text(), text_of(pages[1])
    assert ("<b>Bea" in source, "Ng, <b>Bea" in text) == (False, True)
    assert not re.search(f"{al}|Fry|fryal", source)
    assert "You won 1 of 2 deals, which is 50%." in text
    assert "0 + (6 \N{MINUS SIGN} 0)" in text
    assert "Your mark is 6." in text
    [journal] = read_journals(base64.b64decode(re.search('stream;base64,([^"]*)', source)[1]))
    assert (journal.headers["player"], journal.headers["status"]) == (bea, "won")


def test_pages_of_earlier_marks_go_and_other_files_stay(judge, invoke, sheet, tmp_path):
    judge("week1", fryal_81=1)
    judge("week2", ngbea_82=1)
    sheet("week1", "--feedback", "back")
    (tmp_path / "back/notes.html").write_text("mine")
    sheet("week2", "--feedback", "back")
    page, notes = sorted((tmp_path / "back").iterdir())
    assert (page.name.startswith("ngbea_82_"), notes.read_text()) == (True, "mine")
    page.write_text("with my remarks")
    done = invoke("grades", "week2", "--feedback", "back", "--out", "marks.csv")
    assert (done.returncode, page.read_text()) == (2, "with my remarks")


def test_a_page_has_the_mistakes_of_the_attempt_that_counts(sheet, tmp_path):
    stored.copy("exports/tries-done", tmp_path / "cup", "1.1.0")
    sheet("cup", "--feedback", "back")
    text = text_of(tmp_path / "back/bob.html")
    assert "Attempt 2 counts." in text
    assert "attempt: 1" not in text
    assert "The worst mistakes" in text


def test_programs_that_play_forfeit_cannot_start_or_are_unclear(invoke, sheet, tmp_path):
    bots = tmp_path / "bots"
    bots.mkdir()
    rude = "import sys\nfor line in sys.stdin:\n print('<script>', file=sys.stderr, flush=True)\n"
    rude += " print('d' if ' n=0 ' in line else 'oops', flush=True)\n"
    (bots / "fryal_81_5001_bot.py").write_text(rude)
    (bots / "ngbea_82_5002_bot.py").write_text("this is (not Python")
    for name in ("oakcy_83_5003_one.py", "oakcy_83_5004_two.py"):
        (bots / name).write_text(rude)
    (tmp_path / "class.csv").write_text(CANVAS.format("", "", ""))
    run = ("tournament", "run", "--bots", "bots", "--bot", "greedy", "--no-sandbox", "--jobs", 1)
    assert invoke(*run, "--seeds", "1-2", "--out", "week1").returncode == 1
    flags = ("--confirm-zeros", "--feedback", "back")
    found = sheet("week1", *ROSTER, *flags, columns=("status", "forfeits", "mark"))
    assert found == [("played", "2", "0"), ("cannot start", "0", "0"), ("unclear", "", "")]
    pages = sorted((tmp_path / "back").iterdir())
    al, bea, cy = map(text_of, pages)
    assert "<script>" not in pages[0].read_text()
    assert re.search(r"Deal 2, after 1 move: illegal answer --- deal 2: [^-]*<script>.*'oops'", al)
    assert hashlib.sha256(rude.encode()).hexdigest() in al
    assert "SyntaxError" in bea
    assert ("You have no mark yet" in cy, "two.py" in cy) == (True, True)
    edit(tmp_path / "week1.private/entrants.csv", ",unclear", ",machine fault")
    assert sheet("week1", *ROSTER)[2] == ("machine fault", "")
    (tmp_path / "week1.private").rename(tmp_path / "elsewhere")
    done = invoke("grades", "week1", *ROSTER, "--out", "marks.csv")
    assert (done.returncode, "is missing" in done.stderr) == (2, True)
    flags = ("--roster", "elsewhere/entrants.csv", "--confirm-zeros")
    found = sheet("week1", *flags, columns=("id", "mark"))
    assert dict(found) == {"81": "0", "82": "0", "83": ""}


def test_a_player_who_is_somebody_else_on_the_roster_is_a_question(invoke, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/m.eml").write_text(f"From: fay@b.org\n\n{WINS['1'].read_text()}")
    invoke("judge", "inbox", "--seeds", "1", "--out", "week2")
    (tmp_path / "class.csv").write_text("player,Email\nfay,fay@a.org\nfay-2,fay@b.org\n")
    done = invoke("grades", "week2", *ROSTER, "--out", "marks.csv")
    assert (done.returncode, "fay is somebody else" in done.stderr) == (2, True)


def test_others_cannot_list_the_pages_whose_names_say_who_is_who(judge, invoke, tmp_path):
    judge("week1", fryal_81=1)
    (back := tmp_path / "back").mkdir()
    back.chmod(0o755)
    command = ("grades", "week1", "--feedback", "back", "--jobs", 1, "--out", "marks.csv")
    (back / "shared.txt").touch()
    assert (invoke(*command).returncode, len(list(back.iterdir()))) == (2, 1)
    (back / "shared.txt").unlink()
    assert (invoke(*command).returncode, back.stat().st_mode & 0o077) == (0, 0)


def test_the_real_command_writes_the_same_with_workers(judge, invoke, cli, tmp_path):
    judge("week1", fryal_81=1)
    written = []
    for run, jobs in [(invoke, 1), (cli, 2)]:
        back, marks = tmp_path / f"back{jobs}", tmp_path / f"marks{jobs}.csv"
        done = run("grades", "week1", "--feedback", back, "--jobs", jobs, "--out", marks)
        assert done.returncode == 0, done.stderr
        written.append([path.read_bytes() for path in (marks, *sorted(back.iterdir()))])
    assert (len(written[0]), written[1]) == (2, written[0])


def test_a_page_has_its_own_rejections_however_many_the_others_have(judge, sheet, tmp_path):
    judge("week1", "--closes", "2030-01-01T00:00Z", fryal_LATE_81=1)
    with (tmp_path / "week1.private/rejected.csv").open("a") as rejected:
        rejected.write(f"theirs,1,bo,1,superseded,,{'x' * 2**16}\n" * 2**8)
    sheet("week1", "--feedback", "back")
    [text] = map(text_of, (tmp_path / "back").iterdir())
    assert ("Canvas marks it as late" in text, "theirs" in text) == (True, False)
