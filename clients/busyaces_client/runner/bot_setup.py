"""Getting a run's bots ready: copying, building and trying those handed in, and sandboxing all."""

import errno
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from busyaces.game.rules import Game
from busyaces.text import printable
from busyaces_client.bots import sandbox
from busyaces_client.bots.bot_spec import BotSpec
from busyaces_client.bots.interface import CannotStart
from busyaces_client.bots.local import prompt_of
from busyaces_client.bots.process import GLANCE, BotProcess
from busyaces_client.bots.program import STARTING_SECONDS, describe_exit, has_answered
from busyaces_client.bots.sandbox_paths import is_shown
from busyaces_client.bots.transcript import Transcript
from busyaces_client.runner import start_commands
from busyaces_client.runner.bot_copies import MAX_BYTES, blaming_the_entry, check_size, copy_entry
from busyaces_client.runner.bot_files import programs_of
from busyaces_client.runner.logs import StderrExcerpt
from busyaces_client.workers import Workers

BUILD_SECONDS = 120
_SIZE_CHECK_SECONDS = 0.5
# A failure on a disk with less room than this may be the disk's: a compiler removes what it began.
_LEAST_ROOM = 64 * 2**20
# This waits for the end of its input. Unlike Python's own, these commands follow no link and cope
# with any depth that a build left. A build that is still dying may spoil the first try.
_REMOVE = 'read -r _; for try in 1 2 3; do chmod -R u+rwX "$0"; rm -rf "$0" && break; sleep 1; done'
_IN_FOLDER = 'cd "$0" && PATH="$1:$PATH" && shift && exec "$@"'


class ReadyBot(NamedTuple):
    spec: BotSpec
    log: bytes = b""
    cannot_start: str | None = None  # The cause.


@contextmanager
def copies_folder() -> Iterator[Path]:
    """A temporary folder that only we can enter. It is removed even if we are killed."""
    folder = tempfile.mkdtemp(prefix="busyaces-bots-")
    with subprocess.Popen(
        ["/bin/sh", "-c", _REMOVE, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as remover:
        try:
            yield Path(folder).resolve()
        finally:
            remover.communicate()


def set_up_bots(
    bots: Sequence[BotSpec], copies: Path, is_sandboxed: bool, workers: Workers
) -> Generator[ReadyBot, None, None]:
    for bot in bots:
        if not bot.handed_in:
            is_program = is_sandboxed and bot.argv
            yield ReadyBot(_sandbox_command(bot, copies / bot.name) if is_program else bot)
    handed_in = [bot for bot in bots if bot.handed_in]
    set_up = partial(_set_up, copies, is_sandboxed)
    # Where builds might not fit side by side, they take turns, so that none fails for another.
    is_roomy = shutil.disk_usage(copies).free >= min(workers.jobs, len(handed_in)) * MAX_BYTES
    try:
        yield from workers.map(set_up, handed_in) if is_roomy else map(set_up, handed_in)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise OSError(
            f"{copies.parent} has too little room to copy and build the bots: "
            "set TMPDIR to a folder with more, and run this again"
        ) from None


def _sandbox_command(bot: BotSpec, copy: Path) -> BotSpec:
    """A `--bot` has no folder of its own, so it sees only the programs that its command names."""
    copy.mkdir()
    mounts = []
    for number, path in enumerate({Path(os.path.abspath(p)) for p in programs_of(bot.argv)}):
        if not is_shown(path):
            mounts.append((shutil.copy(path, str(copy / str(number))), str(path)))
    sandbox.hand_over(copy)
    argv = sandbox.sandboxed(bot.argv, mounts, directory=os.getcwd())
    return bot._replace(argv=argv, max_memory=sandbox.MAX_MEMORY)


def _set_up(copies: Path, is_sandboxed: bool, bot: BotSpec) -> ReadyBot:
    """A fault of the machine is raised, and so is never put down to the entry."""
    log = StderrExcerpt()
    try:
        with blaming_the_entry():
            return ReadyBot(_prepare(bot, copies / bot.name, is_sandboxed, log.add), log.take())
    except CannotStart as error:
        if shutil.disk_usage(copies).free < _LEAST_ROOM:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from None
        return ReadyBot(bot, log.take(), printable(str(error)))


def _prepare(bot: BotSpec, copy: Path, is_sandboxed: bool, log: Callable[[bytes], None]) -> BotSpec:
    """Copy, build and try an entry."""
    entry = bot.handed_in
    assert entry
    max_memory = sandbox.MAX_MEMORY if is_sandboxed else None
    copy_entry(entry, copy, lambda note: log(f"busyaces: {note}\n".encode()))
    if is_sandboxed:
        sandbox.hand_over(copy)
    folder = start_commands.top_folder(copy)
    command = partial(_command, folder, is_sandboxed)
    if entry.is_dir():
        if build := start_commands.find_step(folder, "build"):
            _build(command(build, writable=True), folder, max_memory, log)
        argv = command(start_commands.find_start(folder))
    elif entry.is_file():
        argv = command(folder / entry.name)
    else:
        raise CannotStart("it is neither a file nor a folder")
    _try_to_start(argv, max_memory, log)
    return bot._replace(argv=argv, max_memory=max_memory)


def _command(
    folder: Path, is_sandboxed: bool, file: Path, writable: bool = False
) -> tuple[str, ...]:
    command = start_commands.command_for(file)
    if is_sandboxed:
        return sandbox.sandboxed(command, [(str(folder), sandbox.BOT_FOLDER)], writable=writable)
    return ("sh", "-c", _IN_FOLDER, str(folder), os.path.dirname(sys.executable), *command)


def _build(
    command: Sequence[str], folder: Path, max_memory: int | None, log: Callable[[bytes], None]
) -> None:
    """Raises `CannotStart` if it fails. Like a move, it is not charged for waiting for a core."""
    log(b"busyaces: building\n")
    no_input = ("sh", "-c", 'exec "$@" </dev/null >&2', "sh", *command)
    process = BotProcess(no_input, log, Transcript(), max_memory)
    try:
        while not process.wait_until(process.has_exited, _SIZE_CHECK_SECONDS, GLANCE):
            check_size(folder)
            if process.stopwatch.used >= BUILD_SECONDS:
                raise CannotStart(f"it took more than {BUILD_SECONDS:g} s")
        check_size(folder)
    except CannotStart as error:
        raise CannotStart(f"its build was stopped: {error}") from None
    finally:
        status = process.end()
    if status != 0:
        raise CannotStart(f"its build failed: {process.limit_passed or describe_exit(status)}")


def _try_to_start(
    command: Sequence[str], max_memory: int | None, log: Callable[[bytes], None]
) -> None:
    """Raises `CannotStart` if the bot ends before it has read a position or given an answer."""
    stderr = StderrExcerpt()
    line = prompt_of(Game("1")).line(None).encode()
    process = BotProcess(command, stderr.add, Transcript(), max_memory)
    has_ended = False

    def has_begun() -> bool:
        return process.unread() < len(line) or has_answered(process)

    try:
        process.send(line)
        process.wait_until(lambda: has_begun() or process.ended, STARTING_SECONDS, GLANCE)
        has_ended = process.ended and not has_begun()
    finally:
        status = process.end(grace=has_ended * 1.0)
    if has_ended:
        log(output := stderr.take())
        raise CannotStart(process.limit_passed or _error_in(output) or describe_exit(status))


def _error_in(stderr: bytes) -> str:
    """The last line that speaks of an error, or else the last line."""
    lines = [line.strip() for line in stderr.decode(errors="replace").splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line.lower() and not line.startswith("at ")]
    return (errors or lines or [""])[-1][:200]
