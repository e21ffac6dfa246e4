"""Whose each hand-in is, what is in it, and when it came."""

import base64
from datetime import datetime

import pytest

from tests.files.packing import mail, tarred, zipped
from tests.people.downloads import answer, on_seed, put, questions, read, rows, seeds_by_player

ONE, TWO = on_seed(1), on_seed(2)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def latest_programs():
    """By ID or name, the files of each hand-in that may be the latest."""
    return {
        entrant.hand_ins[0].id or entrant.player: [
            {file.name: file.read().decode() for file in hand_in.files()}
            for hand_in in entrant.latest()
        ]
        for entrant in read(of_journals=False).entrants
    }


@pytest.mark.parametrize(
    ("file", "name", "id", "time"),
    [
        ("oak--ann_late_101_5001_1.aces", "oak--ann", "101", None),
        ("oakann_101_text.html", "oakann", "101", None),
        ("LATE_anon_12345_5001_1.aces", "", "anon_12345", None),
        ("red_1_11_5001_1.aces", "red_1", "11", None),
        ("red_1_LATE_11_5001_1.aces", "red_1", "11", None),
        ("Default group_assignsubmission_file/1.aces", "Default group", "", None),
        ("Cup_a_b_attempt_2030-10-04-21-15-07_1.aces", "a_b", "a_b", "2030-10-04 21:15:07"),
        ("11-7 - Ann Lee-Wu - Sep 28, 2030 1201 AM/1", "Ann Lee-Wu", "11", "2030-09-28 00:01"),
        ("11-7 - Ann Oak- 4 October, 2030 915 PM - 1", "Ann Oak", "11", "2030-10-04 21:15"),
        ("11-7 - Ann - 4 Oct 2030 2115/1", "Ann", "11", "2030-10-04 21:15"),
        ("11-7 - Ann - 2030-10-04 2115/1", "Ann", "11", "2030-10-04 21:15"),
        ("11-7 - Ann - 4 août 2030 2115/1", "Ann", "11", None),
        (f"11-7 - Ann - Oct {10**20}, 2030 901 AM/1", "Ann", "11", None),
        ("Cup_bo_attempt_0001-01-01-00-00-00_1", "bo", "bo", "0001-01-01 00:00"),
    ],
)
def test_what_a_platforms_name_says(file, name, id, time):
    put({file: ONE})
    ((_, (hand_in,)),) = read().entrants
    time = time and datetime.fromisoformat(time)
    assert (hand_in.name, hand_in.id, hand_in.time) == (name, id, time)
    assert hand_in.is_late == ("late_" in file.lower())


def test_a_receipt_tells_the_user_from_the_title_and_is_no_hand_in():
    start = "Task_1_ann_lee_attempt_2030-01-0"
    receipt = "Name: Ann Lee (ann_lee)\nAssignment: Task_1\n"
    put({f"{start}5-09-00-00.txt": receipt, f"{start}5-09-00-00_bot.py": "old"})
    put({f"{start}6-09-00-00.txt": receipt, f"{start}6-09-00-00_bot.py": "new"})
    put({"Task_1_bo_lee_attempt_2030-01-05-09-00-00_bot.py": "bo"})
    assert latest_programs() == {"ann_lee": [{"bot.py": "new"}], "bo_lee": [{"bot.py": "bo"}]}
    assert [row.id for row in rows() if row.name == "Ann Lee"] == ["ann_lee"] * 2


def test_canvas_files_belong_together_under_their_own_names():
    put(
        {
            "oakann_101_5001_bot.py": "old",
            "oakann_101_5002_strategy.py": "helper",
            "oakann_101_5003_weights-1.bin": "1",
            "elmann_LATE_101_5009_bot-1.py": "new",
            "pinebo_102_5004_run-2": "bo",
        }
    )
    files = {"bot.py": "new", "strategy.py": "helper", "weights-1.bin": "1", "weights.bin": "1"}
    assert latest_programs() == {"101": [files], "102": [{"run": "bo"}]}
    assert {"run": "run-2"} in [
        each.latest()[0].renamed for each in read(of_journals=False).entrants
    ]


