"""The journals that a local run has in its folder.

A journal's name has as many digits as the number of deals, which changes when a run grows. So
journals are found by their numbers whatever their digits, and are renamed only as a run finishes.
"""

import hashlib
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from busyaces.atomic import open_atomically
from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal, read_journals, write_journal
from busyaces.game.status import Status
from busyaces.game.verify import verify_journal
from busyaces.text import is_number
from busyaces_client.results.entrant_games import CountedGame
from busyaces_client.results.folder import MAX_JOURNAL_BYTES, GameResult, load_journal
from busyaces_client.results.manifest import JOURNALS, Manifest

# A game past the deal at which a run stopped. It does not count, but need not be played again.
_SPARE = ".spare"
_EARLIER = "earlier"
_MIXED = "mixed"
_UNPACKED = ".unpacked"


class SavedGames:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._results: dict[tuple[str, int], GameResult] = {}
        self._damaged: list[Path] = []

    def __len__(self) -> int:
        return len(self._results)

    def get(self, bot: str, deal: int) -> GameResult | None:
        return self._results.get((bot, deal))

    def __iter__(self) -> Iterator[GameResult]:
        return iter(self._results.values())

    def last_deal(self, bot: str) -> int:
        """The last deal for which the bot has a journal, or 0. This needs no `load`."""
        return max((deal for deal, _ in self._files(bot, ".aces")), default=0)

    def has_any(self, bot: str) -> bool:
        return any(self._files(bot, ".aces", _SPARE))

    def load(self, bot: str, seeds: Sequence[str], variant: str) -> None:
        """Journals are not synced, so a power cut may damage some. Those games are played again."""
        for deal, path in self._files(bot, ".aces", _SPARE):
            if not 1 <= deal <= len(seeds):
                continue
            result = self._read(path, seeds[deal - 1], variant)
            if result and result.slot == (bot, 1, deal) and not self.get(bot, deal):
                self._results[bot, deal] = result
            elif path.suffix != _SPARE:
                self._damaged.append(path)
        self._damaged += (self._folder / JOURNALS / bot).glob("*.aces.part")

    def forget_other_deals(self, seeds: Sequence[str]) -> None:
        """A spare game was loaded for a deal that may have got another seed since."""
        deals = set(enumerate(seeds, 1))
        self._results = {k: g for k, g in self._results.items() if (g.deal, g.seed) in deals}

    def add(self, result: GameResult) -> None:
        self._results[result.player, result.deal] = result

    def settle(self, manifest: Manifest) -> list[GameResult]:
        """Give each journal the name that the finished run has for it. Returns those that count."""
        in_use = {self._folder / result.file for result in self._results.values()}
        for path in set(self._damaged) - in_use:
            path.unlink(missing_ok=True)
        results = [self._results[key] for key in sorted(self._results)]
        for result in results:
            file = manifest.path_of(*result.slot)
            if result.deal > manifest.deals:
                file = f"{JOURNALS}/{result.player}/{result.deal}{_SPARE}"
            if file != result.file:
                os.replace(self._folder / result.file, self._folder / file)
                result.file = file
        return [result for result in results if result.deal <= manifest.deals]

    def as_written(self, result: GameResult) -> bytes:
        """Its journal as we write one. The file differs only if something has saved it again."""
        data = (path := self._folder / result.file).read_bytes()
        is_ours = hashlib.sha256(data).hexdigest() == result.sha256
        return data if is_ours else write_journal(load_journal(path)).encode()

    def archive(self, bot: str, is_mixed: bool) -> Path:
        """Move all of a bot's journals into a new zip file, which the audit does not read.

        Games that may be of two versions are kept apart from the versions, and never compared.
        """
        stem = f"{bot}.{_MIXED}" if is_mixed else bot
        path = self._archive_path(stem, self._last_number(stem) + 1)
        path.parent.mkdir(exist_ok=True)
        # They leave in one step, or a crash would make another version of those that were left.
        shutil.move(self._folder / JOURNALS / bot, path.with_suffix(_UNPACKED))
        self._results = {key: game for key, game in self._results.items() if key[0] != bot}
        self.finish_archives()
        return path

    def finish_archives(self) -> None:
        """Pack the journals that have been moved aside, also by a run that was then killed."""
        for journals in list((self._folder / _EARLIER).glob(f"*{_UNPACKED}")):
            if not (path := journals.with_suffix(".zip")).exists():
                _pack(journals, path)
            shutil.rmtree(journals)

    def has_earlier_version(self, bot: str) -> bool:
        return self._last_number(bot) > 0

    def in_order_of_edits(self, bots: Iterable[str]) -> list[str]:
        """Those that have an earlier version."""

        def edited_at(bot: str) -> int:
            return self._archive_path(bot, self._last_number(bot)).stat().st_mtime_ns

        return sorted(sorted(filter(self.has_earlier_version, bots)), key=edited_at)

    def last_version(
        self, bot: str, seeds: Sequence[str], variant: str
    ) -> tuple[str, list[CountedGame]]:
        """Its name, and its games on these seeds, under the numbers that those deals have now.

        A version that forfeited every game was broken, and any edit would seem to improve on it.
        So the one before it is taken, if there is one that worked.
        """
        deals = {seed: deal for deal, seed in enumerate(seeds, 1)}
        paths = [self._archive_path(bot, n) for n in range(self._last_number(bot), 0, -1)]
        path = next(filter(_has_worked, paths), paths[0])
        games = {}
        for name, journal in _archived(path):
            seed = journal.headers.get("seed", "")
            if seed in deals and _is_sound(journal, seed, variant):
                game = GameResult.of(journal, name)
                games[seed] = CountedGame(deals[seed], Status(game.status), game.score, game.moves)
        return path.stem, sorted(games.values())

    def _archive_path(self, stem: str, number: int) -> Path:
        return self._folder / _EARLIER / f"{stem}.{number}.zip"

    def _last_number(self, stem: str) -> int:
        names = (path.stem for path in (self._folder / _EARLIER).glob(f"{stem}.*.zip"))
        numbers = (name.removeprefix(f"{stem}.") for name in names)
        return max(map(int, filter(is_number, numbers)), default=0)

    def _files(self, bot: str, *suffixes: str) -> Iterator[tuple[int, Path]]:
        for suffix in suffixes:
            for path in (self._folder / JOURNALS / bot).glob(f"*{suffix}"):
                if is_number(path.stem):
                    yield int(path.stem), path

    def _read(self, path: Path, seed: str, variant: str) -> GameResult | None:
        with suppress(JournalError):
            journal = load_journal(path)
            if _is_sound(journal, seed, variant):
                return GameResult.of(journal, path.relative_to(self._folder).as_posix())
        return None


def _pack(journals: Path, path: Path) -> None:
    bot = path.name.partition(".")[0]
    with (
        open_atomically(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped,
    ):
        for journal in sorted(journals.rglob("*")):
            name = journal.with_suffix(".aces") if journal.suffix == _SPARE else journal
            zipped.write(journal, bot / name.relative_to(journals))


def _archived(path: Path) -> Iterator[tuple[str, Journal]]:
    """The journals that can still be read, with their names."""
    with suppress(OSError, zipfile.BadZipFile, zlib.error), zipfile.ZipFile(path) as zipped:
        for name in zipped.namelist():
            with suppress(JournalError), zipped.open(name) as file:
                for journal in read_journals(file.read(MAX_JOURNAL_BYTES))[:1]:
                    yield name, journal


def _has_worked(archive: Path) -> bool:
    return any("reason" not in journal.headers for _, journal in _archived(archive))


def _is_sound(journal: Journal, seed: str, variant: str) -> bool:
    verdict = verify_journal(journal, seed=seed, variant=variant)
    return verdict.valid and verdict.status != Status.PLAYING and not verdict.undos
