"""The journals in a file of any kind, also inside the archives and e-mails that it may hold."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from busyaces.game.errors import JournalError
from busyaces.game.journal import MAX_FILE_BYTES, Journal, scan_journals
from busyaces.game.moves import MAX_MOVES
from busyaces.game.pasting import unquoted
from busyaces.text import decode
from busyaces_client.files.archives import (
    Allowance,
    Member,
    Unopenable,
    archive_members,
    is_archive,
    is_document,
)
from busyaces_client.files.prose import is_moves, journals_in_prose, text_of_html

if TYPE_CHECKING:  # The standard library's mail parser is slow to load.
    from busyaces_client.files.mail import Body, Mail

JournalOrError = Journal | JournalError

_FORMATTED_DOCUMENT = "this is a formatted document: save it as plain text"
_OTHER_ARCHIVE = "only zip and tar archives are read: unpack this one"
_UNREAD_FORMATS = {
    b"{\\rtf": _FORMATTED_DOCUMENT,
    b"%PDF": _FORMATTED_DOCUMENT,
    b"\xd0\xcf\x11\xe0": "this is a file of Word, Excel or Outlook: save it as plain text or .eml",
    b"7z\xbc\xaf": _OTHER_ARCHIVE,
    b"\x28\xb5\x2f\xfd": _OTHER_ARCHIVE,
    b"Rar!\x1a": _OTHER_ARCHIVE,
}
_UNREAD_STARTS = tuple(_UNREAD_FORMATS)
_FROM = re.compile(rb"^from:", re.IGNORECASE | re.MULTILINE)
_MAIL_HEADER = re.compile(rb"^(?:mime-version|message-id|received|subject):", re.I | re.MULTILINE)
_BYTES_EXAMINED = 2**16


class Found(NamedTuple):
    file: str  # Such as `inbox/ann.zip/1.aces`.
    index_in_file: int  # From 1.
    journal: JournalOrError
    is_journal: bool = True  # False if the error is that the file is none, or cannot be opened.
    is_lost: bool = False  # It cannot be opened, so there may be journals in it.

    @classmethod
    def nothing(cls, file: str, cause: object) -> "Found":
        return cls(file, 1, JournalError(str(cause)), False, isinstance(cause, Unopenable))


def is_mail(file: str, data: bytes) -> bool:
    if is_archive(data):
        return False
    if file.lower().endswith(".eml"):
        return True
    head = data[:_BYTES_EXAMINED].partition(b"\n\n")[0].partition(b"\r\n\r\n")[0]
    return bool(_FROM.search(head) and _MAIL_HEADER.search(head))


def plain_journals(data: bytes, encoding: str | None = None) -> Iterator[JournalOrError]:
    """The journals of a text file, or an error. This yields at least once."""
    # Replaying stops at the first move past the limit, so the rest would only take memory.
    journals = scan_journals(data, most_moves=MAX_MOVES + 1, encoding=encoding)
    del data
    yield next(journals, None) or JournalError("the file has no journal in it")
    yield from journals


def why_not_text(data: bytes) -> str | None:
    if data.startswith(_UNREAD_STARTS):
        return next(why for start, why in _UNREAD_FORMATS.items() if data.startswith(start))
    return _FORMATTED_DOCUMENT if is_document(data) else None


def journals_within(
    file: str,
    data: bytes,
    allowance: Allowance,
    encoding: str | None = None,
    *,
    is_expected: bool = False,
) -> Iterator[Found]:
    """This yields at least once. A text that `is_expected` to be a journal is read as one."""
    try:
        if cause := why_not_text(data):
            return iter([Found.nothing(file, cause)])
        if is_archive(data):
            members = open_archive(data, allowance)
            inside = (_in_member(file, member, allowance, encoding) for member in members)
            return _or_else(chain.from_iterable(inside), file, "the archive is empty")
        if is_mail(file, data) and not (is_expected and _is_bare_journal(data)):
            from busyaces_client.files.mail import read_mail

            return in_mail(file, read_mail(data, allowance), allowance, encoding)
        if file.lower().endswith((".html", ".htm")) and b"<" in data.lstrip()[:4]:
            found = _numbered(file, journals_in_prose(text_of_html(decode(data, encoding))))
            return _or_else(found, file, "the page has no journal in it")
        if is_expected or file.lower().endswith(".aces") or _looks_like_journal(data):
            return _numbered(file, plain_journals(data, encoding))
        return iter([Found.nothing(file, "it is not a journal" if data else "the file is empty")])
    except Unopenable as error:
        return iter([Found.nothing(file, error)])


def open_archive(data: bytes, allowance: Allowance) -> list[Member]:
    if len(data) > MAX_FILE_BYTES:
        raise Unopenable(f"the archive is larger than {MAX_FILE_BYTES >> 20} MiB: unpack it")
    if is_document(data):
        raise Unopenable(_FORMATTED_DOCUMENT)
    return archive_members(data, allowance)


def in_mail(
    file: str, mail: "Mail", allowance: Allowance, encoding: str | None = None
) -> Iterator[Found]:
    """A text with no journal in it is a covering note, and nothing is said of it."""
    from busyaces_client.files.mail import Body

    damage = Unopenable("the e-mail is damaged or cut short: save it again")
    texts = chain.from_iterable(_in_body(part) for part in mail.parts if isinstance(part, Body))
    found = chain(
        [Found.nothing(file, damage)] if mail.is_damaged else [],
        _numbered(file, texts),
        *(
            _in_member(file, part, allowance, encoding)
            for part in mail.parts
            if isinstance(part, Member)
        ),
    )
    return _or_else(found, file, "the e-mail has no journal in it, and no attachment")


def _in_member(
    container: str, member: Member, allowance: Allowance, encoding: str | None
) -> Iterator[Found]:
    file = f"{container}/{member.name}"
    try:
        yield from journals_within(file, member.read(), allowance.inner(), encoding)
    except Unopenable as error:
        yield Found.nothing(file, error)


def _in_body(body: "Body") -> list[JournalOrError]:
    return next(filter(None, (list(journals_in_prose(form)) for form in body.forms)), [])


def _numbered(file: str, journals: Iterable[JournalOrError]) -> Iterator[Found]:
    return (Found(file, index, journal) for index, journal in enumerate(journals, 1))


def _or_else(found: Iterator[Found], file: str, cause: str) -> Iterator[Found]:
    yield next(found, None) or Found.nothing(file, cause)
    yield from found


def _looks_like_journal(data: bytes) -> bool:
    """Whether it begins with moves, or has a journal's first header. A README does neither."""
    lines = (
        unquoted(line).partition("#")[0] for line in decode(data[:_BYTES_EXAMINED]).split("\n")
    )
    text = [line for line in lines if line.strip()]
    names = {line.partition(":")[0].strip().lower() for line in text if ":" in line}
    if "busyaces" in names:
        return True
    return any(map(is_moves, text if "seed" in names else [t for t in text if ":" not in t][:1]))


def _is_bare_journal(data: bytes) -> bool:
    """A plain e-mail with only a journal in it is a journal too, with some more headers."""
    start = data if len(data) < 2**20 else data[: 2**20].rpartition(b"\n")[0]
    first = next(plain_journals(start))
    if not isinstance(first, Journal) or not (first.moves or "seed" in first.headers):
        return False
    return all(map(is_moves, first.moves))