def test_a_numbered_name_that_the_program_asks_for_is_the_students_own():
    files = {"bot.js": "require('./part-1'), require('./part-2')", "part-1.js": "", "part-2.js": ""}
    put({f"oakann_101_500{n}_{name}": files[name] for n, name in enumerate(files)})
    assert latest_programs() == {"101": [files]}


def test_the_latest_counts_by_date_and_pages_are_no_programs():
    put(
        {
            "b/11-7 - Ann - Sep 28, 2030 901 AM/bot.py": "old",
            "b/11-7 - Ann - Oct 5, 2030 901 AM/bot.py": "new",
            "b/index.html": "<p>",
            "m/Bo_12_assignsubmission_file/src/bot.py": "bo",
            "m/Bo_12_assignsubmission_onlinetext/onlinetext.html": "<p>Here it is",
            "cy.py": "one",
            "cy/bot.py": "other",
        }
    )
    assert latest_programs() == {
        "11": [{"bot.py": "new"}],
        "12": [{"src/bot.py": "bo"}],
        "cy": [{"bot.py": "other"}, {"cy.py": "one"}],
    }
    assert read(of_journals=False).passed_over == []


@pytest.mark.parametrize(
    "names",
    [
        ("12_345_6.aces", "b.aces"),
        ("run_1_2030_10_05.aces", "go_2_2030_10_05.aces"),
        ("seed-123456.aces", "seed-654321.aces"),
        ("old/1.aces", "new/1.aces"),
    ],
)
def test_one_persons_files_are_not_taken_for_a_download(names):
    put({f"ann/{name}": ONE for name in names} | {"bo.tar.xz": tarred({"a": TWO}, "xz")})
    assert seeds_by_player(read()) == {"ann": ["1", "1"], "bo": ["2"]}


def test_names_that_look_like_those_of_canvas_by_chance_are_a_question():
    put({"ann/try_1_104_won.aces": ONE, "ann/2.aces": TWO, "bo/try_1_104_won.aces": ONE})
    assert set(questions()) == {"ann", "bo"}
    answer({"ann": "ann", "bo": "bo"})
    assert seeds_by_player(read()) == {"ann": ["1", "2"], "bo": ["1"]}


def test_so_is_one_such_name_among_many_loose_files():
    put(dict.fromkeys(("ann.aces", "bo.aces", "cy.aces", "dan_1_104_won.aces"), ONE))
    assert list(questions()) == ["dan_1_104_won.aces"]


def test_what_may_be_a_class_is_asked_about_and_stays_whole_if_it_is_one_persons():
    put({"ann/code/bot.py": "bot", "ann/data/weights": "1", "ann/README.md": "Hello"})
    assert set(questions(of_journals=False)) == {"code", "data"}
    answer({"code": "ann", "data": "ann"})
    files = {"README.md": "Hello", "data/weights": "1", "code/bot.py": "bot"}
    assert latest_programs() == {"ann": [files]}


@pytest.mark.parametrize("of_journals", [True, False])
@pytest.mark.parametrize(
    "names",
    [("Oak, Ann/1", "Pine, Bo/2"), ("aoak/1", "bpine/2"), ("a.zip", "b.zip"), ("1.eml", "2.eml")],
)
def test_an_unknown_download_beside_other_entries_is_asked_about(names, of_journals):
    put({"cy/1": ONE, "export.zip": zipped(dict.fromkeys(names, ONE))})
    assert set(questions(of_journals=of_journals)) == {name.partition("/")[0] for name in names}


def test_the_folders_of_a_program_are_not_taken_for_people():
    files = ("ann/mine.py", "ann/data/x", "ann/models/x", "bo/src/game/x", "bo/src/search/x")
    put(dict.fromkeys(files, ""))
    assert set(latest_programs()) == {"ann", "bo"}


def test_one_number_on_two_platforms_is_a_question():
    put({"ann_11_501_1.aces": ONE, "Bo_11_assignsubmission_file/1": ONE})
    assert ["Canvas and Moodle" in status for status in questions().values()] == [True, True]


