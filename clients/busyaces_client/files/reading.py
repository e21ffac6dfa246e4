"""Reading a file that a user named, within the limit on its size."""

import io
import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from busyaces.game.journal import MAX_FILE_BYTES
from busyaces.text import printable

_BYTES_A_READ = 1 << 16
_PIPE_NOTE_SECONDS = 1.0


def read_file(path: str, most: int = MAX_FILE_BYTES) -> bytes:
    """Read a file, or stdin for `-`. Reading stops soon after `most` bytes, so check the length."""
    with open_named(path) as file:
        return read_to_limit(file, most)


def read_to_limit(file: io.BufferedIOBase, most: int) -> bytes:
    # Asking for the whole limit at once would allocate that much memory.
    data = io.BytesIO()
    while data.tell() <= most and (piece := file.read(_BYTES_A_READ)):
        data.write(piece)
    return data.getvalue()


@contextmanager
def open_named(path: str) -> Iterator[io.BufferedReader]:
    """Open stdin for `-`, or a file, which may be a pipe or a device since the user named it."""
    if path == "-":
        with open(0, "rb", closefd=False) as file:
            yield file
        return
    mode = os.stat(path).st_mode
    if stat.S_ISSOCK(mode):
        raise OSError(None, "it is a socket, not a file", path)
    with _open_pipe(path) if stat.S_ISFIFO(mode) else open(path, "rb") as file:
        yield file


def _open_pipe(path: str) -> io.BufferedReader:
    """Opening waits for a writer. None will come if a wildcard matched the pipe, so say so."""
    note = printable(f"{path} is a named pipe: waiting for a program to write to it")
    timer = threading.Timer(_PIPE_NOTE_SECONDS, print, [note], {"file": sys.stderr})
    timer.start()
    try:
        return open(path, "rb")
    finally:
        timer.cancel()
