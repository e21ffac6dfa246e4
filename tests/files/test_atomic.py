import os

import pytest

from busyaces_client.files.atomic import write_atomically


def test_a_write_that_is_interrupted_leaves_the_old_contents(tmp_path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    path = tmp_path / "results.csv"
    write_atomically(path, b"old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, b"new", sync=True)
    assert path.read_bytes() == b"old"
    write_atomically(path, b"new")
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"new")]
