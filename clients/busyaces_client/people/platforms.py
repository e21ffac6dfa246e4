"""How each learning platform names the files and folders of a bulk download."""

import os
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from busyaces.text import decode
from busyaces_client.files.archives import Unopenable
from busyaces_client.people.hand_ins import HandIn
from busyaces_client.people.items import Item

LONGEST_NAME = 255


class Layout(NamedTuple):
    """A pattern's groups say whose a file is, and when it came.

    `text` marks a receipt or an online text. An `own_id` is a number that few class lists have.
    """

    platform: str
    pattern: re.Pattern[str]
    index_page: str | None = None
    is_distinctive: bool = True  # Nobody names a file of their own like that by chance.


LAYOUTS = (
    # moodle/moodle, mod/assign/classes/downloader.php: a folder for each plugin, or without folders
    # a prefix. Older versions end the folder's name with `_`, and the default team has no number.
    Layout(
        "Moodle",
        re.compile(
            r"(?P<name>.+?)(?:_(?P<own_id>\d+))?_assignsubmission_"
            r"(?:(?P<text>onlinetext)|[a-z]+)(?:_(?P<file>.*))?"
        ),
    ),
    # Not public. Scripts that sort its downloads, such as BBGradebookOrganiser, show a receipt for
    # each attempt. Only the whole download tells where the title ends and the user name begins.
    Layout(
        "Blackboard",
        re.compile(
            r"(?P<title_and_id>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})"
            r"(?:(?P<text>\.txt)|_(?P<file>.+))?"
        ),
    ),
    # Not public. This follows sample downloads: a folder for each upload, or without folders a
    # prefix. The date is written as the teacher's language has it.
    Layout(
        "Brightspace",
        re.compile(
            r"(?P<own_id>\d+)-\d+ ?- ?(?P<name>.+?) ?- ?"
            r"(?P<time>(?:\d{4}-\d\d-\d\d|[^-]*\b\d{4}\b)[^-]*?)(?: ?- ?(?P<file>.+))?"
        ),
        index_page="index.html",
    ),
    # instructure/canvas-lms, lib/content_zipper.rb: the name or group, LATE, the user's ID or an
    # anonymous one, and the attachment's ID. A group such as `team_1` ends in a number of its own.
    Layout(
        "Canvas",
        re.compile(
            r"(?:(?=(?:LATE_)?anon_)|(?P<name>.*?(?:_\d\d?(?=_\d+_\d{3,}_))?)_)"
            r"(?:(?P<late>LATE|late)_)?"
            r"(?P<id>\d+|anon_[A-Za-z0-9]{5})_"
            r"(?:(?P<serial>\d{3,})_(?P<file>.+)|(?P<text>text|link)\.html)"
        ),
        is_distinctive=False,
    ),
)
DISTINCTIVE = {layout.platform for layout in LAYOUTS if layout.is_distinctive}

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_RECEIPT = re.compile(r"[^:\n]+: *(?P<name>.+) \((?P<id>[^()\n]+)\)\s")
_FEWEST_FOR_A_TITLE = 3  # The user names of two people may well begin alike.


def recognise(items: Sequence[Item]) -> dict[str, HandIn | None]:
    """By name, each item that a platform has named, as a hand-in. Its own pages are none."""
    named: dict[str, HandIn | None] = {}
    for layout in LAYOUTS:
        items = [item for item in items if item.name not in named]
        matches = [
            (item, match.groupdict(""))
            for item in items
            if (match := layout.pattern.fullmatch(item.name[:LONGEST_NAME]))
        ]
        if not matches or _shares_serials(matches):
            continue
        if "title_and_id" in layout.pattern.groupindex:
            _tell_users_from_title(matches)
        is_doubtful = not layout.is_distinctive and _is_doubtful(matches, items)
        for item, fields in matches:
            named[item.name] = hand_in = _hand_in(layout, item, fields)
            if is_doubtful:
                hand_in.question = f"{layout.platform} may have named it, or its sender"
        if layout.index_page:
            named[layout.index_page] = None
    return named


def fields_in(source: str) -> dict[str, str]:
    """What a platform has put in the last name of a hand-in's `source`."""
    name = os.path.basename(source)[:LONGEST_NAME]
    matches = (layout.pattern.fullmatch(name) for layout in LAYOUTS)
    return next((match.groupdict("") for match in matches if match), {})


_Matches = Sequence[tuple[Item, dict[str, str]]]


def _shares_serials(matches: _Matches) -> bool:
    """No download has two people's files under one serial."""
    owners = {(fields["serial"], fields["id"]) for _, fields in matches if fields.get("serial")}
    return len(owners) > len(dict(owners))


def _is_doubtful(matches: _Matches, items: Sequence[Item]) -> bool:
    """A download has few loose files beside it, and an ID in it seldom has two names."""
    loose = sum(not item.is_container and not item.is_document for item in items)
    people = {(fields["id"], fields["name"]) for _, fields in matches}
    return loose > 2 * len(matches) or len(people) >= 2 * len(dict(people))


def _tell_users_from_title(matches: _Matches) -> None:
    """Both may have a `_` in them. A receipt has the user name, and all share the title."""
    people = {}
    for item, fields in matches:
        with suppress(Unopenable):
            receipt = fields["text"] and _RECEIPT.match(decode(item.read()[:4000]))
            if receipt and fields["title_and_id"].endswith(f"_{receipt['id']}"):
                people[fields["title_and_id"]] = receipt.groupdict()
    starts = {fields["title_and_id"] for _, fields in matches}
    titles = {start.removesuffix(person["id"]) for start, person in people.items()}
    if not titles and len(starts) >= _FEWEST_FOR_A_TITLE:
        columns = zip(*(start.split("_")[:-1] for start in starts), strict=False)
        shared = takewhile(lambda words: len(set(words)) == 1, columns)
        titles = {"".join(f"{words[0]}_" for words in shared)}
    for _, fields in matches:
        start = fields["title_and_id"]
        if start not in people:
            title = max(filter(start.startswith, titles), key=len, default="")
            user = start.removeprefix(title) if title else start.partition("_")[2]
            people[start] = {"name": user, "id": user}
        fields.update(people[start])


def _hand_in(layout: Layout, item: Item, fields: dict[str, str]) -> HandIn:
    return HandIn(
        unicodedata.normalize("NFC", fields["name"]),
        fields.get("id") or fields.get("own_id", ""),
        item.source,
        items=[] if fields.get("text") else [replace(item, name=fields["file"] or item.name)],
        texts=[item] if fields.get("text") else [],
        platform=layout.platform,
        attempt=fields.get("time", ""),
        time=_time(fields.get("time", "")),
        serial=int(fields.get("serial") or 0),
        is_late=bool(fields.get("late")),
    )


def _time(text: str) -> datetime | None:
    """None unless the date is in English or begins with its year, since 5/10 has two readings."""
    numbers = re.findall(r"\d+", text)
    words = re.findall(r"[^\W\d_]+", text.lower().replace(".m.", "m"))
    months = [_MONTHS.index(word[:3]) + 1 for word in words if word[:3] in _MONTHS]
    with suppress(ValueError, OverflowError):
        if months:
            day, year, *clock = numbers
            month = months[0]
        elif re.match(r"\d{4}\D", text):
            year, month_number, day, *clock = numbers
            month = int(month_number)
        else:
            return None
        hour, minute, *second = divmod(int(clock[0]), 100) if len(clock) == 1 else map(int, clock)
        if "am" in words or "pm" in words:
            hour = hour % 12 + (12 if "pm" in words else 0)
        return datetime(int(year), month, int(day), hour, minute, second[0] if second else 0)
    return None
