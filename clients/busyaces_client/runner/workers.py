"""What a worker does for a local run: it plays games, and keeps each bot running between them."""

import logging
from functools import partial
from typing import NamedTuple

from busyaces.game.journal import Journal
from busyaces.game.rules import Game
from busyaces.game.status import Status
from busyaces.process_pool import at_worker_exit
from busyaces_client.bots.bot_spec import BotSpec
from busyaces_client.bots.local import play_out
from busyaces_client.bots.referee import Caps, GameReport
from busyaces_client.bots.stalls import StallWatch
from busyaces_client.runner.logs import StderrExcerpt

# It is told of a stall while the game goes on. Each record has the `bot` and the `deal`.
stall_log = logging.getLogger("busyaces.stalls")

# A bot that times out in this many games, and has never moved, is not waited for again.
_MAX_SILENT_GAMES = 3


class GameTask(NamedTuple):
    bot: BotSpec
    deal: int
    seed: str


class PlayedGame(NamedTuple):
    bot: str
    journal: Journal
    stderr: bytes
    think_time: float
    last_lines: tuple[str, ...]


class _KeptBot:
    def __init__(self, spec: BotSpec, move_timeout: float) -> None:
        self.stderr = StderrExcerpt()
        self.bot = spec.make_bot(move_timeout, self.stderr.add)
        self._has_moved = False
        self._timeouts = 0
        at_worker_exit.callback(self.bot.stop)

    def play(self, game: Game, task: GameTask, caps: Caps) -> GameReport:
        if self._timeouts >= _MAX_SILENT_GAMES and not self._has_moved:
            game.end(Status.TIMEOUT)
            return GameReport(f"given up on, after {self._timeouts} games without an answer", 0)
        on_stall = partial(stall_log.warning, extra={"bot": task.bot.name, "deal": task.deal})
        report = play_out(game, StallWatch(self.bot, on_stall), caps)
        self._has_moved |= game.n > 0
        self._timeouts += game.status == Status.TIMEOUT
        return report


# The bots that are between games. There is a list of each, since a worker may have several threads.
_resting: dict[BotSpec, list[_KeptBot]] = {}


def play_game(variant: str, move_timeout: float, caps: Caps, task: GameTask) -> PlayedGame:
    resting = _resting.setdefault(task.bot, [])
    try:
        kept = resting.pop()
    except IndexError:
        kept = _KeptBot(task.bot, move_timeout)
    game = Game(task.seed, variant)
    try:
        report = kept.play(game, task, caps)
    finally:
        resting.append(kept)
    name = task.bot.name
    journal = Journal.of(game, player=name, deal=task.deal, reason=report.reason)
    return PlayedGame(name, journal, kept.stderr.take(), report.think_time, report.last_lines)


def stop_bots() -> list[tuple[str, bytes]]:
    """Let this worker's bots exit. Returns each one's name, and what it wrote since its game."""
    last_words = []
    while _resting:
        spec, resting = _resting.popitem()
        for kept in resting:
            kept.bot.stop(gently=True)
            last_words.append((spec.name, kept.stderr.take()))
    return last_words
