"""A tournament's row. A field of `Tournament` that has no column goes into `extra`, as JSON.

So a new setting needs no migration, unless a query must read it.
"""

from collections.abc import Sequence
from copy import copy
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.store.damage import report
from busyaces.store.database import Transaction, insert_into
from busyaces.store.records import Tournament
from busyaces.text import quoted

_FIELD_COLUMNS = (
    *("name", "kind", "deals", "seeds", "variant", "entry", "dealing", "attempts", "clock"),
    *("closes", "secret", "closed", "digest", "prepared"),
    *("parent", "round", "extended_until", "seen_until", "deleted"),
)
_EXTRA_FIELDS = [name for name in Tournament.__struct_fields__ if name not in _FIELD_COLUMNS]

COLUMNS = (*_FIELD_COLUMNS, "extra")
INSERT = insert_into("tournaments", COLUMNS)
# This leaves the list of seeds out, since it can be 128 KiB long and few requests need it.
SELECT = f"SELECT {', '.join('NULL' if c == 'seeds' else c for c in COLUMNS)} FROM tournaments"


def tournament_of(row: Sequence[Any]) -> Tournament:
    try:
        return copy(_decoded(*row))
    except msgspec.DecodeError:
        report(what := f"tournament {quoted(str(row[0]), 32)} is damaged")
        raise Refusal(ErrorCode.DAMAGED, f"{what} in the store: tell the operator") from None


@lru_cache(maxsize=64, typed=True)  # Each deal reads its tournament twice.
def _decoded(*row: object) -> Tournament:
    return from_fields(dict(zip(COLUMNS, row, strict=True)))


def from_fields(fields: dict[str, Any]) -> Tournament:
    """A store of an older schema lacks some. Raises `msgspec.DecodeError` if they are damaged."""
    fields |= msgspec.json.decode(str(fields.pop("extra", "{}")), type=dict)
    # Without `strict`, msgspec reads seconds since 1970 as a time, and 0 or 1 as a bool.
    return msgspec.convert(fields, Tournament, strict=False)


def row_of(tournament: Tournament) -> list[object]:
    extra = msgspec.json.encode({name: getattr(tournament, name) for name in _EXTRA_FIELDS})
    return [*(stored(getattr(tournament, name)) for name in _FIELD_COLUMNS), extra.decode()]


async def update(tx: Transaction, t: Tournament) -> None:
    """Write all but the list of seeds. The transaction must hold the lock on games alone."""
    row = {name: value for name, value in zip(COLUMNS, row_of(t), strict=True) if name != "seeds"}
    changes = ", ".join(f"{name} = ${place}" for place, name in enumerate(row, 1))
    await tx.rows(f"UPDATE tournaments SET {changes} WHERE name = $1", *row.values())


def stored(value: object) -> object:
    if isinstance(value, datetime):
        return value.timestamp()
    return int(value) if isinstance(value, bool) else value
