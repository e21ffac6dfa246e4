"""The files of a results folder. A local run and an export write the same ones."""

import codecs
import csv
import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal, read_journals, write_journal
from busyaces.game.status import Status
from busyaces.text import cell, decode, is_number, quoted
from busyaces.tournament.choices import DealPool, Kind, Rank
from busyaces.tournament.ranking import Standing, rank
from busyaces.tournament.settings import MAX_ROUNDS, TournamentSettings
from busyaces_client.files.atomic import open_atomically, write_atomically
from busyaces_client.results.entrant_games import CountedGame, EntrantGames

MANIFEST, STANDINGS, RESULTS = "manifest.json", "standings.csv", "results.csv"
RULINGS, COMPARISONS = "rulings.csv", "comparisons.json"
JOURNALS, REPORT = "journals", "report.html"
JUDGED = "judged"  # The name in the manifest of a judged inbox.
FORMAT = 1
LATER_FORMAT = 2  # For a folder that a program which knows only the first would misjudge.

_MAX_MANIFEST_BYTES = 128 * 2**20
_MAX_JOURNAL_BYTES = 2**20

# Names become paths, and they may come from a server or a folder that is not to be trusted.
Name = Annotated[str, Meta(pattern=r"\A[a-z0-9][a-z0-9_-]{0,31}\Z")]
RoundNumber = Annotated[int, Meta(ge=1, le=MAX_ROUNDS)]


class FolderError(OSError):
    """A folder that cannot be used as asked."""


class ManifestEntrant(Struct, omit_defaults=True):
    player: Name
    attempt: int  # The attempt that counts in the standings.
    removed: bool
    command: str | None = None  # The bot's command, in a local run.
    files: dict[str, str] | None = None  # The SHA-256 of each of its programs.
    retries: int = 0
    closes: datetime | None = None  # An extension.
    cannot_start: str | None = None  # Why a bot that was handed in has deals that it did not play.


class _Format(Struct):
    """The one field that the manifests of all formats have."""

    format: int = FORMAT


class Manifest(TournamentSettings, kw_only=True):
    format: int = FORMAT
    move_timeout: float | None = None
    max_moves: int | None = None
    game_timeout: float | None = None
    sandbox: bool | None = None
    # The number of deals was decided by a sequential test with this margin.
    margin: Annotated[float, Meta(ge=1e-6, le=100)] | None = None
    closed: str | None = None
    commitment: str | None = None
    secret: str | None = None
    digest: str | None = None  # A local run has none until it is finished.
    record: str | None = None  # Only an export has one, and not from a server without rulings.
    round: RoundNumber | None = None  # Only in the folder of one round.
    # These two are only in the folder of a whole tournament with rounds.
    ended: Annotated[list[RoundNumber], Meta(max_length=MAX_ROUNDS)] | None = None
    commitments: list[str] | None = None  # Of every round, also of those that were not held.
    entrants: list[ManifestEntrant]

    def __post_init__(self) -> None:
        if self.margin and self.margin >= 1 and self.rank != Rank.MOVES:
            raise ValueError("a margin of wins must be less than 1")
        if not 0 <= (self.rounds or 0) <= MAX_ROUNDS:
            raise ValueError(f"a tournament has {MAX_ROUNDS} rounds at most")
        if self.record and any(time and not time.tzinfo for time in (self.opens, self.closes)):
            raise ValueError("a time must have a zone")

    @property
    def needed_format(self) -> int:
        is_new = self.rounds or self.pool is DealPool.TIGHT or self.rank is Rank.MOVES
        has_extra_attempt = any(entrant.attempt > self.attempts for entrant in self.entrants)
        return LATER_FORMAT if is_new or has_extra_attempt else FORMAT

    @property
    def is_judged(self) -> bool:
        return (self.name, self.kind, self.closed) == (JUDGED, Kind.OPEN, None)

    def path_of(self, player: str, attempt: int, deal: int) -> str:
        attempt_folder = f"attempt-{attempt}/" if max(self.attempts, attempt) > 1 else ""
        return f"{JOURNALS}/{player}/{attempt_folder}{deal:0{len(str(self.deals))}}.aces"


class GameResult(Struct, gc=False):
    """A game's result, as its journal's headers claim it. These are the columns of results.csv."""

    player: str
    attempt: int
    deal: int
    seed: str
    status: str
    score: int
    moves: int
    reason: str | None
    sequence: int | None
    file: str
    sha256: str  # The digest shows only that some journal changed, and this shows which one.

    @property
    def slot(self) -> tuple[str, int, int]:
        """No two games of a folder may have the same slot. The digest takes them in this order."""
        return self.player, self.attempt, self.deal

    @classmethod
    def of(cls, journal: Journal, file: str) -> "GameResult":
        """Raises `JournalError` if a header is missing."""
        headers = {"attempt": "1"} | journal.headers

        def text(name: str) -> str:
            if name not in headers:
                raise JournalError(f"the header {name} is missing")
            return headers[name]

        def number(name: str) -> int:
            if not is_number(text(name)):
                raise JournalError(f"the header {name} is {quoted(text(name))}, not a number")
            return int(text(name))

        return cls(
            text("player"),
            number("attempt"),
            number("deal"),
            text("seed"),
            text("status").lower(),
            number("score"),
            number("n"),
            headers.get("reason"),
            number("sequence") if "sequence" in headers else None,
            file,
            hashlib.sha256(write_journal(journal).encode()).hexdigest(),
        )


