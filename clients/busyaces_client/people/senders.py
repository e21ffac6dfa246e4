"""Whose work an e-mail holds: its sender's, or perhaps that of somebody forwarded or quoted."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC

from busyaces.text import quoted
from busyaces_client.files.archives import Member, Unopenable
from busyaces_client.files.mail import Body, Mail, MailSender, person_in, read_mail
from busyaces_client.files.prose import journals_in_prose
from busyaces_client.people.hand_ins import HandIn
from busyaces_client.people.items import Item, is_image

# What mail programs put before a subject and above an earlier e-mail, in their commoner languages.
_FORWARD_SUBJECT = re.compile(
    r"\W*(?:\[.*?\] *)?(?:fwd?|wg|tr|rv|enc|pd|vb|doorst|转发|轉寄) ?[:\uff1a]", re.I
)
_FORWARD_LINE = re.compile(r"^[-> ]*+(?:begin )?forwarded message", re.I | re.M)
_EARLIER_SENDER = re.compile(
    r"^[> \t*]*+(?:from|von|de|van|da|od|fra|från|от|发件人|差出人) ?[:\uff1a]\**+(.*+)"
    r"\s{1,20}^[> *]*+[\w -]{1,20}[:\uff1a]",
    re.I | re.M,
)


class Senders:
    """Read every e-mail with `hand_ins_in`, and then `ask_about_shared_addresses`."""

    def __init__(self) -> None:
        self._by_reply_to: defaultdict[str, dict[HandIn, str]] = defaultdict(dict)

    def hand_ins_in(self, item: Item) -> list[HandIn]:
        """Raises `Unopenable`. The e-mail is read again when it is needed, to save memory."""
        listing = item.listing_allowance()
        mail = read_mail(item.read(), listing)
        sender, question = _sender(mail)
        time = mail.time and mail.time.replace(tzinfo=mail.time.tzinfo or UTC)
        own = HandIn(sender.name, sender.address, item.source, [item], time=time, question=question)
        quotes = _has_journal(_quoted_part(mail))
        own.read_mail = lambda: _own_part(read_mail(item.read(), item.allowance()), quotes)
        if mail.reply_to and sender == mail.sender:
            self._by_reply_to[sender.address][own] = mail.reply_to.address
        others = []
        if quotes:
            question = f"{_who(sender)} quotes a journal, which may be somebody else's"
            quotation = replace(own, source=f"{item.source}/quoted", question=question)
            quotation.read_mail = lambda: _quoted_part(read_mail(item.read(), item.allowance()))
            others.append(quotation)
        reading = item.allowance()
        for number, part in enumerate(filter(_is_mail, _attachments(mail)), 1):
            # Several may have one name, and each needs a source of its own.
            source = f"{item.source}/{part.name}" + (f" ({number})" if number > 1 else "")
            attached = Item(part.name, source, part.read, listing=listing, reading=reading)
            others += self._forwarded(attached, own, sender)
        rest = _own_part(mail, quotes)
        if not others or mail.is_damaged or _attachments(rest) or _has_journal(rest):
            return [own, *others]
        return others

    def _forwarded(self, attached: Item, outer: HandIn, forwarder: MailSender) -> list[HandIn]:
        try:
            hand_ins = self.hand_ins_in(attached)
        except Unopenable:  # It is rejected by name, once its journals are asked for.
            return [replace(outer, source=attached.source, items=[attached], read_mail=None)]
        for hand_in in hand_ins:
            if not hand_in.id or hand_in.id != forwarder.address:
                hand_in.question = _forwarded_by(forwarder, hand_in.name or hand_in.id)
        return hand_ins

    def ask_about_shared_addresses(self) -> None:
        """A form or an office sends for many people, and only `Reply-To` shows it."""
        for address, hand_ins in self._by_reply_to.items():
            if len(set(hand_ins.values()) - {address}) > 1:
                for hand_in, reply_to in hand_ins.items():
                    hand_in.id = reply_to
                    hand_in.question = f"{quoted(address)} sent it, and sends for several people"


def _sender(mail: Mail) -> tuple[MailSender, str | None]:
    """The likeliest one, and the question if it is in doubt."""
    sender = mail.sender or MailSender("", "")
    if mail.is_from_list:
        name = sender.name.partition(" via ")[0].strip("'")
        writer = mail.original_sender or mail.reply_to
        if not writer or writer.address in ("", sender.address):
            return MailSender(name, ""), f"it came through {sender.address}, which hides its writer"
        sender = MailSender(writer.name or name, writer.address)
    if _is_forward(mail) and not any(map(_is_mail, _attachments(mail))):
        earlier = next(filter(None, map(_EARLIER_SENDER.search, _texts(mail))), None)
        writer = (earlier and person_in(earlier[1])) or MailSender("", "")
        if not writer.address or writer.address != sender.address:
            return writer, _forwarded_by(sender, writer.name or writer.address)
    return sender, None if any(sender) else "the e-mail names no sender"


def _forwarded_by(sender: MailSender, writer: str) -> str:
    return f"{_who(sender)} forwarded it" + (f" from {quoted(writer)}" if writer else "")


def _who(sender: MailSender) -> str:
    return quoted(sender.address or sender.name)


def _is_forward(mail: Mail) -> bool:
    return bool(_FORWARD_SUBJECT.match(mail.subject)) or any(
        map(_FORWARD_LINE.search, _texts(mail))
    )


def _own_part(mail: Mail, quotes_journal: bool) -> Mail:
    """Without attached e-mails, and without the quotations if they have a journal in them."""
    parts = [part for part in mail.parts if isinstance(part, Body) or not _is_mail(part)]
    if quotes_journal:
        parts = [_only(part, False) if isinstance(part, Body) else part for part in parts]
    return mail._replace(parts=parts)


def _quoted_part(mail: Mail) -> Mail:
    """The text of a forwarded e-mail is no quotation: it goes with the attachments."""
    bodies = [] if _is_forward(mail) else [part for part in mail.parts if isinstance(part, Body)]
    return mail._replace(parts=[_only(body, True) for body in bodies], is_damaged=False)


def _only(body: Body, quotations: bool) -> Body:
    """Other lines become blank, so that all keep their numbers."""
    forms = []
    for text in body.forms:
        earlier = _EARLIER_SENDER.search(text)  # Outlook quotes with no `>`, below such a line.
        start = text.count("\n", 0, earlier.start()) if earlier else len(text)
        lines = (
            line if (number >= start or line.lstrip().startswith(">")) == quotations else ""
            for number, line in enumerate(text.split("\n"))
        )
        forms.append("\n".join(lines).rstrip())
    return Body(forms)


def _texts(mail: Mail) -> Iterable[str]:
    return (form for part in mail.parts if isinstance(part, Body) for form in part.forms)


def _has_journal(mail: Mail) -> bool:
    return any(next(journals_in_prose(text), None) for text in _texts(mail))


def _attachments(mail: Mail) -> list[Member]:
    return [part for part in mail.parts if isinstance(part, Member) and not is_image(part.name)]


def _is_mail(attachment: Member) -> bool:
    return attachment.name.lower().endswith(".eml")
