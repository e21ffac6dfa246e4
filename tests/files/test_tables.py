"""Text and tables, however they were saved."""

import gzip
import subprocess
import sys

import pytest

from busyaces.text import cell, decode
from busyaces_client.files.tables import notes_on, read_table
from busyaces_client.people.roster import read_roster
from busyaces_client.people.token_file import Entry, Tokens, open_tokens
from tests.files.packing import tarred, zipped

POLISH = "Name;Email\r\nŁukasz Wąs;a@example.org\r\nMałgorzata Żółć;b@example.org\r\n"


def names(data, **options):
    return [person.cells["Name"] for person in read_roster(data, **options).people]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "text", ["", "d", "é", "王", "x+ADw-y@x.org", "# coding: cp1251\né", "<meta charset=utf-16>."]
)
def test_the_shortest_text_in_unicode_is_read_as_it_is(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_the_only_accent_may_be_at_the_end_of_a_long_file():
    assert decode(b"ada\n" * 100_000 + "Zoë".encode()).endswith("Zoë")


def test_control_characters_are_text_but_a_binary_file_is_no_table():
    assert decode(b"d \x1b\r\n\x1a") == "d \x1b\n"
    with pytest.raises(ValueError, match="this is not text"):
        read_table(bytes(range(256)))


def test_a_table_that_is_not_in_unicode_is_reported_and_can_be_overruled():
    data = POLISH.encode("cp1250")
    assert names(data) == ["Łukasz Wąs", "Małgorzata Żółć"]
    assert "as windows-1250" in notes_on(read_table(data))[0]
    assert names(data, encoding="latin-1")[0] == "£ukasz W¹s"
    assert names(POLISH.encode(), encoding="latin-1")[0] == "Łukasz Wąs"
    assert notes_on(read_table(POLISH.encode())) == []
    with pytest.raises(ValueError, match="not all in utf-8"):
        names(data, encoding="utf-8")


def test_a_command_names_the_encoding_and_takes_another(cli, tmp_path):
    (tmp_path / "s.csv").write_bytes("seed;note\n1;żółć\n".encode("cp1250"))
    done = cli("deal", "@s.csv", "--encoding", "latin2")
    assert (done.returncode, "Read the table as iso8859-2" in done.stderr) == (0, True)
    assert "zip is not an encoding" in cli("deal", "@s.csv", "--encoding", "zip").stderr


@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        *(("", "cp1250"), ("", "utf-8"), ("", "utf-16-le")),
        *(("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-be")),
    ],
)
@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r")])
def test_a_table_tells_how_to_write_it_back(bom, encoding, separator, end):
    data = (bom + POLISH.replace(";", separator).replace("\r\n", end)).encode(encoding)
    table = read_table(data)
    saved = table.saved_as
    lines = (saved.separator.join(cells) + saved.line_end for _, cells in table.rows())
    assert (saved.separator, saved.encode("".join(lines))) == (separator, data)


def test_a_joiner_stays_in_a_name_and_what_acts_on_a_terminal_does_not():
    name = "علی\u200cقلی"
    assert names(f"Name,Email\n{name},a@example.org\n".encode()) == [name]
    assert cell(f"{name}\x1b\u202e") == name + r"\x1b\u202e"


def test_a_file_of_tokens_opens_whatever_its_cells_hold(tmp_path):
    cells = {"a;b;c;d;e": "1;2;3;4;5"}
    Tokens(list(cells), [Entry("ada", "k1", "no", cells)]).save(tmp_path / "tokens.csv")
    (entry,) = open_tokens(tmp_path / "tokens.csv").entries
    assert (entry.token, entry.cells) == ("k1", {"a;b;c;d;e": "1;2;3;4;5"})


@pytest.mark.parametrize(
    "data",
    [
        zipped({"form.csv": POLISH, "__MACOSX/._form.csv": "x"}),
        gzip.compress(POLISH.encode()),
    ],
    ids=["zip", "gzip"],
)
def test_a_table_may_be_packed(data):
    assert names(data) == ["Łukasz Wąs", "Małgorzata Żółć"]


def test_a_packed_table_is_alone_and_within_the_limit():
    with pytest.raises(ValueError, match="the archive has 2 files"):
        read_table(tarred({"a.csv": "a", "b.csv": "b"}))
    with pytest.raises(ValueError, match="past the limit of 1 MiB"):
        read_table(zipped({"a.csv": "\n".join(map(str, range(200_000)))}), most_bytes=2**20)


def test_help_and_the_server_load_no_library_for_tables():
    script = (
        "import sys, busyaces.app, busyaces_client.cli as cli\n"
        "sys.argv[1:] = ['--help']\n"
        "try: cli.main()\n"
        "finally: print({'chardet', 'clevercsv', 'python_calamine'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "set()")
