"""Telling a damaged game from a whole one. Nothing said here gives a card or a score away."""

import logging
from functools import lru_cache

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import unpack
from busyaces.game.rules import Game
from busyaces.game.status import DECLARED_ENDS
from busyaces.store.records import GameRecord

log = logging.getLogger("busyaces")

# What the store cannot make sense of is kept after these bytes in the game's moves. They are no
# move, so the game stays damaged in every copy, and nothing is thrown away.
MARK = b"\xf0damaged\xf0"
UNREADABLE = "a part of it cannot be read"


class GameDamaged(Refusal):
    def __init__(self, game: str, why: str) -> None:
        message = f"game {game} is damaged in the server's store: tell the operator"
        super().__init__(ErrorCode.DAMAGED, message)
        report(f"game {game} is damaged: {why}")


@lru_cache(maxsize=10_000)
def report(damage: str) -> None:
    """Log it, but not every time that it is met."""
    log.error("%s (run busyaces check)", damage)


def restore(record: GameRecord) -> Game:
    """The game as it stands. Raises `GameDamaged`."""
    found = _replay(record)
    if isinstance(found, str):
        raise GameDamaged(record.id, found)
    return found


def require_readable(record: GameRecord) -> GameRecord:
    """Cheaper than `restore`, and enough to trust every field but the moves and their result."""
    if not is_readable(record):
        raise GameDamaged(record.id, UNREADABLE)
    return record


def is_readable(record: GameRecord) -> bool:
    """If it is not, that is logged."""
    if MARK in record.moves:
        report(f"game {record.id} is damaged: {UNREADABLE}")
    return MARK not in record.moves


def why_damaged(record: GameRecord) -> str | None:
    found = _replay(record)
    return found if isinstance(found, str) else None


def is_whole(record: GameRecord) -> bool:
    """If it is not, that is logged."""
    try:
        restore(record)
    except GameDamaged:
        return False
    return True


def _replay(record: GameRecord) -> Game | str:
    if MARK in record.moves:
        return UNREADABLE
    try:
        game = Game(record.seed, record.variant)
    except Refusal:
        return "its seed or variant cannot be read"
    try:
        game.advance(unpack(record.moves))
    except (KeyError, StopIteration):
        return "its moves cannot be read"
    except Refusal:
        return f"move {game.n + 1} is not legal"
    if record.status in DECLARED_ENDS:
        game.end(record.status)
    for name in ("n", "status", "score"):
        if getattr(game, name) != getattr(record, name):
            return f"its {name} does not follow from its moves"
    return game
