"""From a folder or a hand-in to a `Program`: its copy, the file that starts it, and its hashes."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from busyaces.text import quoted
from busyaces_client.bots.bot_spec import BotSpec, Program
from busyaces_client.bots.interface import CannotStart
from busyaces_client.files.archives import Member
from busyaces_client.files.code_names import PLAIN_TEXT, code_saved_as
from busyaces_client.runner.bot_copies import (
    blaming_the_entry,
    copy_entry,
    copy_members,
    hash_copy,
    hash_file,
    unpack_archives,
)
from busyaces_client.runner.languages import BY_SUFFIX, CPP, C
from busyaces_client.runner.start_file import ProgramFiles, Unclear

ALL_FILES = "all files"
# Any other word in a file's name might be a person's name, and a longer number their number.
_PLAIN_STEM = re.compile(
    r"(?:aces|agent|ai|app|best|bot|builder|build|busy|client|code|copy|engine|final|first|game"
    r"|gatherer|greedy|index|main|makefile|mine|my|new|old|player|play|program|run|script|search"
    r"|second|simple|smart|solitaire|solution|solver|solve|start|strategy|submission|v(?=\d)"
    r"|[-_ ()])+(?:\d\d?\)?)?",
    re.IGNORECASE,
)


def with_program(bot: BotSpec, place: Path) -> BotSpec:
    """For NAME=FOLDER. Raises `CannotStart`."""
    try:
        folder = Path(bot.command).expanduser().resolve()
        return bot._replace(program=read_program(folder, place))
    except CannotStart as error:
        remedy = ". Add a file called run that starts it" if isinstance(error, Unclear) else ""
        raise CannotStart(f"bot {bot.name} cannot run: {error}{remedy}") from None


def read_program(
    source: Path | Iterable[Member],
    place: Path,
    answer: str = "",
    renamed: Mapping[str, str] | None = None,
) -> Program:
    """Copy the files into `place`, and run none. Raises `Unclear` or `CannotStart`.

    `answer` is the file that a person said to start. `renamed` has a platform's names for files.
    """
    copy, renamed, notes = place / "bot", renamed or {}, list[str]()
    with blaming_the_entry("it cannot be copied: "):
        copy.mkdir(parents=True)
        if isinstance(source, Path):
            copy_entry(source.parent.resolve() / source.name, copy, notes.append)
        else:
            copy_members(source, copy, notes.append)
        unpack_archives(copy, notes.append)
        answer = next((name for name, given in renamed.items() if given == answer), answer)
        if code_saved_as(answer) == PLAIN_TEXT:
            answer = _without_txt(ProgramFiles(copy), answer)
        files = ProgramFiles(copy)
        try:
            path = _find_start(files, answer)
        except Unclear as error:
            raise Unclear("; ".join([str(error), *notes[:3]])) from None
        shown = path or files.builder()
        assert shown
        start = files.name(path) if path else answer
        name = _public_name(renamed.get(files.name(shown), shown.name))
        hashes = ((name, hash_file(shown)), (ALL_FILES, hash_copy(copy, start)))
    return Program(copy, start, hashes, tuple(notes))


def _without_txt(files: ProgramFiles, answer: str) -> str:
    """The files that it uses were saved in the same way, so they too get back their names."""
    start = files.named(answer)
    for path in files.paths:
        if code_saved_as(path.name) == PLAIN_TEXT:
            path.replace(path.with_suffix(""))
    return files.name(start.with_suffix(""))


def _find_start(files: ProgramFiles, answer: str) -> Path | None:
    """Its own build, if only that can tell. None if the answer may be a file that this makes."""
    if not (builder := files.builder()):
        path = files.named(answer) if answer else files.find_start()
        files.require_language(path)
        return path
    if not answer:
        return files.step("run") or builder
    try:
        path = files.named(answer)
    except Unclear:
        return None
    if files.languages.get(path) in (C, CPP):
        raise Unclear(f"it has its own build: name what that makes, not {quoted(answer, 200)}")
    return path


def _public_name(name: str) -> str:
    stem, suffix = os.path.splitext(os.path.basename(name))
    suffix = suffix if suffix.lower() in BY_SUFFIX else ""
    return (stem if _PLAIN_STEM.fullmatch(stem) else "*") + suffix
