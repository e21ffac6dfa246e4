"""A fingerprint of the files around a bot, any of which it may import or load."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from busyaces_client.runner.bot_copies import hash_file, is_left_out
from busyaces_client.runner.bot_files import is_program, paths_in, programs_of

MAX_FILES = 2000  # The nearest are taken, since a bot may lie in a home folder.
MAX_HASHED_BYTES = 8 * 2**20  # A larger file is known by its size and its time.
_FOR_PEOPLE = (".log", ".md", ".html", ".aces")
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH", "CLASSPATH")
_WORD = re.compile(rb"\w+")
_FILE_NAME = re.compile(rb"[\w.-]+")


class FileMark(NamedTuple):
    """The hashes are stored among the results, and so give away no file's name."""

    name: str
    contents: str
    written_at: int


class Surroundings:
    def __init__(self, argv: tuple[str, ...], ignored: Collection[Path]) -> None:
        """`argv` is a command, or the path of a bot's folder alone."""
        self._argv = argv
        self._ignored = {path.resolve() for path in ignored}

    def programs_and_folders(self) -> list[Path]:
        """What a rival that lies nearby has to name in order to use this bot's files."""
        return [*self._own_programs(), *self._own_folders()]

    def ignore_unless_mentioned(self, rivals: Collection[Path]) -> None:
        """Two versions may lie side by side, and one may import the other."""
        if not (programs := self._own_programs()):
            return
        own = [path.resolve() for path in (*paths_in(self._argv), *programs, *self._roots())]
        others = {path.resolve() for path in rivals}.difference(own, *(p.parents for p in own))
        self._ignored |= {path for path in others if not _is_mentioned(path, self._words)}

    def names(self, path: Path) -> bool:
        """Whether the bot has this file's whole name, and so may act on its being there or not."""
        return bool(path.suffix) and os.fsencode(path.name) in self._words

    @cached_property
    def _words(self) -> set[bytes]:
        """Those of the command, its programs, the nearby files that they mention, and so on."""
        words = set(_FILE_NAME.findall(os.fsencode(" ".join(self._argv))))
        unread = set(islice(self._paths(), MAX_FILES))
        if reached := set(self._own_programs()):
            # Their interpreter has megabytes of words, and none of them is the bot's.
            unread = {path for path in unread if not _is_installed(path)}
        else:
            reached = {path for path in unread if is_program(path) and not _is_installed(path)}
        while reached:
            unread -= reached
            words.update(*map(_words_in, reached))
            reached = {path for path in unread if _is_mentioned(path, words)}
        return words

    def scan(self) -> dict[Path, FileMark]:
        marks = {}
        for path in islice(self._paths(), MAX_FILES):
            with suppress(OSError):  # What we cannot read, the bot cannot.
                if path.is_file() and path.resolve() not in self._ignored:
                    status = path.stat()
                    if not _is_our_output(status):
                        marks[path] = _mark(path, status.st_size, status.st_ctime_ns)
        return marks

    def _paths(self) -> Iterator[Path]:
        """What the command names, all below those folders, and the working folder's own files."""
        yield from paths_in(self._argv)
        if found := shutil.which(self._argv[0]):
            yield Path(found)
        folders = self._roots()
        if Path() not in folders and not os.path.isdir(self._argv[0]):
            yield from _entries(Path())
        for folder in folders:
            for path in _entries(folder):
                yield path
                is_folder = os.path.isdir(path) and not os.path.islink(path)
                if is_folder and path.resolve() not in self._ignored:
                    folders.append(path)

    def _own_programs(self) -> list[Path]:
        return [path for path in programs_of(self._argv) if not _is_installed(path)]

    def _own_folders(self) -> list[Path]:
        named = filter(Path.is_dir, paths_in(self._argv))
        return [*(path.parent for path in self._own_programs()), *named]

    def _roots(self) -> list[Path]:
        searched = chain.from_iterable(os.getenv(v, "").split(os.pathsep) for v in _SEARCH_PATHS)
        folders = [*(self._own_folders() or [Path()]), *map(Path, filter(None, searched))]
        return list(dict.fromkeys(folders))


def _words_in(path: Path) -> list[bytes]:
    with suppress(OSError):
        if path.is_file() and 0 < path.stat().st_size <= MAX_HASHED_BYTES:
            text = path.read_bytes()
            if b"\0" not in text or is_program(path):  # Weights spell short words by accident.
                return _WORD.findall(text) + _FILE_NAME.findall(text)
    return []


def _is_mentioned(path: Path, words: set[bytes]) -> bool:
    return words.issuperset(_WORD.findall(os.fsencode(path.stem)))


def _entries(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        for path in sorted(folder.iterdir()):
            if not (path.name.startswith(".") or path.suffix in _FOR_PEOPLE or is_left_out(path)):
                yield path


def _is_installed(program: Path) -> bool:
    """The neighbours of an interpreter are other people's programs."""
    folder = os.path.abspath(program.parent)
    is_in_venv = os.path.exists(os.path.join(folder, os.pardir, "pyvenv.cfg"))
    return is_in_venv or folder in (os.path.dirname(sys.executable), *os.get_exec_path())


def _is_our_output(file: os.stat_result) -> bool:
    return any(os.path.samestat(file, os.fstat(stream)) for stream in (1, 2))


@cache
def _mark(path: Path, size: int, changed_at: int) -> FileMark:
    written_at = path.stat().st_mtime_ns
    contents = f"{size} {written_at}" if size else ""  # The kernel's endless files have no size.
    if 0 < size <= MAX_HASHED_BYTES:
        contents = hash_file(path)
    name = os.fsencode(path)
    hashes = (hashlib.sha256(text).hexdigest()[:20] for text in (name, name + contents.encode()))
    return FileMark(next(hashes), next(hashes), written_at)
