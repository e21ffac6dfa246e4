"""What the store keeps. A time that is a number is in seconds since 1970, or else says uptime."""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum

from msgspec import Struct

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.status import PLAYING, EndReason, Status
from busyaces.tournament.choices import Kind
from busyaces.tournament.commitments import commitment
from busyaces.tournament.rounds import split_key, title_of
from busyaces.tournament.rulings import EntrantState
from busyaces.tournament.settings import TournamentSettings
from busyaces.values import time_at


class GameRecord(Struct, gc=False):
    id: str
    seed: str
    variant: str
    key_hash: bytes | None = None
    player: str | None = None
    tournament: str | None = None  # For a round, its key.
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
    dealt: int | None = None  # This and `moved` are kept for tournament games only.
    moved: int | None = None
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


SHARED = ("", 1)  # The player and attempt under which deals that everybody gets are stored.


class Tournament(TournamentSettings, kw_only=True):
    """A tournament, or one round of one. A tournament with rounds has no games of its own."""

    name: str  # For a round, its key.
    parent: str | None = None
    round: int | None = None
    secret: str | None = None
    commitment: str | None = None
    extended_until: datetime | None = None  # How long its entrants' extensions keep it open.
    seen_until: float | None = None  # No deadline up to this time counts as missed in an outage.
    closed: datetime | None = None
    skipped: bool = False  # Whether it is a round that was not held: nobody was dealt a game.
    digest: str | None = None
    prepared: bool = True  # False until the job that follows its creation is done.
    version: str = ""  # It changes whenever the work that was done for the row no longer fits it.
    deleted: bool = False  # It is gone for everybody, and a job is erasing its games.

    def __post_init__(self) -> None:
        if self.secret:
            self.commitment = commitment(self.secret)

    @property
    def has_results(self) -> bool:
        return self.closed is not None and not self.skipped

    def deadline_for(self, extension: datetime | None) -> datetime | None:
        return self.closes and max(self.closes, extension or self.closes)

    def is_over_for(self, extension: datetime | None, now: float) -> bool:
        deadline = self.deadline_for(extension)
        return self.closed is not None or (deadline is not None and deadline.timestamp() <= now)

    def is_over(self, now: float) -> bool:
        """For everybody."""
        return self.is_over_for(self.extended_until, now)

    def has_opened(self, now: float) -> bool:
        return self.opens is None or self.opens.timestamp() <= now

    def awaits_opening(self, now: float) -> bool:
        """Whether it is too early to list its seeds: a game that turned hidden would tell one."""
        return self.kind is Kind.OPEN and not self.has_opened(now)

    def keeps_seeds_secret(self, now: float) -> bool:
        """They are shown only once the casual games on them are hidden."""
        is_hiding = self.prepared and self.has_opened(now)
        return self.kind is Kind.OPEN and (self.deleted or not (is_hiding or self.closed))

    def close(self, now: float) -> None:
        deadline = self.deadline_for(self.extended_until)
        self.closed = time_at(int(min(now, deadline.timestamp()) if deadline else now))


def current_round(rounds: Iterable[Tournament], now: float) -> Tournament | None:
    """The first whose own deadline is still to come. It may not have opened yet."""
    return next((one for one in rounds if not one.is_over_for(None, now)), None)


class Progress(EntrantState, kw_only=True):
    """An entrant, and how far they have got in their current attempt."""

    prepared: bool  # False while the tight deals of a retry are being found.
    dealt: int  # How many deals they have had.
    dealt_up_to: int  # They have had every deal up to this one, and perhaps some later ones.
    unfinished: dict[int, str]  # The game of each deal that has not ended.


class Invitation(Struct):
    token_hash: bytes  # For the account, if there is none yet.
    takes_existing: bool  # Whether it is meant even for an account that somebody else registered.


class BestCasualGame(Struct):
    """A player's best casual game on a seed."""

    game: str
    hints: int
    is_repeat: bool  # Whether they had been dealt that seed before.


class Ban(Struct):
    """A ban as it was last changed. One that was lifted has ended, and so has a mere kick."""

    target: str  # An account's name, or a range of addresses.
    number: int  # Each change takes the next number, so that nodes can ask what is new.
    until: float | None
    reason: str | None

    def holds(self, now: float) -> bool:
        return self.until is None or now < self.until


class Erasure(Struct):
    """Casual games that are to go: a player's with their account, or all that ended by a time."""

    player: str = ""
    ended_before: int = 0


def no_game() -> Refusal:
    return Refusal(ErrorCode.NO_GAME, "there is no game yet: type new to start one")


def game_deleted(game: str) -> Refusal:
    return Refusal(ErrorCode.NOT_FOUND, f"game {game} has been deleted")


def too_late(t: Tournament) -> Refusal:
    if t.closed:
        return tournament_over(t.name)
    return Refusal(
        ErrorCode.CLOSED,
        f"the deadline of {title_of(t.name)} has passed, though it is yet to close: tournament "
        f"show {split_key(t.name)[0]} says whether it waits for its organiser after an outage",
    )


def tournament_over(key: str) -> Refusal:
    return Refusal(ErrorCode.CLOSED, f"{title_of(key)} has closed: its standings give the result")


def play_has_stopped(key: str) -> Refusal:
    return Refusal(
        ErrorCode.CLOSED,
        f"the deadline of {title_of(key)} passed while the server was down, so it waits for its "
        "organiser to close it or move the deadline",
    )


def no_such_tournament(key: str) -> Refusal:
    return Refusal(
        ErrorCode.NOT_FOUND, f"there is no tournament {split_key(key)[0]} on this server"
    )


def not_entrant(key: str, player: str) -> Refusal:
    name = split_key(key)[0]
    return Refusal(ErrorCode.DENIED, f"{player} is not an entrant of {name}: ask its organiser")
