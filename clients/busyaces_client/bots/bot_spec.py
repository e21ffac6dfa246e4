"""A bot as the command line names it: a built-in's name, NAME=COMMAND or NAME=FOLDER."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from busyaces.text import quoted
from busyaces.values import parse_name
from busyaces_client.bots.builtin import STRATEGIES, BuiltInBot
from busyaces_client.bots.interface import RunningBot
from busyaces_client.bots.program import ProgramBot
from busyaces_client.files.archives import ARCHIVE_SUFFIXES

HANDED_IN = "--bots"  # This stands for the command of a bot that was handed in.

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\$`]|\\.)*\"""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*\n]|(?:^|\s)~|^\s*(?:\w+=|exec\s)")
_INTERPRETER = re.compile(r"(python|pypy|node|(ba|da|z)?sh|ruby|perl|lua|php)[0-9.]*")


class Program(NamedTuple):
    """A folder of files, and what to do with it. Nothing in it has been built or run."""

    folder: Path  # A copy, which setting it up may change.
    start: str  # The file that starts it. It may be its build, or a file that this will make.
    hashes: tuple[tuple[str, str], ...]  # For the manifest, so no name in it is a person's.
    notes: tuple[str, ...] = ()  # What was left out of the copy.


class BotSpec(NamedTuple):
    name: str
    command: str  # The command as the user typed it, or a built-in bot's name.
    argv: tuple[str, ...] = ()  # What to run. Empty for a built-in, and until a program is set up.
    program: Program | None = None
    is_confined: bool = False
    max_memory: int | None = None  # Set when `argv` starts a sandbox.

    @property
    def is_built_in(self) -> bool:
        return self.command in STRATEGIES

    @property
    def is_handed_in(self) -> bool:
        return self.command == HANDED_IN

    def make_bot(self, timeout: float, log: Callable[[bytes], object]) -> RunningBot:
        if self.is_built_in:
            return BuiltInBot(self.command)
        may_stop_run = not self.is_handed_in
        return ProgramBot(self.name, self.argv, timeout, log, self.max_memory, may_stop_run)


def parse_bot_spec(text: str) -> BotSpec:
    """Raises ValueError if the bot plainly cannot run, so that this shows before any game."""
    name, named, command = text.partition("=")
    if not named and text.lower() not in STRATEGIES:
        raise ValueError(
            f"{quoted(text)} is not a built-in bot ({', '.join(STRATEGIES)}): "
            "write a program as NAME=COMMAND, such as mine='python3 bot.py'"
        )
    name = parse_name(name)
    if not named or command in STRATEGIES or _is_folder(command):
        return BotSpec(name, command or name)
    try:
        return BotSpec(name, command, _argv_of(command))
    except ValueError as error:
        raise ValueError(f"bot {name} cannot run: {error}") from None


def _is_folder(command: str) -> bool:
    """An archive is as good as a folder."""
    path = os.path.expanduser(command)
    is_archive = path.lower().endswith(ARCHIVE_SUFFIXES) and os.path.isfile(path)
    return (is_archive or os.path.isdir(path)) and not shutil.which(command)


def _argv_of(command: str) -> tuple[str, ...]:
    if os.path.isfile(command) and os.sep in command:
        argv = [command]  # The path of an existing file needs no quotes, even with spaces.
    elif _SHELL_SYNTAX.search(_QUOTED.sub("_", command)):
        # A pipeline hides the failure of its first program, so check that this exists.
        if first := re.match(r"\s*([\w./+-]+)(?:\s[^|&;]*)?\|(?!\|)", command):
            look_up = ["sh", "-c", 'command -v "$0"', first[1]]
            if subprocess.run(look_up, capture_output=True).returncode:
                raise ValueError(f"there is no command {quoted(first[1], 200)}")
        return ("sh", "-c", command)
    else:
        argv = shlex.split(command)
    if not argv:
        raise ValueError("its command is empty")
    if shutil.which(argv[0]) is None:
        if not os.path.isfile(argv[0]):
            raise ValueError(f"there is no command {quoted(argv[0], 200)}")
        if os.access(argv[0], os.X_OK):
            raise ValueError(f"write ./{argv[0]} for a program in this folder")
        raise ValueError(f"{argv[0]} is not executable: name its interpreter, or use chmod +x")
    if os.sep in argv[0] and os.access(argv[0], os.R_OK):
        _check_script(argv[0])
    # An interpreter starts even if its script is missing, and would then forfeit every game.
    script = next((word for word in argv[1:3] if word != "-u"), "")
    is_path = not script.startswith("-") and (os.sep in script or "." in script)
    if _INTERPRETER.fullmatch(os.path.basename(argv[0])) and is_path and not os.path.exists(script):
        raise ValueError(f"there is no file {quoted(script, 200)}")
    return tuple(argv)


def _check_script(path: str) -> None:
    with open(path, "rb") as file:
        start = file.read(256)
    if start.startswith(b"#!") and start.partition(b"\n")[0].endswith(b"\r"):
        raise ValueError(f"{path} has Windows line ends: save it with LF")
    if not start.startswith(b"#!") and b"\0" not in start:
        raise ValueError(f"{path} needs a first line such as #!/bin/sh, or name its interpreter")
