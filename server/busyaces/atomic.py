"""Replacing a file so that a crash leaves its old contents or its new ones, never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def write_atomically(path: Path, data: bytes, *, private: bool = False, sync: bool = True) -> None:
    with open_atomically(path, private=private, sync=sync) as file:
        file.write(data)


@contextmanager
def open_atomically(path: Path, *, private: bool = False, sync: bool = True) -> Iterator[BinaryIO]:
    """A file to write bit by bit. It takes the place of `path` if the block ends without error.

    Only its owner can ever read a `private` file. Without `sync` a power cut may damage the file,
    so that is for files that are written by the thousand and can be made again.
    """
    draft = path.with_name(path.name + ".part")
    draft.unlink(missing_ok=True)  # What is there may be a pipe, or a link to another file.
    mode = 0o600 if private else 0o666
    with suppress(OSError):  # A file that its owner hid from others stays hidden.
        mode &= path.stat().st_mode | 0o600
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if sync:
        _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    """The new name is on the disk only when its folder is."""
    with suppress(OSError):  # Windows and some network drives cannot sync a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
