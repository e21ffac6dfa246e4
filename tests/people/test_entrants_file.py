"""What a teacher writes in entrants.csv, and what a roster adds to it."""

import os
import shutil
import unicodedata
from pathlib import Path

import pytest

from busyaces_client.people.roster import read_roster
from busyaces_client.results.folder import FolderError
from tests.files.packing import mail
from tests.people.downloads import answer, on_seed, put, questions, read, rows, seeds_by_player

ONE, TWO = on_seed(1), on_seed(2)
FILE = Path("out.private/entrants.csv")
ROSTER = b"Name,ID,player\nAnn Oak,101,ao\nBo Pine,102,bp\nCy Elm,103,ce\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def statuses():
    return sorted((row.player, row.status) for row in rows())


def test_edits_outlive_other_paths_a_moved_inbox_and_new_hand_ins():
    put({"ann/1": ONE, "1.aces": ONE, "m.eml": mail(ONE)})
    questions()
    answer({"1.aces": "dan", "ann": "team", "m.eml": "team"})
    put({"bo/1": ONE}, "late")
    assert list(seeds_by_player(read("late"))) == ["bo"]
    assert [status for _, status in statuses()] == ["", *["not in this run"] * 3]
    put({"n.eml": mail(TWO), "team/1": ONE})
    os.mkdir("moved")
    shutil.move("inbox", "moved")
    expected = {"dan": ["1"], "team": ["1", "1", "2"], "team-2": ["1"]}
    assert seeds_by_player(read("moved/inbox")) == expected
    assert len(rows()) == 6


def test_another_persons_e_mail_under_an_old_name_is_not_the_first_ones():
    put({"m.eml": mail(ONE)})
    read()
    put({"m.eml": mail(TWO, sender="Bo <bo@example.org>")})
    assert seeds_by_player(read()) == {"bo": ["2"]}
    assert statuses() == [("bo", ""), ("fay", "not in this run")]


def test_a_player_that_is_blanked_stays_a_question_until_it_is_answered():
    put({"ann/1": ONE})
    read()
    answer({"ann": ""})
    assert questions() == questions() == {"ann": "question: its player is blank"}


def test_a_spreadsheet_may_reorder_columns_add_one_and_round_the_ids():
    files = [f"Cup_{id}_attempt_2030-01-05-09-01-00_1" for id in ("0071", "123456789012345")]
    put(dict.fromkeys(files, ONE))
    read()
    lines = [
        "Source;ID;Player;name;Seen",
        f"inbox/{files[0]};71;Ann;71;=yes",
        f"inbox/{files[1]};1,23457E+14;bo;Bø;",
    ]
    FILE.write_text("\r\n".join(lines), encoding="utf-16")
    assert list(seeds_by_player(read())) == ["ann", "bo"]
    assert [(row.id, row.name, row.notes["Seen"]) for row in rows()] == [
        ("0071", "71", "=yes"),
        ("123456789012345", "Bø", ""),
    ]
    assert ",'=yes\n" in FILE.read_text()


