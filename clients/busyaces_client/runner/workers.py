"""The processes that play a local run's games. Each keeps its own copy of every bot alive."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from busyaces.game.journal import Journal
from busyaces.game.rules import Game
from busyaces_client.bots.bot_spec import Entry
from busyaces_client.bots.referee import play_out
from busyaces_client.runner.logs import Excerpt

_STOP_SECONDS = 10


class Task(NamedTuple):
    bot: str
    deal: int
    seed: str


class Played(NamedTuple):
    bot: str
    journal: Journal | None  # None with what a bot said after its last game.
    said: bytes


def play_all(
    tasks: Iterator[Task], entries: Sequence[Entry], variant: str, timeout: float, jobs: int
) -> Generator[Played, None, None]:
    """The games, as they finish. Closing the generator ends every process."""
    context = multiprocessing.get_context("spawn")
    workers, links = [], []
    try:
        # Ctrl-C goes to the workers too. They inherit this, and leave it to us from their start.
        on_ctrl_c = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            for _ in range(jobs):
                link, theirs = context.Pipe()
                with theirs:
                    worker = context.Process(target=_work, args=(theirs, entries, variant, timeout))
                    worker.start()
                workers.append(worker)
                links.append(link)
        finally:
            signal.signal(signal.SIGINT, on_ctrl_c)
        for link in links:
            link.send(next(tasks, None))
        while links:
            ready = wait(links)
            for link in [link for link in links if link in ready]:
                message = link.recv()
                if isinstance(message, OSError):
                    raise message
                if isinstance(message, Played):
                    link.send(next(tasks, None))
                    yield message
                else:
                    links.remove(link)
                    yield from message
    except (EOFError, ConnectionError):
        raise OSError("a worker was killed: run the same command again to resume") from None
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(_STOP_SECONDS)
            worker.kill()


def _work(link: Connection, entries: Sequence[Entry], variant: str, timeout: float) -> None:
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=_die_with_runner, daemon=True).start()
    excerpts = {entry.name: Excerpt() for entry in entries}
    players = {entry.name: entry.player(timeout, excerpts[entry.name].add) for entry in entries}
    with ExitStack() as stack, suppress(EOFError, ConnectionError):
        for player in players.values():
            stack.callback(player.stop)
        stack.callback(signal.signal, signal.SIGTERM, signal.SIG_IGN)
        try:
            while task := link.recv():
                game = Game(task.seed, variant)
                reason = play_out(game, players[task.bot])
                journal = Journal.of(game, player=task.bot, deal=task.deal, reason=reason)
                link.send(Played(task.bot, journal, excerpts[task.bot].take()))
            for player in players.values():
                player.stop(gently=True)
            link.send([Played(bot, None, excerpt.take()) for bot, excerpt in excerpts.items()])
        except OSError as error:
            link.send(error)


def _leave(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # A second one must not cut the tidying short.
    sys.exit()


def _die_with_runner() -> None:
    if runner := multiprocessing.parent_process():
        runner.join()
        os._exit(1)  # The wardens see us go, and end the bots.
