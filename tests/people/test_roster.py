"""Each row of a class list is a person, is listed as skipped, or is a question."""

import csv
import io
import random

import pytest

from busyaces_client.people.names import Pseudonyms, is_invented
from busyaces_client.people.roster import read_roster

PSEUDONYMS = Pseudonyms(b"secret")
TABLE = 'Name,Player,Email\n"Lovelace, Ada",Ada,a@x.org\nBob Müller,bob-2,b@x.org\n'
SAVED = {
    "clean": TABLE.encode(),
    "a BOM and CRLF": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": TABLE.replace(",", "\t").encode("utf-16"),
    "Windows-1252 with semicolons": TABLE.replace(",", ";").encode("cp1252"),
    "Excel's sep line": ("sep=;\n" + TABLE.replace(",", ";")).encode(),
    "a title and empty rows": f"Players,,\n,,\n{TABLE},,\n\n".encode(),
    "joined twice": (TABLE + TABLE).encode(),
    "one column": b"Player\n ada \nBOB-2\nada\n",
    "one column under a title": b"Monday\n\nPlayers\nada\nbob-2\n",
    "starting in column B": b",player\n,ada\n,bob-2\n",
}


def accounts(data, column=None, **options):
    return [person.account for person in read_roster(data, column, **options).people]


def players(text, **options):
    return list(read_roster(text.encode(), **options).players(PSEUDONYMS).values())


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(data):
    assert accounts(data) == ["ada", "bob-2"]


def test_the_column_can_be_named_or_numbered():
    assert accounts(b"Ort;Spieler\nKiel;ada\n", "spieler") == ["ada"]
    assert accounts(b"Kiel;ada\nBonn;bob\n", "2") == ["ada", "bob"]
    assert accounts(b"Name,ID\nAl Fry,501\n", "2") == ["501"]
    assert accounts(b"aoak,Oak\nbpine,Pine,b@x.org\n", "1") == ["aoak", "bpine"]


@pytest.mark.parametrize(
    "text", ["ada\nbob", "username\n21cs10045\nbng", "Name\nAl\nBo", "Player\nAl Fry\nBo Ng"]
)
def test_names_and_numbers_are_not_public_unless_asked_for(text):
    assert [is_invented(player) for player in players(text)] == [True, True]


