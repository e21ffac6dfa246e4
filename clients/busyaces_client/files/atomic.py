"""Writing a file so that a killed program leaves its old contents or its new ones, never a part."""

import os
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, private: bool = False, sync: bool = False) -> None:
    """Only its owner can read a `private` file. With `sync`, it also survives a power cut."""
    draft = path.with_name(path.name + ".part")
    mode = 0o600 if private else 0o666
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        if sync:
            file.flush()
            os.fsync(file.fileno())
    os.replace(draft, path)
