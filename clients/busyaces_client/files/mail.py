"""The sender, the time, the text and the attachments of a saved e-mail."""

import email
import email.policy
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email import errors
from email.message import EmailMessage
from functools import cache, partial
from typing import Any, NamedTuple

from busyaces.text import decode, encoding_of
from busyaces_client.files.archives import Allowance, Member, Unopenable
from busyaces_client.files.prose import text_of_html

MAX_MAIL_BYTES = 100 * 2**20
MAX_PARTS = 1000
MAX_LINES = 2_000_000
MAX_HEADER_CHARACTERS = 500_000  # Of the headers that are used.

ADDRESS = re.compile(r"(?<![\w.+'=%-])([\w.+'=%-]++@[\w-]+(?:\.[\w-]+)*)")

_IN_BRACKETS = re.compile(r"<\s*(?:mailto:)?([^<>@]++@[^<>\s]++)\s*>")
_LONGEST_HEADER = 4000
_SIGNATURES = ("pgp-signature", "pkcs7-signature", "vcard")
_ENCRYPTED = ("multipart/encrypted", "pkcs7-mime")
_ATTACHED_MAIL = "application/eml"
_DAMAGE = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)


class Body(NamedTuple):
    """One text, in each of the forms in which it was sent. The plainest comes first."""

    forms: list[str]


class MailSender(NamedTuple):
    name: str
    address: str


class Mail(NamedTuple):
    sender: MailSender | None
    parts: list[Body | Member]  # An attached e-mail is a member whose name ends in `.eml`.
    is_damaged: bool
    time: datetime | None  # When it was sent, by the sender's own clock.
    subject: str
    reply_to: MailSender | None
    original_sender: MailSender | None  # A mailing list that puts itself in `From` may give it.
    is_from_list: bool  # `From` has the address of a mailing list or a service.


class _Part(EmailMessage):
    def get_content_type(self) -> str:
        """An attached e-mail stays a file, since the parser would not undo its base64."""
        kind = super().get_content_type()
        return _ATTACHED_MAIL if kind in ("message/rfc822", "message/global") else kind


def _bounded_policy() -> "email.policy.EmailPolicy[EmailMessage]":
    """The default one parses a header anew for each use, in more than linear time."""
    characters = 0

    @cache
    def parse(name: str, value: str) -> Any:
        nonlocal characters
        value = value[:_LONGEST_HEADER]
        characters += len(value)
        if characters > MAX_HEADER_CHARACTERS:
            raise Unopenable(f"headers can have {MAX_HEADER_CHARACTERS:,} characters at most")
        return email.policy.default.header_factory(name, value)

    return email.policy.default.clone(header_factory=parse, message_factory=_Part)


def read_mail(data: bytes, allowance: Allowance) -> Mail:
    """Raises `Unopenable`."""
    if len(data) > MAX_MAIL_BYTES:
        raise Unopenable(f"an e-mail can be {MAX_MAIL_BYTES >> 20} MiB at most")
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise Unopenable(f"an e-mail can have {MAX_LINES:,} lines at most")
    if encoding_of(data[:200]).startswith(("utf-8-sig", "utf-16", "utf-32")):
        data = decode(data).encode()  # An editor saved it so, and the parser expects ASCII.
    # Each part begins with such a line, and parsing a million would take gigabytes.
    if data.count(b"\n--") > 10 * MAX_PARTS:
        raise Unopenable(f"an e-mail can have {MAX_PARTS:,} parts at most")
    if data.startswith(b"From ") and b"\n\nFrom " in data.replace(b"\r", b""):
        raise Unopenable("this is a mailbox: save each of its e-mails as an .eml file")
    allowance.check(0, len(data))
    try:
        message = email.message_from_bytes(data.lstrip(), policy=_bounded_policy())
        every_part = list(message.walk())
        if len(every_part) > MAX_PARTS:
            raise Unopenable(f"an e-mail can have {MAX_PARTS:,} parts at most")
        allowance.take(len(every_part), len(data))
        is_damaged = any(isinstance(d, _DAMAGE) for part in every_part for d in part.defects)
        return Mail(
            _person(message, "from"),
            list(_parts(message)),
            is_damaged,
            getattr(_header(message, "date"), "datetime", None),
            str(_header(message, "subject") or ""),
            _person(message, "reply-to"),
            _person(message, "x-original-from") or _person(message, "x-original-sender"),
            _is_from_list(message),
        )
    except Unopenable:
        raise
    except Exception:  # The parser raises many kinds over headers that break the standard.
        raise Unopenable("the e-mail is damaged: save it again") from None


def _parts(part: EmailMessage) -> Iterator[Body | Member]:
    kind = part.get_content_type()
    name = (part.get_filename() or "").replace("\\", "/").rpartition("/")[2]
    if kind.endswith(_SIGNATURES) or (kind.startswith("image/") and "content-id" in part):
        return
    if kind == _ATTACHED_MAIL:
        name = f"{name.removesuffix('.eml') or 'forwarded'}.eml"
    if kind.endswith(_ENCRYPTED):
        cause = "it is encrypted: save it from your mail program as text"
        yield Member.unopenable(name or "text", cause)
    elif not part.is_multipart():
        data = part.get_payload(decode=True)
        assert isinstance(data, bytes)
        if name or kind not in ("text/plain", "text/html"):
            name = name or f"unnamed.{part.get_content_subtype()}"
            yield Member(name, partial(bytes, data))
        else:
            text = decode(data)  # The declared charset is often missing, unknown or untrue.
            yield Body([text_of_html(text) if kind == "text/html" else text])
    else:
        inner = (child for child in part.get_payload() if isinstance(child, EmailMessage))
        found = [each for child in inner for each in _parts(child)]
        if kind == "multipart/alternative":
            yield Body([form for each in found if isinstance(each, Body) for form in each.forms])
            found = [each for each in found if not isinstance(each, Body)]
        yield from found


def _header(message: EmailMessage, name: str) -> Any:
    """None if it is missing or cannot be parsed, which is no reason to lose the attachments."""
    with suppress(Exception):
        return message[name]
    return None


def _person(message: EmailMessage, name: str) -> MailSender | None:
    return person_in(next((text for key, text in message.raw_items() if key.lower() == name), ""))


def person_in(header: str) -> MailSender | None:
    """Versions of Python differ over headers that break the standard, so theirs is not used."""
    text = " ".join(_text(header[:_LONGEST_HEADER]).split())
    address = _IN_BRACKETS.search(text) or ADDRESS.search(text)
    name = text.replace(address[0], "") if address else text
    name = str(email.policy.default.header_factory("subject", name)).replace('"', "").strip()
    if not address:
        return MailSender(name, "") if name else None
    return MailSender(name, address[1].casefold())


def _is_from_list(message: EmailMessage) -> bool:
    if not (sender := _person(message, "from")) or not sender.address:
        return False
    of_list = (_person(message, name) for name in ("list-post", "x-beenthere", "mailing-list"))
    return (
        " via " in sender.name
        or sender.address in {person.address for person in of_list if person}
        or sender.address.replace("@", ".") in str(_header(message, "list-id")).casefold()
    )


def _text(field: str) -> str:
    """The parser leaves bytes that are not ASCII as surrogates."""
    return decode(field.encode(errors="surrogateescape"))
