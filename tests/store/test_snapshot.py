"""Commands that only read a store open one of an older schema, and leave it as it is."""

import contextlib
import sqlite3
import sys
from pathlib import Path

import pytest

from busyaces.cli.progress import progress
from busyaces.store import schema
from busyaces.store.maintenance import copying
from busyaces.store.maintenance.feedback import Feedback
from busyaces.store.maintenance.snapshot import snapshot

RELEASED = (Path(__file__).with_name("formats") / "1.sql").read_text()
LATER = """
    ALTER TABLE tournaments ADD COLUMN motto text NOT NULL DEFAULT 'none';
    ALTER TABLE games ADD COLUMN stars integer NOT NULL DEFAULT 3;
    CREATE TABLE prizes (name text, place integer);"""


def release_a_later_schema(monkeypatch):
    monkeypatch.setattr(schema, "SQLITE", (*schema.SQLITE, LATER))
    monkeypatch.setattr(schema, "POSTGRES", (*schema.POSTGRES, LATER))
    for table, added in {"tournaments": ["motto"], "games": ["stars"], "prizes": ["name"]}.items():
        monkeypatch.setitem(schema.COLUMNS, table, (*schema.COLUMNS.get(table, ()), *added))


async def games_of(store):
    async with snapshot(store, pytest.fail) as stored:
        return [game async for page in stored.games() for game in page]


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_an_older_store_is_read_and_copied(kind, tmp_path, monkeypatch, request):
    store = old = str(tmp_path / "old.db")
    with contextlib.closing(sqlite3.connect(old)) as connection:
        connection.executescript(RELEASED)
    before, games = Path(old).read_bytes(), await games_of(old)
    if kind == "postgres":
        await copying.move_to_postgres(
            old, store := request.getfixturevalue("postgres_url"), Feedback(sys.stderr, progress)
        )
    release_a_later_schema(monkeypatch)

    await copying.back_up(store, str(tmp_path / "copy.db"), Feedback(sys.stderr, progress))

    assert await games_of(store) == await games_of(str(tmp_path / "copy.db")) == games != []
    with contextlib.closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        filled = copy.execute("SELECT DISTINCT motto, stars FROM tournaments, games").fetchall()
    assert filled == [("none", 3)]
    assert Path(old).read_bytes() == before
