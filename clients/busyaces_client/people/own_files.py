"""Private files that `grades` wrote, which are all that it may replace."""

import hashlib
from pathlib import Path

from busyaces.atomic import write_atomically
from busyaces_client.people.names import organiser_folder


class OwnFiles:
    """They are known by hash, since a gradebook can bear no sign and an edit must not be lost."""

    def __init__(self) -> None:
        self._list = organiser_folder() / "grades.sha256"
        self._hashes = set(self._list.read_bytes().split()) if self._list.exists() else set()

    def has(self, path: Path) -> bool:
        if path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest().encode() in self._hashes

    def require_free(self, path: Path, flag: str) -> None:
        is_empty = path.is_file() and not path.stat().st_size
        if path.exists() and not (is_empty or self.has(path)):
            raise FileExistsError(
                f"{path} is there already, and is not as `grades` wrote it: choose another {flag}"
            )

    def write(self, path: Path, data: bytes, *, sync: bool = True) -> None:
        digest = hashlib.sha256(data).hexdigest().encode()
        if digest not in self._hashes:
            self._hashes.add(digest)
            with self._list.open("ab") as file:
                file.write(digest + b"\n")
        write_atomically(path, data, private=True, sync=sync)
