"""A local run. Its only state is its results folder, so it can be resumed, and it can grow."""

import logging
import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from busyaces.game.moves import MAX_MOVES
from busyaces.game.seeds import format_seeds, parse_seeds
from busyaces.text import counted
from busyaces.tournament.choices import Kind, Rank
from busyaces.tournament.comparisons import Comparison
from busyaces_client.bots.bot_spec import HANDED_IN, BotSpec
from busyaces_client.bots.interface import CannotStart
from busyaces_client.bots.referee import Caps
from busyaces_client.people.entrants_file import CANNOT_START
from busyaces_client.results.folder import FolderError, GameResult
from busyaces_client.results.manifest import JOURNALS, LocalEntrant, LocalManifest
from busyaces_client.results.scoreboard import Scoreboard
from busyaces_client.results.think_times import append_think_time, times_path
from busyaces_client.results.writer import writing
from busyaces_client.runner import resuming
from busyaces_client.runner.bot_files import as_utf8
from busyaces_client.runner.bot_setup import Fault, ReadyBot, set_up_bots
from busyaces_client.runner.logs import append_log, log_path
from busyaces_client.runner.saved_games import SavedGames
from busyaces_client.runner.stopping import StoppingRule
from busyaces_client.runner.versions import Changes, Versions
from busyaces_client.runner.workers import (
    MAX_RESTING_BOTS,
    GameTask,
    PlayedGame,
    in_playing_order,
    play_game,
    stall_log,
    stop_bots,
)
from busyaces_client.workers import open_workers


