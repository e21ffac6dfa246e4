"""Pipes, devices, links and deep folders, and characters that the locale does not have."""

import os
import shlex
import socket
import subprocess

import pytest

from tests.spawned import BUSYACES, memory_cap

GOOD = "busyaces: 1\nseed: 1\nplayer: Łucja\n\nd w-11\n"
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_what_is_no_file_in_a_folder_is_named_and_not_opened(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    os.mkfifo("a.aces")
    os.symlink("/dev/zero", "b.aces")
    with socket.socket(socket.AF_UNIX) as sock:
        sock.bind("c.aces")
    os.symlink("d.aces", "d.aces")
    os.symlink(".", "loop")
    (tmp_path / "e.aces").write_text(GOOD, "utf-8")
    done = cli("verify", ".", "c.aces")
    assert done.returncode == 2
    assert [line.rpartition(": ")[2] for line in done.stdout.splitlines()] == [
        "it is a named pipe, not a file",
        "it is a device, not a file",
        "it is a socket, not a file",
        "Too many levels of symbolic links",
        "playing, score 1, 2 moves, seed 1, classic, player Łucja",
        "it is a socket, not a file",
        "1 valid (0 won), 0 invalid, 5 unreadable",
    ]


def test_a_folder_deeper_than_python_recurses(cli, tmp_path):
    deep = "d/" * 1500
    subprocess.run(["mkdir", "-p", deep], cwd=tmp_path, check=True)
    try:
        (tmp_path / deep / "a.aces").write_text(GOOD, "utf-8")
        assert cli("verify", "d").stdout.startswith(f"{deep}a.aces: valid")
    finally:
        subprocess.run(["rm", "-r", "d"], cwd=tmp_path, check=True)


def test_a_pipe_that_is_named_is_read_also_beside_workers(tmp_path):
    (tmp_path / "a.aces").write_text(GOOD, "utf-8")
    busyaces = shlex.join(BUSYACES)
    script = f"""{busyaces} verify --jobs 2 {"a.aces " * 2000} <(cat a.aces) /dev/stdin <a.aces &&
        {busyaces} deal @<(echo 1)"""
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "2,002 journals: 2,002 valid (0 won), 0 invalid, 0 unreadable\n3D 5H" in done.stdout


def test_waiting_for_a_named_pipe_is_said(tmp_path):
    os.mkfifo(tmp_path / "a.aces")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*BUSYACES, "verify", "a.aces"], cwd=tmp_path, **pipes) as process:
        said = process.stderr.readline()
        (tmp_path / "a.aces").write_text(GOOD, "utf-8")
        assert process.stdout.read().startswith("a.aces: valid")
    assert said == "a.aces is a named pipe: waiting for a program to write to it\n"


@pytest.mark.parametrize("locale", [{"PYTHONIOENCODING": "iso-8859-1"}, C_LOCALE])
def test_a_character_that_the_locale_lacks_is_escaped(cli, tmp_path, locale):
    (tmp_path / "a.aces").write_text(GOOD, "utf-8")
    done = cli("verify", "a.aces", env=locale)
    assert (done.returncode, done.stdout.split()[-1]) == (0, "\\u0141ucja")


def test_saving_under_a_name_that_the_locale_lacks_is_refused(cli):
    done = cli("play", "--seed", 1, input="save Łucja.aces\n", env=C_LOCALE)
    assert "this locale lacks a character of that name" in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_journal_of_millions_of_moves_takes_little_memory(cli, tmp_path):
    (tmp_path / "a.aces").write_text("seed: 1\n" + "d u " * 5000 + "10-11 " * 5_000_000)
    done = cli("verify", "a.aces", preexec_fn=memory_cap(250))
    assert done.stdout.startswith("a.aces:2: invalid: move 10001: ")
