"""`--encoding` and archives, in the commands that read journals."""

from pathlib import Path

import pytest

from tests.files.packing import zipped

JOURNAL = "seed: 1\nplayer: José\nd w\u201311\n"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_named_encoding_is_used_for_what_is_not_unicode(cli, invoke):
    Path("in").mkdir()
    Path("in/mac.aces").write_bytes(JOURNAL.encode("mac-roman"))
    Path("in/packed.zip").write_bytes(zipped({"mac.aces": JOURNAL.encode("mac-roman")}))
    Path("in/unicode.aces").write_bytes(JOURNAL.encode())
    done = invoke("verify", "in", "--csv", "--encoding", "mac-roman")
    assert (done.returncode, done.stdout.count("José")) == (0, 3)
    assert cli("solve", "--journal", "in/mac.aces", "--encoding", "mac-roman").returncode == 0


def test_an_archive_in_place_of_one_journal_is_read_for_it(cli):
    Path("a.zip").write_bytes(zipped({"a.aces": JOURNAL.encode()}))
    Path("a.aces").write_bytes(JOURNAL.encode())
    done = cli("solve", "--journal", "a.zip")
    assert (done.returncode, done.stdout) == (0, cli("solve", "--journal", "a.aces").stdout)


def test_a_judge_reads_names_and_moves_in_the_named_encoding(invoke):
    Path("in").mkdir()
    Path("in/José.aces").write_bytes(JOURNAL.encode("mac-roman"))
    done = invoke("judge", "in", "--seeds", 1, "--out", "out", "--encoding", "mac-roman")
    assert done.returncode == 0, done.stderr
    (journal,) = Path("out/journals").rglob("*.aces")
    assert "d w-11" in journal.read_text()


def test_the_named_encoding_is_used_for_a_file_too_short_to_show_its_own(invoke):
    Path("short.aces").write_bytes("d\n".encode("utf-16-le"))
    done = invoke("verify", "short.aces", "--seed", 1, "--encoding", "utf-16-le")
    assert (done.returncode, "1 move," in done.stdout) == (0, True)
