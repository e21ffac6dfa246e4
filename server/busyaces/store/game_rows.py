"""A game's row, and the rule that says whether an append may be written to it."""

import contextlib
import zlib
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Annotated, Any, get_type_hints

import msgspec
from msgspec import Meta
from msgspec.structs import astuple

from busyaces.game.status import PLAYING, Status
from busyaces.store.damage import MARK
from busyaces.store.database import insert_into
from busyaces.store.records import DONE, Append, AppendResult, GameRecord
from busyaces.store.tokens import new_game_id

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

StoredCount = Annotated[int, Meta(ge=0, lt=2**31)]
Seconds = Annotated[int, Meta(ge=0, lt=2**37)]  # Since 1970, and before the year 9999.
Uptime = Annotated[float, Meta(ge=0, lt=2**53)]
StoredName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,64}\Z")]

_ID_LENGTH = len(new_game_id())
# SQLite hands over whatever a damaged row holds, so each field is tested as it is read.
_TYPES = get_type_hints(GameRecord) | {
    **dict.fromkeys(("id", "seed", "variant"), StoredName),
    **dict.fromkeys(("player", "tournament"), StoredName | None),
    **dict.fromkeys(("epoch", "n", "score"), StoredCount),
    **dict.fromkeys(("attempt", "deal", "sequence"), StoredCount | None),
    "deadline": Uptime | None,
    **dict.fromkeys(("finished", "dealt", "moved"), Seconds | None),
}
_Row = msgspec.defstruct("_Row", _TYPES.items(), array_like=True, gc=False)


def record_of(row: Sequence[Any]) -> GameRecord:
    return checked(GameRecord(*row))


def checked(raw: GameRecord) -> GameRecord:
    """Takes fields as a database gave them. If one makes no sense, the game is marked damaged."""
    raw.moves = raw.moves or b""
    is_in_no_known_tournament = raw.hidden is None
    raw.hidden = bool(raw.hidden)
    if raw.tournament is None:
        fits = raw.attempt is None and raw.deal is None and raw.sequence is None
    else:
        fits = bool(raw.player and raw.attempt and raw.deal and not is_in_no_known_tournament)
    with contextlib.suppress(msgspec.ValidationError):
        if fits:
            return GameRecord(*astuple(msgspec.convert(astuple(raw), _Row, builtin_types=[bytes])))
    return _marked(raw)


def _marked(raw: GameRecord) -> GameRecord:
    """Its fields that make sense, and all of them as text in place of its moves."""
    text = ascii(fields_of(raw)).encode()
    game = f"unknown-{zlib.crc32(text)}"
    record = GameRecord(game, "unknown", "unknown", status=Status.TIMEOUT, moves=MARK, hidden=True)
    for name in COLUMNS:
        with contextlib.suppress(msgspec.ValidationError):
            value = msgspec.convert(getattr(raw, name), _TYPES[name], builtin_types=[bytes])
            setattr(record, name, value)
    record.id = record.id[:_ID_LENGTH]  # If its length is damaged, it runs on into the seed.
    if not (record.player and record.attempt and record.deal):
        record.tournament = None  # The totals have no place for it.
    if not record.moves.startswith(MARK):
        record.moves = MARK + text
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
