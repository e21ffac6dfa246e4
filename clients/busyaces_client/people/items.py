"""A file or folder that was handed in, seen alike on disk and in an archive."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from busyaces_client.files.archives import (
    ARCHIVE_SUFFIXES,
    Allowance,
    Member,
    Unopenable,
    is_archive,
)
from busyaces_client.files.code_names import CODE_SUFFIXES, code_saved_as
from busyaces_client.files.containers import Found, journals_within, open_archive
from busyaces_client.files.folders import files_under, is_litter
from busyaces_client.files.journals import file_in_folder, file_within, named_file, refused_link
from busyaces_client.results.folder import PRIVATE_SUFFIX, load_manifest
from busyaces_client.results.manifest import JudgedManifest

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".svg", ".webp", ".heic", ".tif", ".tiff")
_DOCUMENTS = (
    *(".md", ".txt", ".rst", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".html", ".htm"),
    *(".csv", ".xls", ".xlsx", ".ods", ".json", ".yml", ".yaml", ".xml", *_IMAGES),
)


@dataclass(frozen=True)
class Item:
    name: str
    source: str  # Such as `inbox/class.zip/ann`.
    read: Callable[[], bytes] = bytes  # Raises `Unopenable`.
    is_folder: bool = False
    path: Path | None = None  # If it lies on disk.
    apart: frozenset[str] = frozenset()  # Real paths that are left out of a folder on disk.
    members: tuple[Member, ...] = ()  # Of a folder in an archive.
    # The archive that it is in is gone through twice, to find the senders and to read their work.
    listing: Allowance | None = None
    reading: Allowance | None = None

    @classmethod
    def named(cls, path: str, apart: frozenset[str]) -> "Item":
        """What the user named may be a link, a pipe or `-`."""
        name = os.path.basename(os.path.abspath(path))
        if path != "-":
            os.stat(path)  # A mistyped path must not give a ranking without its entrants.
            if os.path.isdir(path):
                return cls(name, path, is_folder=True, path=Path(path), apart=apart)
        file = named_file(path)
        if file.size is None:
            return cls(name, path, cache(file.read))
        return cls(name, path, file.read, path=Path(path))

    @property
    def stem(self) -> str:
        if self.is_folder:
            return self.name
        stem = os.path.splitext(self.name)[0]
        bare, suffix = os.path.splitext(stem)
        is_code = code_saved_as(self.name) and suffix.lower() in CODE_SUFFIXES
        return bare if is_code or suffix == ".tar" else stem

    @property
    def is_packed(self) -> bool:
        return self._ends_with(ARCHIVE_SUFFIXES)

    @property
    def is_mail(self) -> bool:
        return self._ends_with((".eml",))

    @property
    def is_container(self) -> bool:
        return self.is_folder or self.is_packed or self.is_mail

    @property
    def is_document(self) -> bool:
        if code_saved_as(self.name):
            return False
        return self._ends_with(_DOCUMENTS) or self.name.upper() in ("README", "LICENSE")

    def _ends_with(self, suffixes: tuple[str, ...]) -> bool:
        return not self.is_folder and self.name.lower().endswith(suffixes)

    def children(self) -> list["Item"]:
        """What is directly in a folder or an archive. Raises `Unopenable`."""
        if not self.is_folder:
            return self._unpacked().children()
        if self.path:
            try:
                names = sorted(os.listdir(self.path))
            except OSError as error:
                raise Unopenable(f"cannot be read: {error.strerror}") from None
            real = os.path.realpath(self.path)
            kept = (name for name in names if os.path.join(real, name) not in self.apart)
            return [self._on_disk(name) for name in kept if not is_litter(name)]
        files = [self._packed(member) for member in self.members if "/" not in member.name]
        below: defaultdict[str, list[Member]] = defaultdict(list)
        for member in self.members:
            top, slash, rest = member.name.partition("/")
            if slash:
                below[top].append(member._replace(name=rest))
        folders = [
            replace(self, name=top, source=f"{self.source}/{top}", members=tuple(members))
            for top, members in below.items()
        ]
        return sorted(files + folders, key=lambda item: item.name)

    def files(self) -> Iterator["Item"]:
        """A file itself, or all that are below a folder, each named by its path from there."""
        if not self.is_folder:
            yield self
        elif not self.path:
            yield from map(self._packed, self.members)
        else:
            top = os.path.join(self.path, "")
            real = self.path.resolve()
            is_apart = cache(lambda way: str(real / way) in self.apart or _is_judged(real / way))
            for path in files_under(top):
                file = file_within(top, path)
                name = file.path.removeprefix(top)
                if not is_litter(name) and not any(map(is_apart, Path(name).parents)):
                    yield Item(name, os.path.join(self.source, name), file.read)

    def allowance(self) -> Allowance:
        return self.reading.inner() if self.reading else Allowance()

    def listing_allowance(self) -> Allowance:
        return self.listing.inner() if self.listing else Allowance()

    def journals(self, encoding: str | None = None) -> Iterator[Found]:
        try:
            yield from journals_within(self.source, self.read(), self.allowance(), encoding)
        except Unopenable as error:
            yield Found.nothing(self.source, error)

    def _unpacked(self) -> "Item":
        data = self.read()
        if not is_archive(data):
            raise Unopenable("it is not a zip or tar archive")
        listing = self.listing_allowance()
        members = tuple(open_archive(data, listing))
        reading = replace(self.allowance(), files=listing.files, size=listing.size)
        return Item(
            self.name,
            self.source,
            is_folder=True,
            members=members,
            listing=listing,
            reading=reading,
        )

    def _packed(self, member: Member) -> "Item":
        source = f"{self.source}/{member.name}"
        return Item(member.name, source, member.read, listing=self.listing, reading=self.reading)

    def _on_disk(self, name: str) -> "Item":
        source = os.path.join(self.source, name)
        if os.path.islink(source):
            return Item(name, source, refused_link(source).read, path=Path(source))
        if os.path.isdir(source):
            return Item(name, source, is_folder=True, path=Path(source), apart=self.apart)
        return Item(name, source, file_in_folder(source).read, path=Path(source))


def is_image(name: str) -> bool:
    return name.lower().endswith(_IMAGES)


def _is_judged(folder: Path) -> bool:
    """Such a folder has other people's journals. A run of somebody's bot may be their entry."""
    if folder.suffix == PRIVATE_SUFFIX:
        folder = folder.with_suffix("")
    with suppress(OSError):
        return isinstance(load_manifest(folder), JudgedManifest)
    return False
