"""The files in a ZIP archive. They are unpacked in memory, one at a time and within limits."""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

MAX_DEPTH = 5
MAX_FILES = 100_000
MAX_RATIO = 500  # For a file of over 1 MiB. Journals pack about 5 to 1, and a bomb 1,000 to 1.
MAX_UNPACKED_BYTES = 1000 * 2**20
# An archive inside another gets a tenth, so that one entrant cannot use up what the others need.
MAX_INNER_FILES = MAX_FILES // 10
MAX_INNER_BYTES = MAX_UNPACKED_BYTES // 10

_SIGNATURES = (b"PK\3\4", b"PK\5\6")  # The second begins an empty archive.
_DIRECTORY_ENTRY = b"PK\1\2"
_IS_ENCRYPTED, _NAME_IS_UTF8 = 0x1, 0x800
# zipfile does not bound the memory that the other methods take.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DOCUMENT_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml", "Index/Document.iwa"}
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, struct.error),
    *(EOFError, NotImplementedError, OverflowError, ValueError),
)

FORMATTED_DOCUMENT = "this is a formatted document: save it as plain text"


class Unopenable(Exception):
    """An archive, an e-mail or a file in one cannot be read. The message says why."""


class FormattedDocument(Unopenable):
    """The archive is the file of a word processor or a spreadsheet."""


class Member(NamedTuple):
    """A file in an archive, or an attachment."""

    name: str
    read: Callable[[], bytes]  # Raises `Unopenable`.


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


def is_zip(data: bytes) -> bool:
    return data.startswith(_SIGNATURES)


def zip_members(data: bytes, allowance: Allowance) -> list[Member]:
    """The files by name. This checks the limits before it unpacks any, and raises `Unopenable`."""
    allowance.check(data.count(_DIRECTORY_ENTRY), 0)  # Listing millions would take gigabytes.
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _DAMAGE:
        raise Unopenable("the archive is damaged or cut short: ask for it again") from None
    if not _DOCUMENT_PARTS.isdisjoint(archive.namelist()):
        raise FormattedDocument(FORMATTED_DOCUMENT)
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    if sum(entry.compress_size for entry in entries) > len(data):
        raise Unopenable("the archive is damaged: its files overlap")
    allowance.take(len(entries), sum(e.file_size for e in entries if not _why_unreadable(e)))
    members = [Member(_name(entry), partial(_unpack, archive, entry)) for entry in entries]
    return sorted(members, key=lambda member: member.name)


def _name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _NAME_IS_UTF8:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name.encode("cp437").decode()
    parts = name.replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


def _why_unreadable(entry: zipfile.ZipInfo) -> str | None:
    if entry.flag_bits & _IS_ENCRYPTED:
        return "it is encrypted: ask for an archive with no password"
    if entry.compress_type not in _METHODS:
        return "it is packed by an unusual method: unpack it, or ask for an ordinary .zip"
    if entry.file_size > MAX_INNER_BYTES:
        return f"it unpacks past the limit of {MAX_INNER_BYTES >> 20} MiB for one file"
    if entry.file_size > max(2**20, MAX_RATIO * entry.compress_size):
        return f"it unpacks to over {MAX_RATIO} times its size, as no journal does"
    return None


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if cause := _why_unreadable(entry):
        raise Unopenable(cause)
    try:
        with archive.open(entry) as file:
            # Without a size, zipfile would unpack up to a gigabyte, whatever the entry claims.
            return file.read(entry.file_size + 1)
    except _DAMAGE:
        raise Unopenable("it is damaged in the archive: ask for it again") from None