def test_people_s_own_names_stay_private_under_a_heading_that_is_given():
    roster = read_roster(b"Oppilas;Posti\nAl Fry;a@x.org\n", "Oppilas")
    assert [(p.name, p.id, p.account) for p in roster.people] == [("Al Fry", "a@x.org", None)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"player\nada\nBob Smith\n", "line 3: 'Bob Smith' is not a name"),
        (b"player\nada\n=cmd()\n", "line 3: '=cmd"),
        (b"Name,Group\nAl Fry,1\nAl Fry,2\n", "line 3: line 2 has the same name"),
        (b"Jo Smith\nAl Fry\nJo Smith\n", "line 3: line 1 has the same name"),
        (b"Name,Email\nAl Fry,f@x.org\nBea Ng,f@x.org\n", "line 2 has the same address"),
        (b"Name,Email\nAl Fry,f@x.org\nBea Fry,f@x.org\n", "line 2 has the same address"),
        (b"player,Email\nal,f@x.org\nfry,f@x.org\n", "with another player or team"),
        (b'player,note\nada,"hm\nbob,\ncy,\n', "is not closed"),
        (b"\xd0\xcf\x11\xe0...", "no workbook that can be read"),
        (b"ada,Kiel,1\nbob,Bonn,2\n", "line 1: .* may be headings or a person.*--column"),
        (b"aoak,Oak\nbpine,Pine,b@x.org\n", "line 1: 'aoak, Oak' may be headings"),
        (b"Sid,Lee\nAnn,Oak\n", "line 1: 'Sid, Lee' may be headings"),
        (b"Ann Lee,Student\nBo Ng,Student\n", "line 1: .* may be headings"),
        (b"Oppilas;Posti\nAl Fry;a@x.org\n", "line 1: .* may be headings"),
        (b"Oppilas\nAl Fry\nBo Ng\n", "line 1: 'Oppilas' may be headings"),
        (b"Class list\nAl Fry\nBo Ng\n", "line 1: 'Class list' may be headings"),
        (b"Student Full Name\nAl Fry\nBo Ng\n", "line 1: 'Student Full Name' may be headings"),
        (b"Student Full Name\nAnn Lee\nTest Student\n", "line 1: .* may be headings"),
        (b"Team Members\nAl Fry\nBo Ng\n", "line 1: 'Team Members' may be headings"),
        (b"Posti\na@x.org\nb@x.org\n", "line 1: 'Posti' may be headings"),
        (b"SID\n70001\n70002\n", "line 1: 'SID' may be headings"),
        (b"Ann; Bo; Cy\n", "line 1: .* may be headings"),
        (b"a@x.org; b@x.org; c@x.org\n", "line 1: .* has several addresses"),
        (b"Email\na@x.org b@x.org\n", "line 2: .* has several addresses"),
        (b"ada\nplayer\ncy\n", "line 2: 'player' may be headings or a person"),
        (b"player,group\nann,1\ntotal,2\n", "line 3: 'total' may be a total or a player"),
        (b"Name,ID\nAl,70001\nMean,70002\n", "line 3: 'Mean' may be a total or a player"),
        (b"Email\na@x.org\nbo.x.org\n", "line 3: 'bo.x.org' is no address or ID"),
        (b"player;email\nAl;a@b\nAL;a@c\n", "line 3: al is on line 2 too"),
        (b"player\n", "this has 0"),
        (b"", "this has 0"),
        pytest.param(b"player" + b"," * 16_384, "16,384 columns at most", id="wide"),
        (b"PK\3\4...", "save the sheet as CSV"),
    ],
)
def test_a_doubtful_roster_is_refused_with_the_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        read_roster(data)


def test_a_roster_may_fill_a_tournament_and_no_more():
    roster = b"player\n" + b"".join(b"p%d\n" % number for number in range(10_000))
    assert len(accounts(roster + b"p0\n")) == 10_000
    with pytest.raises(ValueError, match="line 10002: a tournament takes 10,000 entrants at most"):
        read_roster(roster + b"ada\n")


def test_a_roster_has_16_mib_at_most():
    roster = (b"player\nada\n" + (b" " * 100_000 + b"\n") * 200)[: 16 * 2**20]
    assert accounts(roster) == ["ada"]
    with pytest.raises(ValueError, match="larger than 16 MiB"):
        read_roster(roster + b" ")


