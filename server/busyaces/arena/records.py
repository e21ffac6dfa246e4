"""What the store keeps. Times are seconds since 1970, unless they are said to be uptime."""

from enum import Enum

from msgspec import Struct

from busyaces.game.errors import ErrorCode, Refusal


class GameRecord(Struct, gc=False):
    id: str
    seed: str
    variant: str
    key_hash: bytes | None = None
    player: str | None = None
    tournament: str | None = None
    attempt: int | None = None
    deal: int | None = None
    sequence: int | None = None  # Of a submission: its place among all of its tournament's.
    epoch: int = 1  # Raised by each claim, which fences whoever had the game before.
    n: int = 0
    status: str = "playing"
    score: int = 0
    reason: str | None = None
    deadline: float | None = None  # The uptime at which its clock runs out.
    finished: int | None = None
    moves: bytes = b""
    hidden: bool = False  # Not stored: whether a running tournament keeps it to its player.


class Append(Struct, gc=False):
    """A game's step forward. One with no change only asks whether the game is still ours."""

    game: str
    epoch: int
    expected_n: int
    moves: bytes
    n: int
    status: str
    score: int
    reason: str | None = None
    deadline: float | None = None


class Outcome(Enum):
    DONE = "done"
    TAKEN = "taken"
    # The store ended the game: its tournament closed, its time ran out, or its player was removed.
    CLOSED = "closed"


class Tournament(Struct):
    name: str
    kind: str
    variant: str
    entry: str
    deals: int
    dealing: str | None = None
    attempts: int = 1
    clock: float | None = None
    closes: float | None = None
    secret: str | None = None
    seeds: str | None = None
    closed: float | None = None
    digest: str | None = None

    def is_over(self, now: float) -> bool:
        return self.closed is not None or (self.closes is not None and self.closes <= now)


class Entrant(Struct):
    player: str
    attempt: int
    removed: bool


def tournament_over(name: str) -> Refusal:
    return Refusal(ErrorCode.CLOSED, f"{name} has closed: standings {name} gives the result")


def not_entrant(name: str, player: str) -> Refusal:
    return Refusal(ErrorCode.DENIED, f"{player} is not an entrant of {name}: ask its organiser")
