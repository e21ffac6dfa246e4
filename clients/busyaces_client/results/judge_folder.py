"""The results folder of a judged inbox: that of an open tournament, and rejected.csv beside it."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from busyaces.game.journal import Journal, write_journal
from busyaces.game.moves import unpack
from busyaces.game.seeds import format_seeds
from busyaces.game.status import Status
from busyaces.text import SHEET_ENCODING
from busyaces.tournament.choices import Kind
from busyaces.tournament.ranking import Standing
from busyaces_client.results.folder import FolderError, make_private_folder, private_folder
from busyaces_client.results.judge import Judge, Rejection, ValidJournal
from busyaces_client.results.manifest import JOURNALS, JUDGED, JudgedManifest, ManifestEntrant
from busyaces_client.results.tables import csv_columns, save_csv
from busyaces_client.results.writer import FolderWriter

_REJECTED = "rejected.csv"
_ONCE_PUBLIC = ("entrants.csv", _REJECTED)  # Release 1.1.0 kept them among the results.
_JOURNAL_FILE = re.compile(r"[0-9]+\.aces")


class JudgedFolder:
    """Making one checks that the folder may be filled, and changes nothing."""

    def __init__(
        self, writer: FolderWriter, inboxes: Iterable[str], tell: Callable[[str], None]
    ) -> None:
        self._writer = writer
        self._tell = tell
        self.path = path = writer.path
        self.rejected_file = private_folder(path) / _REJECTED
        self.deadline_file = private_folder(path) / "closes.txt"
        for inbox in inboxes:
            if inbox != "-" and Path(os.path.realpath(inbox)).is_relative_to(
                os.path.realpath(path)
            ):
                raise FolderError(
                    f"{inbox} is within {path}: give the results a folder of their own"
                )
        earlier = writer.earlier
        if earlier and not isinstance(earlier, JudgedManifest):
            raise FolderError(f"{path} holds a run or an export: choose another --out")
        for name in () if earlier else _ONCE_PUBLIC:
            if (path / name).exists():
                raise FolderError(f"{path} has {name} in it already: choose another --out")

    def save(self, players: Sequence[str], judge: Judge) -> list[Standing]:
        manifest = JudgedManifest(
            name=JUDGED,
            kind=Kind.OPEN,
            deals=len(judge.seeds),
            seeds=format_seeds(judge.seeds),
            variant="soft" if judge.variant == "soft" else "classic",
            entry=None,
            entrants=[ManifestEntrant(player, 1, removed=False) for player in players],
        )
        make_private_folder(self.path)
        lost = set(self._earlier_journals())
        kept = set()
        for player, deal, journal in _journals(judge):
            kept.add(file := self.path / manifest.path_of(player, 1, deal))
            if file in lost and file.read_bytes() == write_journal(journal).encode():
                lost.remove(file)
        earlier = self._writer.earlier
        if lost or (earlier and {entrant.player for entrant in earlier.entrants} - set(players)):
            self._keep_aside()
        self._writer.begin(manifest)
        for file in (*(lost - kept), *(self.path / name for name in _ONCE_PUBLIC)):
            file.unlink(missing_ok=True)
        for folder in {file.parent for file in lost}:
            with suppress(OSError):
                folder.rmdir()
        rows = chain(sorted(judge.rejected, key=_place), judge.superseded())
        columns = csv_columns(Rejection)
        save_csv(self.rejected_file, columns, rows, private=True, encoding=SHEET_ENCODING)
        games = (self._writer.save_journal(journal) for *_, journal in _journals(judge))
        return self._writer.finish(games).standings

    def _earlier_journals(self) -> Iterator[Path]:
        """Other files are not ours to remove."""
        for file in (self.path / JOURNALS).glob("*/*.aces"):
            if _JOURNAL_FILE.fullmatch(file.name) and not file.parent.is_symlink():
                yield file

    def _keep_aside(self) -> None:
        names = (self.rejected_file.with_name(f"earlier-{number}") for number in count(1))
        aside = next(name for name in names if not name.exists())
        shutil.copytree(self.path, aside, symlinks=True, ignore=shutil.ignore_patterns(".lock"))
        if self.rejected_file.exists():
            shutil.copy(self.rejected_file, aside)
        self._tell(f"Not all of the earlier results still count, so they are kept in {aside}.")


def _place(row: Rejection) -> tuple[str, int]:
    return row.file, row.index or 0


def _journals(judge: Judge) -> Iterator[tuple[str, int, Journal]]:
    """With the player and the deal, in that order."""
    deals = {seed: deal for deal, seed in enumerate(judge.seeds, 1)}
    for player, deal in sorted((player, deals[seed]) for player, seed in judge.best):
        valid = judge.best[player, judge.seeds[deal - 1]]
        yield player, deal, _journal(valid, player, deal, judge.variant)


def _journal(valid: ValidJournal, player: str, deal: int, variant: str) -> Journal:
    """It has none of the entrant's headers. With no `sequence`, equals share a rank."""
    headers = {
        "seed": valid.seed,
        "variant": variant,
        "player": player,
        "tournament": JUDGED,
        "attempt": 1,
        "deal": deal,
        "score": valid.score,
        "n": valid.n,
        "status": Status.RESIGNED if valid.status is Status.PLAYING else valid.status,
    }
    moves = [move.text for move in unpack(valid.moves)]
    return Journal({name: str(value) for name, value in headers.items()}, moves)
