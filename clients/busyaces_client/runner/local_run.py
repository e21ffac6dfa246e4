"""A local run. Its only state is the journals in its results folder, so it can be resumed."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal, write_journal
from busyaces.game.seeds import format_seeds
from busyaces.game.status import Status
from busyaces.game.verify import verify_journal
from busyaces.text import quoted
from busyaces.tournament.choices import Kind
from busyaces.tournament.commitments import Digest
from busyaces_client.bots.bot_spec import BotSpec
from busyaces_client.bots.interface import CannotStart
from busyaces_client.process_pool import run_workers
from busyaces_client.results import folder as results_folder
from busyaces_client.results.folder import FolderError, GameResult, Manifest, ManifestEntrant
from busyaces_client.runner.logs import append_log
from busyaces_client.runner.workers import GameTask, play_games


class LocalRun:
    def __init__(
        self, folder: Path, bots: Sequence[BotSpec], seeds: list[str], variant: str, timeout: float
    ) -> None:
        self._folder = folder
        self._bots = sorted(bots)
        self._seeds = seeds
        self._move_timeout = timeout
        self._results: dict[GameTask, GameResult] = {}
        self.total_games = len(bots) * len(seeds)
        self.manifest = Manifest(
            kind=Kind.LOCAL,
            variant="soft" if variant == "soft" else "classic",
            deals=len(seeds),
            seeds=format_seeds(seeds),
            entry=None,
            move_timeout=timeout,
            entrants=[
                ManifestEntrant(bot.name, 1, False, _as_utf8(bot.command)) for bot in self._bots
            ],
        )

    @property
    def results(self) -> list[GameResult]:
        return sorted(self._results.values(), key=lambda result: result.slot)

    def log_of(self, bot: str) -> Path:
        return self._folder / "logs" / f"{bot}.log"

    @contextmanager
    def opened(self) -> Iterator[int]:
        """Lock the folder against other runs, and yield the number of games already played."""
        self._folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(self._folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FolderError(f"another run is using {self._folder}") from None
            except OSError:
                pass  # Some network file systems have no locks.
            earlier = results_folder.earlier_manifest(self._folder)
            if earlier and (
                earlier.kind != Kind.LOCAL or (self._folder / results_folder.JOURNALS).exists()
            ):
                self._require_same(earlier)
                self._load_finished_games()
            results_folder.save_manifest(self._folder, self.manifest)
            yield len(self._results)
        finally:
            os.close(lock)

    def play(self, jobs: int, on_game: Callable[[GameResult], None]) -> None:
        """Play the games that are left, then write the CSV files and the digest."""
        is_new = not (self._folder / results_folder.JOURNALS).exists()
        tasks = (task for task in self._tasks() if task not in self._results)
        work = partial(play_games, self._bots, self.manifest.variant, self._move_timeout)
        advice = "run the same command again to resume"
        games = run_workers(work, tasks, jobs, in_order=False, advice_if_killed=advice)
        try:
            with closing(games):
                for bot, journal, stderr in games:
                    if journal is None:
                        if stderr:
                            append_log(self.log_of(bot), "after its last game", stderr)
                        continue
                    game = self._save_game(bot, journal)
                    if stderr or game.reason:
                        heading = f"deal {game.deal}: {game.reason or game.status}"
                        append_log(self.log_of(bot), heading, stderr)
                    on_game(game)
        except CannotStart:
            # Remove a new run's journals, so that the folder will accept the corrected command.
            if is_new and len({task.bot for task in self._results}) < len(self._bots):
                shutil.rmtree(self._folder / results_folder.JOURNALS, ignore_errors=True)
            raise
        results = self.results
        digest = Digest()
        for result in results:
            digest.add(results_folder.load_journal(self._folder / result.file))
        results_folder.save_csv_files(
            self._folder, results_folder.standings_of(self.manifest, results), results
        )
        self.manifest.digest = digest.hex()
        results_folder.save_manifest(self._folder, self.manifest)

    def _tasks(self) -> Iterator[GameTask]:
        for deal, seed in enumerate(self._seeds, 1):
            for bot in self._bots:
                yield GameTask(bot.name, deal, seed)

    def _save_game(self, bot: str, journal: Journal) -> GameResult:
        file = self.manifest.path_of(bot, 1, int(journal.headers["deal"]))
        results_folder.save_file(self._folder / file, write_journal(journal))
        result = GameResult.of(journal, file)
        self._results[GameTask(bot, result.deal, result.seed)] = result
        return result

    def _load_finished_games(self) -> None:
        """Journals are not synced, so a power cut may damage some. Those games are played again."""
        for task in self._tasks():
            file = self.manifest.path_of(task.bot, 1, task.deal)
            with suppress(JournalError):
                journal = results_folder.load_journal(self._folder / file)
                result = GameResult.of(journal, file)
                verdict = verify_journal(journal, seed=task.seed, variant=self.manifest.variant)
                is_finished = verdict.valid and verdict.status != Status.PLAYING
                if is_finished and not verdict.undos and result.slot == (task.bot, 1, task.deal):
                    self._results[task] = result

    def _require_same(self, earlier: Manifest) -> None:
        if earlier.kind != Kind.LOCAL:
            raise FolderError(f"{self._folder} holds an export: choose another --out")
        for (flag, was), now in zip(_as_flags(earlier), _as_flags(self.manifest), strict=True):
            if (flag, was) != now:
                raise FolderError(
                    f"{self._folder} holds a run with other settings, {flag} {quoted(was, 300)}: "
                    "repeat them to resume it, or choose another --out"
                )


def _as_flags(manifest: Manifest) -> list[tuple[str, str]]:
    """The flags of `tournament run` that a resumed run must repeat, with their values."""
    bots = [
        e.player if e.player == e.command else f"{e.player}={e.command}" for e in manifest.entrants
    ]
    return [
        ("--bot", ", ".join(bots)),
        ("--seeds", str(manifest.seeds)),
        ("--variant", manifest.variant),
        ("--move-timeout", f"{manifest.move_timeout or 0:g}"),
    ]


def _as_utf8(text: str) -> str:
    """A file's name need not be UTF-8, but JSON must be."""
    return text.encode(errors="backslashreplace").decode()
