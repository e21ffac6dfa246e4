"""Who sent each journal of an inbox."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from busyaces.game.journal import Journal
from busyaces_client.files.archives import Allowance, Member, Unopenable, is_zip
from busyaces_client.files.containers import (
    Found,
    in_mail,
    in_members,
    is_litter,
    is_mail,
    journals_within,
    open_zip,
)
from busyaces_client.files.folders import files_under
from busyaces_client.files.journals import FoundFile, file_in_folder, named_file
from busyaces_client.files.mail import read_mail

_LONGEST_NAME = 255

# How learning platforms name a student's folder or file in a bulk download.
_PLATFORM_NAMES = (
    re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_.*"),  # Moodle
    re.compile(r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- \w+\.? \d+,? .*"),  # Brightspace
    re.compile(r".+?_(?P<name>[^_]+)(?P<id>)_attempt_\d{4}(?:-\d\d){5}.*"),  # Blackboard
)
# Anybody's file could look like this, so it holds only in Canvas's `submissions.zip`.
_CANVAS_NAME = re.compile(r"(?P<name>[^_]+)(?:_LATE|_late)?_(?P<id>\d+)_(?:\d+_.*|text\.html)")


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
        return cls(basis, unicodedata.normalize("NFC", name.strip()[:_LONGEST_NAME]), id)


Sent = tuple[Sender | None, Found]  # Nobody sent a loose file that is no journal.
Entry = Callable[[], Iterator[Sent]]  # Reads one of the things directly under a path.


def entries_of(paths: Sequence[str], out: Path) -> list[Entry]:
    """An inbox may hold the results folder or another of the paths, and those are left out."""
    apart = {os.path.realpath(path) for path in (*paths, str(out))}
    entries: list[Entry] = []
    for path in dict.fromkeys(map(os.path.normpath, paths)):
        if path == "-" or not os.path.isdir(path):
            if path != "-":
                os.stat(path)  # A mistyped path must not give a ranking without its entrants.
            entries.append(partial(_from_disk, named_file(path), None, is_inbox=True))
            continue
        for name in sorted(os.listdir(path)):
            child = os.path.join(path, name)
            if is_litter(name) or os.path.realpath(child) in apart:
                continue
            student = _student(name, os.path.abspath(path))
            if os.path.isdir(child):
                sender = student or Sender.named(Basis.FOLDER, name)
                entries.append(partial(_from_folder, child, sender, out))
            else:
                entries.append(partial(_from_disk, file_in_folder(child), student))
    return entries


def _student(name: str, inbox: str) -> Sender | None:
    is_canvas = os.path.basename(inbox).lower().startswith("submissions")
    for pattern in (*_PLATFORM_NAMES, *[_CANVAS_NAME] * is_canvas):
        if parts := pattern.fullmatch(name[:_LONGEST_NAME]):
            return Sender.named(Basis.FOLDER, parts["name"], parts["id"])
    return None


def _from_folder(folder: str, sender: Sender, out: Path) -> Iterator[Sent]:
    results = os.path.join(os.path.abspath(out), "")
    is_empty = True
    for path in files_under(folder):
        file = file_in_folder(path)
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
    try:
        data = read()
        if sender:
            yield from _by(sender, journals_within(file, data, allowance))
        elif is_zip(data):
            members = open_zip(data, allowance)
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
        if not sender and not is_inbox and suffix.lower() == ".zip":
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
    if _is_wrapped(members):
        file = f"{file}/{_top(members[0])}"
        members = [Member(member.name.partition("/")[2], member.read) for member in members]
    for member in members:
        sender = _student(_top(member), file)
        if not sender and "/" in member.name:
            sender = Sender.named(Basis.FOLDER, _top(member))
        yield from _from_file(f"{file}/{member.name}", member.read, allowance.inner(), sender)


def _top(member: Member) -> str:
    return member.name.partition("/")[0]


def _is_wrapped(members: list[Member]) -> bool:
    """Whether the archive has one folder with entrants in it, as it does if an inbox was zipped."""
    inside: defaultdict[str, set[str]] = defaultdict(set)
    for member in members:
        top, *below = member.name.split("/")
        is_entrant = len(below) > 1 or member.name.lower().endswith((".zip", ".eml"))
        inside[top].update(below[:1] if is_entrant else ())
    (top, entrants), *others = inside.items()
    return not others and len(entrants) > 1 and not _student(top, "")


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
