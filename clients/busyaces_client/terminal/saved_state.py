"""What the client keeps between runs: unfinished games, accounts, results and preferences."""

import fcntl
import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec
import platformdirs
from msgspec import Struct

from busyaces.text import describe_os_error

VERSION = 1
MAX_BYTES = 16 * 2**20


class SavedGame(Struct):
    game: str
    key: str | None = None
    seed: str | None = None
    variant: str = "classic"
    tournament: str | None = None
    n: int = 0  # As last noted. The server has the game itself.
    score: int = 0
    lost: bool = False

    def fields(self) -> dict[str, object]:
        return msgspec.structs.asdict(self) | {"player": self.tournament or "you"}


class Venue(Struct):
    """What is kept for one server."""

    games: list[SavedGame] = []  # The latest is last.
    current: str | None = None  # The game that was last on the table.
    tournament: str | None = None  # And its tournament.
    name: str | None = None
    token: str | None = None


class Results(Struct):
    played: int = 0
    won: int = 0
    streak: int = 0
    best_streak: int = 0
    best_length: int | None = None

    def __str__(self) -> str:
        best = f"\nShortest win: {self.best_length:,} moves." if self.best_length else ""
        streak = f"streak {self.streak:,} (best {self.best_streak:,})"
        return f"Played {self.played:,}, won {self.won:,}, {streak}.{best}"


class State(Struct):
    """The file. A new field needs a default, so that older files still open."""

    version: int
    venues: dict[str, Venue] = {}
    results: dict[str, Results] = {}  # By variant.
    four_colours: bool = False


class _Versioned(Struct):
    version: int


class _FromLaterRelease(OSError):
    pass


def data_folder() -> Path:
    return platformdirs.user_data_path("busyaces")


class Memory:
    """A file that several windows share. If it cannot be used, `warn` says so and play goes on."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.path = folder / "state.json"
        self.state = State(VERSION)
        self.warn = warn
        self._failing = False
        with self.changing():
            pass

    @contextmanager
    def changing(self) -> Iterator[State]:
        """The state as it is on disk now, which is written back if the block changed it."""
        with ExitStack() as held:
            before = None
            with self._or_warn():
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                lock = held.enter_context(
                    open(self.path.with_suffix(".lock"), "ab", opener=_for_owner)
                )
                fcntl.flock(lock, fcntl.LOCK_EX)
                self._read()
                before = msgspec.json.encode(self.state)
            yield self.state
            if before not in (None, after := msgspec.json.encode(self.state)):
                with self._or_warn():
                    self._write(msgspec.json.format(after) + b"\n")

    @contextmanager
    def _or_warn(self) -> Iterator[None]:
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
            self.state = msgspec.json.decode(data, type=State)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            names = (self.path.with_suffix(f".damaged-{i}") for i in itertools.count(1))
            aside = self.path.rename(next(name for name in names if not name.exists()))
            self.warn(f"The list of your games was damaged, and is kept as {aside}")

    def _write(self, data: bytes) -> None:
        draft = self.path.with_suffix(".new")
        with open(draft, "wb", opener=_for_owner) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)
        self._failing = False


def _for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