# The file, its people's lines with their IDs or else their names, and the lines that are skipped.
EXPORTS = {
    "Canvas": (
        "Student,ID,SIS Login ID,Section,Quiz (7)\n,,,,Muted\n  Points Possible,,,,10\n"
        '"Fry, Al",81,a.fry,B,\n"Орлова, Яна",82,yorlova,B,\n"Student, Test",90,9c1d,B,\n',
        {4: "81", 5: "82"},
        [2, 3, 6],
    ),
    "Canvas with names in two columns": (
        "LastName,FirstName,ID\n  Points Possible,,\nFry,Al,81\nStudent,Test,90\n",
        {3: "81"},
        [2, 4],
    ),
    "Moodle": (
        "First name;Last name;ID number;Email address\nAl;Fry;1001;a@x.org\nAl;Fry;1002;b@x.org\n"
        "Éva;Ng;;\n;;;\nTotal;3;;\n",
        {2: "1001", 3: "1002", 4: "Éva Ng"},
        [6],
    ),
    "Blackboard": (
        '"Last Name"\t"First Name"\t"Username"\n"Fry"\t"Al"\t"afry"\n'
        '"Oak_PreviewUser"\t"Jo"\t"joak_previewuser"\n',
        {2: "afry"},
        [3],
    ),
    "Google Forms": (
        "Timestamp,Email Address,Your name\n1,a@x.org,Al Fry\n2,m@x.org,王明\n3,A@x.org,al\n",
        {2: "a@x.org", 3: "m@x.org"},
        [4],
    ),
    "Microsoft Forms": (
        "ID,Start time,Completion time,Email,Name\n1,9,9,a@x.org,Al Fry\n2,9,9,a@x.org,Al Fry\n"
        "3,9,9,anonymous,Bo Ng\n4,9,9,anonymous,Cy Li\n",
        {2: "a@x.org", 4: "Bo Ng", 5: "Cy Li"},
        [3],
    ),
    "Classroom": (
        "identifier,github_username,github_id,name\nx1,al-fry,7,Al\nx3,,,\n",
        {2: "7", 3: "x3"},
        [],
    ),
    "a list of teams": ("Team\nRed\nBlue\n", {2: "Red", 3: "Blue"}, []),
    "Sid first": ("Sid\nAnn\nBob\n", {1: "Sid", 2: "Ann", 3: "Bob"}, []),
    "Sid second": ("Ann Lee\nSid\nBob Wu\n", {1: "Ann Lee", 2: "Sid", 3: "Bob Wu"}, []),
    "Sid with an address": ("Sid,s@x.org\nAnn,a@x.org\n", {1: "s@x.org", 2: "a@x.org"}, []),
    "SID as a heading": ("Name,SID\nSid,70001\n", {2: "70001"}, []),
    "a player called total": ("player\ntotal\nbob\n", {2: "total", 3: "bob"}, []),
    "a total in a later column": (
        "Group,Surname,First name\nred,Fry,Al\n,1,Total\n",
        {2: "Fry Al"},
        [3],
    ),
    "pasted from a chat": (
        "```csv\nName,ID\nAl Fry,NaN\nBo Ng,NaN\n```\n",
        {3: "Al Fry", 4: "Bo Ng"},
        [1, 5],
    ),
    "IDs that were rounded": ("Name,ID\nAl,2E+11\nBo,2E+11\n", {2: "Al", 3: "Bo"}, []),
    "a tutor's address": ("Name,Tutor\nAl,t@x.org\nBo,t@x.org\n", {2: "Al", 3: "Bo"}, []),
    "a typed list": ("# Monday\nFry, Al\nNg, Bea\n", {2: "Fry Al", 3: "Ng Bea"}, [1]),
    "a list of addresses": (
        "Al <a@x.org>\nb@x.org\nCy\n",
        {1: "a@x.org", 2: "b@x.org", 3: "Cy"},
        [],
    ),
    "a title and a footer": (
        "Course:,AI\nName,Email\nAl Fry,a@x.org\nExported on 2030-01-02\n",
        {3: "a@x.org"},
        [1, 4],
    ),
}


@pytest.mark.parametrize(("text", "people", "skipped"), EXPORTS.values(), ids=EXPORTS)
def test_an_export_gives_its_people_and_lists_the_other_rows(text, people, skipped):
    roster = read_roster(text.encode())
    assert {p.line: p.id or p.name or p.account for p in roster.people} == people
    assert [line for line, _ in roster.skipped] == skipped


@pytest.mark.parametrize(
    ("heading", "cell", "wanted"),
    [
        ("OrgDefinedId", "#0071", "71"),
        ("Username", "#AFry", "afry"),
        ("Student ID", '"=""0071"""', "0071"),
        ("Student ID", "71.0", "0071"),
        ("Student ID", "20.410.017", "20410017"),
        ("Student ID", "2.0410017E+07", "20410017"),
        ("Student ID", "７１", "71"),  # noqa: RUF001
        ("Identifier", "Participant 11", "11"),
        ("Identifier", "Teilnehmer/in11", "11"),
        ("Email", "Al@X.org", "al@x.org"),
    ],
)
def test_an_id_is_found_however_it_is_wrapped(heading, cell, wanted):
    roster = read_roster(f"Name,{heading}\nBo Ng,\nAl Fry,{cell}\n".encode())
    assert [person.line for person in roster.match(wanted)] == [3]
    assert roster.match("Al Fry") == roster.match("") == roster.match("0") == []
    assert [person.line for person in roster.named("fry, al")] == [3]


