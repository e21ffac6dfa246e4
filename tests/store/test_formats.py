"""What an earlier release stored must go on opening. Never edit `formats/`: add to it."""

import contextlib
import hashlib
import sqlite3
from pathlib import Path

import pytest

from busyaces.store import schema
from tests.wire import Answer

FORMATS = Path(__file__).with_name("formats")
RELEASED = 4  # The schema of the latest release.


def test_a_released_migration_is_never_edited():
    released = "".join(schema.SQLITE[:RELEASED] + schema.POSTGRES[:RELEASED])
    digest = hashlib.sha256(released.encode()).hexdigest()
    assert digest == "fcb650f1442aaba9d1ed5768199f136c32b3e121be86aec72fd9e364d7a1d22a"


@pytest.mark.parametrize("version", range(1, RELEASED + 1))
async def test_a_store_of_each_schema_gives_what_it_gave(version, spawn, dial, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((FORMATS / f"{version}.sql").read_text())
    wire = await dial(spawn(store=tmp_path / "old.db"))
    for exchange in (FORMATS / f"{version}.txt").read_text().split("> ")[1:]:
        request, *lines = exchange.splitlines()
        answer = await wire.ok(request)
        for then, now in zip(lines, [*answer.rows, answer], strict=True):
            assert Answer(then).items() <= now.items()
