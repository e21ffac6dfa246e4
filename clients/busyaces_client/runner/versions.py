"""Whether each bot is still the one that played its stored games. In doubt it is not.

Its files must be as they were recorded, and it must play a sample of those games again. The sample
covers what it loads from anywhere else, and shows which of the files it writes itself.
"""

import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from busyaces.atomic import write_atomically
from busyaces_client.bots.bot_spec import BotSpec, parse_bot_spec
from busyaces_client.bots.referee import Caps
from busyaces_client.results.folder import GameResult, load_journal
from busyaces_client.results.manifest import LocalEntrant
from busyaces_client.results.think_times import LOGS
from busyaces_client.runner.bot_files import as_utf8, hash_bot_files, is_program
from busyaces_client.runner.programs import ALL_FILES
from busyaces_client.runner.replaying import ReplayTask, plays_the_same
from busyaces_client.runner.surroundings import FileMark, Surroundings
from busyaces_client.workers import Workers

_LEAST_SAMPLE, _MOST_SAMPLE, _ONE_IN = 5, 50, 8
_OTHER_MOVES = "it answers stored positions differently"

GamesByBot = Mapping[str, Sequence[GameResult]]
Changes = dict[str, str]  # For each bot that has changed, how that shows.


class _Edit(NamedTuple):
    """A file that is not as it was recorded."""

    bot: str
    sign: str
    is_program: bool = False
    is_written_by_bot: bool = False


