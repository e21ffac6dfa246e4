"""What each worker process of a local run does. It keeps its own copy of every bot running."""

import signal
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

from busyaces.game.journal import Journal
from busyaces.game.rules import Game
from busyaces_client.bots.bot_spec import BotSpec
from busyaces_client.bots.local import play_out
from busyaces_client.bots.referee import Caps
from busyaces_client.bots.stalls import STALL_MOVES, makes_progress
from busyaces_client.process_pool import send_notice
from busyaces_client.runner.logs import StderrExcerpt


class GameTask(NamedTuple):
    bot: str
    deal: int
    seed: str


class PlayedGame(NamedTuple):
    bot: str
    journal: Journal | None  # None when this only carries what the bot wrote after its last game.
    stderr: bytes
    think_time: float = 0
    last_lines: tuple[str, ...] = ()


class Stalled(NamedTuple):
    """A notice, sent while the game goes on, that a bot is getting nowhere."""

    bot: str
    deal: int
    moves: int
    last_moves: list[str]


def play_games(
    specs: Sequence[BotSpec],
    variant: str,
    move_timeout: float,
    caps: Caps,
    tasks: Iterator[GameTask],
) -> Generator[PlayedGame, None, None]:
    """Play a game for each task, and then stop the bots. This is for `run_workers`."""
    stderr = {spec.name: StderrExcerpt() for spec in specs}
    bots = {spec.name: spec.make_bot(move_timeout, stderr[spec.name].add) for spec in specs}
    with ExitStack() as cleanup:
        for bot in bots.values():
            cleanup.callback(bot.stop)
        # This runs first, so that the pool's SIGTERM cannot interrupt the stopping of the bots.
        cleanup.callback(signal.signal, signal.SIGTERM, signal.SIG_IGN)
        for task in tasks:
            game = Game(task.seed, variant)
            report = play_out(game, bots[task.bot], caps, partial(_notice_stall, task, game))
            journal = Journal.of(game, player=task.bot, deal=task.deal, reason=report.reason)
            yield PlayedGame(
                task.bot, journal, stderr[task.bot].take(), report.think_time, report.last_lines
            )
        for bot in bots.values():
            bot.stop(gently=True)
        for name, excerpt in stderr.items():
            yield PlayedGame(name, None, excerpt.take())


def _notice_stall(task: GameTask, game: Game) -> None:
    if game.n % STALL_MOVES == 0:
        moves = game.history[-STALL_MOVES:]
        if not any(map(makes_progress, moves)):
            send_notice(Stalled(task.bot, task.deal, STALL_MOVES, [m.text for m in moves[-4:]]))
