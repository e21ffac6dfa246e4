"""Reading a file that a user named, within the limit on its size."""

import os
import sys

from busyaces.game.journal import MAX_FILE_BYTES

# How the files of Word and Excel begin: the current formats are ZIP, and the old ones are OLE.
OFFICE_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def read_file(path: str | os.PathLike[str]) -> bytes:
    """Read a file, or stdin for `-`. Reading stops soon after the limit, so check the length."""
    if path == "-":
        return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    with open(path, "rb") as file:
        start = file.read(1 << 16)  # Asking for the whole limit would allocate that much memory.
        return start if len(start) < 1 << 16 else start + file.read(MAX_FILE_BYTES)
