"""`state.json`, which keeps unfinished games, accounts, results and preferences between runs."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
import platformdirs
from filelock import FileLock
from msgspec import Struct

from busyaces.atomic import write_atomically
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.text import describe_os_error, printable
from busyaces_client.terminal.wording import clock_text, deal_name, game_summary

VERSION = 1
MAX_BYTES = 16 * 2**20

_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class SavedGame(Struct):
    """What is needed to list and resume a game. Its moves are on the server."""

    game: str
    key: str | None = None
    seed: str | None = None
    variant: str = "classic"
    tournament: str | None = None
    n: int = 0  # The move count and the score may lag behind the server.
    score: int = 0
    lost: bool = False
    open_tournament: str | None = None  # The one that it is to be submitted to.
    seconds: _Seconds = 0.0
    timed: bool = False  # Whether `seconds` covers all of it, so that it can set the best time.

    @property
    def name(self) -> str:
        return printable(self.tournament or deal_name(self.seed))

    def __str__(self) -> str:
        player = self.tournament or self.open_tournament or "you"
        return game_summary(msgspec.structs.asdict(self) | {"player": player})


class PastGame(Struct):
    """What is needed to list and replay a game."""

    game: str
    key: str | None = None
    seed: str | None = None
    variant: str = "classic"
    tournament: str | None = None
    n: int = 0
    score: int = 0
    status: str = "won"
    finished: str | None = None  # In ISO 8601.
    seconds: _Seconds | None = None

    def __str__(self) -> str:
        day, deal = (self.finished or "")[:10], self.tournament or deal_name(self.seed)
        time = clock_text(self.seconds) if self.seconds else ""
        figures = f"{self.status:8.8} {self.score:>3}/104 {self.n:>4} moves {time:>6}"
        return printable(f"{day:10} {deal:18.18} {self.variant:7.7} {figures}".rstrip())


class ServerState(Struct):
    """The player's games and account on one server."""

    games: list[SavedGame] = []  # The most recently played comes last.
    current: str | None = None  # The game that was last on the table.
    tournament: str | None = None  # That game's tournament, if it has one.
    name: str | None = None
    token: str | None = None
    other_tokens: dict[str, str] = {}  # Those of the other names that were used here.
    finished: list[PastGame] = []  # The latest comes last.

    def token_of(self, name: str) -> str | None:
        return self.token if name.lower() == self.name else self.other_tokens.get(name.lower())

    def only_name(self) -> str | None:
        """For an act in a tournament, which cannot be taken back. Raises if there are several."""
        if self.other_tokens:
            names = ", ".join(sorted([str(self.name), *self.other_tokens])[:10])
            message = f"several accounts are remembered ({names}): choose one with --name"
            raise Refusal(ErrorCode.BAD_REQUEST, message)
        return self.name

    def log_in(self, name: str, token: str) -> None:
        """Make it the player's own name."""
        if name.lower() != self.name:
            self.tournament = None  # Going on with it would use up a deal of the new account's.
        # A token is shown only once, so a change of name must not lose the earlier one.
        if self.name and self.token:
            self.other_tokens[self.name] = self.token
        self.name, self.token = name.lower(), token
        self.other_tokens.pop(self.name, None)

    def keep_token(self, name: str, token: str) -> None:
        """The account may be a bot's, so the player keeps any name that they have."""
        if self.name in (None, name.lower()):
            self.log_in(name, token)
        else:
            self.other_tokens[name.lower()] = token

    def find(self, game: str | None) -> SavedGame | None:
        return next((saved for saved in self.games if saved.game == game), None)


class PlayerResults(Struct):
    """The player's record in one variant."""

    played: int = 0
    won: int = 0
    streak: int = 0
    best_streak: int = 0
    best_length: int | None = None
    best_time: _Seconds | None = None

    def add_win(self, n: int, seconds: float | None) -> None:
        self.won += 1
        self.streak += 1
        self.best_streak = max(self.best_streak, self.streak)
        self.best_length = min(self.best_length or n, n)
        if seconds:
            self.best_time = min(self.best_time or seconds, seconds)

    def __str__(self) -> str:
        best = f"\nShortest win: {self.best_length:,} moves." if self.best_length else ""
        best += f" Best time: {clock_text(self.best_time)}." if self.best_time else ""
        streak = f"streak {self.streak:,} (best {self.best_streak:,})"
        return f"Played {self.played:,}, won {self.won:,}, {streak}.{best}"


class SavedState(Struct):
    """The contents of the file. What an earlier release did not write takes its default here."""

    version: int
    # The key is a server's address, or the name of the store for an embedded server.
    servers: dict[str, ServerState] = msgspec.field(default_factory=dict, name="venues")
    results: dict[str, PlayerResults] = {}  # By variant.
    four_colours: bool = False

    def server(self, key: str) -> ServerState:
        """`tcp://` names the same server. `tls://` does not, so its tokens are never sent bare."""
        return self.servers.setdefault(key.removeprefix("tcp://"), ServerState())


class _Versioned(Struct):
    """Only the version, which can be read even from the file of a later release."""

    version: int


class _FromLaterRelease(OSError):
    pass


def data_folder() -> Path:
    return platformdirs.user_data_path("busyaces")


class StateFile:
    """Reads and writes `state.json` under a lock, since several windows may share it.

    If the file cannot be used, `warn` is called once and play goes on with the state in memory.
    """

    NAME = "state.json"

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.path = folder / self.NAME
        self.state = SavedState(VERSION)
        self.warn = warn
        self._failing = False
        with self.editing():
            pass  # Entering the block reads the file.

    @contextmanager
    def editing(self) -> Iterator[SavedState]:
        """Lock the file and yield its current state. Write that back if the block changed it."""
        with ExitStack() as stack:
            before = None
            with self._warn_on_failure():
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                stack.enter_context(FileLock(self.path.with_suffix(".lock"), mode=0o600))
                self._read()
                before = msgspec.json.encode(self.state)
            yield self.state
            if before not in (None, after := msgspec.json.encode(self.state)):
                with self._warn_on_failure():
                    self._write(msgspec.json.format(after) + b"\n")

    @contextmanager
    def _warn_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self._failing:
                self.warn(f"Games and results are not being remembered: {describe_os_error(error)}")
            self._failing = True

    def _read(self) -> None:
        try:
            with open(self.path, "rb") as file:
                data = file.read(MAX_BYTES)
        except FileNotFoundError:
            return
        try:
            if msgspec.json.decode(data, type=_Versioned).version > VERSION:
                raise _FromLaterRelease(f"{self.path} is from a later release of busyaces")
            self.state = msgspec.json.decode(data, type=SavedState)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            names = (self.path.with_suffix(f".damaged-{i}") for i in itertools.count(1))
            aside = self.path.rename(next(name for name in names if not name.exists()))
            self.warn(f"The list of your games was damaged, and is kept as {aside}")

    def _write(self, data: bytes) -> None:
        write_atomically(self.path, data, private=True)
        self._failing = False
