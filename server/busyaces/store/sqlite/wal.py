"""Looking at the `-wal` file before SQLite applies it.

SQLite applies a `-wal` to whatever file has the store's name, and drops all that follows a damaged
frame without a word. The heartbeat's row tells us of both, since it grows after every write.
The layouts are those of sqlite.org/fileformat2.html and sqlite.org/walformat.html.

Closing a file drops this process's locks on it, so call these while it has no connection open.
"""

import contextlib
import filecmp
import glob
import os
import sqlite3
import struct
from pathlib import Path
from typing import NamedTuple

from busyaces.store.sqlite import salvage

KEPT = ".before-restore-"  # Between a store's name and a time, in the name of the file it replaced.

_HEADER = struct.Struct(">8xI4x2I8x")  # The page size and the two salts.
_FRAME = struct.Struct(">4I8x")  # The page's number, nonzero for a commit, and the salts.
_INDEX_HEADER = struct.Struct("=12x?3xI12x8s8x")  # In `-shm`: if ready, the frames, and the salts.
_UPTIME_SLACK = 3.0  # Uptime grows by one second at most from one stored heartbeat to the next.


class Frame(NamedTuple):
    page: int
    is_commit: bool
    uptime: float | None  # If the page has the shape of the heartbeat's.


class Wal(NamedTuple):
    salts: bytes
    frames: list[Frame]


def read(store: str) -> Wal:
    """The frames written since the log last began again, whether or not their checksums hold."""
    frames: list[Frame] = []
    try:
        with open(f"{store}-wal", "rb") as file:
            header = file.read(_HEADER.size)
            page_size, *salts = _HEADER.unpack(header)
            size = _FRAME.size + min(page_size, 2**16)
            strangers = 0
            while strangers < 2 and len(data := file.read(size)) == size:
                page, pages_after, *its_salts = _FRAME.unpack_from(data)
                # Beginning again changes both salts. Damage changes one.
                if its_salts[0] == salts[0] or its_salts[1] == salts[1]:
                    frames.append(Frame(page, pages_after > 0, _uptime(data[_FRAME.size :])))
                else:
                    strangers += 1
    except (FileNotFoundError, struct.error):
        return Wal(b"", [])
    return Wal(header[16:24], frames)


def is_foreign(store: str, wal: Wal) -> bool:
    """Whether another file has taken the place of the one for which the log was written."""
    if not wal.frames:
        return False
    with open(store, "rb") as file:
        if file.read(20)[18:] == b"\1\1":  # It was never in WAL mode, as is true of every backup.
            return True
    # The log begins again only when the file has all of it, so it goes on from the file's uptime.
    uri = f"{Path(store).as_uri()}?immutable=1"
    with contextlib.closing(sqlite3.connect(uri, uri=True)) as alone:
        # A new store has all its tables in the log.
        sql = "SELECT rootpage FROM sqlite_master WHERE name = 'heartbeat'"
        pages = salvage.attempt(alone, sql)
        uptimes = pages and salvage.attempt(alone, "SELECT uptime + 0.0 FROM heartbeat")
    if not pages or not uptimes or uptimes[0][0] is None:
        return False
    page, uptime = pages[0][0], uptimes[0][0]
    logged = [f.uptime for f in wal.frames if f.page == page and f.uptime is not None]
    return bool(logged) and min(logged) > uptime + _UPTIME_SLACK


def was_kept(store: str) -> bool:
    """Whether a restore has put this very log aside, and was killed before it could remove it."""
    kept = glob.glob(f"{glob.escape(store)}{KEPT}*-wal")
    return any(filecmp.cmp(f"{store}-wal", other, shallow=False) for other in kept)


def commits_dropped(store: str, wal: Wal) -> int:
    """How many whole commits lie behind damage. SQLite must have opened the store since `read`."""
    try:
        # One that cannot be written was not rebuilt by SQLite, and may be from before a crash.
        with open(f"{store}-shm", "r+b") as file:
            header, its_copy = file.read(_INDEX_HEADER.size), file.read(_INDEX_HEADER.size)
        is_ready, accepted, salts = _INDEX_HEADER.unpack(header)
    except (OSError, struct.error):
        return 0
    # Its salts are zero if the log's own header is damaged.
    if not is_ready or header != its_copy or salts not in (wal.salts, bytes(8)):
        return 0  # A server is changing it, or has begun the log again.
    dropped = sum(frame.is_commit for frame in wal.frames[accepted:])
    return dropped if dropped > 1 else 0  # A crash may tear the last, which nobody was promised.


def remove(store: str) -> None:
    for end in ("-shm", "-wal"):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(store + end)


def _uptime(page: bytes) -> float | None:
    """The value, if this is a table's leaf with one row that holds one number."""
    if page[:1] != b"\x0d" or page[3:5] != b"\0\1":
        return None
    cell = page[int.from_bytes(page[8:10]) :][:12]
    if len(cell) < 4 or cell[2] != 2:
        return None
    kind, value = cell[3], cell[4 : 2 + cell[0]]
    if kind == 7 and len(value) == 8:
        return float(struct.unpack(">d", value)[0])
    return {8: 0.0, 9: 1.0}.get(kind, float(int.from_bytes(value)) if kind < 7 else None)
