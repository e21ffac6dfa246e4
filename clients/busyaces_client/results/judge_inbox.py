"""Who sent each journal of an inbox."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from busyaces.game.journal import Journal
from busyaces.text import quoted
from busyaces_client.files.archives import (
    ARCHIVE_SUFFIXES,
    Allowance,
    Member,
    Unopenable,
    is_archive,
)
from busyaces_client.files.containers import (
    Found,
    in_mail,
    in_members,
    is_mail,
    journals_within,
    open_archive,
)
from busyaces_client.files.folders import files_under, is_litter
from busyaces_client.files.journals import (
    FoundFile,
    file_in_folder,
    file_within,
    named_file,
    refused_link,
)
from busyaces_client.files.mail import read_mail
from busyaces_client.files.platform_names import LONGEST_NAME, student_in


class Basis(Enum):
    """What tells who sent something. Where names collide, the earlier kind keeps the plain one."""

    FOLDER = auto()  # Or an archive.
    MAIL = auto()
    LOOSE_FILE = auto()


class Sender(NamedTuple):
    basis: Basis
    name: str
    id: str = ""  # An e-mail address, or a learning platform's number.

    @classmethod
    def named(cls, basis: Basis, name: str, id: str = "") -> "Sender":
        # macOS keeps an accent apart from its letter, and other systems join them.
        return cls(basis, unicodedata.normalize("NFC", name.strip()[:LONGEST_NAME]), id)


Sent = tuple[Sender | None, Found]  # Nobody sent a loose file that is no journal.
InboxItem = Callable[[], Iterator[Sent]]  # Reads one thing directly under a path.


def entries_of(paths: Sequence[str], out: Path, warn: Callable[[str], None]) -> list[InboxItem]:
    """An inbox may hold the results folder or another of the paths, and those are left out."""
    apart = {os.path.realpath(path) for path in (*paths, str(out))}
    entries: list[InboxItem] = []
    for path in dict.fromkeys(map(os.path.normpath, paths)):
        if path == "-" or not os.path.isdir(path):
            if path != "-":
                os.stat(path)  # A mistyped path must not give a ranking without its entrants.
            entries.append(partial(_from_path, named_file(path), warn))
            continue
        for name in sorted(os.listdir(path)):
            child = os.path.join(path, name)
            if is_litter(name) or os.path.realpath(child) in apart:
                continue
            student = _student(name, os.path.abspath(path))
            if os.path.islink(child):
                entries.append(partial(_from_disk, refused_link(child), student))
            elif os.path.isdir(child):
                sender = student or Sender.named(Basis.FOLDER, name)
                entries.append(partial(_from_folder, child, sender, out))
            else:
                entries.append(partial(_from_disk, file_in_folder(child), student))
    return entries


def _student(name: str, inbox: str) -> Sender | None:
    student = student_in(name, inbox)
    return Sender.named(Basis.FOLDER, *student) if student else None


def _from_path(file: FoundFile, warn: Callable[[str], None]) -> Iterator[Sent]:
    senders = set()
    for sender, found in _from_disk(file, None, is_inbox=True):
        if sender:
            senders.add(sender)
        yield sender, found
    people = set(same_people(senders).values())
    if len(people) == 1 and file.path.lower().endswith(ARCHIVE_SUFFIXES):
        warn(
            f"Warning: all of {file.path} counts for one entrant, {quoted(people.pop().name)}. "
            "If it holds several, unpack it and give the folder that they are in."
        )


def _from_folder(folder: str, sender: Sender, out: Path) -> Iterator[Sent]:
    results = os.path.join(os.path.abspath(out), "")
    is_empty = True
    for path in files_under(folder):
        file = file_within(folder, path)
        if is_litter(file.path.removeprefix(folder)):
            continue
        if not os.path.abspath(file.path).startswith(results):
            is_empty = False
            yield from _from_disk(file, sender)
    if is_empty:
        yield sender, Found.nothing(folder, "the folder has no file in it")


def _from_disk(file: FoundFile, sender: Sender | None, is_inbox: bool = False) -> Iterator[Sent]:
    return _from_file(file.path, file.read, Allowance(), sender, is_inbox)


def _from_file(
    file: str,
    read: Callable[[], bytes],
    allowance: Allowance,
    sender: Sender | None,
    is_inbox: bool = False,
) -> Iterator[Sent]:
    """Without a `sender`, the file is directly under the inbox, or it `is_inbox` itself."""
    stem, suffix = os.path.splitext(os.path.basename(file))
    stem = stem.removesuffix(".tar")
    try:
        data = read()
        if sender:
            yield from _by(sender, journals_within(file, data, allowance))
        elif is_archive(data):
            members = open_archive(data, allowance)
            if members and (is_inbox or any(_student(_top(m), file) for m in members)):
                yield from _from_bulk_archive(file, members, allowance)
            else:
                yield from _by(
                    Sender.named(Basis.FOLDER, stem), in_members(file, members, allowance)
                )
        elif is_mail(file, data):
            mail = read_mail(data, allowance)
            sender = Sender.named(Basis.MAIL, *mail.sender or (stem,))
            yield from _by(sender, in_mail(file, mail, allowance))
        else:
            for found in journals_within(file, data, allowance):
                yield _author(found, stem), found
    except Unopenable as error:
        if not sender and not is_inbox and suffix.lower() in ARCHIVE_SUFFIXES:
            sender = Sender.named(Basis.FOLDER, stem)
        yield sender, Found.nothing(file, error)


def _by(sender: Sender, contents: Iterable[Found]) -> Iterator[Sent]:
    return ((sender, found) for found in contents)


def _author(found: Found, stem: str) -> Sender | None:
    """Of a loose file. If it cannot be read, its `player` header is not known."""
    if not isinstance(found.journal, Journal):
        return None
    return Sender.named(Basis.LOOSE_FILE, found.journal.headers.get("player") or stem)


def _from_bulk_archive(file: str, members: list[Member], allowance: Allowance) -> Iterator[Sent]:
    """The archive stands for a folder, with the entrants directly under it."""
    # Finding the wrapper reads loose files, and they must count against the limits only once.
    members = [
        Member(m.name, cache(m.read)) if m.name.count("/") < 2 and not _is_packed(m) else m
        for m in members
    ]
    wrapper = _wrapper(members)
    for member in members:
        is_wrapped = wrapper is not None and "/" in member.name
        inbox = f"{file}/{wrapper}" if is_wrapped else file
        entry = _unwrapped(member) if is_wrapped else member
        sender = _student(_top(entry), inbox)
        if not sender and "/" in entry.name:
            sender = Sender.named(Basis.FOLDER, _top(entry))
        yield from _from_file(f"{file}/{member.name}", member.read, allowance.inner(), sender)


def _top(member: Member) -> str:
    return member.name.partition("/")[0]


def _unwrapped(member: Member) -> Member:
    return Member(member.name.partition("/")[2], member.read)


def _is_packed(member: Member) -> bool:
    return member.name.lower().endswith((*ARCHIVE_SUFFIXES, ".eml"))


def _wrapper(members: list[Member]) -> str | None:
    """The one folder that has all the entrants in it, as there is if an inbox was zipped."""
    folders = {_top(member) for member in members if "/" in member.name}
    if len(folders) != 1 or _student(folder := folders.pop(), ""):
        return None
    if any(_entrants([member for member in members if "/" not in member.name], "")):
        return None
    seen = set()
    for entrant in _entrants([_unwrapped(m) for m in members if "/" in m.name], folder):
        seen.add(entrant)
        if len(seen) > 1:
            return folder
    return None


def _entrants(members: list[Member], inbox: str) -> Iterator[tuple[str, ...]]:
    """A mark for the sender of each. Loose journals that name no player may all be one person's."""
    allowance = Allowance()
    for member in members:
        if student := student_in(_top(member), inbox):
            yield student
        elif "/" in member.name or _is_packed(member):
            yield (_top(member).casefold(),)
        else:
            with suppress(Unopenable):
                first = next(journals_within(member.name, member.read(), allowance)).journal
                if isinstance(first, Journal):
                    yield (first.headers.get("player", "").casefold(),)


def same_people(senders: Iterable[Sender]) -> dict[Sender, Sender]:
    """For each sender, the one that stands for all that the same person sent.

    An address is one person under any name. A loose file belongs to the folder of that name, or
    else with the loose files of that name, whatever the letter case.
    """
    ordered = sorted(senders, key=lambda sender: (sender.basis.value, sender.name, sender.id))
    folders: defaultdict[str, list[Sender]] = defaultdict(list)
    first: dict[object, Sender] = {}
    people = {}
    for sender in ordered:
        name = sender.name.casefold()
        if sender.basis is Basis.FOLDER:
            folders[name].append(sender)
            people[sender] = sender
        elif sender.id:
            people[sender] = first.setdefault((sender.id,), sender)
        else:
            exact = (folder for folder in folders[name] if folder.name == sender.name)
            namesakes = chain(exact, folders[name], [first.setdefault(name, sender)])
            people[sender] = next(namesakes)
    return people
