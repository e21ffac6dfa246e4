"""manifest.json, with a type for each source of results: a server, a judge or a local run."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from busyaces.tournament.choices import Kind, Rank
from busyaces.tournament.settings import MAX_ROUNDS, TournamentSettings

FORMAT = 3
JOURNALS = "journals"
JUDGED = "judged"  # What a judge's journals give as their tournament.

# Names become paths, and they may come from a server or a folder that is not to be trusted.
Name = Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9_-]{0,31}\Z")]
RoundNumber = Annotated[int, Meta(ge=1, le=MAX_ROUNDS)]


class ManifestEntrant(Struct, omit_defaults=True):
    player: Name
    attempt: int  # The attempt that counts in the standings.
    removed: bool
    retries: int = 0
    closes: datetime | None = None  # An extension.


class LocalEntrant(ManifestEntrant, kw_only=True):
    command: str | None = None
    files: dict[str, str] | None = None  # The SHA-256 of each of its programs.
    confined: bool | None = None  # Where this is absent, the run's `sandbox` tells.
    cannot_start: str | None = None  # Why a bot that was handed in has deals that it did not play.


class _Manifest(TournamentSettings, kw_only=True, tag_field="source"):
    # A run and a judging have none until they are finished, and rounds none until the close.
    digest: str | None = None

    @property
    def commands(self) -> dict[str, str]:
        """What was run for each player, where the results come from running it here."""
        return {}

    @property
    def seconds_a_game(self) -> float | None:
        return self.clock

    @property
    def standings_columns(self) -> list[str]:
        columns = ["rank", "player", "played", "wins", "score", "moves"]
        return [*columns, "cost"] if self.rank is Rank.MOVES else columns

    def path_of(self, player: str, attempt: int, deal: int) -> str:
        attempt_folder = f"attempt-{attempt}/" if max(self.attempts, attempt) > 1 else ""
        return f"{JOURNALS}/{player}/{attempt_folder}{deal:0{len(str(self.deals))}}.aces"


class HostedManifest(_Manifest, kw_only=True, tag="hosted"):
    """A server's tournament, or one of its rounds."""

    closed: str | None = None
    commitment: str | None = None
    secret: str | None = None
    record: str | None = None  # A server of the first release made none.
    round: RoundNumber | None = None  # Only in the folder of one round.
    # These two are only in the folder of a whole tournament with rounds.
    ended: Annotated[list[RoundNumber], Meta(max_length=MAX_ROUNDS)] | None = None
    commitments: list[str] | None = None  # Of every round, also of those that were not held.
    entrants: list[ManifestEntrant]

    def __post_init__(self) -> None:
        if self.kind is Kind.LOCAL:
            raise ValueError("a hosted tournament is blind or open")
        if not 0 <= (self.rounds or 0) <= MAX_ROUNDS:
            raise ValueError(f"a tournament has {MAX_ROUNDS} rounds at most")
        if self.record and any(time and not time.tzinfo for time in (self.opens, self.closes)):
            raise ValueError("a time must have a zone")


class JudgedManifest(_Manifest, kw_only=True, tag="judged"):
    """An inbox of solutions."""

    entrants: list[ManifestEntrant]

    def __post_init__(self) -> None:
        # The digest covers the name, so an export cannot shed its record by passing for judged.
        if (self.kind, self.name, self.rounds) != (Kind.OPEN, JUDGED, None):
            raise ValueError(f"a judged inbox is open, is called {JUDGED}, and has no rounds")


class LocalManifest(_Manifest, kw_only=True, tag="local"):
    """A run of bots on this machine."""

    move_timeout: float | None = None
    max_moves: int | None = None
    game_timeout: float | None = None
    sandbox: bool | None = None
    # The number of deals was decided by a sequential test with this margin.
    margin: Annotated[float, Meta(ge=1e-6, le=100)] | None = None
    grown: bool = False  # It began as a run of a fixed size, and has been changed in size since.
    entrants: list[LocalEntrant]

    def __post_init__(self) -> None:
        if (self.kind, self.name, self.rounds) != (Kind.LOCAL, None, None):
            raise ValueError("a local run is of the kind local, and has no name and no rounds")
        if self.margin and self.margin >= 1 and self.rank != Rank.MOVES:
            raise ValueError("a margin of wins must be less than 1")

    @property
    def commands(self) -> dict[str, str]:
        return {entrant.player: entrant.command for entrant in self.entrants if entrant.command}

    @property
    def seconds_a_game(self) -> float | None:
        return self.game_timeout


Manifest = HostedManifest | JudgedManifest | LocalManifest
