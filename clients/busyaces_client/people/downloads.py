"""Gathering the files of a platform's download into hand-ins."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from busyaces_client.files.archives import Unopenable
from busyaces_client.people.hand_ins import HandIn
from busyaces_client.people.items import Item
from busyaces_client.people.platforms import Label

Labelled = tuple[Item, Label]

# Canvas stores a second `bot.py` of one student as `bot-1.py`.
_NUMBERED = re.compile(r"(.+)-\d{1,3}((?:\.tar)?\.\w+|)")
# Code is found by its name. Other files may be numbered on purpose, such as `weights-1.bin`.
_CODE = ("", ".py", ".js", ".mjs", ".cjs", ".java", ".c", ".cc", ".cpp", ".h", ".hpp", ".sh", ".rb")


def hand_ins_of_download(labelled: Sequence[Labelled], restore_names: bool) -> Iterator[HandIn]:
    """A program's files find each other only with `restore_names`."""
    attempts: defaultdict[tuple[str, ...], list[Labelled]] = defaultdict(list)
    for item, label in sorted(labelled, key=lambda each: each[1].serial):
        if label.is_doubtful:
            question = f"{label.layout.platform} may have named it, or its sender"
            yield replace(_hand_in([(item, label)]), question=question)
        else:
            attempt = (label.layout.platform, label.id or label.name, label.attempt)
            attempts[attempt].append((item, label))
    for files in attempts.values():
        if restore_names and files[-1][1].serial:
            yield from _with_names_restored(files)
        else:
            yield _hand_in(files)


def _hand_in(files: Sequence[Labelled]) -> HandIn:
    last_item, last = next((each for each in reversed(files) if not each[1].is_text), files[-1])
    return HandIn(
        unicodedata.normalize("NFC", last.name),
        last.id,
        last_item.source,
        [replace(item, name=label.file) for item, label in files if not label.is_text],
        [item for item, label in files if label.is_text],
        platform=last.layout.platform,
        time=last.time,
        serial=last.serial,
        is_late=any(label.is_late for _, label in files),
    )


def _is_code(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in _CODE


def _words_in_code(files: Sequence[Labelled]) -> set[str]:
    words: set[str] = set()
    for item in (item for item, label in files if _is_code(label.file)):
        with suppress(Unopenable):
            words.update(re.findall(r"[\w-]+", item.read().decode(errors="replace")))
    return words


def _with_names_restored(files: Sequence[Labelled]) -> Iterator[HandIn]:
    """A file that a later one has replaced is an earlier hand-in."""
    latest: dict[str, Labelled] = {}
    # If the code asks for a numbered name, the student gave it.
    asked_for = _words_in_code(files)
    for item, label in files:
        numbered = _NUMBERED.fullmatch(label.file)
        is_renamed = os.path.splitext(label.file)[0] not in asked_for
        name = numbered[1] + numbered[2] if numbered and is_renamed else label.file
        if not (item.is_packed or _is_code(name)):
            latest[label.file] = (item, label)
        elif name in latest:
            yield _hand_in([latest.pop(name)])
        latest[name] = (item, label)
    restored = [(item, label._replace(file=name)) for name, (item, label) in latest.items()]
    hand_in = _hand_in(sorted(restored, key=lambda each: each[1].serial))
    hand_in.renamed = {
        name: label.file for name, (_, label) in latest.items() if name != label.file
    }
    yield hand_in
