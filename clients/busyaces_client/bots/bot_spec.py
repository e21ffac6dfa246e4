"""A bot as the command line names it: a built-in's name, or NAME=COMMAND."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from busyaces.text import quoted
from busyaces.values import parse_name
from busyaces_client.bots.builtin import STRATEGIES, BuiltIn
from busyaces_client.bots.player import Player
from busyaces_client.bots.program import Program

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\$`]|\\.)*\"""", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*\n]|(?:^|\s)~|^\s*(?:\w+=|exec\s)")
_INTERPRETER = re.compile(r"(python|pypy|node|(ba|da|z)?sh|ruby|perl|lua|php)[0-9.]*")


class Entry(NamedTuple):
    name: str
    command: str  # As it was typed.
    words: tuple[str, ...] = ()  # What is run. A built-in has none.

    def player(self, timeout: float, log: Callable[[bytes], object]) -> Player:
        return Program(self.name, self.words, timeout, log) if self.words else BuiltIn(self.command)


def parse_entry(text: str) -> Entry:
    """Raises ValueError for a bot that could not run, so that no game is played in vain."""
    name, named, command = text.partition("=")
    if not named and text.lower() not in STRATEGIES:
        raise ValueError(
            f"{quoted(text)} is not a built-in bot ({', '.join(STRATEGIES)}): "
            "write a program as NAME=COMMAND, such as mine='python3 bot.py'"
        )
    name = parse_name(name)
    if not named or command in STRATEGIES:
        return Entry(name, command or name)
    try:
        return Entry(name, command, _words(command))
    except ValueError as error:
        raise ValueError(f"bot {name} cannot run: {error}") from None


def _words(command: str) -> tuple[str, ...]:
    if os.path.isfile(command) and os.sep in command:
        words = [command]  # A path needs no quotes, whatever is in it.
    elif _SHELL_SYNTAX.search(_QUOTED.sub("_", command)):
        # A pipeline would hide the failure of its first program.
        if first := re.match(r"\s*([\w./+-]+)(?:\s[^|&;]*)?\|(?!\|)", command):
            look_up = ["sh", "-c", 'command -v "$0"', first[1]]
            if subprocess.run(look_up, capture_output=True).returncode:
                raise ValueError(f"there is no command {quoted(first[1], 200)}")
        return ("sh", "-c", command)
    else:
        words = shlex.split(command)
    if not words:
        raise ValueError("its command is empty")
    if shutil.which(words[0]) is None:
        if not os.path.isfile(words[0]):
            raise ValueError(f"there is no command {quoted(words[0], 200)}")
        if os.access(words[0], os.X_OK):
            raise ValueError(f"write ./{words[0]} for a program in this folder")
        raise ValueError(f"{words[0]} is not executable: name its interpreter, or use chmod +x")
    if os.sep in words[0] and os.access(words[0], os.R_OK):
        _check_script(words[0])
    # An interpreter starts well enough without its script, and would then lose every game.
    script = next((word for word in words[1:3] if word != "-u"), "")
    is_path = not script.startswith("-") and (os.sep in script or "." in script)
    if (
        _INTERPRETER.fullmatch(os.path.basename(words[0]))
        and is_path
        and not os.path.exists(script)
    ):
        raise ValueError(f"there is no file {quoted(script, 200)}")
    return tuple(words)


def _check_script(path: str) -> None:
    with open(path, "rb") as file:
        start = file.read(256)
    if start.startswith(b"#!") and start.partition(b"\n")[0].endswith(b"\r"):
        raise ValueError(f"{path} has Windows line ends: save it with LF")
    if not start.startswith(b"#!") and b"\0" not in start:
        raise ValueError(f"{path} needs a first line such as #!/bin/sh, or name its interpreter")
