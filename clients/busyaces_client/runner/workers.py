"""What a worker does for a local run: it plays games, and keeps a few bots running between them."""

import logging
import threading
from collections.abc import Iterator, Sequence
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
# A worker keeps no more bots than this between games, so memory does not grow with their number.
MAX_RESTING_BOTS = 4
_ILLEGAL_ANSWER = "illegal answer"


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
    last_words: Sequence[tuple[str, bytes]] = ()  # As from `stop_bots`, of those that made room.


class _KeptBot:
    def __init__(self, spec: BotSpec, move_timeout: float) -> None:
        self.spec = spec
        self.stderr = StderrExcerpt()
        self.bot = spec.make_bot(move_timeout, self.stderr.add)
        self._has_moved = False
        self._timeouts = 0

    def play(self, game: Game, task: GameTask, caps: Caps) -> GameReport:
        if self._timeouts >= _MAX_SILENT_GAMES and not self._has_moved:
            game.end(Status.TIMEOUT)
            return GameReport(f"given up on, after {self._timeouts} games without an answer", 0)
        on_stall = partial(stall_log.warning, extra={"bot": task.bot.name, "deal": task.deal})
        report = play_out(game, StallWatch(self.bot, on_stall), caps)
        self._has_moved |= game.n > 0
        self._timeouts += game.status == Status.TIMEOUT
        if task.bot.is_handed_in and (report.reason or "").startswith(_ILLEGAL_ANSWER):
            # A journal is public, and what a stranger's program prints may be its author's name.
            self.stderr.add(f"busyaces: {report.reason}\n".encode())
            return report._replace(reason=_ILLEGAL_ANSWER)
        return report


class _RestingBots:
    """A worker's bots that are between games, the longest idle first. It may have threads."""

    def __init__(self) -> None:
        self._bots: list[_KeptBot] = []
        self._lock = threading.Lock()

    def take(self, spec: BotSpec) -> _KeptBot | None:
        with self._lock:
            if kept := next((kept for kept in self._bots if kept.spec == spec), None):
                self._bots.remove(kept)
        return kept

    def add(self, kept: _KeptBot) -> None:
        with self._lock:
            self._bots.append(kept)

    def stop(self, keep: int, gently: bool = True) -> list[tuple[str, bytes]]:
        last_words = []
        with self._lock:
            while len(self._bots) > keep:
                self._bots[0].bot.stop(gently)
                stopped = self._bots.pop(0)
                last_words.append((stopped.spec.name, stopped.stderr.take()))
        return last_words


_resting = _RestingBots()


def in_playing_order(bots: Sequence[BotSpec], seeds: Sequence[str]) -> Iterator[GameTask]:
    """As many bots as a worker keeps play all the deals, side by side, and then the next ones.

    The user's own come first, since one that cannot start stops the run.
    """
    bots = sorted(bots, key=lambda bot: bot.is_handed_in)
    for first in range(0, len(bots), MAX_RESTING_BOTS):
        for deal, seed in enumerate(seeds, 1):
            for bot in bots[first : first + MAX_RESTING_BOTS]:
                yield GameTask(bot, deal, seed)


def play_game(variant: str, move_timeout: float, caps: Caps, task: GameTask) -> PlayedGame:
    kept = _resting.take(task.bot)
    last_words = _resting.stop(keep=MAX_RESTING_BOTS - 1)
    if not kept:
        kept = _KeptBot(task.bot, move_timeout)
        at_worker_exit.callback(_resting.stop, keep=0, gently=False)
    game = Game(task.seed, variant)
    try:
        report = kept.play(game, task, caps)
    finally:
        _resting.add(kept)
    name = task.bot.name
    journal = Journal.of(game, player=name, deal=task.deal, reason=report.reason)
    stderr = kept.stderr.take()
    return PlayedGame(name, journal, stderr, report.think_time, report.last_lines, last_words)


def stop_bots() -> list[tuple[str, bytes]]:
    """Let this worker's bots exit. Returns each one's name, and what it wrote since its game."""
    return _resting.stop(keep=0)
