"""Getting bots ready: finding the program in a copy, and building, confining and trying it."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from busyaces.game.rules import Game
from busyaces.text import printable, quoted
from busyaces_client.bots import sandbox
from busyaces_client.bots.bot_spec import BotSpec, Program
from busyaces_client.bots.interface import CannotStart
from busyaces_client.bots.local import prompt_of
from busyaces_client.bots.process import GLANCE, BotProcess
from busyaces_client.bots.program import STARTING_SECONDS, describe_exit, has_answered
from busyaces_client.bots.sandbox_paths import is_shown, search_paths
from busyaces_client.bots.transcript import Transcript
from busyaces_client.files.scratch import scratch_folder
from busyaces_client.people.entrants_file import CANNOT_START, MACHINE_FAULT, UNCLEAR
from busyaces_client.runner.bot_copies import (
    MAX_BYTES,
    NoRoom,
    blaming_the_entry,
    check_size,
    mend_scripts,
)
from busyaces_client.runner.bot_files import programs_of
from busyaces_client.runner.languages import TOOLS, Sources, commands_for
from busyaces_client.runner.logs import StderrExcerpt
from busyaces_client.runner.programs import with_program
from busyaces_client.runner.start_file import MAKEFILES, ProgramFiles, Unclear
from busyaces_client.workers import Workers

BUILD_SECONDS = 120

_SIZE_CHECK_SECONDS = 0.5
# A failure on a disk with less room than this may be the disk's: a compiler removes what it began.
_LEAST_ROOM = 64 * 2**20
_IN_FOLDER = 'cd "$0" && PATH="$1:$PATH" && shift && exec "$@"'
# How shells, make and env say that there is no such command.
_NOT_FOUND = re.compile(
    r"(?<![\w+.-])([\w+.-]+)\W?: (?:[Cc]ommand not found|not found|No such file)"
)
# A failure with one of these in its output may not be the entrant's.
_OTHER_FAULTS = {
    "UnsupportedClassVersionError": (MACHINE_FAULT, "it was compiled for a newer Java than ours"),
    "Exec format error": (MACHINE_FAULT, "it was compiled for another kind of machine"),
    "multiple definition of": (UNCLEAR, "two files define the same thing: remove the spare one"),
    "error: duplicate class": (UNCLEAR, "two files define the same class: remove the spare one"),
}

Log = Callable[[bytes], None]


class Fault(NamedTuple):
    status: str
    cause: str  # If the status is `CANNOT_START`, it has none of the entry's words and is public.
    detail: str = ""

    def __str__(self) -> str:
        return printable(f"{self.cause}: {self.detail}" if self.detail else self.cause)


class ReadyBot(NamedTuple):
    spec: BotSpec
    log: bytes = b""
    fault: Fault | None = None


class _MissingTool(CannotStart):
    pass


def set_up_bots(bots: Sequence[BotSpec], workers: Workers) -> Generator[ReadyBot, None, None]:
    yield from (ReadyBot(bot) for bot in bots if not bot.program)
    programs = [bot for bot in bots if bot.program]
    # Where builds might not fit side by side, they take turns, so that none fails for another.
    room = shutil.disk_usage(tempfile.gettempdir()).free
    is_roomy = room >= min(workers.jobs, len(programs)) * MAX_BYTES
    yield from workers.map(set_up, programs) if is_roomy else map(set_up, programs)


def set_up(bot: BotSpec) -> ReadyBot:
    """Build and try a bot's program, in its folder. Raises `OSError` if the machine runs short."""
    assert bot.program
    log = StderrExcerpt()
    log.add("".join(f"busyaces: {note}\n" for note in bot.program.notes).encode())
    try:
        with blaming_the_entry():
            return ReadyBot(_prepare(bot, bot.program, log.add), log.take())
    except CannotStart as error:
        _require_room(bot.program.folder)
        output = log.take()
        return ReadyBot(bot, output, _fault(bot, error, output.decode(errors="replace")))


def copied(bot: BotSpec, copies: Path) -> BotSpec:
    """A `--bot`, with the copy that it needs if it is a folder or is confined."""
    if not (bot.argv or bot.is_built_in):
        return with_program(bot, copies / bot.name)
    return _sandbox_command(bot, copies / bot.name) if bot.argv and bot.is_confined else bot


