"""The sender, the text and the attachments of a saved e-mail."""

import codecs
import email
from collections.abc import Iterator
from email import errors
from email.header import decode_header
from email.message import Message
from email.utils import getaddresses
from functools import partial
from typing import NamedTuple

from busyaces.text import decode, tidy
from busyaces_client.files.archives import MAX_DEPTH, Allowance, Member, Unopenable
from busyaces_client.files.prose import text_of_html

MAX_MAIL_BYTES = 100 * 2**20
MAX_PARTS = 1000
MAX_LINES = 2_000_000

_MAX_HEADER_CHARACTERS = 4000
_SLOW_CODECS = ("punycode", "idna")  # They are no charsets, and take quadratic time.
_SIGNATURES = ("pgp-signature", "pkcs7-signature")
_ENCRYPTED = ("multipart/encrypted", "pkcs7-mime")
_DAMAGE = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)


class Body(NamedTuple):
    """One text, in each of the forms in which it was sent. The plainest comes first."""

    forms: list[str]


class Sender(NamedTuple):
    name: str
    address: str


class Mail(NamedTuple):
    sender: Sender | None
    parts: list[Body | Member]  # With those of forwarded mail in its place.
    is_damaged: bool


class _Message(Message):
    def set_raw(self, name: str, value: str) -> None:
        """The time that it takes to parse a header grows with the square of its length."""
        super().set_raw(name, value[:_MAX_HEADER_CHARACTERS])


def read_mail(data: bytes, allowance: Allowance) -> Mail:
    """Raises `Unopenable`."""
    if len(data) > MAX_MAIL_BYTES:
        raise Unopenable(f"an e-mail can be {MAX_MAIL_BYTES >> 20} MiB at most")
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise Unopenable(f"an e-mail can have {MAX_LINES:,} lines at most")
    if b"\0" in data[:200]:  # An editor saved it as UTF-16.
        data = decode(data).encode()
    # Each part begins with such a line, and parsing a million would take gigabytes.
    if data.count(b"\n--") > 10 * MAX_PARTS:
        raise Unopenable(f"an e-mail can have {MAX_PARTS:,} parts at most")
    if data.startswith(b"From ") and b"\n\nFrom " in data.replace(b"\r", b""):
        raise Unopenable("this is a mailbox: save each of its e-mails as an .eml file")
    allowance.check(0, len(data))
    try:
        message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), _Message)
        every_part = list(message.walk())
        if len(every_part) > MAX_PARTS:
            raise Unopenable(f"an e-mail can have {MAX_PARTS:,} parts at most")
        allowance.take(len(every_part), len(data))
        is_damaged = any(isinstance(d, _DAMAGE) for part in every_part for d in part.defects)
        return Mail(_sender(message), list(_parts(message, allowance.depth)), is_damaged)
    except (RecursionError, ValueError, LookupError, TypeError, errors.MessageError):
        # The standard library raises all of these over headers that break the standard.
        raise Unopenable("the e-mail is damaged: save it again") from None


def _parts(part: Message, depth: int) -> Iterator[Body | Member]:
    kind = part.get_content_type()
    name = _words(part.get_filename() or "").replace("\\", "/").rpartition("/")[2]
    if kind.endswith(_SIGNATURES):
        return
    if kind.endswith(_ENCRYPTED):
        yield _unopenable(name or "text", "it is encrypted: save it from your mail program as text")
    elif not part.is_multipart():
        data = part.get_payload(decode=True)
        assert isinstance(data, bytes)
        if name or kind not in ("text/plain", "text/html"):
            yield Member(name or f"unnamed.{part.get_content_subtype()}", partial(bytes, data))
        else:
            text = _decoded(data, part.get_content_charset())
            yield Body([text_of_html(text) if kind == "text/html" else text])
    elif part.get_content_maintype() == "message" and (depth := depth + 1) > MAX_DEPTH:
        cause = f"archives and e-mails can be nested {MAX_DEPTH} deep at most"
        yield _unopenable(name or "forwarded", cause)
    else:
        inner = (child for child in part.get_payload() if isinstance(child, Message))
        found = [each for child in inner for each in _parts(child, depth)]
        if kind == "multipart/alternative":
            yield Body([form for each in found if isinstance(each, Body) for form in each.forms])
            found = [each for each in found if not isinstance(each, Body)]
        yield from found


def _unopenable(name: str, cause: str) -> Member:
    def read() -> bytes:
        raise Unopenable(cause)

    return Member(name, read)


def _sender(message: Message) -> Sender | None:
    raw = next((value for name, value in message.raw_items() if name.lower() == "from"), "")
    header = decode(raw.encode(errors="surrogateescape"))
    # `Wu, Fay <fay@example.org>` is parsed as two people, of whom the first has no address.
    people = getaddresses([" ".join(header.split())])
    for name, address in people:
        if "@" in address:
            return Sender(_words(name), address.casefold())
    return Sender(_words(header).strip(), "") if header.strip() else None


def _words(header: str) -> str:
    """A header's text, in which `=?charset?...?=` may stand for other scripts."""
    try:
        pieces = decode_header(header)
    except errors.HeaderParseError:
        return header
    return "".join(p if isinstance(p, str) else _decoded(p, charset) for p, charset in pieces)


def _decoded(data: bytes, charset: str | None) -> str:
    try:
        if not charset or codecs.lookup(charset).name in _SLOW_CODECS:
            return decode(data)
        return tidy(data.decode(charset))
    except (LookupError, ValueError):  # The charset is unknown, or it is not the true one.
        return decode(data)