def games_that_count(manifest: Manifest, results: Iterable[GameResult]) -> dict[str, EntrantGames]:
    """For each entrant in the standings, the games that count. The results must be verified."""
    attempts = {e.player: e.attempt for e in manifest.entrants if not e.removed}
    games = {player: EntrantGames(player) for player in attempts}
    for entrant in manifest.entrants:
        if entrant.player in games:
            games[entrant.player].totals.retries = entrant.retries
    for result in results:
        if attempts.get(result.player) == result.attempt:
            game = CountedGame(result.deal, Status(result.status), result.score, result.moves)
            games[result.player].add(game, result.reason, result.sequence)
    return games


def standings_of(manifest: Manifest, results: Iterable[GameResult]) -> list[Standing]:
    return ranked(manifest, games_that_count(manifest, results))


def ranked(manifest: Manifest, games: dict[str, EntrantGames]) -> list[Standing]:
    return rank(manifest, (entrant.totals for entrant in games.values()))


def round_folder(number: int) -> str:
    return f"round-{number}"


def csv_columns(kind: type[Struct]) -> list[str]:
    """These never change, since scripts count them from both ends. So later fields are left out."""
    return [name for name in kind.__struct_fields__ if name not in ("cost", "retries")]


def csv_row(row: Struct) -> list[str]:
    return [cell(getattr(row, name)) for name in csv_columns(type(row))]


def save_file(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())


def save_json(path: Path, value: object) -> None:
    save_file(path, msgspec.json.format(msgspec.json.encode(value)).decode() + "\n")


def save_manifest(folder: Path, manifest: Manifest) -> None:
    fields = {"format": manifest.needed_format}  # It comes first in the file.
    save_json(folder / MANIFEST, fields | msgspec.to_builtins(manifest) | fields)


@contextmanager
def csv_writer(
    path: Path, kind: type[Struct], *, private: bool = False, encoding: str = "utf-8"
) -> Iterator[Callable[[Struct], object]]:
    """Gives a function that writes a row. The file is in place only once the block has ended."""
    with open_atomically(path, private=private) as file:
        writer = csv.writer(codecs.getwriter(encoding)(file), lineterminator="\n")
        writer.writerow(csv_columns(kind))
        yield lambda row: writer.writerow(csv_row(row))


def save_csv(
    path: Path,
    kind: type[Struct],
    rows: Iterable[Struct],
    *,
    private: bool = False,
    encoding: str = "utf-8",
) -> None:
    with csv_writer(path, kind, private=private, encoding=encoding) as write_row:
        for row in rows:
            write_row(row)


def save_csv_files(
    folder: Path, standings: Iterable[Standing], results: Iterable[GameResult]
) -> None:
    save_csv(folder / STANDINGS, Standing, standings)
    save_csv(folder / RESULTS, GameResult, results)


def load_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise FolderError(f"{folder} has no {MANIFEST}: name the folder of a run or an export")
    if path.stat().st_size > _MAX_MANIFEST_BYTES:
        raise FolderError(f"{path} is larger than {_MAX_MANIFEST_BYTES >> 20} MiB")
    try:
        text = decode(path.read_bytes())
        if msgspec.json.decode(text, type=_Format).format not in (FORMAT, LATER_FORMAT):
            raise FolderError(f"{path} is in a newer format than this program reads: upgrade it")
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise FolderError(f"{path} is not a results folder's manifest: {error}") from None


def earlier_manifest(folder: Path) -> Manifest | None:
    """The manifest in a folder that we are about to fill, if it has one.

    Raises `FolderError` if filling the folder would overwrite files that are not ours.
    """
    if (folder / MANIFEST).exists():
        return load_manifest(folder)
    for name in (JOURNALS, STANDINGS, RESULTS, COMPARISONS):
        if (folder / name).exists():
            raise FolderError(f"{folder} has {name} in it, but no {MANIFEST}: choose another --out")
    return None


def load_journal(path: Path) -> Journal:
    """Raises `JournalError` unless the file holds exactly one journal."""
    try:
        if not path.is_file() or path.stat().st_size > _MAX_JOURNAL_BYTES:
            raise JournalError(f"it is not a file of {_MAX_JOURNAL_BYTES >> 20} MiB or less")
        journals = read_journals(path.read_bytes())
    except OSError as error:
        raise JournalError(f"it cannot be read: {error.strerror}") from None
    if len(journals) != 1:
        raise JournalError(f"it holds {len(journals)} journals, and should hold one")
    return journals[0]
