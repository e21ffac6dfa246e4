"""Which of a program's files starts it. Where two could, that is a question."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path

from busyaces.text import quoted
from busyaces_client.bots.interface import CannotStart
from busyaces_client.files.archives import ARCHIVE_SUFFIXES
from busyaces_client.files.code_names import code_saved_as
from busyaces_client.runner.languages import (
    BY_SUFFIX,
    CPP,
    C,
    Language,
    Sources,
    language_of,
    text_of,
)

MAKEFILES = ("gnumakefile", "makefile")

_USUAL_NAMES = ("main", "bot", "index", "__main__")
# Folders of other people's code, or of what a tool has made.
_NOT_OWN = re.compile(r"\..*|node_modules|site-packages|venv|CMakeFiles|cmake-build-.*")
_TEST_OR_TOOL = re.compile(
    r"(?:^|/)(?:[Tt]ests?[/_.]|Test[A-Z]|(?:__tests__|conftest|setup|__init__|gradlew|mvnw)\b)"
    r"|(?:[_.]tests?|Tests?|\.spec|\.config)\.\w+$"
)
_MOST_NAMED = 10


class Unclear(CannotStart):
    """Only a person can tell what to start. The message names the files in question."""


class ProgramFiles:
    """The files of a program's copy, as they are when this is made."""

    def __init__(self, copy: Path) -> None:
        self.copy = copy
        self.paths = sorted(_own_files(copy))
        self.languages = {path: found for path in self.paths if (found := language_of(path))}

    @cached_property
    def top(self) -> Path:
        """Unzipping often puts a bot's files in a folder of their own, perhaps beside a README."""
        top = self.copy
        while not any(
            path.parent == top and (path in self.languages or path.name.lower() in MAKEFILES)
            for path in self.paths
        ):
            below = [path.relative_to(top) for path in self.paths if path.is_relative_to(top)]
            folders = {path.parts[0] for path in below if len(path.parts) > 1}
            if len(folders) != 1:
                break
            top /= folders.pop()
        return top

    def step(self, name: str) -> Path | None:
        """The file `run` or `build`, which may have capitals or a script's suffix."""
        scripts = [suffix for suffix, language in BY_SUFFIX.items() if language.is_script]
        return self._at_top(name + suffix for suffix in ("", *scripts, ".jar"))

    def builder(self) -> Path | None:
        """Its own `build`, or its Makefile. Beside scripts or Java, that is for other chores."""
        languages = {language for language in self.languages.values() if not language.is_built}
        needs_make = languages & {C, CPP} or not set(self.languages) - {self.step("run")}
        return self.step("build") or (self._at_top(MAKEFILES) if needs_make else None)

    def named(self, answer: str) -> Path:
        """The file whose path ends as a person wrote it. Raises `Unclear`."""
        end = "/" + answer.strip().replace("\\", "/").removeprefix("./").casefold()
        matches = [path for path in self.paths if f"/{self.name(path)}".casefold().endswith(end)]
        nearest = [path for path in matches if path.parent in (self.copy, self.top)]
        if len(nearest or matches) != 1:
            among = self._listed(matches or self.languages or self.paths)
            raise Unclear(f"{quoted(answer, 200)} is not one file of {among}")
        return (nearest or matches)[0]

    def find_start(self, among: Iterable[Path] | None = None) -> Path:
        """Raises `Unclear` unless exactly one file could be the program."""
        if run := self.step("run"):
            return run
        build = self.step("build")
        paths = [
            path
            for path in (self.languages if among is None else among)
            if path != build and self._can_start(path)
        ]
        rules: list[Callable[[Path], bool]] = [
            lambda path: not self.languages[path].is_built,
            lambda path: not self._is_test(path),
            lambda path: not self._is_module(path),
            self.may_read_input,
            # What came in an archive of its own is not below the other files, but beside them.
            lambda path: path.parent == self.top or self._was_packed(path),
            lambda path: _is_preferred(path, paths),
        ]
        for rule in rules:
            if len(paths) > 1:
                paths = list(filter(rule, paths)) or paths
        for path in filter(lambda path: code_saved_as(path.name), self.paths):
            # A notebook often lies beside a program, but `bot.py.txt` may be the later `bot.py`.
            if not any(map(self.may_read_input, paths)) or path.with_suffix("") in paths:
                self.require_language(path)
        if len(paths) > 1:
            raise Unclear(f"the program could be {self._listed(paths, 'or')}")
        if not self.paths:
            raise Unclear("it has no files")
        if not paths:
            names = self._listed(self.paths)
            raise Unclear(f"there is no program in a known language among {names}")
        return paths[0]

    def require_language(self, start: Path) -> Language:
        """Raises `Unclear` if the file cannot be started."""
        if start in self.languages:
            return self.languages[start]
        name = quoted(self.name(start), 200)
        if form := code_saved_as(start.name):
            raise Unclear(f"{name} may be the program, but is saved as {form} and not as code")
        raise Unclear(f"{name} needs a known language's suffix, or a #! line")

    def sources(self, start: Path) -> Sources:
        """Other programs and tests are no part of it. Of namesakes, the nearest is."""
        used = _reached([start], self._uses)
        nearest: dict[str, Path] = {}
        for path in sorted(self.paths, key=lambda path: _distance(start, path)):
            language = self.languages.get(path)
            is_rival = self._is_test(path) or (language and language.has_main(path))
            if not is_rival or (path in used and language not in (C, CPP)):
                nearest.setdefault(path.name, path)
        nearest.pop(start.name, None)
        return Sources(self.copy, self.top, start, sorted(nearest.values()))

    def may_read_input(self, path: Path) -> bool:
        """Whether the file does, or any that it uses."""
        return path in self._readers

    def name(self, path: Path) -> str:
        return path.relative_to(self.copy).as_posix()

    def _at_top(self, names: Iterable[str]) -> Path | None:
        files = {path.name.lower(): path for path in self.paths if path.parent == self.top}
        return next((files[name] for name in names if name in files), None)

    def _can_start(self, path: Path) -> bool:
        return self.languages[path].is_script or self.languages[path].has_main(path)

    def _is_test(self, path: Path) -> bool:
        return bool(_TEST_OR_TOOL.search(os.path.relpath(path, self.top)))

    def _was_packed(self, path: Path) -> bool:
        folders = path.relative_to(self.top).parts[:-1]
        return any(folder.lower().endswith(ARCHIVE_SUFFIXES) for folder in folders)

    def _is_module(self, path: Path) -> bool:
        """Whether another file imports it, and it has no start of its own."""
        return path in self._imported and not self.languages[path].has_main(path)

    @cached_property
    def _uses(self) -> dict[Path, set[Path]]:
        """For each file, those of its language that it names."""
        by_name = defaultdict(list)
        for path, language in self.languages.items():
            is_package = path.stem in ("__init__", "index")
            by_name[language.commands, path.parent.name if is_package else path.stem].append(path)
        uses = {}
        for path, language in self.languages.items():
            mentions = " ".join(re.findall(language.uses, text_of(path)))
            words = set(re.findall(r"[\w-]+", mentions)) - {path.stem}
            named = (by_name.get((language.commands, word), ()) for word in words)
            uses[path] = set(chain.from_iterable(named))
        return uses

    @cached_property
    def _imported(self) -> set[Path]:
        return {used for path in self._uses if not self._is_test(path) for used in self._uses[path]}

    @cached_property
    def _readers(self) -> set[Path]:
        users = defaultdict(set)
        for path, uses in self._uses.items():
            for used in uses:
                users[used].add(path)
        languages = self.languages.items()
        return _reached((p for p, row in languages if re.search(row.reads, text_of(p))), users)

    def _listed(self, paths: Iterable[Path], last: str = "and") -> str:
        names = [quoted(self.name(path), 200) for path in paths]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1:,} more"]
        return f"{', '.join(names[:-1])} {last} {names[-1]}" if names[1:] else "".join(names)


def _is_preferred(path: Path, rivals: list[Path]) -> bool:
    """`bot.py` is, but not beside `bot-1.py` or `new_bot.py`, which may be later versions."""
    stem = path.stem.lower()
    others = (rival.stem.lower() for rival in rivals if rival != path)
    return stem in _USUAL_NAMES and not any(stem in name or name in _USUAL_NAMES for name in others)


def _reached(starts: Iterable[Path], links: Mapping[Path, set[Path]]) -> set[Path]:
    """The starts, and all that the links lead to in the end."""
    reached = set(starts)
    waiting = list(reached)
    while waiting:
        found = links.get(waiting.pop(), set()) - reached
        reached |= found
        waiting += found
    return reached


def _distance(start: Path, path: Path) -> int:
    return len(Path(os.path.relpath(path, start.parent)).parts)


def _own_files(copy: Path) -> Iterable[Path]:
    """We read these outside the sandbox, so a link that a build made must not lead us away."""
    inside = os.path.realpath(copy)
    for folder, folders, names in os.walk(copy):
        folders[:] = [name for name in folders if not _NOT_OWN.fullmatch(name)]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            if Path(os.path.realpath(path)).is_relative_to(inside) and path.is_file():
                yield path
