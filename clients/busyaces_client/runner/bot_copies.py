"""Copying and unpacking a program's files. Only the copy is ever mended, built or run."""

import codecs
import errno
import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from busyaces.text import describe_os_error, quoted
from busyaces_client.bots.interface import CannotStart
from busyaces_client.files.archives import (
    ARCHIVE_SUFFIXES,
    MAX_INNER_BYTES,
    Allowance,
    Member,
    Unopenable,
    archive_members,
)
from busyaces_client.files.folders import is_litter
from busyaces_client.results.folder import MANIFEST, PRIVATE_SUFFIX, STANDINGS
from busyaces_client.results.manifest import JOURNALS
from busyaces_client.runner.languages import BY_SUFFIX, ELF
from busyaces_client.runner.start_file import MAKEFILES, ProgramFiles

MAX_BYTES = 512 * 2**20
MAX_FILES = 20_000
MAX_DEPTH = 50

_MAX_SCRIPT_BYTES = 16 * 2**20
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN, errno.EIO)
_VENV_MARK = "pyvenv.cfg"
_MAX_NESTED_ARCHIVES = 3

TellLeftOut = Callable[[str], None]


class NoRoom(OSError):
    def __str__(self) -> str:
        return (
            f"{tempfile.gettempdir()} has too little room to copy and build the bots: "
            "set TMPDIR to a folder with more, and run this again"
        )


