"""Getting a run's bots ready: copying, building and trying those handed in, and sandboxing all."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from busyaces.game.rules import Game
from busyaces.text import describe_os_error, printable
from busyaces_client.bots import sandbox
from busyaces_client.bots.bot_spec import BotSpec
from busyaces_client.bots.interface import CannotStart
from busyaces_client.bots.local import prompt_of
from busyaces_client.bots.process import BotProcess
from busyaces_client.bots.program import STARTING_SECONDS, describe_exit, is_blank_or_comment
from busyaces_client.bots.sandbox_paths import is_shown
from busyaces_client.bots.stopwatch import Stopwatch
from busyaces_client.bots.transcript import Transcript
from busyaces_client.process_pool import parallel_map
from busyaces_client.runner import start_commands
from busyaces_client.runner.bot_copies import check_size, copy_entry
from busyaces_client.runner.bot_files import programs_of
from busyaces_client.runner.logs import StderrExcerpt

BUILD_SECONDS = 120
_SIZE_CHECK_SECONDS = 0.5
_IN_FOLDER = 'cd "$0" && PATH="$1:$PATH" && shift && exec "$@"'


class ReadyBot(NamedTuple):
    spec: BotSpec
    log: bytes = b""
    cannot_start: str | None = None  # The cause.


@contextmanager
def copies_folder() -> Iterator[Path]:
    """A temporary folder that only we can enter."""
    folder = tempfile.mkdtemp(prefix="busyaces-bots-")
    try:
        yield Path(folder).resolve()
    finally:
        # Unlike Python's own, these follow no link and cope with any depth that a build left.
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True)
        subprocess.run(["rm", "-rf", folder], capture_output=True)


def set_up_bots(
    bots: Sequence[BotSpec], copies: Path, is_sandboxed: bool, jobs: int
) -> Generator[ReadyBot, None, None]:
    for bot in bots:
        if not bot.handed_in:
            is_program = is_sandboxed and bot.argv
            yield ReadyBot(_sandbox_command(bot, copies / bot.name) if is_program else bot)
    handed_in = [bot for bot in bots if bot.handed_in]
    set_up = partial(_set_up, copies, is_sandboxed)
    with closing(parallel_map(set_up, handed_in, min(jobs, len(handed_in)) or 1)) as ready:
        yield from ready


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
    assert bot.handed_in
    entry, copy, log = bot.handed_in, copies / bot.name, StderrExcerpt()
    max_memory = sandbox.MAX_MEMORY if is_sandboxed else None
    try:
        copy_entry(entry, copy, lambda note: log.add(f"busyaces: {note}\n".encode()))
        if is_sandboxed:
            sandbox.hand_over(copy)
        folder = start_commands.top_folder(copy)
        command = partial(_command, folder, is_sandboxed)
        if entry.is_dir():
            if build := start_commands.find_step(folder, "build"):
                _build(command(build, writable=True), folder, max_memory, log.add)
            argv = command(start_commands.find_start(folder))
        elif entry.is_file():
            argv = command(folder / entry.name)
        else:
            raise CannotStart("it is neither a file nor a folder")
        _try_to_start(argv, max_memory, log.add)
    except OSError as error:
        return ReadyBot(bot, log.take(), printable(describe_os_error(error)))
    return ReadyBot(bot._replace(argv=argv, max_memory=max_memory), log.take())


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
        stopwatch, measured_at = Stopwatch(process.pid, BUILD_SECONDS), 0.0
        while not process.has_exited():
            if stopwatch.left <= 0:
                raise CannotStart(f"it took more than {BUILD_SECONDS:g} s")
            if stopwatch.used >= measured_at + _SIZE_CHECK_SECONDS:
                check_size(folder)
                measured_at = stopwatch.used
            process.listen(stopwatch.pause)
            stopwatch.tick()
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
    try:
        process.send(line)
        stopwatch = Stopwatch(process.pid, STARTING_SECONDS)
        while stopwatch.left > 0 and not has_ended:
            process.listen(0.005)
            stopwatch.tick()
            if process.unread() < len(line) or not all(map(is_blank_or_comment, process.lines)):
                break
            process.lines.clear()
            has_ended = process.ended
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
