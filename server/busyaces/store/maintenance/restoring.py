"""Putting a backup in the place of an SQLite store. A kill leaves the old store or the new one."""

import asyncio
import contextlib
import itertools
import os
import shutil
import sqlite3
import time
from collections import Counter
from typing import NamedTuple

from busyaces.game.errors import needs_consent
from busyaces.store.errors import StoreDamaged, StoreError
from busyaces.store.maintenance.checking import check
from busyaces.store.maintenance.feedback import Feedback
from busyaces.store.maintenance.scratch import partial_file
from busyaces.store.maintenance.setbacks import setbacks
from busyaces.store.maintenance.snapshot import Snapshot, snapshot
from busyaces.store.sqlite import file, wal
from busyaces.store.sqlite.lock import Lock
from busyaces.store.store import is_postgres

_SQLITE_MARK = b"SQLite format 3\0"
_PARTS = ("-wal", "-journal", "")  # The file is last, so that it is never seen without its log.


class Restored(NamedTuple):
    rows: Counter[str]
    kept: str | None  # The old store's new name.


async def restore(backup: str, location: str, feedback: Feedback, force: bool) -> Restored | None:
    """Gives None, and changes nothing, if the backup is damaged.

    Without `force` it raises `Refusal` if it would undo anything that the store has recorded.
    """
    if is_postgres(backup) or is_postgres(location) or location == file.MEMORY:
        raise StoreError(
            "restore works on SQLite files: for PostgreSQL, run busyaces migrate --store BACKUP "
            "--to URL with an empty database"
        )
    file.require(backup)
    store = os.path.realpath(location)
    if os.path.exists(store) and os.path.samefile(backup, store):
        raise StoreError(f"{backup} is the store itself: give a backup of it")
    folder = os.path.dirname(store)
    with Lock(location), partial_file(folder, feedback.note) as partial:
        _copy_pages(backup, partial, folder, feedback)
        async with snapshot(partial, feedback.damage) as copy:
            rows = (await check(copy, feedback)).rows
            if feedback.faults:
                return None
            if not force and (undone := await _what_it_would_undo(copy, store)):
                raise needs_consent(f"restoring {backup} would {'; '.join(undone)}")
        await asyncio.sleep(0)  # The last moment at which a signal cancels it.
        return Restored(rows, _swap(partial, store))


async def _what_it_would_undo(backup: Snapshot, store: str) -> list[str]:
    if not (os.path.isfile(store) and os.path.getsize(store)):
        return []
    with open(store, "rb") as old:
        if old.read(len(_SQLITE_MARK)) != _SQLITE_MARK:
            return [f"replace {store}, which is not a store, or has a damaged header"]
    damage: list[str] = []
    try:
        async with snapshot(store, damage.append) as current:
            return await setbacks(current, backup, damage)
    except StoreDamaged:
        return []  # No server can use it, so it has nothing left to lose.
    except StoreError as error:
        return [f"replace a file that cannot be compared with it ({error})"]


def _copy_pages(backup: str, path: str, folder: str, feedback: Feedback) -> None:
    """The copy keeps the backup's schema, so that the release that made it can serve it."""
    file.create_private(path)
    with (
        file.reading(backup, feedback.damage) as source,
        file.writing_in(folder),
        contextlib.closing(sqlite3.connect(path)) as copy,
    ):
        source.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")  # By this, a stale log is known for one.


def _swap(new: str, store: str) -> str | None:
    folder = os.path.dirname(store)
    kept = _keep(store)
    if os.path.exists(store):
        shutil.copymode(store, new)
        with contextlib.suppress(PermissionError):  # Root may restore for the server's user.
            os.chown(new, os.stat(store).st_uid, os.stat(store).st_gid)
    file.sync(new)
    file.sync(folder)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(f"{store}-journal")
    os.replace(new, store)
    file.sync(folder)
    wal.remove(store)  # After a kill just before this, `wal.was_kept` tells that it is stale.
    file.sync(folder)
    return kept


def _keep(store: str) -> str | None:
    """Give the store's files a second name each, so that they stay whole under the first too."""
    stamp = f"{store}{wal.KEPT}{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}"
    names = itertools.chain([stamp], (f"{stamp}-{number}" for number in itertools.count(2)))
    kept = next(name for name in names if not any(os.path.lexists(name + end) for end in _PARTS))
    ends = [end for end in _PARTS if os.path.exists(store + end)]
    for end in ends:
        try:
            os.link(store + end, kept + end)
        except OSError:  # Some file systems have no hard links.
            shutil.copy2(store + end, kept + end)
            file.sync(kept + end)
    return kept + ends[-1] if ends else None
