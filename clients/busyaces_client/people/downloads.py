"""Gathering the files of a platform's download into hand-ins."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from busyaces_client.files.archives import Unopenable
from busyaces_client.people.hand_ins import HandIn

# Canvas stores a second `bot.py` of one student as `bot-1.py`.
_NUMBERED = re.compile(r"(.+)-\d{1,3}((?:\.tar)?\.\w+|)")
# Code is found by its name. Other files may be numbered on purpose, such as `weights-1.bin`.
_CODE = ("", ".py", ".js", ".mjs", ".cjs", ".java", ".c", ".cc", ".cpp", ".h", ".hpp", ".sh", ".rb")
_MAX_FILES_NAMED = 10


def hand_ins_of_download(pieces: Sequence[HandIn], restore_names: bool) -> Iterator[HandIn]:
    """Each piece has one item. A program's files find each other only with `restore_names`."""
    attempts = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: piece.serial):
        if piece.question:
            yield piece
        else:
            attempts[piece.platform, piece.id or piece.name, piece.attempt].append(piece)
    for own in attempts.values():
        if restore_names and own[-1].serial:
            yield from _with_names_restored(own)
        else:
            yield _joined(own)


def _joined(pieces: Sequence[HandIn]) -> HandIn:
    with_files = [piece for piece in pieces if piece.items] or pieces[-1:]
    return replace(
        with_files[-1],
        source=_source_of(with_files),
        items=[item for piece in pieces for item in piece.items],
        texts=[text for piece in pieces for text in piece.texts],
        is_late=any(piece.is_late for piece in pieces),
    )


def _source_of(pieces: Sequence[HandIn]) -> str:
    """Such as `inbox/bot.py + report.pdf`. Documents come last, where a long list is cut."""
    in_order = sorted(pieces, key=lambda piece: all(item.is_document for item in piece.items))
    first, *others = dict.fromkeys(piece.source for piece in in_order)
    names = [first, *map(os.path.basename, others)]
    if len(names) > _MAX_FILES_NAMED:
        names[_MAX_FILES_NAMED:] = [f"{len(names) - _MAX_FILES_NAMED} more"]
    return " + ".join(names)


def _with_names_restored(pieces: Sequence[HandIn]) -> Iterator[HandIn]:
    """A file that a later one has replaced is an earlier hand-in."""
    asked_for = _words_in_code(pieces)  # If the code has a numbered name, the student gave it.
    latest: dict[str, HandIn] = {}
    for piece, item in [(each, each.items[0]) for each in pieces if each.items]:
        numbered = _NUMBERED.fullmatch(item.name)
        is_renamed = os.path.splitext(item.name)[0] not in asked_for
        name = numbered[1] + numbered[2] if numbered and is_renamed else item.name
        if not (item.is_packed or _is_code(name)):
            latest[item.name] = piece
        elif name in latest:
            yield latest.pop(name)
        latest[name] = piece
    restored = [replace(p, items=[replace(p.items[0], name=name)]) for name, p in latest.items()]
    hand_in = _joined(sorted(restored, key=lambda piece: piece.serial))
    hand_in.renamed = {n: p.items[0].name for n, p in latest.items() if n != p.items[0].name}
    yield hand_in


def _is_code(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in _CODE


def _words_in_code(pieces: Sequence[HandIn]) -> set[str]:
    words: set[str] = set()
    for item in (item for piece in pieces for item in piece.items if _is_code(item.name)):
        with suppress(Unopenable):
            words.update(re.findall(r"[\w-]+", item.read().decode(errors="replace")))
    return words
