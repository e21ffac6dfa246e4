"""Bots on a cluster. Each worker gets a bot's files once, and sets it up for its own machine."""

import os
import signal
import socket
import tarfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import chdir
from functools import partial
from io import BytesIO
from pathlib import Path
from shutil import which
from typing import Any

from busyaces.text import quoted
from busyaces_client.bots.bot_spec import BotSpec
from busyaces_client.bots.interface import CannotStart
from busyaces_client.bots.program import describe_exit
from busyaces_client.bots.sandbox import require_sandbox
from busyaces_client.cluster.visit import contents
from busyaces_client.people.entrants_file import CANNOT_START, MACHINE_FAULT
from busyaces_client.runner.bot_copies import blaming_the_entry
from busyaces_client.runner.bot_files import is_program, paths_in
from busyaces_client.runner.bot_setup import Fault, ReadyBot, copied, error_in, set_up, try_to_start
from busyaces_client.runner.surroundings import Surroundings
from busyaces_client.runner.workers import GameTask, PlayedGame
from busyaces_client.workers import Workers

# When a job or a machine is ended, a bot or a build may die just before its worker does. So what
# may be such a death is held back for this long, and goes down with the worker.
_HOLD_SECONDS = 2
_STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
_KILLED = {describe_exit(status) for number in _STOP_SIGNALS for status in (-number, 128 + number)}


class _SentBot(BotSpec):
    """In a task, it arrives as the bot that the worker has set up."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _bot_here, (self.name,)


def send_bots(
    bots: Sequence[BotSpec], workers: Workers, private_paths: Collection[Path]
) -> list[ReadyBot]:
    """As `set_up_bots`. The first worker to try a bot decides whether it can start."""
    assert workers.cluster
    sent = [bot for bot in bots if not bot.is_built_in]
    private_paths = [path.resolve() for path in private_paths]
    for bot in sent:
        workers.cluster.offer(bot.name, partial(_pack, bot, private_paths))
    tried = workers.map(contents, [bot.name for bot in sent])
    return [ReadyBot(bot) for bot in bots if bot.is_built_in] + [
        ready._replace(spec=_SentBot(*bot)) for bot, ready in zip(sent, tried, strict=True)
    ]


def play_on_worker(play: Callable[[GameTask], PlayedGame], task: GameTask) -> PlayedGame:
    game = play(task)
    if str(game.journal.headers.get("reason")).removeprefix("crashed: ") in _KILLED:
        time.sleep(_HOLD_SECONDS)
    return game


def _bot_here(name: str) -> BotSpec:
    ready: ReadyBot = contents(name)
    if ready.fault:
        raise CannotStart(f"bot {name} starts on another worker, but not here: {ready.fault}")
    return ready.spec


def _pack(bot: BotSpec, private_paths: Collection[Path]) -> Callable[[Path], ReadyBot]:
    if bot.program:
        return partial(_unpack, bot, _as_tar(bot.program.folder), private_paths)
    return partial(_find, bot, os.getcwd(), _files_of_command(bot), private_paths)


def _as_tar(folder: Path) -> bytes:
    with tarfile.open(fileobj=(data := BytesIO()), mode="w") as archive:
        archive.add(folder, "bot", filter=_without_owner)
    return data.getvalue()


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """A worker that is root would give the file away, or fail to and then skip its mode."""
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def _unpack(bot: BotSpec, tar: bytes, private_paths: Collection[Path], place: Path) -> ReadyBot:
    assert bot.program
    if bot.is_confined:
        require_sandbox([*private_paths, place])
    with (
        blaming_the_entry("its files cannot be written: "),
        tarfile.open(fileobj=BytesIO(tar)) as archive,
    ):
        # We packed it from our own copy, which has no link that leads outside.
        archive.extraction_filter = lambda member, path: member
        archive.extractall(place)
    ready = set_up(bot._replace(program=bot.program._replace(folder=place / "bot")))
    if ready.fault and ready.fault.cause.endswith(tuple(_KILLED)):
        time.sleep(_HOLD_SECONDS)
    if ready.fault and ready.fault.status == MACHINE_FAULT:
        cause = f"on {socket.gethostname()}: {ready.fault.cause}"
        return ready._replace(fault=ready.fault._replace(cause=cause))
    return ready


def _files_of_command(bot: BotSpec) -> dict[Path, str]:
    """What it names, and a fingerprint of the code around it. Each machine has its interpreter."""
    interpreter = None if os.sep in bot.argv[0] else which(bot.argv[0])
    marks = Surroundings(bot.argv, ()).scan()
    return dict.fromkeys(paths_in(bot.argv), "") | {
        path: mark.contents
        for path, mark in marks.items()
        if is_program(path) and str(path) != interpreter
    }


def _find(
    bot: BotSpec,
    folder: str,
    files: Mapping[Path, str],
    private_paths: Collection[Path],
    place: Path,
) -> ReadyBot:
    """Nothing tells which files a command needs, so it runs only where they already are."""
    advice = f"give --bot {bot.name}=FOLDER, and the folder is sent to the workers"
    if not os.path.isdir(folder):
        raise CannotStart(f"there is no {quoted(folder, 200)} in which to run a command: {advice}")
    with chdir(folder):
        found = _files_of_command(bot)
        for path in files:
            if found.get(path) != files[path]:
                raise CannotStart(f"{quoted(str(path), 200)} is missing or different: {advice}")
        if bot.is_confined:
            require_sandbox([*private_paths, place])
            bot = copied(bot, place)
        else:
            bot = bot._replace(argv=("sh", "-c", 'cd "$0" && exec "$@"', folder, *bot.argv))
    stderr: list[bytes] = []
    try:
        try_to_start(bot.argv, bot.max_memory, stderr.append)
    except CannotStart as error:
        fault = Fault(CANNOT_START, str(error), error_in(b"".join(stderr).decode(errors="replace")))
        raise CannotStart(f"bot {bot.name} does not start: {fault}") from None
    return ReadyBot(bot)