class Versions:
    def __init__(
        self,
        folder: Path,
        bots: Sequence[BotSpec],
        ignored: Collection[Path],
        move_timeout: float,
        caps: Caps,
    ) -> None:
        """The files in `ignored` are the run's own, such as its seeds."""
        self._folder = folder
        self._plays_the_same = partial(plays_the_same, move_timeout, caps)
        self._bots = {bot.name: _as_given(bot) for bot in bots}
        self._copied = {bot.name for bot in bots if bot.program or bot.is_confined}
        self._around: dict[str, Surroundings] = {}
        for name, bot in self._bots.items():
            if not (bot.is_built_in or bot.is_handed_in):
                argv = bot.argv or (os.path.expanduser(bot.command),)
                self._around[name] = Surroundings(argv, ignored)
        rivals = [path for each in self._around.values() for path in each.programs_and_folders()]
        for surroundings in self._around.values():
            surroundings.ignore_unless_mentioned(rivals)
        self._when_copied = self._scan(self._copied)

    def files_of(self, bot: str) -> dict[str, str]:
        """For the manifest."""
        return hash_bot_files(self._bots[bot])

    def record(self, bot: str) -> None:
        """Note the files as those of the version that plays."""
        if bot in self._around:
            marks = self._when_copied[bot] if bot in self._copied else self._around[bot].scan()
            record = {
                "contents": {mark.name: mark.contents for mark in marks.values()},
                "named": [marks[path].name for path in marks if self._around[bot].names(path)],
            }
            self._record_of(bot).parent.mkdir(exist_ok=True)
            write_atomically(self._record_of(bot), json.dumps(record).encode())

    def edits(self, earlier: Sequence[LocalEntrant]) -> Changes:
        """What the manifest shows, with no need to start a bot."""
        changes = {}
        for was in earlier:
            bot, before = self._bots[was.player], was.files or {}
            files = self.files_of(bot.name)
            if bot.is_handed_in and before != files:
                changes[bot.name] = "it is another hand-in"
            elif not bot.is_handed_in and was.command != as_utf8(bot.command):
                changes[bot.name] = "it has another command"
            elif self._recorded(bot.name):
                files.pop(ALL_FILES, None)  # The record tells the bot's files from the seeds.
            if not bot.program:  # The command may have built a file that was not there before.
                before = files | before
            if edited := [name for name in files if before.get(name) != files[name]]:
                changes.setdefault(bot.name, f"{edited[0]} is different")
        return changes

    def since_last_run(
        self, bots: Sequence[BotSpec], games: GamesByBot, workers: Workers
    ) -> Changes:
        """`games` has the bots to look at, and `bots` those that can be started."""
        samples = {bot: _sample(games[bot]) for bot in games}
        changes, edits = self._replay_watching(games, bots, samples, workers)
        return changes | {e.bot: e.sign for e in edits if e.is_program or not e.is_written_by_bot}

    def while_playing(
        self, bots: Sequence[BotSpec], games: GamesByBot, workers: Workers
    ) -> Changes:
        """`games` has those of this run, in the order in which they ended.

        A file that is not code may be one that the bot writes only now and then, so its change
        calls for a larger sample. A forfeit may be a mishap, and so is not asked for again.
        """
        own = [bot for bot in bots if bot.name in self._around]
        whole = {b.name: [g for g in games.get(b.name, ()) if not g.reason] for b in own}
        firsts = {bot: whole[bot][:1] for bot in whole}
        changes, edits = self._replay_watching(games.keys() - self._copied, own, firsts, workers)
        edits = [edit for edit in edits if not edit.is_written_by_bot]
        changes |= {edit.bot: edit.sign for edit in edits if edit.is_program}
        in_doubt = {bot: _sample(whole[bot]) for bot in {e.bot for e in edits} - changes.keys()}
        return changes | self._replay(own, in_doubt, workers)

    def _replay_watching(
        self, watched: Collection[str], bots: Sequence[BotSpec], games: GamesByBot, workers: Workers
    ) -> tuple[Changes, list[_Edit]]:
        """A file that changes while a bot replays is taken for one that the bot writes."""
        before = self._scan(watched)
        changes = self._replay(bots, games, workers)
        return changes, [edit for bot in before for edit in self._file_edits(bot, before[bot])]

    def _replay(self, bots: Sequence[BotSpec], samples: GamesByBot, workers: Workers) -> Changes:
        asked = [bot for bot in bots if samples.get(bot.name)]
        tasks = (
            ReplayTask(bot, [load_journal(self._folder / game.file) for game in samples[bot.name]])
            for bot in asked
        )
        with closing(workers.map(self._plays_the_same, tasks)) as verdicts:
            pairs = zip(asked, verdicts, strict=True)
            return {bot.name: _OTHER_MOVES for bot, is_same in pairs if not is_same}

    def _scan(self, bots: Collection[str]) -> dict[str, dict[Path, FileMark]]:
        return {bot: self._around[bot].scan() for bot in bots if bot in self._around}

    def _file_edits(self, bot: str, before: Mapping[Path, FileMark]) -> Iterator[_Edit]:
        """People keep notes beside a bot, so a file that comes or goes counts only if named."""
        if not (record := self._recorded(bot)):
            return
        marks = self._around[bot].scan()
        if set(record["named"]) - {mark.name for mark in marks.values()}:
            yield _Edit(bot, "a file that it names is gone")
        for path, mark in marks.items():
            was = record["contents"].get(mark.name)
            if was != mark.contents and (was or self._around[bot].names(path)):
                sign = f"{path} is {'different' if was else 'new'}"
                yield _Edit(bot, sign, is_program(path), mark != before.get(path))

    def _recorded(self, bot: str) -> Any:
        try:
            return json.loads(self._record_of(bot).read_bytes())
        except (FileNotFoundError, ValueError):  # An older run has none, and logs may be emptied.
            return None

    def _record_of(self, bot: str) -> Path:
        """It differs from machine to machine, so it is among the logs."""
        return self._folder / LOGS / f"{bot}.files.log"


def _as_given(bot: BotSpec) -> BotSpec:
    """The `argv` of a confined bot starts the sandbox, and names more than the bot's own files."""
    return parse_bot_spec(f"{bot.name}={bot.command}") if bot.is_confined and bot.argv else bot


def _sample(games: Sequence[GameResult]) -> list[GameResult]:
    """Evenly spread from the best score to the worst, so that it has all phases of the game."""
    size = min(len(games), _MOST_SAMPLE, max(_LEAST_SAMPLE, len(games) // _ONE_IN))
    ranked = sorted(games, key=lambda game: (-game.score, game.deal))
    return [ranked[i * (len(games) - 1) // max(1, size - 1)] for i in range(size)]