@pytest.mark.parametrize(
    ("files", "players"),
    [
        ({"ann.aces": "solver", "bo.aces": "solver"}, {"ann", "bo"}),
        ({"1.classic.aces": "Cy", "cy-final.aces": "cy"}, {"cy"}),
        ({"CS1010 ann.aces": "", "CS1010 bo.aces": "", "CS1010 cy.aces": ""}, None),
    ],
)
def test_a_loose_file_whose_name_and_header_do_not_disagree(files, players):
    put({name: f"player: {player}\n" * bool(player) + ONE for name, player in files.items()})
    assert set(seeds_by_player(read())) == (players or {"cs1010-ann", "cs1010-bo", "cs1010-cy"})


@pytest.mark.parametrize(
    "files",
    [
        {"dan.aces": "player: cy\n" + ONE},
        {"1.aces": "player: solver\n" + ONE},
        {"all.aces": f"busyaces: 1\nplayer: a\n{ONE}busyaces: 1\nplayer: b\n{ONE}"},
        {"ann_1_104_won.aces": ONE, "bo_1_103_lost.aces": ONE},
        {"dan-1.aces": ONE, "dan-2.aces": TWO},
        {"Ann Oak - a.aces": ONE, "Ann Oak - b.aces": TWO},
    ],
)
def test_any_other_loose_file_is_a_question(files):
    put(files)
    assert set(questions()) == set(files)


@pytest.mark.parametrize(
    "sender",
    [
        "Fay Wu (AI, year 2) <FAY@example.org>",
        "fay@example.org <fay@example.org>",
        "fay@example.org (Fay)",
        "Wu, Fay [Staff] <fay@example.org>",
        "=?utf-8?q?Wu=2C_F=C3=A4y?=\n <fay@example.org>",
    ],
)
def test_an_address_is_one_person_however_it_is_written(sender):
    put({"1.eml": mail(ONE), "2.eml": f"From: {sender}\n\n{TWO}"})
    assert seeds_by_player(read()) == {"fay": ["1", "2"]}


@pytest.mark.parametrize(
    ("headers", "is_known"),
    [
        ("From: 'X' via Cup <cup@example.org>\nX-Original-Sender: {}@example.net", True),
        ("From: cup@example.org\nList-Id: <cup.example.org>\nReply-To: {}@example.net", True),
        ("From: {}@example.net\nList-Id: <cup.example.org>\nReply-To: cup@example.org", True),
        ("From: {} via Cup <cup@example.org>\nReply-To: cup@example.org", False),
        ("From: Forms <forms@example.org>\nReply-To: {}@example.net", False),
        ("From: office@example.org\nSubject: WG: Cup\n\nVon: {}@example.net\nAn: office", False),
        ("From: office@example.org\nSubject: Fwd: from {}", False),
    ],
)
def test_two_writers_behind_one_address_are_two_or_a_question(headers, is_known):
    put({f"{name}.eml": f"{headers.format(name)}\n\n{ONE}" for name in ("ann", "bo")})
    assert set(questions()) == (set() if is_known else {"ann.eml", "bo.eml"})
    answer({} if is_known else {"ann.eml": "ann", "bo.eml": "bo"})
    assert seeds_by_player(read()) == {"ann": ["1"], "bo": ["1"]}


def test_attached_e_mails_in_any_encoding_count_or_are_asked_about():
    def attached(sender, text):
        data = base64.encodebytes(bytes(mail(text, sender=sender))).decode()
        return f"--B\nContent-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n{data}\n"

    head = "From: bo@example.org\nContent-Type: multipart/mixed; boundary=B"
    parts = attached("bo@example.org", ONE) + attached("cy@example.org", TWO)
    put({"m.eml": f"{head}\n\n{parts}--B--"})
    assert questions() == {
        "forwarded.eml (2)": "question: 'bo@example.org' forwarded it from 'cy@example.org'"
    }
    answer({"(2)": "cy"})
    assert seeds_by_player(read()) == {"bo": ["1"], "cy": ["2"]}


