"""A tournament's row. It has a column for each field of `Tournament`, settings included."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec

from busyaces.arena.records import Tournament
from busyaces.store.database import insert_into

COLUMNS = Tournament.__struct_fields__
INSERT = insert_into("tournaments", COLUMNS)
SELECT = f"SELECT {', '.join(COLUMNS)} FROM tournaments"
# The list of seeds can be 128 KiB long, and few requests need it.
SELECT_WITHOUT_SEEDS = SELECT.replace(" seeds,", " NULL,")


def tournament_of(row: Sequence[Any]) -> Tournament:
    # Without `strict`, msgspec reads seconds since 1970 as a time.
    return msgspec.convert(dict(zip(COLUMNS, row, strict=True)), Tournament, strict=False)


def row_of(tournament: Tournament) -> list[object]:
    return [stored(getattr(tournament, name)) for name in COLUMNS]


def stored(value: object) -> object:
    return value.timestamp() if isinstance(value, datetime) else value
