"""Whether each bot is still the one that played its stored games. In doubt it is not.

Its files must be as they were recorded, and it must play a sample of those games again. The sample
covers what it loads from anywhere else, and shows which of the files it writes itself.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from busyaces_client.bots.bot_spec import BotSpec, parse_bot_spec
from busyaces_client.bots.referee import Caps
from busyaces_client.files.atomic import write_atomically
from busyaces_client.results.folder import GameResult, load_journal
from busyaces_client.results.manifest import LocalEntrant
from busyaces_client.results.think_times import LOGS
from busyaces_client.runner.bot_files import as_utf8, hash_bot_files
from busyaces_client.runner.programs import ALL_FILES
from busyaces_client.runner.replaying import ReplayTask, plays_the_same
from busyaces_client.runner.surroundings import FileMark, Surroundings, is_code
from busyaces_client.workers import Workers

_LEAST_SAMPLE, _MOST_SAMPLE, _ONE_IN = 5, 50, 8
_OTHER_MOVES = "it answers stored positions differently"

GamesByBot = Mapping[str, Sequence[GameResult]]  # By bot.
Changes = dict[str, str]  # For each bot that has changed, how that shows.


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
            lines = "".join(f"{mark.name} {mark.contents}\n" for mark in marks.values())
            self._record_of(bot).parent.mkdir(exist_ok=True)
            write_atomically(self._record_of(bot), lines.encode())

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
            elif self._record_of(bot.name).exists():
                files.pop(ALL_FILES, None)  # The record tells the bot's files from the seeds.
            # A file that was not there before is no change, since the command may have built it.
            if edited := [name for name in files if before.get(name, files[name]) != files[name]]:
                changes.setdefault(bot.name, f"{edited[0]} is different")
        return changes

    def since_last_run(
        self, bots: Sequence[BotSpec], games: GamesByBot, workers: Workers
    ) -> Changes:
        """`games` has the bots to look at, and `bots` those that can be started."""
        before = self._scan(games)
        changes = self._replay(bots, {bot: _sample(games[bot]) for bot in games}, workers)
        for bot, marks in self._scan(games).items():
            for path in self._differing(bot, marks):
                if is_code(path) or marks[path] == before[bot].get(path):
                    changes[bot] = f"{path} is different"
        return changes

    def while_playing(
        self, bots: Sequence[BotSpec], games: GamesByBot, workers: Workers
    ) -> Changes:
        """`games` has those of this run, in the order in which they ended.

        A file that is not code may be one that the bot writes only now and then, so its change
        calls for a larger sample. A forfeit may be a mishap, and so is not asked for again.
        """
        own = [bot for bot in bots if bot.name in self._around]
        whole = {b.name: [g for g in games.get(b.name, ()) if not g.reason] for b in own}
        in_place = (games.keys() & self._around.keys()) - self._copied
        before = self._scan(in_place)
        changes = self._replay(own, {bot: whole[bot][:1] for bot in whole}, workers)
        in_doubt = {}
        for bot, marks in self._scan(in_place).items():
            for path in self._differing(bot, marks):
                if marks[path] == before[bot].get(path) and is_code(path):
                    changes[bot] = f"{path} is different"
                elif marks[path] == before[bot].get(path):
                    in_doubt[bot] = _sample(whole[bot])
        in_doubt = {bot: sample for bot, sample in in_doubt.items() if bot not in changes}
        return changes | self._replay(own, in_doubt, workers)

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

    def _differing(self, bot: str, marks: Mapping[Path, FileMark]) -> list[Path]:
        if not self._record_of(bot).exists():
            return []
        words = self._record_of(bot).read_text(errors="replace").split()
        record = dict(zip(words[::2], words[1::2], strict=False))
        return [
            p for p, mark in marks.items() if record.get(mark.name) not in (None, mark.contents)
        ]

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
