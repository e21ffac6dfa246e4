"""The files that a bot's command names, and their hashes for the manifest."""

import hashlib
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from busyaces_client.bots.bot_spec import BotSpec
from busyaces_client.files.code_names import CODE_SUFFIXES
from busyaces_client.runner.bot_copies import hash_file


def hash_bot_files(bot: BotSpec) -> dict[str, str]:
    """The SHA-256 of each of the bot's programs, by the name that its command gives it."""
    if bot.program:
        return dict(bot.program.hashes)
    if bot.argv:
        return {as_utf8(str(path)): hash_file(path) for path in programs_of(bot.argv)}
    if bot.command == "expert":  # Unlike the other built-in bots, it improves between releases.
        folder = Path(str(files("busyaces.solver") / "expert"))
        contents = b"".join(map(Path.read_bytes, sorted(filter(Path.is_file, folder.iterdir()))))
        return {"the built-in expert": hashlib.sha256(contents).hexdigest()}
    return {}


def as_utf8(text: str) -> str:
    """A file's name need not be UTF-8, but JSON must be."""
    return text.encode(errors="backslashreplace").decode()


def programs_of(argv: tuple[str, ...]) -> Iterator[Path]:
    """Other files that a command names may be the bot's own notes, which change as it plays."""
    return (path for path in paths_in(argv) if is_program(path))


def paths_in(argv: tuple[str, ...]) -> Iterator[Path]:
    """The files and folders that a command names, other than for its output."""
    words = _shell_words(argv[2]) if argv[:2] == ("sh", "-c") and argv[2:] else list(argv)
    folder = Path()
    written = set()
    for before, word in zip(["", *words], words, strict=False):
        path = folder / os.path.expanduser(word)
        if before == "cd":
            folder = path
            yield path
        elif before == "-m":
            module = folder / word.replace(".", os.sep)
            yield from filter(_is_readable, [Path(f"{module}.py"), module / "__main__.py"])
        elif before == "-o" or ">" in before:
            written.add(path)
        elif path not in written:
            value = word.partition("=")[2]  # As in --weights=FILE or PYTHONPATH=FOLDER.
            paths = [path, folder / os.path.expanduser(value)] if value else [path]
            yield from filter(os.path.exists, paths)


def _shell_words(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        return list(words)
    except ValueError:  # The shell knows forms of quoting that shlex does not.
        return command.split()


def _is_readable(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def is_program(path: Path) -> bool:
    if not _is_readable(path):
        return False
    if path.suffix.lower() in CODE_SUFFIXES:
        return True
    # Some file systems mark every file as executable, so that mark alone says little.
    start = b""
    with suppress(OSError), path.open("rb") as file:
        start = file.read(256)
    return start.startswith(b"#!") or (b"\0" in start and os.access(path, os.X_OK))
