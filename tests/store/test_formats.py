"""What an earlier release stored must go on opening. Never edit `formats/`: add to it."""

import contextlib
import hashlib
import sqlite3
from pathlib import Path

import pytest

from busyaces.store import schema
from tests.wire import Answer

FORMATS = Path(__file__).with_name("formats")


def test_a_released_migration_is_never_edited():
    first = hashlib.sha256((schema.SQLITE[0] + schema.POSTGRES[0]).encode()).hexdigest()
    assert first == "a6a44f7dfae69d82530e11e2929e833123dd4da54ffbedc92de663b7cbdb10a1"


@pytest.mark.parametrize("version", range(1, len(schema.SQLITE) + 1))
async def test_a_store_of_each_schema_gives_what_it_gave(version, spawn, dial, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((FORMATS / f"{version}.sql").read_text())
    wire = await dial(spawn(store=tmp_path / "old.db"))
    for exchange in (FORMATS / f"{version}.txt").read_text().split("> ")[1:]:
        request, *lines = exchange.splitlines()
        answer = await wire.ok(request)
        for then, now in zip(lines, [*answer.rows, answer], strict=True):
            assert Answer(then).items() <= now.items()
