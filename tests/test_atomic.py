import os
import stat

import pytest

from busyaces.atomic import open_atomically, write_atomically


def test_a_write_that_is_interrupted_leaves_the_old_contents_and_no_draft(tmp_path):
    def write_half():
        with open_atomically(path) as file:
            file.write(b"ne")
            raise KeyboardInterrupt

    path = tmp_path / "results.csv"
    write_atomically(path, b"old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


def test_the_file_is_synced_before_it_gets_its_name_and_the_folder_after(tmp_path, monkeypatch):
    path = tmp_path / "results.csv"
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.exists())))
    write_atomically(path, b"new")
    assert synced == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_a_private_file_is_private_from_its_first_byte_and_stays_so(tmp_path):
    path = tmp_path / "tokens.csv"
    with open_atomically(path, private=True) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    write_atomically(path, b"new")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
