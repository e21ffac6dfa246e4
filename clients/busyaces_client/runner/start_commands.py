"""Which file of a bot's folder starts it, and with what interpreter."""

import os
import re
import sys
from pathlib import Path

from busyaces.text import quoted
from busyaces_client.bots.interface import CannotStart

ARCHIVES = {".zip", ".tar", ".gz", ".tgz", ".7z", ".rar"}

_INTERPRETERS = {
    ".py": [sys.executable],
    ".js": ["node"],
    ".mjs": ["node"],
    ".cjs": ["node"],
    ".sh": ["bash"],
    ".rb": ["ruby"],
    ".pl": ["perl"],
    ".jar": ["java", "-jar"],
    ".java": ["java"],
}
_MACOS_PROGRAMS = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_PYTHON = re.compile(r"python(3[0-9.]*)?")


def top_folder(copy: Path) -> Path:
    """Unzipping often puts a bot's files in a folder of their own, perhaps beside a README."""
    while not (_scripts(copy) or find_step(copy, "run") or find_step(copy, "build")):
        folders = [path for path in _visible(copy) if not path.is_symlink() and path.is_dir()]
        if len(folders) != 1:
            break
        copy = folders[0]
    return copy


def find_step(folder: Path, step: str) -> Path | None:
    """The file `run` or `build`, which may have capitals or a script's suffix."""
    for suffix in ("", ".sh", *_INTERPRETERS):
        for path in _files(folder):
            if path.name.lower() == step + suffix:
                return path
    return None


def find_start(folder: Path) -> Path:
    """Raises `CannotStart` rather than guess between several scripts."""
    if run := find_step(folder, "run"):
        return run
    scripts = [path for path in _scripts(folder) if path != find_step(folder, "build")]
    mains = [path for path in scripts if path.stem.lower() in ("main", "bot")]
    for candidates in (scripts, mains):
        if len(candidates) == 1:
            return candidates[0]
    raise CannotStart("it has no file called run")


def command_for(path: Path) -> list[str]:
    """The command that runs the file from its own folder. Raises `CannotStart`."""
    with path.open("rb") as file:
        start = file.read(256)
    name, suffix = f"./{path.name}", path.suffix.lower()
    first_line = os.fsdecode(re.split(rb"[\n\0]", start)[0])
    if first_line.startswith("#!") and (words := first_line[2:].split()):
        return [*_interpreter(words), name]
    if suffix in _INTERPRETERS:
        return [*_INTERPRETERS[suffix], name]
    if start.startswith(b"\x7fELF") or (
        sys.platform == "darwin" and start.startswith(_MACOS_PROGRAMS)
    ):
        return [name]
    if path.name.lower() in ("run", "build") and b"\0" not in start:
        return ["bash", name]
    if suffix in ARCHIVES:
        why = "is an archive: unpack it"
    elif start.startswith((b"MZ", *_MACOS_PROGRAMS)):
        why = "was compiled for another system: hand in its source, with a build script"
    else:
        why = "is no script: give it a #! line, or a folder with the files run and build"
    raise CannotStart(f"{quoted(path.name)} {why}")


def _interpreter(words: list[str]) -> list[str]:
    """A #! line may give a path that exists only on its author's machine, so only the name counts.

    Any Python 3 becomes this one, which has the SDK.
    """
    if os.path.basename(words[0]) == "env":
        words = [word for word in words[1:] if word != "-S"] or words
    program = os.path.basename(words[0])
    return [sys.executable if _PYTHON.fullmatch(program) else program, *words[1:]]


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _files(folder: Path) -> list[Path]:
    """We read these outside the sandbox, so a link that a build made must not lead us away."""
    inside = os.path.realpath(folder)
    return [
        path
        for path in _visible(folder)
        if Path(os.path.realpath(path)).is_relative_to(inside) and path.is_file()
    ]


def _scripts(folder: Path) -> list[Path]:
    return [path for path in _files(folder) if path.suffix.lower() in _INTERPRETERS]