@contextmanager
def ready_bot(bot: BotSpec, log: Log) -> Iterator[BotSpec]:
    """For a command that runs a single bot. Raises `CannotStart`."""
    if bot.is_built_in or (bot.argv and not bot.is_confined):
        yield bot
        return
    with scratch_folder() as copies:
        if bot.is_confined:
            sandbox.require_sandbox([copies])
        bot = copied(bot, copies)
        bot, output, fault = set_up(bot) if bot.program else ReadyBot(bot)
        log(output)
        if fault:
            raise CannotStart(f"bot {bot.name} does not start: {fault}")
        yield bot


def _fault(bot: BotSpec, error: CannotStart, output: str) -> Fault:
    if isinstance(error, Unclear):
        return Fault(UNCLEAR, str(error))
    if isinstance(error, _MissingTool):
        return Fault(MACHINE_FAULT, str(error))
    for tool in _NOT_FOUND.findall(output):
        if tool in TOOLS and (missing := _why_missing(tool, bot.is_confined)):
            return Fault(MACHINE_FAULT, missing)
    for sign, (status, cause) in _OTHER_FAULTS.items():
        if sign in output:
            return Fault(
                status, cause, next(line for line in output.split("\n") if sign in line)[:300]
            )
    return Fault(CANNOT_START, str(error), error_in(output))


def _why_missing(tool: str, is_confined: bool) -> str | None:
    is_installed = shutil.which(tool)
    found = shutil.which(tool, path=search_paths()["PATH"]) if is_confined else is_installed
    if found or (tool == "node" and is_installed):  # The sandbox is given ours, wherever it is.
        return None
    where = " under /usr, where the sandbox can see it" if is_installed else ""
    return f"this machine has no {quoted(tool)}{where}"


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


def _prepare(bot: BotSpec, program: Program, log: Log) -> BotSpec:
    copy = program.folder
    max_memory = sandbox.MAX_MEMORY if bot.is_confined else None
    mend_scripts(copy)
    files = ProgramFiles(copy)
    command = partial(_command, bot.is_confined)
    start = copy / program.start
    if builder := files.builder():
        before = {path: path.stat().st_mtime_ns for path in files.paths}
        _build(command(files, _build_command(files, builder), writable=True), copy, max_memory, log)
        files = ProgramFiles(copy)
        if start == builder:
            start = _made_by_build(files, before)
        elif start not in files.paths:
            start = files.named(program.start)
    commands = commands_for(files.require_language(start), files.sources(start))
    if commands.build:
        _build(command(files, commands.build, writable=True), copy, max_memory, log)
    argv = command(files, commands.run)
    try_to_start(argv, max_memory, log)
    return bot._replace(argv=argv, max_memory=max_memory)


def _build_command(files: ProgramFiles, builder: Path) -> Sequence[str]:
    if builder.name.lower() in MAKEFILES:
        # What came ready made may be for another system, whatever its time says.
        return ["make", "--always-make", "-f", builder.name]
    if builder not in files.languages:
        raise CannotStart("its build is no script")
    return commands_for(files.languages[builder], Sources(files.copy, files.top, builder)).run


def _made_by_build(files: ProgramFiles, before: Mapping[Path, int]) -> Path:
    made = [path for path in files.languages if path.stat().st_mtime_ns != before.get(path)]
    return files.find_start([path for path in made if files.languages[path].is_built] or None)


def _command(
    is_confined: bool, files: ProgramFiles, command: Sequence[str], writable: bool = False
) -> tuple[str, ...]:
    copy, top = files.copy, files.top
    if os.sep not in command[0] and (missing := _why_missing(command[0], is_confined)):
        raise _MissingTool(missing)
    if not is_confined:
        return ("sh", "-c", _IN_FOLDER, str(top), os.path.dirname(sys.executable), *command)
    sandbox.hand_over(copy)
    directory = str(sandbox.BOT_FOLDER / top.relative_to(copy))
    mounts = [(str(copy), sandbox.BOT_FOLDER)]
    return sandbox.sandboxed(command, mounts, directory=directory, writable=writable)


def _build(command: Sequence[str], folder: Path, max_memory: int | None, log: Log) -> None:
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
    _require_room(folder)  # A build may not notice that what it wrote was cut short.


def _require_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_ROOM:
        raise NoRoom from None


def try_to_start(command: Sequence[str], max_memory: int | None, log: Log) -> None:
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
        log(stderr.take())
        raise CannotStart(f"it ended at once: {process.limit_passed or describe_exit(status)}")


def error_in(output: str) -> str:
    """The last line that speaks of an error, or else the last line."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith(("busyaces: ", "Picked up ", "at "))]
    errors = [line for line in lines if re.search(r"(?i)error\b.*:|exception", line)]
    return (errors or lines or [""])[-1][:200]
