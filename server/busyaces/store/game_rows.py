"""A game's row, and the rule that says whether an append may be written to it."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

from busyaces.arena.records import DONE, Append, AppendResult, GameRecord
from busyaces.game.status import PLAYING, EndReason, Status
from busyaces.store.database import insert_into

COLUMNS = tuple(name for name in GameRecord.__struct_fields__ if name != "hidden")
INSERT_COLUMNS = (*COLUMNS, "touched")

SEED_IS_HIDDEN = "EXISTS (SELECT 1 FROM open_seeds o WHERE o.seed = games.seed)"
IS_HIDDEN = f"""
    CASE WHEN tournament IS NULL THEN {SEED_IS_HIDDEN}
    ELSE (SELECT closed IS NULL FROM tournaments t WHERE t.name = games.tournament) END"""
SELECT = f"SELECT {', '.join(COLUMNS)}, {IS_HIDDEN} FROM games"
LOAD = f"{SELECT} WHERE id = ANY($1)"
LOAD_WITHOUT_MOVES = LOAD.replace(" moves,", " NULL,")
INSERT = insert_into("games", INSERT_COLUMNS)

fields_of: Callable[[GameRecord], tuple[object, ...]] = attrgetter(*COLUMNS)


def record_of(row: Sequence[Any]) -> GameRecord:
    record = GameRecord(*row)
    record.status = Status(record.status)
    record.reason = record.reason and EndReason(record.reason)
    record.moves = record.moves or b""
    record.hidden = bool(record.hidden)
    return record


def row_of(record: GameRecord, now: float) -> tuple[object, ...]:
    """The values for `INSERT_COLUMNS`."""
    return (*fields_of(record), minute(now))


def minute(now: float) -> int:
    """`touched` is indexed, so it is rounded up, and changes once a minute at most."""
    return int(now) // 60 * 60 + 60


def check_append(append: Append, epoch: int, n: int, status: Status, is_over: bool) -> AppendResult:
    """What becomes of an append, given the stored game and whether its tournament is over."""
    if append.epoch != epoch or append.expected_n != n:
        return AppendResult.TAKEN
    if status == PLAYING:
        return AppendResult.CLOSED if is_over else DONE
    if not append.moves:
        return DONE if append.status == status else AppendResult.CLOSED
    return DONE if status == Status.LOST and not is_over else AppendResult.CLOSED