@contextmanager
def blaming_the_entry(prefix: str = "") -> Iterator[None]:
    """Turn an `OSError` into `CannotStart`, unless it is the machine that has run short."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise NoRoom from None
        if isinstance(error, CannotStart | NoRoom) or error.errno in _SHORTAGES:
            raise
        raise CannotStart(prefix + (error.strerror or describe_os_error(error))) from None


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_copy(copy: Path, start: str) -> str:
    """The SHA-256 of the names and contents of all its files, and of which one starts it."""
    hashed = hashlib.sha256(os.fsencode(start) + b"\0")
    for path, mode in _walk(copy):
        if not stat.S_ISDIR(mode):
            content = os.readlink(path) if stat.S_ISLNK(mode) else hash_file(path)
            hashed.update(os.fsencode(f"{path.relative_to(copy)}\0{content}\0"))
    return hashed.hexdigest()


def copy_entry(entry: Path, copy: Path, note: TellLeftOut) -> None:
    """Put a file, or the files of a folder, into the folder `copy`. Raises `CannotStart`."""
    top = entry if entry.is_dir() else entry.parent
    for path, mode in _contents(entry):
        name = path.relative_to(top)
        if stat.S_ISDIR(mode):
            (copy / name).mkdir()
        elif stat.S_ISREG(mode):
            # `make` decides by a file's time whether what was handed in is out of date.
            shutil.copy2(path, copy / name)
            (copy / name).chmod(0o755 if mode & stat.S_IXUSR else 0o644)
        elif stat.S_ISLNK(mode) and (target := Path(os.path.realpath(path))).is_relative_to(top):
            (copy / name).symlink_to(os.path.relpath(target, path.parent))
        else:
            what = "links to outside the bot's folder" if stat.S_ISLNK(mode) else "is no file"
            note(f"{quoted(str(name), 200)} is left out, since it {what}")


def copy_members(members: Iterable[Member], copy: Path, note: TellLeftOut) -> None:
    """The same for the files of an archive or a download."""
    members = list(members)
    marks = (member.name for member in members if member.name.endswith(f"/{_VENV_MARK}"))
    venvs = tuple(mark.removesuffix(_VENV_MARK) for mark in marks)
    size = 0
    for files, member in enumerate((m for m in members if not m.name.startswith(venvs)), 1):
        try:
            data = member.read()
        except Unopenable as error:
            note(f"{quoted(member.name, 200)} is left out, since {error}")
            continue
        size += len(data)
        _check_totals(files, size)
        _check_depth(member.name.count("/"))
        path = copy / member.name.replace("\0", "")  # An archive or an e-mail can hold any name.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def unpack_archives(copy: Path, note: TellLeftOut) -> None:
    """Each archive with a program in it becomes a folder of the same name. Others may be data."""
    allowance, seen = Allowance(), set[Path]()
    for _ in range(_MAX_NESTED_ARCHIVES):
        files = ProgramFiles(copy)
        archives = [path for path in files.paths if path not in seen and _is_packed(path)]
        if not archives or files.step("run") or files.step("build"):
            return
        seen.update(archives)
        for path in archives:
            try:
                _unpack(path, allowance, note)
            except Unopenable as error:
                note(f"{quoted(files.name(path), 200)} is not unpacked, since {error}")
            check_size(copy)


def _is_packed(path: Path) -> bool:
    """An archive beside a folder of its name has been unpacked already."""
    folder = path.parent / path.name.partition(".")[0]
    return path.suffix.lower() in ARCHIVE_SUFFIXES and not folder.is_dir()


def _unpack(archive: Path, allowance: Allowance, note: TellLeftOut) -> None:
    if archive.stat().st_size > MAX_INNER_BYTES:
        raise Unopenable(f"it is larger than {MAX_INNER_BYTES >> 20} MiB")
    members = archive_members(archive.read_bytes(), allowance)
    names = [Path(member.name.lower()) for member in members]
    suffixes, steps = {*BY_SUFFIX, *ARCHIVE_SUFFIXES}, {"run", "build", *MAKEFILES}
    if any(name.suffix in suffixes or name.name in steps for name in names):
        archive.unlink()
        copy_members(members, archive, note)


def mend_scripts(copy: Path) -> None:
    """Archives and Windows lose executable bits, and a shell cannot read Windows line ends."""
    for path, mode in _walk(copy):
        if not stat.S_ISREG(mode):
            continue
        with path.open("rb") as file:
            start = file.read(1024).removeprefix(codecs.BOM_UTF8)
        is_named_as_script = path.suffix.lower() == ".sh" or path.name.lower() in ("run", "build")
        is_script = start.startswith(b"#!") or (is_named_as_script and b"\0" not in start)
        is_makefile = path.name.lower() in MAKEFILES
        if (is_script or is_makefile) and path.stat().st_size <= _MAX_SCRIPT_BYTES:
            text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
            if b"\0" not in text:  # Some scripts carry an archive.
                path.write_bytes(text.replace(b"\r\n", b"\n"))
        if is_script or start.startswith(ELF):
            path.chmod(0o755)


def check_size(copy: Path) -> None:
    """Raises `CannotStart` if a build has made the copy too large, or has hidden a part of it."""
    with blaming_the_entry("its files cannot be measured: "):
        for _ in _walk(copy):
            pass


def _contents(entry: Path) -> Iterator[tuple[Path, int]]:
    status = entry.lstat()
    if stat.S_ISLNK(status.st_mode):
        raise CannotStart("it is a symbolic link: put the files themselves in the folder")
    if stat.S_ISDIR(status.st_mode):
        return _walk(entry, is_left_out)
    _check_totals(1, status.st_size)
    return iter([(entry, status.st_mode)])


def is_left_out(path: Path) -> bool:
    """A virtual environment works only where it was made, and results change with every run."""
    is_venv = os.path.exists(path / _VENV_MARK)
    results = path.with_suffix("") if path.suffix == PRIVATE_SUFFIX else path
    has_games = any(os.path.exists(results / name) for name in (JOURNALS, STANDINGS))
    return is_litter(path.name) or is_venv or (has_games and os.path.exists(results / MANIFEST))


def _walk(
    top: Path, skip: Callable[[Path], bool] = lambda path: False
) -> Iterator[tuple[Path, int]]:
    """Each path with its mode, a folder before what it holds. No link is followed."""
    files = size = 0
    folders = [(top, 0)]
    for folder, depth in folders:
        _check_depth(depth)
        names = []
        # A build that is running may remove or replace what we have just seen.
        with suppress(FileNotFoundError, NotADirectoryError):
            names = sorted(name for name in os.listdir(folder) if not skip(folder / name))
        for path in (folder / name for name in names):
            try:
                status = path.lstat()
            except (FileNotFoundError, NotADirectoryError):
                continue
            files, size = files + 1, size + status.st_size
            _check_totals(files, size)
            if stat.S_ISDIR(status.st_mode):
                folders.append((path, depth + 1))
            yield path, status.st_mode


def _check_totals(files: int, size: int) -> None:
    if files > MAX_FILES:
        raise CannotStart(f"it has more than {MAX_FILES:,} files")
    if size > MAX_BYTES:
        raise CannotStart(f"it is larger than {MAX_BYTES >> 20} MiB")


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise CannotStart(f"its folders are more than {MAX_DEPTH} deep")
