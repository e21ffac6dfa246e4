"""A local run. Its only state is its results folder, so it can be resumed, and it can grow."""

import logging
import math
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from busyaces.game.moves import MAX_MOVES
from busyaces.game.seeds import format_seeds
from busyaces.text import counted
from busyaces.tournament.choices import Kind, Rank
from busyaces_client.bots.bot_spec import HANDED_IN, BotSpec
from busyaces_client.bots.interface import CannotStart
from busyaces_client.bots.referee import Caps
from busyaces_client.results.folder import FolderError, GameResult, load_journal
from busyaces_client.results.manifest import JOURNALS, LocalEntrant, LocalManifest, Manifest
from busyaces_client.results.scoreboard import Scoreboard
from busyaces_client.results.think_times import append_think_time, times_path
from busyaces_client.results.writer import writing
from busyaces_client.runner import resuming
from busyaces_client.runner.bot_files import as_utf8, hash_bot_files
from busyaces_client.runner.bot_setup import CANNOT_START, Fault, set_up_bots
from busyaces_client.runner.logs import append_log, log_path
from busyaces_client.runner.saved_games import SavedGames
from busyaces_client.runner.stopping import StoppingRule
from busyaces_client.runner.workers import (
    GameTask,
    PlayedGame,
    in_playing_order,
    play_game,
    stall_log,
    stop_bots,
)
from busyaces_client.workers import Workers, open_workers


class RunSettings(NamedTuple):
    variant: str
    rank: Rank
    move_timeout: float
    max_moves: int | None
    game_timeout: float | None
    margin: float | None  # Only a run that stops when the answer is clear has one.
    sandbox: bool = False