def test_an_id_that_two_people_have_finds_both_and_gives_them_other_pseudonyms():
    roster = read_roster(b"Student,ID,SIS User ID\nAl,81,82\nBo,82,81\n")
    assert len(roster.match("81")) == len(set(roster.players(PSEUDONYMS).values())) == 2


def test_a_pseudonym_outlasts_sorting_a_spreadsheet_and_a_new_assignment():
    al, bo = players("Name,ID,Email\nAl Fry,0071,a@x.org\nBo Ng,0072,b@x.org")
    assert players("Email,ID,Name\nb@y.org,72,Bo Oak\na@x.org,71,Al Fry") == [bo, al]
    assert al == PSEUDONYMS.name_for("71")
    week = "Identifier,Full name,Email address\nParticipant {},Al Fry,a@x.org"
    assert players(week.format(11)) == players(week.format(48))


def test_a_team_is_one_entrant_and_a_blank_cell_plays_alone():
    text = "Name,Group\nAl,Red\nBo,\nCy,red\nDi,Blue\nEd,\n"
    al, bo, cy, di, ed = players(text, team="group")
    assert (al, len({al, bo, di, ed}), is_invented(al)) == (cy, 4, True)
    assert players(text, team="group", column="group")[2:4] == ["red", "blue"]
    assert players("Name,Group,player\nAl,Red,\nCy,Red,r\n", team="2") == ["r", "r"]
    for rows, cause in (("Al,1,a\nBo,1,b", "is both a and b"), ("Al,1,a\nBo,2,a", "line 2 too")):
        with pytest.raises(ValueError, match=cause):
            players(f"Name,Group,player\n{rows}", team="group")


def test_the_program_s_own_files_keep_each_player_and_give_no_token_away():
    token = "k" + "0" * 32
    text = f"player,token,existing,Name,Sent\nred,{token},no,Al,{token}\nred,{token},no,Bo,\n"
    roster = read_roster(f"{text}total,{token},no,,\n".encode())
    assert [person.account for person in roster.people] == ["red", "red", "total"]
    assert roster.columns == ["Name", "Sent"]
    assert token not in str(roster.people)
    entrants = (
        "player,name,id,source,program,status\nred,Al,81,a,,earlier\nred,Alf,81,b,,played\n"
        "red,Bo,82,c,,played\n-,Al,81,d,,left out\ncy,cy.py,,cy.py,,played\n"
    )
    roster = read_roster(entrants.encode())
    assert [(p.id, p.account) for p in roster.people] == [("81", "red"), ("82", "red"), ("", "cy")]
    assert roster.match("CY") == roster.people[2:]


def test_no_row_of_any_table_goes_unaccounted_for():
    words = ["Sid", "Ann Lee", "Name", "ID", "Total", "a@x.org", "b@x.org", "071", "player", ""]
    chance, read = random.Random(1), 0
    for _ in range(400):
        width = chance.randint(1, 3)
        rows = [chance.choices(words, k=width) for _ in range(chance.randint(1, 5))]
        csv.writer(text := io.StringIO()).writerows(rows)
        try:
            roster = read_roster(text.getvalue().encode())
        except ValueError as question:
            assert str(question).startswith(("line ", "a roster has 1 to"))  # noqa: PT017
            continue
        read += 1
        lines = [p.line for p in roster.people] + [line for line, _ in roster.skipped]
        filled = [line for line, row in enumerate(rows, 1) if any(row)]
        assert sorted(lines) == [line for line in filled if line != roster.heading_line]
        assert len(set(roster.players(PSEUDONYMS).values())) == len(roster.people)
    assert read > 100
