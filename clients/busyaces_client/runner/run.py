"""A local tournament. Its journals are its only state, so running it again resumes it."""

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
from busyaces.game.verify import verify_journal
from busyaces.text import quoted
from busyaces.tournament.choices import Kind
from busyaces.tournament.commitments import Digest
from busyaces_client.bots.bot_spec import Entry
from busyaces_client.bots.player import CannotStart
from busyaces_client.process_pool import run_workers
from busyaces_client.results import folder as files
from busyaces_client.results.folder import Entrant, FolderError, Manifest, Result
from busyaces_client.runner.logs import append_log
from busyaces_client.runner.workers import Task, play_games


class Run:
    def __init__(
        self, folder: Path, bots: Sequence[Entry], seeds: list[str], variant: str, timeout: float
    ) -> None:
        self._folder = folder
        self._bots = sorted(bots)
        self._seeds = seeds
        self._timeout = timeout
        self._results: dict[Task, Result] = {}
        self.size = len(bots) * len(seeds)
        self.manifest = Manifest(
            kind=Kind.LOCAL,
            variant="soft" if variant == "soft" else "classic",
            deals=len(seeds),
            seeds=format_seeds(seeds),
            move_timeout=timeout,
            entrants=[Entrant(bot.name, 1, False, _as_utf8(bot.command)) for bot in self._bots],
        )

    @property
    def results(self) -> list[Result]:
        return sorted(self._results.values(), key=lambda result: result.place)

    def log_of(self, bot: str) -> Path:
        return self._folder / "logs" / f"{bot}.log"

    @contextmanager
    def opened(self) -> Iterator[int]:
        """Hold the folder against other runs, and give the number of games that it has."""
        self._folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(self._folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FolderError(f"another run is using {self._folder}") from None
            except OSError:
                pass  # Some network file systems have no locks.
            earlier = files.earlier_manifest(self._folder)
            if earlier and (earlier.kind != Kind.LOCAL or (self._folder / files.JOURNALS).exists()):
                self._require_same(earlier)
                self._recall()
            files.save_manifest(self._folder, self.manifest)
            yield len(self._results)
        finally:
            os.close(lock)

    def play(self, jobs: int, on_game: Callable[[Result], None]) -> None:
        """Play the games that are left, then write the tables and the digest."""
        is_new = not (self._folder / files.JOURNALS).exists()
        tasks = (task for task in self._tasks() if task not in self._results)
        work = partial(play_games, self._bots, self.manifest.variant, self._timeout)
        advice = "run the same command again to resume"
        games = run_workers(work, tasks, jobs, in_order=False, advice_if_killed=advice)
        try:
            with closing(games):
                for bot, journal, said in games:
                    if journal is None:
                        if said:
                            append_log(self.log_of(bot), "after its last game", said)
                        continue
                    game = self._keep(bot, journal)
                    if said or game.reason:
                        heading = f"deal {game.deal}: {game.reason or game.status}"
                        append_log(self.log_of(bot), heading, said)
                    on_game(game)
        except CannotStart:
            # A run that never got going leaves no score, and its folder free for the mended one.
            if is_new and len({task.bot for task in self._results}) < len(self._bots):
                shutil.rmtree(self._folder / files.JOURNALS, ignore_errors=True)
            raise
        results = self.results
        digest = Digest()
        for result in results:
            digest.add(files.load_journal(self._folder / result.file))
        files.save_tables(self._folder, files.standings_of(self.manifest, results), results)
        self.manifest.digest = digest.hex()
        files.save_manifest(self._folder, self.manifest)

    def _tasks(self) -> Iterator[Task]:
        for deal, seed in enumerate(self._seeds, 1):
            for bot in self._bots:
                yield Task(bot.name, deal, seed)

    def _keep(self, bot: str, journal: Journal) -> Result:
        file = self.manifest.path_of(bot, 1, int(journal.headers["deal"]))
        files.save(self._folder / file, write_journal(journal))
        result = Result.of(journal, file)
        self._results[Task(bot, result.deal, result.seed)] = result
        return result

    def _recall(self) -> None:
        """Nothing is synced, so a power cut may leave torn journals. Those are played again."""
        for task in self._tasks():
            file = self.manifest.path_of(task.bot, 1, task.deal)
            with suppress(JournalError):
                journal = files.load_journal(self._folder / file)
                result = Result.of(journal, file)
                verdict = verify_journal(journal, seed=task.seed, variant=self.manifest.variant)
                is_whole = verdict.valid and verdict.status != "playing" and not verdict.undos
                if is_whole and result.place == (task.bot, 1, task.deal):
                    self._results[task] = result

    def _require_same(self, earlier: Manifest) -> None:
        if earlier.kind != Kind.LOCAL:
            raise FolderError(f"{self._folder} holds an export: choose another --out")
        for (flag, was), now in zip(_flags(earlier), _flags(self.manifest), strict=True):
            if (flag, was) != now:
                raise FolderError(
                    f"{self._folder} holds a run with other settings, {flag} {quoted(was, 300)}: "
                    "repeat them to resume it, or choose another --out"
                )


def _flags(manifest: Manifest) -> list[tuple[str, str]]:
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