def test_an_edit_survives_a_program_that_saves_accents_apart():
    put({"José/1": ONE})
    read()
    FILE.write_text(unicodedata.normalize("NFD", FILE.read_text().replace("jose,", "pepe,")))
    assert list(seeds_by_player(read())) == ["pepe"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("player,name,id\nAnn Oak,ann,\n", "line 2: 'Ann Oak' is not a name"),
        ("who,name,id\n", "must name the columns"),
        ("player,name,id\nann,Oak,Ann,1\n", "line 2 has more cells"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_as_it_is(text, cause):
    put({"ann/1": ONE})
    put({FILE.name: text}, FILE.parent)
    with pytest.raises(FolderError, match=cause):
        read()
    assert FILE.read_text() == text


def test_the_renames_and_merges_of_release_1_1_0_hold():
    put({"oakann_101_501_1": ONE, "Cup_bo_attempt_2030-01-05-09-01-00_1": TWO, "m.eml": mail(ONE)})
    old = "player,name,id\nus,oakann,101\nus,bo,\nwu,Fay,fay@example.org\nzed,Zed,\n"
    put({"entrants.csv": old}, "out")
    assert seeds_by_player(read()) == {"us": ["1", "2"], "wu": ["1"]}
    assert statuses() == [("us", ""), ("us", ""), ("wu", ""), ("zed", "not in this run")]


def test_a_roster_replaces_only_the_players_that_nobody_typed():
    put({"oakann_101_501_1": ONE, "pinebo_102_502_1": TWO})
    read()
    answer({"502_1": "bobby"})
    roster = read_roster(ROSTER)
    assert seeds_by_player(read(roster=roster)) == {"ao": ["1"], "bobby": ["2"]}
    assert statuses() == [("ao", ""), ("bobby", ""), ("ce", "nothing handed in")]
    answer({"Cy Elm": "cyril"})
    put({"elmcy_103_503_1": ONE})
    read(roster=roster)
    assert statuses() == [("ao", ""), ("bobby", ""), ("cyril", "")]


def test_whoever_is_not_on_the_roster_is_asked_about_once():
    put({"oakann_101_501_1": ONE, "m.eml": mail(TWO, sender="Bo Pine <bo@example.org>")})
    read()
    roster = read_roster(ROSTER)
    assert questions(roster=roster) == {
        "m.eml": "question: the roster has no 'bo@example.org', but that name is on line 3"
    }
    answer({"m.eml": "bo"})
    assert seeds_by_player(read(roster=roster)) == {"ao": ["1"], "bo": ["2"]}
    answer({"m.eml": "bp"})
    read(roster=roster)
    assert [player for player, status in statuses() if status == "nothing handed in"] == ["ce"]


def test_whole_names_match_only_where_the_roster_has_no_id_of_the_download():
    date = "Oct 5, 2030 901 AM"
    put({f"7{n}-7 - {name} - {date}/1": ONE for n, name in enumerate(["Ann Oak", *["Cy Elm"] * 2])})
    roster = read_roster(ROSTER)
    assert set(questions(roster=roster)) == {f"7{n}-7 - Cy Elm - {date}" for n in (1, 2)}
    assert ("ao", "") in statuses()


def test_a_name_does_not_overrule_a_number_where_the_roster_has_the_downloads_numbers():
    put({f"{sender}_assignsubmission_file/1": ONE for sender in ("Ann Oak_11", "Bo Pine_19")})
    worksheet = b"Identifier,Full name\nParticipant 11,Ann Oak\nParticipant 12,Bo Pine\n"
    assert list(questions(roster=read_roster(worksheet)).values()) == [
        "question: the roster has no '19', but that name is on line 3"
    ]


def test_an_earlier_weeks_file_is_a_roster():
    put({"oakann_101_501_1": ONE, "pinebo_102_502_1": TWO, "Cy Elm/1": ONE})
    read()
    answer({"501_1": "ao", "502_1": "bp", "Cy Elm": "ce"})
    roster = read_roster(FILE.read_bytes())
    shutil.rmtree(FILE.parent)
    put({"oakann_101_601_1": TWO, "Cy Elm/1": ONE}, "week2")
    assert seeds_by_player(read("week2", roster=roster)) == {"ao": ["2"], "ce": ["1"]}
    assert ("bp", "nothing handed in") in statuses()


def test_a_platforms_own_number_is_not_taken_for_a_student_number():
    senders = ("Ann Oak_102", "Group 1_103")
    put({f"{sender}_assignsubmission_file/1": ONE for sender in senders})
    assert list(questions(roster=read_roster(ROSTER))) == ["Group 1_103_assignsubmission_file"]
    assert [row.player for row in rows() if row.name == "Ann Oak"] == ["ao"]


@pytest.mark.parametrize("ending", ["", "_7{}_assignsubmission_file"])
def test_two_senders_whose_names_are_like_one_on_the_roster_are_not_merged(ending):
    senders = [name + ending.format(n) for n, name in enumerate(["Ann Oak", "Oak Ann"])]
    put({f"{sender}/1": ONE for sender in senders})
    assert set(questions(roster=read_roster(ROSTER))) == set(senders)


def test_a_user_name_that_the_roster_lacks_is_not_matched_by_name():
    start = "Cup_aoak2_attempt_2030-01-05-09-01-00"
    put({f"{start}.txt": "Name: Ann Oak (aoak2)\n", f"{start}_1": ONE})
    assert list(questions(roster=read_roster(ROSTER))) == [f"{start}_1"]
