"""Reading and copying what somebody handed in. Only the copy is ever mended, built or run."""

import codecs
import errno
import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from busyaces.text import describe_os_error, quoted
from busyaces_client.bots.interface import CannotStart
from busyaces_client.files.folders import is_litter

MAX_BYTES = 512 * 2**20
MAX_FILES = 20_000
MAX_DEPTH = 50

_MAX_SCRIPT_BYTES = 16 * 2**20
_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN)


@contextmanager
def blaming_the_entry(prefix: str = "") -> Iterator[None]:
    """Turn an `OSError` into `CannotStart`, unless it is the machine that has run short."""
    try:
        yield
    except OSError as error:
        if isinstance(error, CannotStart) or error.errno in _SHORTAGES:
            raise
        raise CannotStart(prefix + describe_os_error(error)) from None


def hash_entry(entry: Path) -> str:
    """The SHA-256 of the names and contents of all its files, or "" if they cannot be read."""
    hashed = hashlib.sha256()
    try:
        for path, mode in _contents(entry):
            if stat.S_ISREG(mode):
                with path.open("rb") as file:
                    hashed.update(hashlib.file_digest(file, "sha256").digest())
            elif stat.S_ISLNK(mode):
                hashed.update(os.fsencode(os.readlink(path)) + b"\0")
            hashed.update(os.fsencode(path.relative_to(entry)) + b"\0")
    except OSError:
        return ""  # Copying it will fail too, and will give the cause.
    return hashed.hexdigest()


def copy_entry(entry: Path, copy: Path, note: Callable[[str], None]) -> None:
    """Make the folder `copy`, with the entry's files in it. Raises `CannotStart`."""
    top = entry if entry.is_dir() else entry.parent
    copy.mkdir()
    with blaming_the_entry("it cannot be copied: "):
        for path, mode in _contents(entry):
            name = path.relative_to(top)
            if stat.S_ISDIR(mode):
                (copy / name).mkdir()
            elif stat.S_ISREG(mode):
                _copy_file(path, copy / name, mode)
            elif stat.S_ISLNK(mode) and (target := Path(os.path.realpath(path))).is_relative_to(
                top
            ):
                (copy / name).symlink_to(os.path.relpath(target, path.parent))
            else:
                what = "links to outside the bot's folder" if stat.S_ISLNK(mode) else "is no file"
                note(f"{quoted(str(name), 200)} is left out, since it {what}")


def check_size(copy: Path) -> None:
    """Raises `CannotStart` if a build has made the copy too large, or has hidden a part of it."""
    with blaming_the_entry("its files cannot be measured: "):
        for _ in _walk(copy, skip=lambda name: False):
            pass


def _contents(entry: Path) -> Iterator[tuple[Path, int]]:
    status = entry.lstat()
    if stat.S_ISLNK(status.st_mode):
        raise CannotStart("it is a symbolic link: put the files themselves in the folder")
    if stat.S_ISDIR(status.st_mode):
        return _walk(entry, is_litter)
    _check_totals(1, status.st_size)
    return iter([(entry, status.st_mode)])


def _walk(top: Path, skip: Callable[[str], bool]) -> Iterator[tuple[Path, int]]:
    """Each path with its mode, a folder before what it holds. No link is followed."""
    files = size = 0
    folders = [(top, 0)]
    for folder, depth in folders:
        if depth > MAX_DEPTH:
            raise CannotStart(f"its folders are more than {MAX_DEPTH} deep")
        names = []
        # A build that is running may remove or replace what we have just seen.
        with suppress(FileNotFoundError, NotADirectoryError):
            names = sorted(name for name in os.listdir(folder) if not skip(name))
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


def _copy_file(source: Path, target: Path, mode: int) -> None:
    """Archives and Windows lose executable bits, and a shell cannot read Windows line ends."""
    with source.open("rb") as file:
        start = file.read(1024).removeprefix(codecs.BOM_UTF8)
    is_named_as_script = source.suffix.lower() == ".sh" or source.name.lower() in ("run", "build")
    is_script = start.startswith(b"#!") or (is_named_as_script and b"\0" not in start)
    shutil.copyfile(source, target)
    if is_script and target.stat().st_size <= _MAX_SCRIPT_BYTES:
        text = target.read_bytes().removeprefix(codecs.BOM_UTF8)
        if b"\0" not in text:  # Some scripts carry an archive.
            target.write_bytes(text.replace(b"\r\n", b"\n"))
    is_program = is_script or start.startswith(b"\x7fELF") or mode & stat.S_IXUSR
    target.chmod(0o755 if is_program else 0o644)
    # `make` decides by these times whether a program that was handed in is out of date.
    times = source.stat()
    os.utime(target, ns=(times.st_atime_ns, times.st_mtime_ns))
