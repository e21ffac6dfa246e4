"""What the store keeps. A time that is a number is in seconds since 1970, or else says uptime."""

from datetime import datetime
from enum import Enum

from msgspec import Struct

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.status import PLAYING, EndReason, Status
from busyaces.tournament.settings import TournamentSettings


class GameRecord(Struct, gc=False):
    id: str
    seed: str
    variant: str
    key_hash: bytes | None = None
    player: str | None = None
    tournament: str | None = None
    attempt: int | None = None
    deal: int | None = None
    sequence: int | None = None  # For a submission, its number among its tournament's.
    epoch: int = 1  # Raised by each `resume`, so that the former connection can move no more.
    n: int = 0
    status: Status = PLAYING
    score: int = 0
    reason: EndReason | None = None
    deadline: float | None = None  # The uptime at which its clock runs out.
    finished: int | None = None
    moves: bytes = b""
    hidden: bool = False  # Whether a running tournament hides it from others. This is not stored.


class Append(Struct, gc=False):
    """New moves or a new status for a game. An empty one asks whether the game is still ours."""

    game: str
    epoch: int
    expected_n: int
    moves: bytes
    n: int
    status: Status
    score: int
    reason: EndReason | None = None
    deadline: float | None = None


class AppendResult(Enum):
    DONE = "done"
    TAKEN = "taken"  # Another connection has resumed the game.
    # The store ended the game: its tournament closed, its time ran out, or its player was removed.
    CLOSED = "closed"


DONE = AppendResult.DONE  # As with `PLAYING`, a plain name is faster than the enum's attribute.


class Tournament(TournamentSettings, kw_only=True):
    name: str
    secret: str | None = None
    closed: datetime | None = None
    digest: str | None = None
    prepared: bool = True  # False until the job that follows its creation is done.

    def is_over(self, now: float) -> bool:
        is_due = self.closes is not None and self.closes.timestamp() <= now
        return is_due or self.closed is not None


class Entrant(Struct):
    player: str
    attempt: int
    removed: bool


class Progress(Struct):
    """How far an entrant has got in their current attempt."""

    attempt: int
    removed: bool
    deal: int  # The latest that was dealt, or 0.
    unfinished_game: str | None


def tournament_over(name: str) -> Refusal:
    return Refusal(ErrorCode.CLOSED, f"{name} has closed: standings {name} gives the result")


def not_entrant(name: str, player: str) -> Refusal:
    return Refusal(ErrorCode.DENIED, f"{player} is not an entrant of {name}: ask its organiser")
