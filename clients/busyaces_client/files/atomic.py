"""Writing a file so that a killed program leaves its old contents or its new ones, never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: Path, data: bytes, *, private: bool = False, sync: bool = False) -> None:
    """Only its owner can read a `private` file. With `sync`, it also survives a power cut."""
    with open_atomically(path, private=private) as file:
        file.write(data)
        if sync:
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def open_atomically(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file to write bit by bit. It takes the place of `path` if the block ends without error."""
    draft = path.with_name(path.name + ".part")
    draft.unlink(missing_ok=True)  # What is there may be a pipe, or a link to another file.
    mode = 0o600 if private else 0o666
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        yield file
    os.replace(draft, path)
