"""The members of tar and zip archives and of e-mails, with their paths."""

import gzip
import io
import tarfile
import zipfile
from datetime import UTC, datetime

import pytest

from busyaces_client.files.archives import Allowance, Unopenable, archive_members
from busyaces_client.files.mail import read_mail
from tests.files.packing import SHORT, mail, tarred, zipped

NOON = datetime(2030, 9, 28, 12, tzinfo=UTC)


def members(data, **limits):
    return [(m.name, m.read()) for m in archive_members(data, Allowance(**limits))]


@pytest.mark.parametrize("compression", ["", "gz", "bz2", "xz"])
def test_a_tar_gives_each_file_with_its_path_whatever_its_date(compression):
    data = tarred({"./zoë/b": "2", "/../a": "1", "._a": "x"}, compression, time=10**18)
    assert members(data) == [("a", b"1"), ("zoë/b", b"2")]


def test_so_does_a_zip_whose_date_was_left_at_zero():
    data = zipped({zipfile.ZipInfo("a", (1980, 0, 0, 0, 0, 0)): "1"})
    assert members(data) == [("a", b"1")]


def test_a_link_in_a_tar_is_not_followed():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        link = tarfile.TarInfo("bo/1.aces")
        link.type, link.linkname = tarfile.SYMTYPE, "../ann/1.aces"
        archive.addfile(link)
    with pytest.raises(Unopenable, match="it is a link"):
        members(data.getvalue())


TWO = tarred({"a": "1", "b": "2"})


@pytest.mark.parametrize(
    ("data", "limits", "cause"),
    [
        (TWO, {"most_files": 1}, "limit of 1 packed files"),
        (gzip.compress(TWO), {"most_bytes": 1000}, "unpacks past the limit"),
        (gzip.compress(TWO + bytes(2**22)), {}, "over 500 times its size"),
        (gzip.compress(TWO)[:-20], {}, "damaged or cut short"),
        (TWO[:1024], {}, "damaged or cut short"),
        (TWO[:1024] + b"x" + TWO[1025:], {}, "damaged or cut short"),
    ],
    ids=range(6),
)
def test_a_tar_that_is_too_large_or_damaged_is_refused(data, limits, cause):
    with pytest.raises(Unopenable, match=cause):
        members(data, **limits)


def test_verify_finds_a_tar_in_a_folder(cli, tmp_path):
    (tmp_path / "ann.tar.gz").write_bytes(tarred({"1.aces": SHORT}, "gz"))
    done = cli("verify", ".")
    assert (done.returncode, "ann.tar.gz/1.aces: valid" in done.stdout) == (0, True)


def test_an_e_mail_has_the_time_of_its_date_header():
    message = mail(attached={"1.aces": SHORT})
    message["Date"] = "Sat, 28 Sep 2030 14:00:00 +0200"
    assert read_mail(bytes(message), Allowance()).time == NOON


@pytest.mark.parametrize(
    ("header", "sender"),
    [
        ("=?iso-8859-2?q?=A3ucja?= <L@Example.org>", ("Łucja", "l@example.org")),
        ("Zoë <zoë@example.org>", ("Zoë", "zoë@example.org")),
        ("Wu, Fay <fay@example.org>", ("Wu, Fay", "fay@example.org")),
        ("Fay Wu", ("Fay Wu", "")),
        ("fay@", ("fay@", "")),
        ("", None),
    ],
)
def test_the_sender_is_read_and_a_broken_header_loses_no_text(header, sender):
    read = read_mail(f"From: {header}\nDate: soon\n\nHi".encode(), Allowance())
    assert (read.sender, read.time, read.parts[0].forms) == (sender, None, ["Hi"])


def test_a_tar_in_an_inbox_is_the_entrant_of_its_name(cli, tmp_path):
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/ann.tar.gz").write_bytes(tarred({"1.aces": SHORT}, "gz"))
    assert cli("judge", "inbox", "--seeds", 1, "--out", "out").returncode == 0
    assert "\n1,ann," in (tmp_path / "out/standings.csv").read_text()
