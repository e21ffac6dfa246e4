"""The parts of this machine that a sandboxed bot may read: programs and libraries, and no more."""

import os
import shutil
import site
import sys
from collections.abc import Iterator
from functools import cache
from glob import glob
from importlib.resources import files
from pathlib import Path

# Never a whole prefix, which may also be a home or a checkout, or hold one as /usr/src does.
_PROGRAM_FOLDERS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include")
_PYTHON_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
_SYSTEM_FILES = ("/usr/share", "/usr/local/share", "/usr/local/go", "/etc/alternatives")
_SYSTEM_PATTERNS = ("/etc/ld.so.*", "/etc/java*")
_PACKAGES = ("busyaces", "busyaces_client")
_NODE_FOLDER = "/opt/node"


@cache
def shown_paths() -> tuple[Path, ...]:
    """Each is at the same place in the sandbox, and none is inside another."""
    shown: list[Path] = []
    for path in sorted({Path(os.path.abspath(p)) for p in _wanted_paths() if os.path.exists(p)}):
        if not any(map(path.is_relative_to, shown)):
            shown.append(path)
    return tuple(shown)


def is_shown(path: Path) -> bool:
    return any(path.is_relative_to(shown) for shown in shown_paths())


def shown_mounts() -> list[tuple[str, str]]:
    """Where each path is on this machine, and where it is in the sandbox."""
    mounts = [(str(path), str(path)) for path in shown_paths()]
    # Installers such as nvm put Node.js in a home, and its one file is all that a bot needs.
    if (node := shutil.which("node")) and not is_shown(Path(node).resolve()):
        mounts.append((os.path.realpath(node), f"{_NODE_FOLDER}/node"))
    return mounts


def search_paths() -> dict[str, str]:
    """With these variables, `python3` is the Python that has the SDK."""
    programs = [os.path.dirname(sys.executable), "/usr/local/bin", "/usr/bin", "/bin"]
    modules = {os.path.dirname(package) for package in _packages()} | set(_user_packages())
    return {
        "PATH": os.pathsep.join([*programs, _NODE_FOLDER, "/usr/local/go/bin"]),
        "PYTHONPATH": os.pathsep.join(sorted(modules - set(site.getsitepackages()))),
    }


def _wanted_paths() -> Iterator[str]:
    for prefix in ("/", "/usr", "/usr/local"):
        yield from (os.path.join(prefix, name) for name in _PROGRAM_FOLDERS)
    yield from _SYSTEM_FILES
    for pattern in _SYSTEM_PATTERNS:
        yield from glob(pattern)
    for prefix in (sys.prefix, sys.base_prefix, str(Path(sys.executable).resolve().parents[1])):
        yield from (os.path.join(prefix, name) for name in _PYTHON_PARTS)
    link = sys.executable
    while os.path.islink(link):
        link = os.path.join(os.path.dirname(link), os.readlink(link))
        yield link
    yield from _packages()
    yield from _user_packages()


def _packages() -> list[str]:
    return [str(files(name)) for name in _PACKAGES]


def _user_packages() -> list[str]:
    """Where `pip install --user` puts them, if this Python looks there."""
    return [path for path in [site.getusersitepackages()] if path in sys.path]
