"""The files in a zip or tar archive. They are unpacked in memory, and within limits."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import NamedTuple

from busyaces_client.files.folders import is_litter
from busyaces_client.files.reading import read_to_limit

MAX_DEPTH = 5
MAX_FILES = 100_000
MAX_RATIO = 500  # For a file of over 1 MiB. Journals pack about 5 to 1, and a bomb 1,000 to 1.
MAX_UNPACKED_BYTES = 1000 * 2**20
# An archive inside another gets a tenth, so that one entrant cannot use up what the others need.
MAX_INNER_FILES = MAX_FILES // 10
MAX_INNER_BYTES = MAX_UNPACKED_BYTES // 10

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".tbz2", ".bz2", ".txz", ".xz")

_ZIP_SIGNATURES = (b"PK\3\4", b"PK\5\6")  # The second begins an empty archive.
_TAR_SIGNATURES, _TAR_SIGNATURE_AT = (b"ustar\0", b"ustar  \0"), 257
# How a compressed file begins. Each group is named for the module that opens it.
_COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9]1AY&SY)|(?P<lzma>\xfd7zXZ)")
_DIRECTORY_ENTRY = b"PK\1\2"
_IS_ENCRYPTED, _NAME_IS_UTF8 = 0x1, 0x800
# zipfile does not bound the memory that the other methods take.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DOCUMENT_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml", "Index/Document.iwa"}
_DAMAGED = "the archive is damaged or cut short: ask for it again"
_BOMB = f"it unpacks to over {MAX_RATIO} times its size, as no journal does"


class Unopenable(Exception):
    """An archive, an e-mail or a file in one cannot be read. The message says why."""


class Member(NamedTuple):
    """A file in an archive, or an attachment."""

    name: str  # Its path, with `/` between folders. It never leads out of the archive.
    read: Callable[[], bytes]  # Raises `Unopenable`.

    @classmethod
    def unopenable(cls, name: str, cause: str) -> "Member":
        def read() -> bytes:
            raise Unopenable(cause)

        return cls(name, read)


@dataclass
class Allowance:
    """What an archive or an e-mail may still unpack, together with all that is nested in it."""

    most_files: int = MAX_FILES
    most_bytes: int = MAX_UNPACKED_BYTES
    outer: "Allowance | None" = None
    depth: int = 1
    files: int = 0
    size: int = 0

    def inner(self) -> "Allowance":
        return Allowance(MAX_INNER_FILES, MAX_INNER_BYTES, self, self.depth + 1)

    def check(self, files: int, size: int) -> None:
        if self.depth > MAX_DEPTH:
            raise Unopenable(f"archives and e-mails can be nested {MAX_DEPTH} deep at most")
        if self.files + files > self.most_files:
            raise Unopenable(f"it goes past the limit of {self.most_files:,} packed files")
        if self.size + size > self.most_bytes:
            raise Unopenable(f"it unpacks past the limit of {self.most_bytes >> 20:,} MiB")
        if self.outer:
            self.outer.check(files, size)

    def take(self, files: int, size: int) -> None:
        """Raises `Unopenable`, and takes nothing, if that much is not left."""
        self.check(files, size)
        allowance: Allowance | None = self
        while allowance:
            allowance.files += files
            allowance.size += size
            allowance = allowance.outer


def is_archive(data: bytes) -> bool:
    return data.startswith(_ZIP_SIGNATURES) or _is_tar(data) or bool(_COMPRESSED.match(data))


def is_document(data: bytes) -> bool:
    """Whether it is the zip file of a word processor or a spreadsheet."""
    if not data.startswith(_ZIP_SIGNATURES):
        return False
    try:
        return not _DOCUMENT_PARTS.isdisjoint(_open_zip(data, Allowance()).namelist())
    except Unopenable:
        return False


def archive_members(data: bytes, allowance: Allowance) -> list[Member]:
    """The files by name, but for what systems leave behind. Raises `Unopenable`."""
    walk = _zip_members if data.startswith(_ZIP_SIGNATURES) else _tar_members
    with _damage_as(_DAMAGED):
        members = [member for member in walk(data, allowance) if not is_litter(member.name)]
    return sorted(members, key=lambda member: member.name)


@contextmanager
def _damage_as(cause: str) -> Iterator[None]:
    try:
        yield
    except Unopenable:
        raise
    except Exception:  # zipfile, tarfile and the compressors raise a dozen kinds between them.
        raise Unopenable(cause) from None


def _path(name: str) -> str:
    parts = name.replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


def _most_unpacked(packed: int) -> int:
    return max(2**20, MAX_RATIO * packed)


def _too_large(size: int, packed: int) -> str | None:
    if size > MAX_INNER_BYTES:
        return f"it unpacks past the limit of {MAX_INNER_BYTES >> 20} MiB for one file"
    return _BOMB if size > _most_unpacked(packed) else None


def _open_zip(data: bytes, allowance: Allowance) -> zipfile.ZipFile:
    allowance.check(data.count(_DIRECTORY_ENTRY), 0)  # Listing millions would take gigabytes.
    with _damage_as(_DAMAGED):
        return zipfile.ZipFile(io.BytesIO(data))


def _zip_members(data: bytes, allowance: Allowance) -> Iterator[Member]:
    def unpack(entry: zipfile.ZipInfo) -> bytes:
        with _damage_as("it is damaged in the archive: ask for it again"):
            # Without a size, zipfile would unpack up to a gigabyte, whatever the entry claims.
            return archive.open(entry).read(entry.file_size + 1)

    archive = _open_zip(data, allowance)
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    if sum(entry.compress_size for entry in entries) > len(data):
        raise Unopenable("the archive is damaged: its files overlap")
    allowance.take(len(entries), sum(e.file_size for e in entries if not _why_unreadable(e)))
    for entry in entries:
        name = entry.filename
        if not entry.flag_bits & _NAME_IS_UTF8:
            with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
                name = name.encode("cp437").decode()
        if cause := _why_unreadable(entry):
            yield Member.unopenable(_path(name), cause)
        else:
            yield Member(_path(name), partial(unpack, entry))


def _why_unreadable(entry: zipfile.ZipInfo) -> str | None:
    if entry.flag_bits & _IS_ENCRYPTED:
        return "it is encrypted: ask for an archive with no password"
    if entry.compress_type not in _METHODS:
        return "it is packed by an unusual method: unpack it, or ask for an ordinary .zip"
    return _too_large(entry.file_size, entry.compress_size)


def _is_tar(data: bytes) -> bool:
    return data.startswith(_TAR_SIGNATURES, _TAR_SIGNATURE_AT)


def _tar_members(data: bytes, allowance: Allowance) -> Iterator[Member]:
    """A compressed file that is no tar counts as an archive of one file."""
    import tarfile

    packed = len(data)
    data = _decompressed(data, allowance)
    if not _is_tar(data):
        yield Member("unnamed", partial(bytes, data))
        return
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:", errors="replace") as archive:
        for entry in archive:
            allowance.take(1, 0)
            name, start = _path(entry.name), entry.offset_data
            if entry.isdir():
                continue
            if not entry.isfile() or entry.issparse() or entry.size < 0:
                yield Member.unopenable(name, "it is a link or a special file: ask for a plain one")
            elif cause := _too_large(entry.size, packed):
                yield Member.unopenable(name, cause)
            else:
                yield Member(name, partial(bytes, memoryview(data)[start : start + entry.size]))
        # tarfile takes a damaged header for the end, which would lose the later files in silence.
        if not data.startswith(bytes(tarfile.BLOCKSIZE), archive.offset):
            raise Unopenable(_DAMAGED)


def _decompressed(data: bytes, allowance: Allowance) -> bytes:
    """tarfile could do this, but with no bound on what a header makes it read."""
    most = _most_unpacked(len(data))
    if method := _COMPRESSED.match(data):
        with import_module(str(method.lastgroup)).open(io.BytesIO(data)) as file:
            data = read_to_limit(file, min(most, allowance.most_bytes))
    allowance.take(0, len(data))
    if len(data) > most:
        raise Unopenable(_BOMB)
    return data
