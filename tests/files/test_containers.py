"""Journals inside archives and e-mails."""

import struct
import tracemalloc
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from busyaces import Journal
from busyaces_client.files.archives import Allowance
from busyaces_client.files.containers import journals_within
from busyaces_client.files.journals import verdict_on
from tests.files.packing import SHORT, mail, zipped

MOVES = "d w-11 d d"


def read(name, data, **options):
    """Each file's name, with a journal's moves or the error."""
    return [
        (f.file, " ".join(f.journal.moves) if isinstance(f.journal, Journal) else str(f.journal))
        for f in journals_within(name, bytes(data), Allowance(), **options)
    ]


def patched(archive, offset, form, value):
    """With a field of the first entry in the archive's directory changed."""
    data = bytearray(archive)
    struct.pack_into(form, data, data.index(b"PK\1\2") + offset, value)
    return bytes(data)


def test_every_file_of_an_archive_is_read_or_named():
    files = {
        "../2.sol": SHORT.encode("utf-16"),
        "__MACOSX/._2.sol": b"\0\5",
        "bot.py": "seed: int\nprint(seed)\n",
        "essay.docx": zipped({"[Content_Types].xml": ""}),
        "more\\inner.zip": zipped({"moves": MOVES, "m.eml": bytes(mail(SHORT))}),
        "x.7z": b"7z\xbc\xaf",
    }
    assert read("a.zip", zipped(files)) == [
        ("a.zip/2.sol", MOVES),
        ("a.zip/bot.py", "it is not a journal"),
        ("a.zip/essay.docx", "this is a formatted document: save it as plain text"),
        ("a.zip/more/inner.zip/m.eml", MOVES),
        ("a.zip/more/inner.zip/moves", MOVES),
        ("a.zip/x.7z", "only zip and tar archives are read: unpack this one"),
    ]


def test_a_name_in_utf8_is_read_though_the_archive_does_not_say_so():
    assert read("a", patched(zipped({"Zoë": SHORT}), 8, "<H", 0))[0][0] == "a/Zoë"


@pytest.mark.parametrize(
    ("offset", "form", "value", "cause"),
    [
        (8, "<H", 1, "it is encrypted"),
        (10, "<H", zipfile.ZIP_BZIP2, "it is packed by an unusual method"),
        (16, "<I", 0, "it is damaged"),
        (24, "<I", 2**31, "it unpacks past the limit of 100 MiB"),
        (24, "<I", 2**21, "it unpacks to over 500 times its size"),
    ],
)
def test_a_file_that_cannot_be_unpacked_does_not_stop_the_others(offset, form, value, cause):
    bad, good = read("a", patched(zipped({"1": SHORT, "2": SHORT}), offset, form, value))
    assert (bad[1][: len(cause)], good) == (cause, ("a/2", MOVES))


def test_a_bomb_that_hides_its_size_takes_no_memory():
    bomb = patched(zipped({"1.aces": bytes(30_000_000)}), 24, "<I", 100)
    tracemalloc.start()
    found = read("a", bomb)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert ("damaged" in found[0][1], peak < 2_000_000) == (True, True)


def test_one_archive_cannot_use_up_the_limits_of_those_beside_it():
    large = patched(
        zipped({"1": bytes(2**18), "2": SHORT}, zipfile.ZIP_STORED), 24, "<I", 100 * 2**20
    )
    many = zipped(dict.fromkeys(map(str, range(10_001)), ""), zipfile.ZIP_STORED)
    assert read("a", zipped({"large": large, "many": many, "z": SHORT})) == [
        ("a/large", "it unpacks past the limit of 100 MiB"),
        ("a/many", "it goes past the limit of 10,000 packed files"),
        ("a/z", MOVES),
    ]


def test_files_that_share_their_bytes_are_refused():
    assert "overlap" in read("a", patched(zipped({"1": SHORT}), 20, "<I", 10**6))[0][1]


@pytest.mark.parametrize("wrap", [lambda x: zipped({"x": x}), lambda x: mail(attached={"x": x})])
def test_nesting_has_a_limit(wrap):
    nested = SHORT
    for _ in range(5):
        nested = wrap(nested)
    assert read("a", nested)[0][1] == MOVES
    assert read("a", wrap(nested))[0][1] == "archives and e-mails can be nested 5 deep at most"


