"""A game's row, and the rule that says whether an append may be written to it."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import astuple

from busyaces.arena.records import Append, GameRecord, Outcome
from busyaces.store.database import places

COLUMNS = GameRecord.__struct_fields__[:-1]

SEED_IS_HIDDEN = "EXISTS (SELECT 1 FROM open_seeds o WHERE o.seed = games.seed)"
SELECT = f"""
    SELECT {", ".join(COLUMNS)},
        CASE WHEN tournament IS NULL THEN {SEED_IS_HIDDEN}
        ELSE (SELECT closed IS NULL FROM tournaments t WHERE t.name = games.tournament) END
    FROM games"""
LOAD = f"{SELECT} WHERE id = ANY($1)"
INSERT = f"INSERT INTO games ({', '.join(COLUMNS)}, touched) VALUES ({places(len(COLUMNS) + 1)})"


def record_of(row: Sequence[Any]) -> GameRecord:
    record = GameRecord(*row)
    record.hidden = bool(record.hidden)
    return record


def fields_of(record: GameRecord) -> tuple[object, ...]:
    return astuple(record)[:-1]


def row_of(record: GameRecord, now: float) -> tuple[object, ...]:
    return (*fields_of(record), minute(now))


def minute(now: float) -> int:
    """`touched` is indexed, so it is rounded up, and changes once a minute at most."""
    return int(now) // 60 * 60 + 60


def judge(append: Append, epoch: int, n: int, status: str, is_over: bool) -> Outcome:
    """What becomes of an append, given the stored game and whether its tournament is over."""
    if append.epoch != epoch or append.expected_n != n:
        return Outcome.TAKEN
    if status == "playing":
        return Outcome.CLOSED if is_over else Outcome.DONE
    if not append.moves:
        return Outcome.DONE if append.status == status else Outcome.CLOSED
    return Outcome.DONE if status == "lost" and not is_over else Outcome.CLOSED
