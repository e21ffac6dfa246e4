import pytest

from busyaces_client.files.rosters import read_roster

TABLE = 'Name,Player,Email\n"Lovelace, Ada",Ada,a@x.org\nBob Müller,bob-2,b@x.org\n'
SAVED = {
    "clean": TABLE.encode(),
    "a BOM and CRLF": TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 with tabs": TABLE.replace(",", "\t").encode("utf-16"),
    "Windows-1252 with semicolons": TABLE.replace(",", ";").encode("cp1252"),
    "Excel's sep line": ("sep=;\n" + TABLE.replace(",", ";")).encode(),
    "a title and empty rows": f"Players,,\n,,\n{TABLE},,\n\n".encode(),
    "joined twice": (TABLE + TABLE).encode(),
    "a bare list": b"ada\nbob-2",
    "one column, headed": b"Name\n ada \nBOB-2\nada\n",
    "starting in column B": b",User name\n,ada\n,bob-2\n",
}


def accounts(data, column=None):
    return [person.account for person in read_roster(data, column).people]


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(data):
    assert accounts(data) == ["ada", "bob-2"]


def test_the_column_can_be_named_or_numbered():
    assert accounts(b"Ort;Spieler\nKiel;ada\n", "spieler") == ["ada"]
    assert accounts(b"Kiel;ada\nBonn;bob\n", "2") == ["ada", "bob"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"player\nada\nBob Smith\n", "line 3: 'Bob Smith' is not a name"),
        (b"player\nada\n=cmd()\n", "line 3: '=cmd"),
        (b"Name,Group\nAl Fry,1\nAl Fry,2\n", "line 3: line 2 has the same name"),
        (b"Name,Email\nAl Fry,f@x.org\nBea Ng,f@x.org\n", "line 2 has the same address"),
        (b'player,note\nada,"hm\nbob,\ncy,\n', "is not closed"),
        (b"\xd0\xcf\x11\xe0...", "no workbook that can be read"),
        (b"ada,Kiel\nbob,Bonn\n", "give --column"),
        (b"ada\nbot\ncy\n", "line 2: 'bot' may be a heading or a player"),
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
    roster = (b"ada\n" + (b" " * 100_000 + b"\n") * 200)[: 16 * 2**20]
    assert accounts(roster) == ["ada"]
    with pytest.raises(ValueError, match="larger than 16 MiB"):
        read_roster(roster + b" ")


# The file, its people's lines with their account names or initials, and the lines that are skipped.
EXPORTS = {
    "Canvas": (
        "Student,ID,SIS Login ID,Section,Quiz (7)\n,,,,Muted\n  Points Possible,,,,10\n"
        '"Fry, Al",81,a.fry,B,\n"Орлова, Яна",82,yorlova,B,\n"Student, Test",90,9c1d,B,\n',
        {4: "fa", 5: "оя"},
        [2, 3, 6],
    ),
    "Moodle": (
        "First name;Last name;ID number;Email address\nAl;Fry;1001;a@x.org\nAl;Fry;1002;b@x.org\n"
        "Éva;Ng;;\n;;;\nTotal;3;;\n",
        {2: "af", 3: "af", 4: "en"},
        [6],
    ),
    "Forms": (
        "Timestamp,Email Address,Your name\n1,a@x.org,Al Fry\n2,m@x.org,王明\n3,A@x.org,al\n",
        {2: "af", 3: "王"},
        [4],
    ),
    "Classroom": (
        "identifier,github_username,github_id,name\nx1,al-fry,7,Al\nx2,beang,8,Bea\nx3,,,\n",
        {2: "al-fry", 3: "beang", 4: ""},
        [],
    ),
    "a total under account names": (
        "player\nada\ntotal\nbob\nTotal\n",
        {2: "ada", 3: "total", 4: "bob"},
        [5],
    ),
    "a total in a later column": (
        "Group,Surname,First name\nred,Fry,Al\nall,1,Total\n",
        {2: "fa"},
        [3],
    ),
    "pasted from a chat": (
        "```csv\nName,ID\nAl Fry,NaN\nBo Ng,NaN\n```\n",
        {3: "af", 4: "bn"},
        [1, 5],
    ),
    "first names beside surnames": ("Name,Surname\nAl,Fry\nBea,Ng\n", {2: "af", 3: "bn"}, []),
    "a typed list": ("# Monday\nFry, Al\nNg, Bea\n", {2: "fa", 3: "nb"}, [1]),
    "a list of addresses": ("a@x.org\nb@x.org\n", {1: "", 2: ""}, []),
    "unknown headings": ("Oppilas;Posti\nAl Fry;a@x.org\n", {2: ""}, []),
    "a title and a footer": (
        "Course:,AI\nName,Email\nAl Fry,a@x.org\nExported on 2030-01-02\n",
        {3: "af"},
        [1, 4],
    ),
}


@pytest.mark.parametrize(("text", "people", "skipped"), EXPORTS.values(), ids=EXPORTS)
def test_an_export_gives_its_people_and_lists_the_other_rows(text, people, skipped):
    roster = read_roster(text.encode())
    assert {p.line: p.account or p.identity.initials for p in roster.people} == people
    assert [line for line, _ in roster.skipped] == skipped


@pytest.mark.parametrize("text", ["username\n70001\n70002", "s1234567\ns1234568", "ID\n501\n502"])
def test_student_numbers_are_account_names_only_if_asked_for(text):
    assert accounts(text.encode()) == [None, None]


def test_asking_for_student_numbers_brings_a_warning():
    roster = read_roster(b"Name,ID\nAl Fry,501\n", "id")
    assert roster.people[0].account == "501"
    assert "looks like student numbers" in roster.notes[0]


@pytest.mark.parametrize("headings", [b"Username,Student ID", b"Login,ID"])
def test_a_column_that_repeats_the_student_numbers_is_not_taken(headings):
    assert accounts(headings + b"\n21cs10045,21CS10045\nab12cd,ab12cd\n") == [None, None]


def test_names_that_are_mostly_digits_are_taken_with_a_warning():
    roster = read_roster(b"21CS10045\n21CS10046\n")
    assert [person.account for person in roster.people] == ["21cs10045", "21cs10046"]
    assert "looks like student numbers" in roster.notes[0]
    assert read_roster(b"ann2005\nbob\n").notes == []


@pytest.mark.parametrize("name", ["mean", "total"])
def test_a_player_is_no_summary_unless_the_figures_add_up(name):
    assert accounts(f"player,group\nann,1\n{name},2\n".encode()) == ["ann", name]
    figure = {"mean": 2, "total": 4}[name]
    assert accounts(f"player,marks\nann,1\nbob,3\n{name},{figure}\n".encode()) == ["ann", "bob"]