@pytest.mark.parametrize(
    "message",
    [
        mail(SHORT, cte="base64"),
        mail(SHORT, charset="utf-16", cte="base64"),
        mail(
            f"Grüße!\n\n{SHORT}\nTschüß,\nFay\n-- \n1-2\n",
            charset="latin-1",
            cte="quoted-printable",
        ),
        mail("See below.\n\nOn Monday, Fay wrote:\n> seed: 1\n> 1. d 2. w-11\n> 3. d d\n> Bye"),
        mail(
            f"Seed: 1\nMy moves: {MOVES}\nScore: 1\n\nOn Monday you wrote:\n> seed: 2\n> Good luck"
        ),
        mail(f"Hi,\n\n{MOVES}\n"),
        mail(
            "<html><head><style>p {a: b}</style></head><p>Hi</p><div>seed:\n&nbsp;1<br>d "
            "<b>w</b>&#45;11</div><ol><li>d<li>d</ol><!-- d --><p>Bye",
            subtype="html",
        ),
    ],
)
def test_a_journal_in_the_text_of_an_e_mail(message):
    assert read("m", message) == [("m", MOVES)]


def test_a_forwarded_e_mail_is_read_as_a_file():
    message = mail(attached={"earlier": mail(SHORT, sender="bo@example.org")})
    assert read("m", message) == [("m/earlier.eml", MOVES)]


def test_a_text_that_is_sent_in_two_forms_counts_once_beside_the_attachments():
    message = mail(SHORT + "\nAnd the other:\nseed: 2\nd\n")
    message.add_alternative(f"<pre>{SHORT}</pre>", subtype="html")
    message.add_attachment(SHORT, filename="решение.txt")
    assert read("m", message) == [("m", MOVES), ("m", "d"), ("m/решение.txt", MOVES)]


@pytest.mark.parametrize("moves", ["d\nw11\n\nBye", "d\nand then\nw-11"])
def test_a_slip_in_the_text_is_an_error_and_does_not_cut_the_journal_short(moves):
    (found,) = journals_within("m.eml", bytes(mail(f"Hi!\nseed: 1\n{moves}")), Allowance())
    error = verdict_on(found.journal).error
    assert (error.n, error.line) == (2, 4)


def test_an_e_mail_that_an_editor_saved_as_utf16():
    saved = bytes(mail(attached={"1": SHORT.encode()})).decode().encode("utf-16")
    assert read("m.eml", saved) == [("m.eml/1", MOVES)]


def test_an_e_mail_that_is_a_journal_as_it_stands_is_read_as_one():
    data = b"From: a@example.org\nSubject: x\nSeed: 1\n\nd\n"
    (found,) = journals_within("m.eml", data, Allowance(), is_expected=True)
    assert verdict_on(found.journal).valid


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (mail("I forgot the file."), "the e-mail has no journal in it"),
        (bytes(mail(attached={"1": SHORT.encode()}))[:-50], "damaged or cut short"),
        (b"From: a@b\nContent-Type: application/pkcs7-mime\n\nMIAG", "it is encrypted"),
        (b"From a\nFrom: a@b\n\nHi\n\nFrom b\nFrom: b@b\n\nHi", "this is a mailbox"),
        (b"Content-Type: multipart/mixed; boundary=x\n" + b"\n--x\n" * 20_000, "1,000 parts"),
        (b"Content-Type: message/rfc822\n\n" * 2000, "nested 5 deep"),
        (b"From: a@b\n" + b"\n" * 2_000_000, "2,000,000 lines"),
        (b'Content-Type: text/plain; a="' + b";" * 1_000_000 + b"\n\nHi", "no journal"),
        (b"Content-Type: text/plain; charset=punycode\n\n-" + b"b" * 3_000_000, "no journal"),
        (
            b"Content-Type: multipart/mixed; boundary=x\n"
            + b"".join(b"\n--x\nContent-Type: a/b%03900d\n" % part for part in range(130)),
            "500,000 characters",
        ),
    ],
    ids=range(10),
)
def test_an_e_mail_that_gives_nothing_says_why(data, cause):
    assert cause in read("m.eml", data)[0][1]


@given(st.booleans(), st.integers(0, 900), st.integers(0, 9), st.binary(max_size=9))
def test_no_damage_raises(is_archive, at, cut, junk):
    message = mail(SHORT, {"é.zip": zipped({"1": SHORT})}, "Zoë <z@example.org>")
    message.set_boundary("part")
    data = zipped({"m.eml": bytes(message), "é": SHORT}) if is_archive else bytes(message)
    assert read("a.eml", data[:at] + junk + data[at + cut :])