class RunSettings(NamedTuple):
    variant: str
    rank: Rank
    move_timeout: float
    max_moves: int | None
    game_timeout: float | None
    margin: float | None  # Only a run that stops when the answer is clear has one.
    sandbox: bool = False
    inputs: Collection[Path] = ()  # Files such as the seeds, which are no part of any bot.

    @property
    def caps(self) -> Caps:
        return Caps(self.max_moves or MAX_MOVES, self.game_timeout or math.inf)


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
        self.own_bots = {bot.name for bot in bots if not bot.is_handed_in}
        self.seeds = seeds
        self._settings = settings
        self._tell = tell
        self._games = SavedGames(folder)
        self._first_stalls: dict[str, logging.LogRecord] = {}
        self._versions = Versions(
            folder, bots, settings.inputs, settings.move_timeout, settings.caps
        )
        self._version_pairs: list[Comparison] | None = None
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
                    files=self._versions.files_of(bot.name),
                    confined=None if bot.is_built_in else bot.is_confined,
                )
                for bot in self._bots
            ],
        )

    def log_of(self, bot: str) -> Path:
        return log_path(self._folder, bot, is_handed_in=bot not in self.own_bots)

    @contextmanager
    def opened(self, jobs: int, cluster: str | None = None) -> Iterator[int]:
        """Lock the folder, get the bots ready, and yield the number of games that are reused."""
        with ExitStack() as stack:
            self._writer = stack.enter_context(writing(self._folder, self._tell))
            self._games.finish_archives()
            if not (earlier := self._earlier_run()):
                self._begin()
            advice = "run the same command to resume"
            jobs = min(jobs, self.total_games)
            self._workers = stack.enter_context(open_workers(jobs, advice, cluster, self._tell))
            # A worker that was forked with this filter would keep its records from us.
            stall_log.addFilter(self._tell_of_stall)
            stack.callback(stall_log.removeFilter, self._tell_of_stall)
            bots = sorted(self._set_up(), key=lambda bot: bot.spec.name)
            self._ready = [bot.spec for bot in bots if not bot.fault]
            if earlier:
                self._take_over(earlier)
                self._begin()
            for bot in bots:
                self._admit(bot)
            self._record(bot.name for bot in self._ready)
            yield len(self._games)

    def play(self, on_game: Callable[[GameResult], None]) -> Scoreboard:
        """Play the games that are missing, then write the tables and the digest."""
        restarted: set[str] = set()
        while True:
            played: dict[str, list[GameResult]] = defaultdict(list)
            deals = self._play_missing(played, on_game)
            changes = self._versions.while_playing(self._ready, played, self._workers)
            for bot, sign in changes.items():
                archive = self._archive(bot, self.manifest, is_mixed=True)
                if bot in restarted:
                    raise FolderError(
                        f"{bot} has changed again while it played ({sign}), so it has no result: "
                        f"run a version that stays the same. Its games are in {archive}"
                    )
                restarted.add(bot)
                self._tell_of_change(bot, f"while it played ({sign})", archive)
            self._record(played)
            if not changes:
                return self._finish(deals)

    def so_far(self) -> Scoreboard:
        return Scoreboard(self.manifest, self._games, self._folder)

    def against_last_versions(self, scoreboard: Scoreboard) -> list[Comparison]:
        """Each bot that has been edited, with the version before. The latest edit is last."""
        if self._version_pairs is None:
            seeds, variant = self.seeds[: self.manifest.deals], self.manifest.variant
            self._version_pairs = [
                pair
                for bot in self._games.in_order_of_edits(scoreboard.players)
                for pair in scoreboard.against(bot, *self._games.last_version(bot, seeds, variant))
            ]
        return self._version_pairs

    def _set_up(self) -> list[ReadyBot]:
        if self._workers.cluster:
            from busyaces_client.runner.travelling import send_bots  # It loads asyncio.

            return send_bots(self._bots, self._workers, [self._folder, *self._settings.inputs])
        with closing(set_up_bots(self._bots, self._workers)) as setting_up:
            return list(setting_up)

    def _admit(self, ready: ReadyBot) -> None:
        """Log how a bot with games to play was set up, and act on what keeps it from playing."""
        bot, log, fault = ready
        has_played = all(self._games.get(bot.name, deal + 1) for deal in range(len(self.seeds)))
        if has_played and (bot.is_handed_in or not fault):
            return
        if log or fault:
            heading = f"{fault.status}: {fault}" if fault else "before its first game"
            append_log(self.log_of(bot.name), heading, log)
        if not fault:
            return
        self.faults[bot.name] = fault
        entrant = next(entrant for entrant in self.manifest.entrants if entrant.player == bot.name)
        if bot.is_handed_in and fault.status == CANNOT_START:
            entrant.cannot_start = fault.cause
            self._tell(f"{bot.name} cannot start: {fault}")
        elif bot.is_handed_in and not (self._settings.margin or self._games.has_any(bot.name)):
            self.manifest.entrants.remove(entrant)
        else:
            log_file = self.log_of(bot.name)
            raise CannotStart(f"bot {bot.name} does not start: {fault}. See {log_file}")

    def _record(self, bots: Iterable[str]) -> None:
        """Take these bots' files as those of the versions that play."""
        names = set(bots)
        for entrant in self.manifest.entrants:
            if entrant.player in names:
                entrant.files = self._versions.files_of(entrant.player)
                self._versions.record(entrant.player)
        self._begin()

    def _play_missing(
        self, played: dict[str, list[GameResult]], on_game: Callable[[GameResult], None]
    ) -> int:
        """Adds each game to `played`, and returns the number of deals that count."""
        bots, workers, settings = self._ready, self._workers, self._settings
        # More bots play in batches, so some may have played every deal before another starts.
        begin_together = len(bots) <= MAX_RESTING_BOTS and not (self._folder / JOURNALS).exists()
        rule = StoppingRule(self.manifest, self._games, settings.margin)
        # A command may build its bot as it starts, so a new bot's files count from its first game.
        unbuilt = {bot.name for bot in bots if not (bot.program or self._games.has_any(bot.name))}
        play = partial(play_game, settings.variant, settings.move_timeout, settings.caps)
        if workers.cluster:
            from busyaces_client.runner.travelling import play_on_worker

            play = partial(play_on_worker, play)
        games = workers.map(
            play,
            () if rule.has_stopped else self._missing_games(bots),
            # Taking the games in order makes the place of an early stop the same for any `jobs`.
            in_order=settings.margin is not None,
        )
        try:
            with closing(games):
                for game in games:
                    if game.bot in unbuilt:
                        unbuilt.remove(game.bot)
                        self._record([game.bot])
                    played[game.bot].append(result := self._save_game(game))
                    on_game(result)
                    rule.look()
                    if rule.has_stopped:
                        break
        except CannotStart:
            # Remove a new run's journals, so that the folder will accept any corrected command.
            if begin_together and not all(self._games.has_any(bot.name) for bot in bots):
                shutil.rmtree(self._folder / JOURNALS, ignore_errors=True)
            raise
        self._log_last_words(chain.from_iterable(workers.on_each(stop_bots)))
        return rule.deals

    def _log_last_words(self, last_words: Iterable[tuple[str, bytes]]) -> None:
        for bot, stderr in last_words:
            if stderr:
                append_log(self.log_of(bot), "after its last game", stderr)

    def _earlier_run(self) -> LocalManifest | None:
        """The run whose games are in the folder. Raises `FolderError` if this is not that run."""
        if (earlier := self._writer.earlier) is None:
            return None
        if not isinstance(earlier, LocalManifest):
            raise FolderError(f"{self._folder} holds no local run: choose another --out")
        if not (played := [e for e in earlier.entrants if self._games.has_any(e.player)]):
            return None
        resuming.require_same_rules(self._folder, earlier, self.manifest)
        now = {entrant.player: entrant for entrant in self.manifest.entrants}
        for entrant in played:
            if entrant.player in now:
                resuming.require_same_sandbox(self._folder, earlier, entrant, now[entrant.player])
            elif not self._leaves(entrant):
                raise resuming.left_out(self._folder, entrant)
        return earlier

    def _take_over(self, earlier: LocalManifest) -> None:
        """Keep the games of the bots that are the same. A refusal comes before any change."""
        played = {e.player: e for e in earlier.entrants if self._games.has_any(e.player)}
        staying = played.keys() & {bot.name for bot in self._bots}
        changes = self._versions.edits([played[bot] for bot in staying])
        changes |= self._load(staying - changes.keys(), earlier)
        kept = staying - changes.keys()
        seeds = self._seeds_keeping(kept, earlier)
        resuming.require_played_seeds(self._folder, seeds, self.seeds)
        self.seeds = seeds
        self._games.forget_other_deals(seeds)
        if len(kept) > 1 or any(map(self._games.has_earlier_version, kept)):
            resuming.carry_on_test(earlier, self.manifest)
        for bot in sorted(played.keys() - kept):
            archive = self._archive(bot, earlier)
            if bot in changes:
                self._tell_of_change(bot, f"since its earlier games ({changes[bot]})", archive)
            else:
                self._tell(f"{bot} has no program in this run. Its games are now in {archive}.")

    def _load(self, bots: Collection[str], earlier: LocalManifest) -> Changes:
        """Read these bots' games, and find which of the bots are no longer the same."""
        seeds = self._seeds_keeping(bots, earlier)
        for bot in bots:
            self._games.load(bot, seeds, self.manifest.variant)
        games: dict[str, list[GameResult]] = {bot: [] for bot in bots}
        for game in self._games:
            games[game.player].append(game)
        return self._versions.since_last_run(self._ready, games, self._workers)

    def _seeds_keeping(self, bots: Collection[str], earlier: LocalManifest) -> list[str]:
        """The seeds in the order of their deals. Those that these bots played keep their place."""
        last_played = max(map(self._games.last_deal, bots), default=0)
        return list(dict.fromkeys(parse_seeds(earlier.seeds or "")[:last_played] + self.seeds))

    def _leaves(self, entrant: LocalEntrant) -> bool:
        is_handed_in = (entrant.command or "").startswith(HANDED_IN)
        return bool(is_handed_in and self._is_missing and not self._is_missing(entrant.player))

    def _archive(self, bot: str, earlier: LocalManifest, is_mixed: bool = False) -> Path:
        earlier.digest = None  # If we are killed, the folder must not pass for a finished run.
        self._writer.begin(earlier)
        times_path(self._folder, bot).unlink(missing_ok=True)
        archive = self._games.archive(bot, is_mixed)
        if (log := self.log_of(bot)).exists():
            log.replace(log.with_stem(archive.stem))
        return archive

    def _tell_of_change(self, bot: str, when: str, archive: Path) -> None:
        self._tell(f"{bot} has changed {when}, so it plays again. Those games are in {archive}.")

    def _missing_games(self, bots: list[BotSpec]) -> Iterator[GameTask]:
        games = in_playing_order(bots, self.seeds)
        return (game for game in games if not self._games.get(game.bot.name, game.deal))

    def _save_game(self, game: PlayedGame) -> GameResult:
        _, result = self._writer.save_journal(game.journal)
        self._games.add(result)
        append_think_time(self._folder, game.bot, result.deal, result.moves, game.think_time)
        if game.stderr or result.reason:
            heading = f"deal {result.deal}: {result.reason or result.status}"
            append_log(self.log_of(game.bot), heading, game.stderr, game.last_lines)
        self._log_last_words(game.last_words)
        return result

    def _tell_of_stall(self, stall: logging.LogRecord) -> bool:
        """A filter that takes every record, and tells an author of their bot's first."""
        bot, deal = vars(stall)["bot"], vars(stall)["deal"]
        if bot in self.own_bots and self._first_stalls.setdefault(bot, stall) is stall:
            cap = counted(self.manifest.max_moves or MAX_MOVES, "move")
            self._tell(
                f"{bot} is going round in circles in deal {deal}: {stall.getMessage()}. A game may "
                f"last {cap}, which slows the run. --max-moves sets a lower cap for a new --out."
            )
        return False

    def _finish(self, deals: int) -> Scoreboard:
        self.manifest.deals = deals
        self.manifest.seeds = format_seeds(self.seeds[:deals])
        results = self._games.settle(self.manifest)
        games = ((self._games.as_written(result), result) for result in results)
        return self._writer.finish(games, self.against_last_versions)

    def _begin(self) -> None:
        self.manifest.seeds = format_seeds(self.seeds)
        self._writer.begin(self.manifest)
