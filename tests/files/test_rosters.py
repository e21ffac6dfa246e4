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


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_a_roster_reads_the_same_however_it_was_saved(data):
    assert read_roster(data) == ["ada", "bob-2"]


def test_the_column_can_be_named_or_numbered():
    assert read_roster(b"Ort;Spieler\nKiel;ada\n", "spieler") == ["ada"]
    assert read_roster(b"Kiel;ada\nBonn;bob\n", "2") == ["ada", "bob"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"player\nada\nBob Smith\n", "line 3: 'Bob Smith' is not a name"),
        (b"player,email\nada,a@x\n,b@x\n", "line 3: '' is not a name"),
        (b"player\n=cmd()\n", "line 2: '=cmd"),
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
    assert len(read_roster(roster + b"p0\n")) == 10_000
    with pytest.raises(ValueError, match="line 10002: a tournament takes 10,000 entrants at most"):
        read_roster(roster + b"ada\n")


def test_a_roster_has_16_mib_at_most():
    roster = (b"ada\n" + (b" " * 100_000 + b"\n") * 200)[: 16 * 2**20]
    assert read_roster(roster) == ["ada"]
    with pytest.raises(ValueError, match="16 MiB at most"):
        read_roster(roster + b" ")