class LocalRun:
    def __init__(
        self,
        folder: Path,
        bots: Sequence[BotSpec],
        seeds: list[str],
        settings: RunSettings,
        tell: Callable[[str], None],
        is_missing: Callable[[str], bool] | None = None,
    ) -> None:
        """`tell` is given what the user should hear at once.

        An entrant of `--bots` who is not among `bots` leaves the results, unless it `is_missing`.
        """
        self._is_missing = is_missing
        self.faults: dict[str, Fault] = {}
        self._folder = folder
        self._bots = sorted(bots)
        self._seeds = seeds
        self._settings = settings
        self._tell = tell
        self._games = SavedGames(folder)
        self._first_stalls: dict[str, logging.LogRecord] = {}
        self._restarted: set[str] = set()
        self.total_games = len(bots) * len(seeds)
        self.manifest = LocalManifest(
            kind=Kind.LOCAL,
            variant="soft" if settings.variant == "soft" else "classic",
            rank=settings.rank,
            deals=len(seeds),
            entry=None,
            move_timeout=settings.move_timeout,
            max_moves=settings.max_moves,
            game_timeout=settings.game_timeout,
            margin=settings.margin,
            sandbox=settings.sandbox or None,
            entrants=[
                LocalEntrant(
                    bot.name,
                    1,
                    False,
                    command=as_utf8(bot.command),
                    files=hash_bot_files(bot),
                    confined=None if bot.is_built_in else bot.is_confined,
                )
                for bot in self._bots
            ],
        )

    def log_of(self, bot: str) -> Path:
        is_own = any(spec.name == bot and not spec.is_handed_in for spec in self._bots)
        return log_path(self._folder, bot, is_handed_in=not is_own)

    @contextmanager
    def opened(self) -> Iterator[int]:
        """Lock the folder against other runs, and yield the number of games already played."""
        with writing(self._folder, self._tell) as self._writer:
            if self._writer.earlier:
                self._take_over(self._writer.earlier)
            self._begin()
            yield len(self._games)

    def play(self, jobs: int, on_game: Callable[[GameResult], None]) -> Scoreboard:
        """Play the games that are missing, then write the tables and the digest."""
        with ExitStack() as stack:
            workers = stack.enter_context(open_workers(jobs, "run the same command to resume"))
            stall_log.addFilter(self._tell_of_stall)
            stack.callback(stall_log.removeFilter, self._tell_of_stall)
            bots = self._set_up(workers)
            while True:
                deals = self._play_missing(bots, workers, on_game)
                if not self._restart_changed_bots():
                    break
        return self._finish(deals)

    def _set_up(self, workers: Workers) -> list[BotSpec]:
        """The bots that have games to play, and that can start."""
        deals = range(1, len(self._seeds) + 1)
        waiting = [b for b in self._bots if not all(self._games.get(b.name, d) for d in deals)]
        entrants = {entrant.player: entrant for entrant in self.manifest.entrants}
        ready = []
        with closing(set_up_bots(waiting, workers)) as bots:
            for bot, log, fault in bots:
                if log or fault:
                    heading = f"{fault.status}: {fault}" if fault else "before its first game"
                    append_log(self.log_of(bot.name), heading, log)
                if not fault:
                    ready.append(bot)
                    continue
                self.faults[bot.name] = fault
                if bot.is_handed_in and fault.status == CANNOT_START:
                    entrants[bot.name].cannot_start = fault.cause
                    self._tell(f"{bot.name} cannot start: {fault}")
                elif bot.is_handed_in and not (
                    self._settings.margin or self._games.has_any(bot.name)
                ):
                    self.manifest.entrants.remove(entrants[bot.name])
                    self._bots.remove(bot)
                else:
                    log_file = self.log_of(bot.name)
                    raise CannotStart(f"bot {bot.name} does not start: {fault}. See {log_file}")
        return sorted(ready)

    def _play_missing(
        self, bots: list[BotSpec], workers: Workers, on_game: Callable[[GameResult], None]
    ) -> int:
        """Returns the number of deals that count. It ends early if a bot has just built itself."""
        is_new = not (self._folder / JOURNALS).exists()
        rule = StoppingRule(self.manifest, self._games, self._settings.margin)
        unchecked = {bot.name for bot in bots} - self._restarted
        settings = self._settings
        caps = Caps(settings.max_moves or MAX_MOVES, settings.game_timeout or math.inf)
        games = workers.map(
            partial(play_game, settings.variant, settings.move_timeout, caps),
            () if rule.has_stopped else self._missing_games(bots),
            # Taking the games in order makes the place of an early stop the same for any `jobs`.
            in_order=settings.margin is not None,
        )
        try:
            with closing(games):
                for game in games:
                    if game.bot in unchecked and self._rehash(game.bot)[1]:
                        break
                    unchecked.discard(game.bot)
                    on_game(self._save_game(game))
                    rule.look()
                    if rule.has_stopped:
                        break
        except CannotStart:
            # Remove a new run's journals, so that the folder will accept any corrected command.
            if is_new and not all(self._games.has_any(bot.name) for bot in bots):
                shutil.rmtree(self._folder / JOURNALS, ignore_errors=True)
            raise
        self._log_last_words(chain.from_iterable(workers.on_each(stop_bots)))
        return rule.deals

    def _log_last_words(self, last_words: Iterable[tuple[str, bytes]]) -> None:
        for bot, stderr in last_words:
            if stderr:
                append_log(self.log_of(bot), "after its last game", stderr)

    def _rehash(self, name: str) -> tuple[dict[str, str], list[str]]:
        """The bot's files as they are now, and those of them that the manifest has otherwise."""
        bot, entrant = next(
            pair
            for pair in zip(self._bots, self.manifest.entrants, strict=True)
            if pair[0].name == name
        )
        files = hash_bot_files(bot)
        now = replace(entrant, files=(entrant.files or {}) | files)
        return now.files or {}, resuming.changed_files(entrant, now)

    def _restart_changed_bots(self) -> bool:
        """Record each bot's files as they are now. Returns whether any bot must play again."""
        before = len(self._restarted)
        for entrant in self.manifest.entrants:
            bot = entrant.player
            files, changed = self._rehash(bot)
            if changed and bot in self._restarted:
                # Playing again might never end, as with a build that differs each time.
                self._tell(
                    f"{changed[0]} has changed again, so {bot}'s games may be of several versions. "
                    f"Build {bot} before the run, and leave it alone while it plays."
                )
                continue
            if changed:
                self._restarted.add(bot)
                if self._games.has_any(bot):
                    self._start_afresh(bot, changed[0], self.manifest)
            entrant.files = files
        if must_play := len(self._restarted) > before:
            self._begin()
        return must_play

    def _take_over(self, earlier: Manifest) -> None:
        """Load the folder's games. Whatever is refused is refused before anything is changed."""
        if not isinstance(earlier, LocalManifest):
            raise FolderError(f"{self._folder} holds no local run: choose another --out")
        played = [entrant for entrant in earlier.entrants if self._games.has_any(entrant.player)]
        if not played:
            return
        now = {entrant.player: entrant for entrant in self.manifest.entrants}
        resuming.require_same_rules(self._folder, earlier, self.manifest)
        leaving = [
            entrant for entrant in played if entrant.player not in now and self._leaves(entrant)
        ]
        for entrant in played:
            if entrant not in leaving:
                resuming.require_same_bot(self._folder, entrant, now.get(entrant.player))
                resuming.require_same_sandbox(self._folder, earlier, entrant, now[entrant.player])
        programs = {bot.name for bot in self._bots if bot.program}
        last_played = max(self._games.last_deal(entrant.player) for entrant in played)
        self._seeds = resuming.grown_seeds(self._folder, earlier, last_played, self._seeds)
        for entrant in played:
            bot = entrant.player
            if entrant in leaving:
                archive = self._archive(bot, earlier)
                self._tell(f"{bot} has no program in this run. Its games are now in {archive}.")
                continue
            if bot in programs and entrant.files != now[bot].files:
                self._start_afresh(bot, f"{bot}'s program", earlier)
            elif changed := resuming.changed_files(entrant, now[bot]):
                self._start_afresh(bot, changed[0], earlier)
            elif entrant.files is None and now[bot].files:
                self._tell(
                    f"The folder does not record which version of {bot} played. If it has changed, "
                    f"delete {self._folder / JOURNALS / bot} and run this again."
                )
            elif entrant.files:
                # A file that is gone for now may be built again, and differently.
                now[bot].files = entrant.files | (now[bot].files or {})
            self._games.load(bot, self._seeds, self.manifest.variant)
        if self.manifest.margin is None:
            self.manifest.margin = resuming.kept_margin(earlier, self.manifest, last_played)

    def _leaves(self, entrant: LocalEntrant) -> bool:
        is_handed_in = (entrant.command or "").startswith(HANDED_IN)
        return bool(is_handed_in and self._is_missing and not self._is_missing(entrant.player))

    def _archive(self, bot: str, earlier: LocalManifest) -> Path:
        earlier.digest = None  # If we are killed, the folder must not pass for a finished run.
        self._writer.begin(earlier)
        times_path(self._folder, bot).unlink(missing_ok=True)
        return self._games.archive(bot)

    def _start_afresh(self, bot: str, changed_file: str, earlier: LocalManifest) -> None:
        archive = self._archive(bot, earlier)
        append_log(self.log_of(bot), f"{changed_file} has changed", b"")
        self._tell(
            f"{changed_file} has changed since {bot}'s earlier games, so {bot} plays every deal "
            f"again. Those games are now in {archive}."
        )

    def _missing_games(self, bots: list[BotSpec]) -> Iterator[GameTask]:
        games = in_playing_order(bots, self._seeds)
        return (game for game in games if not self._games.get(game.bot.name, game.deal))

    def _save_game(self, game: PlayedGame) -> GameResult:
        result = self._writer.save_journal(game.journal)
        self._games.add(result)
        append_think_time(self._folder, game.bot, result.deal, result.moves, game.think_time)
        if game.stderr or result.reason:
            heading = f"deal {result.deal}: {result.reason or result.status}"
            append_log(self.log_of(game.bot), heading, game.stderr, game.last_lines)
        self._log_last_words(game.last_words)
        return result

    def _tell_of_stall(self, stall: logging.LogRecord) -> bool:
        """A filter that takes every record, and tells of each bot's first."""
        bot, deal = vars(stall)["bot"], vars(stall)["deal"]
        if self._first_stalls.setdefault(bot, stall) is stall:
            cap = counted(self.manifest.max_moves or MAX_MOVES, "move")
            self._tell(
                f"{bot} is going round in circles in deal {deal}: {stall.getMessage()}. A game may "
                f"last {cap}, which slows the run. --max-moves sets a lower cap for a new --out."
            )
        return False

    def _finish(self, deals: int) -> Scoreboard:
        self.manifest.deals = deals
        self.manifest.seeds = format_seeds(self._seeds[:deals])
        results = self._games.settle(self.manifest)
        return self._writer.finish((load_journal(self._folder / r.file), r) for r in results)

    def _begin(self) -> None:
        self.manifest.seeds = format_seeds(self._seeds)
        self._writer.begin(self.manifest)