@pytest.mark.parametrize(
    "message",
    [
        mail(f"{TWO}\nOn Monday the judge wrote:\n> seed: 1\n> d\n"),
        mail(f"{TWO}\nFrom: Judge <judge@example.org>\nSent: Monday\n\n{ONE}"),
        mail(f"<pre>{TWO}</pre><blockquote><pre>{ONE}</pre></blockquote>", subtype="html"),
        mail("Like so?\n> seed: 1\n> d\n", attached={"2.aces": TWO}),
    ],
)
def test_a_quoted_journal_is_a_question_and_the_senders_own_is_not(message):
    put({"m.eml": message})
    assert list(questions()) == ["quoted"]
    answer({"quoted": "-"})
    assert seeds_by_player(read()) == {"fay": ["2"]}
    answer({"quoted": "fay"})
    assert seeds_by_player(read()) == {"fay": ["1", "2"]}


def test_a_platforms_name_among_somebodys_own_files_moves_nothing_to_another():
    put({"ann/bot.py": "ann", "ann/Cup_bo_attempt_2030-01-09-09-00-00_bot.py": "not bo's"})
    put({"Cup_bo_attempt_2030-01-05-09-00-00_bot.py": "bo"})
    assert list(questions(of_journals=False)) == ["ann"]


@pytest.mark.parametrize("names", [("ann.aces", "bo.aces"), ("2041001.aces", "2041002.aces")])
def test_an_only_entry_whose_files_may_be_named_for_people_is_asked_about(names):
    put({f"export/{name}": ONE for name in names})
    assert set(questions()) == set(names)


@pytest.mark.parametrize(
    ("files", "of_journals"),
    [
        ("1.aces screenshots/a.png notes/n.pdf", True),
        ("code/bot.py report/r.pdf", False),
        ("attempt1/1.aces attempt2/1.aces", True),
        ("ann_v1/1.aces ann_v2/1.aces", True),
        ("seed-1001/1.aces seed-1002/1.aces", True),
    ],
)
def test_a_students_own_folders_are_no_class(files, of_journals):
    put({f"ann/{name}": ONE for name in files.split()})
    put({"bo/1.aces" if of_journals else "bo/bot.py": ONE})
    assert [each.player for each in read(of_journals=of_journals).entrants] == ["ann", "bo"]


@pytest.mark.parametrize(
    "folders", ["ann cy", "s1001 s1002", "v1001 v1002", "entry-1001 entry-1002", "al-try1 cy-try1"]
)
def test_folders_that_may_be_several_peoples_are_a_question(folders):
    put({f"class/{name}/1.txt": ONE for name in folders.split()} | {"bo/1.aces": ONE})
    assert list(questions()) == folders.split()


def test_a_folder_with_only_documents_may_be_another_persons():
    put({"class/ann/1.aces": ONE, "class/bo/moves.md": TWO, "cy/1.aces": ONE})
    assert list(questions()) == ["ann", "bo"]


@pytest.mark.parametrize(
    ("files", "asked"),
    [
        ("attempt1/1.aces attempt2/1.aces", []),
        ("1.aces Screenshots/a.png notes/n.pdf", []),
        ("1/1.aces 2/1.aces", ["1", "2"]),
        ("try1.eml try2.eml", ["try1.eml", "try2.eml"]),
    ],
)
def test_an_only_entry_is_one_persons_if_the_names_in_it_show_that(files, asked):
    put({f"ann/{name}": ONE for name in files.split()})
    assert list(questions()) == asked


def test_code_that_was_saved_as_text_is_named_without_either_suffix():
    put({"ann.py.txt": "input()", "bo.ng.ipynb": "{}"})
    assert [each.hand_ins[0].name for each in read(of_journals=False).entrants] == ["ann", "bo.ng"]


def test_an_only_entry_whose_code_was_saved_as_text_is_one_persons():
    put({"ann/bot.py.txt": "input()", "ann/helper.py.txt": "pass"})
    assert [each.hand_ins[0].name for each in read(of_journals=False).entrants] == ["ann"]


def test_a_private_folder_with_only_kept_standings_is_no_entrant():
    put({"ann.aces": ONE, "bo.aces": TWO, "cup.private/standings-1.csv": "rank,player"})
    assert [each.hand_ins[0].name for each in read().entrants] == ["ann", "bo"]


def test_an_initial_in_a_journals_name_is_no_suffix_of_code():
    put({"ann.c.txt": ONE, "ann.r.txt": TWO})
    assert [each.hand_ins[0].name for each in read().entrants] == ["ann.c", "ann.r"]
