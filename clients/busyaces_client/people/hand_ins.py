"""What one person handed in at one time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from busyaces_client.files.archives import Member, Unopenable
from busyaces_client.files.containers import Found, in_mail
from busyaces_client.people.entrants_file import HandInRow
from busyaces_client.people.items import Item, is_image

if TYPE_CHECKING:
    from busyaces_client.files.mail import Mail


@dataclass(eq=False)
class HandIn:
    name: str
    id: str  # A platform's ID for the person, or else their address, or else blank.
    source: str
    items: list[Item] = field(default_factory=list)
    texts: list[Item] = field(default_factory=list)  # Receipts and online text.
    read_mail: "Callable[[], Mail] | None" = None  # If it is an e-mail, or a part of one.
    platform: str | None = None
    attempt: str = ""  # The time as the platform wrote it, even if it cannot be read.
    time: datetime | None = None  # A platform's has no zone.
    serial: int = 0  # Canvas gives no time, but it numbers the uploads.
    is_late: bool = False  # By the platform's own deadline.
    renamed: dict[str, str] = field(default_factory=dict)  # The platform's name for a file.
    question: str | None = None  # Why it is not known whose it is.
    whole: "HandIn | None" = None  # What it is a part of, if all the parts are one person's.
    row: HandInRow = field(default_factory=HandInRow)

    @property
    def path(self) -> Path | None:
        """If it is one file or folder on disk, under the name that its sender gave it."""
        if len(self.items) != 1 or self.read_mail:
            return None
        (item,) = self.items
        return item.path if item.is_folder or (item.path and item.path.name == item.name) else None

    def order(self) -> tuple[float, int]:
        """What to sort by, for the oldest first."""
        time = self.time and self.time.replace(tzinfo=self.time.tzinfo or UTC)
        return time.timestamp() if time else 0, self.serial

    def is_before(self, other: "HandIn") -> bool:
        """False if nothing tells which came first."""
        if self.time and other.time and bool(self.time.tzinfo) == bool(other.time.tzinfo):
            return self.time < other.time
        return 0 < self.serial < other.serial

    def why_late(self, closes: datetime) -> str | None:
        """A platform's time is taken to be in the zone of `closes`."""
        if not self.time:
            return f"{self.platform} marks it as late" if self.is_late else None
        time = self.time if self.time.tzinfo else self.time.replace(tzinfo=closes.tzinfo)
        return f"it is dated {time.isoformat()}, after the close" if time > closes else None

    def files(self) -> Iterator[Member]:
        """Named as the sender named them. An archive among them stays packed."""
        if not self.read_mail:
            return (Member(file.name, file.read) for item in self.items for file in item.files())
        try:
            return (part for part in self.read_mail().parts if isinstance(part, Member))
        except Unopenable as error:
            return iter([Member.unopenable(self.items[0].name, str(error))])

    def journals(self, encoding: str | None = None) -> Iterator[Found]:
        """Each journal or the reason why a file is none. This yields at least once."""
        texts = (
            found
            for text in self.texts
            for file in text.files()
            for found in file.journals(encoding)
        )
        found = chain(
            (each for each in self._journals_in_files(encoding) if not is_image(each.file)),
            (each for each in texts if each.is_journal),
        )
        yield next(found, None) or Found.nothing(self.source, "it has no journal in it")
        yield from found

    def _journals_in_files(self, encoding: str | None) -> Iterator[Found]:
        if self.read_mail:
            try:
                yield from in_mail(
                    self.source, self.read_mail(), self.items[0].allowance(), encoding
                )
            except Unopenable as error:
                yield Found.nothing(self.source, error)
        else:
            for file in (file for item in self.items for file in item.files()):
                yield from file.journals(encoding)
