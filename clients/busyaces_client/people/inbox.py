"""Finding the hand-ins in folders, archives and e-mails, and who sent each as far as they show."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from busyaces.game.journal import Journal
from busyaces.text import quoted
from busyaces_client.files.archives import Unopenable, is_archive
from busyaces_client.files.containers import is_mail, journals_within
from busyaces_client.people.downloads import hand_ins_of_download
from busyaces_client.people.entrants_file import ENTRANTS
from busyaces_client.people.hand_ins import HandIn
from busyaces_client.people.identity import ADDRESS
from busyaces_client.people.items import Item
from busyaces_client.people.names import account_name
from busyaces_client.people.platforms import DISTINCTIVE, LONGEST_NAME, recognise
from busyaces_client.people.senders import Senders
from busyaces_client.results.folder import MANIFEST, PRIVATE_SUFFIX, STANDINGS
from busyaces_client.results.manifest import JOURNALS

_DEEPEST_DOWNLOAD = 4
_SOLVER = "solver"  # The `player` in journals that release 1.1.0 solved.
_WORD = re.compile(r"[^\W\d_]+")
_WORDS_FOR_A_JOURNAL = (
    *("aces", "best", "busy", "busyaces", "classic", "deal", "entry", "final", "game", "journal"),
    *("moves", "my", "new", "old", "seed", "soft", "solution", "try", "win", "won"),
)
# One person's program has these at its top, and no download does.
_PROJECT_PARTS = (
    *("bot", "include", "lib", "main", "makefile", "node_modules", "run", "src", "tests", "venv"),
)
# One person keeps such folders beside their work, and they are named for nobody.
_SIDE_FOLDERS = (
    *("doc", "docs", "documentation", "figures", "images", "img", "notes", "photos", "pictures"),
    *("report", "reports", "screenshot", "screenshots", "slides", "writeup"),
)
_TWO_WORDS = re.compile(r"(?=(?<![^\W_])([^\W\d_]{2,}(?:(?:,? |_+)[^\W\d_]{2,})+))")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_LONG_NUMBER = re.compile(r"\d{4,}")
# These count one person's work, whereas `entry-1001` and `v1001` may count people.
_NUMBERING = re.compile(
    r"(?<![^\W_])(?:(?:attempt|deal|game|seed|try|version)[-_ ]?\d+|v\d\d?(?!\d))", re.IGNORECASE
)


class Inbox:
    """With `of_journals`, a loose file is a hand-in if it has a journal in it, of any name."""

    def __init__(
        self,
        paths: Sequence[str],
        apart: Sequence[Path],
        of_journals: bool,
        encoding: str | None = None,
    ) -> None:
        """A path may hold another, or something that is `apart`, and those are left out of it."""
        self.hand_ins: list[HandIn] = []
        self.passed_over: list[Item] = []  # Loose files that are nobody's work.
        self.results_folders: list[Item] = []
        self._of_journals = of_journals
        self._encoding = encoding
        self._apart = frozenset(map(os.path.realpath, (*paths, *map(str, apart))))
        self._senders = Senders()
        self._loose: dict[HandIn, str] = {}  # Each with its name, less the seeds in that.
        self._is_one_path = len(paths) == 1
        for path in {os.path.realpath(path): path for path in paths}.values():
            self._read_path(Item.named(os.path.normpath(path), self._apart))
        self._senders.ask_about_shared_addresses()
        self._give_loose_files_to_folders()
        self._ask_about_shared_ids()

    def _read_path(self, item: Item) -> None:
        try:
            is_packed = not item.is_folder and is_archive(item.read())
            entries = self._entries(item.children()) if item.is_folder or is_packed else [item]
        except Unopenable:
            self.passed_over.append(item)
            return
        # Packing a folder puts it at the top of the archive.
        if is_packed and (top := _only_folder(entries)) and not recognise(entries):
            inside = self._entries(top.children())
            if self._is_one_path or any(each.is_container for each in inside):
                entries = [*(entry for entry in entries if entry is not top), *inside]
        self._read_entries(entries)

    def _entries(self, children: Sequence[Item]) -> list[Item]:
        entries = []
        for item in children:
            if _is_results(item):
                self.results_folders.append(item)
            elif not item.name.startswith(".") or (self._of_journals and not item.is_folder):
                entries.append(item)
        return entries

    def _read_entries(self, entries: Sequence[Item]) -> None:
        named = recognise(entries)
        pieces = list(filter(None, named.values()))
        self.hand_ins += hand_ins_of_download(pieces, restore_names=not self._of_journals)
        others = [item for item in entries if item.name not in named]
        work = sum(not item.is_document for item in entries)
        start = len(self.hand_ins)
        for item in others:
            self._read_entry(item, is_alone=self._is_one_path and work == 1)
        self._ask_about_like_names([each for each in self.hand_ins[start:] if not each.id])

    def _read_entry(self, item: Item, is_alone: bool) -> None:
        try:
            data = b"" if item.is_folder else item.read()
            if item.is_folder or (is_archive(data) and not item.is_document):
                self._read_container(item, is_alone)
            elif is_mail(item.name, data):
                self.hand_ins += self._senders.hand_ins_in(item)
            elif self._of_journals:
                self._read_loose_journals(item, data)
            elif item.is_document:
                self.passed_over.append(item)
            else:
                self.hand_ins.append(_entry(item))
        except Unopenable:
            # Whoever uses the hand-in meets the error again, and reports it.
            if item.is_folder or item.is_packed or not (self._of_journals or item.is_document):
                self.hand_ins.append(_entry(item))
            else:
                self.passed_over.append(item)

    def _read_container(self, item: Item, is_alone: bool) -> None:
        children = item.children()
        pieces = _download_in(children, _DEEPEST_DOWNLOAD)
        if not is_alone and _may_be_chance(pieces, children):
            question = f"{pieces[0].platform} may have named its files, or its sender"
            self.hand_ins.append(replace(_entry(item), question=question))
        elif pieces:
            self._read_entries(self._entries(children))
        elif self._has_only_results(item, children):
            self.results_folders.append(item)
        else:
            self._read_plain_container(item, children, is_alone)

    def _has_only_results(self, item: Item, children: Sequence[Item]) -> bool:
        inside = os.path.join(os.path.realpath(item.source), "")
        has_ours = any(path.startswith(inside) for path in self._apart)
        return (has_ours or any(map(_is_results, children))) and not any(item.files())

    def _read_plain_container(self, item: Item, children: list[Item], is_alone: bool) -> None:
        for _ in range(_DEEPEST_DOWNLOAD):
            if (folder := _only_folder(children)) and folder.name.lower() not in _PROJECT_PARTS:
                children = folder.children()
        parts = [child for child in children if child.name[:1] != "." and not _is_results(child)]
        work = [part for part in parts if _may_be_work(part, self._of_journals)]
        if _may_be_several_people(work, is_alone, self._of_journals):
            question = f"{item.source} may be one person's, or a download of several people's"
            whole = _entry(item)
            self.hand_ins += [replace(_entry(p), question=question, whole=whole) for p in work]
        else:
            self.hand_ins.append(_entry(item))

    def _read_loose_journals(self, item: Item, data: bytes) -> None:
        """Both the file's name and its `player` header may say whose it is."""
        players: dict[str, str] = {}
        seeds = set()
        for found in journals_within(item.name, data, item.listing_allowance(), self._encoding):
            if isinstance(found.journal, Journal):
                player = found.journal.headers.get("player", "")
                players[player.casefold()] = player
                seeds.add(found.journal.headers.get("seed", "").casefold())
        if not seeds:
            self.passed_over.append(item)
            return
        hand_in = _entry(item)
        hand_in.name = _normal(os.path.splitext(item.name)[0])  # `ann.c.txt` is no code here.
        named = [player for key, player in players.items() if key not in ("", _SOLVER)]
        rest = " ".join(w for w in re.split(r"[-_. ]+", hand_in.name) if w.casefold() not in seeds)
        in_name = set(_words(rest)).difference(_WORDS_FOR_A_JOURNAL)
        if len(named) > 1:
            hand_in.question = "its journals name several players"
        elif named and in_name and in_name.isdisjoint(_words(named[0])):
            hand_in.question = f"its name says {quoted(item.stem)}, its header {quoted(named[0])}"
        elif named:
            hand_in.name = rest = _normal(named[0])
        elif not _may_name_somebody(rest):
            hand_in.question = "neither its name nor a `player` header says whose it is"
        self.hand_ins.append(hand_in)
        self._loose[hand_in] = rest

    def _ask_about_like_names(self, entries: Sequence[HandIn]) -> None:
        """`Ann Oak - 1.aces` and `Ann Oak - 2.aces` are neither merged nor ranked apart unasked."""
        by_person = defaultdict(list)
        for entry in (entry for entry in entries if not entry.question and not entry.platform):
            name = self._loose.get(entry, entry.name)
            by_person[_person_in(name) or name].append(entry)
        for person, alike in by_person.items():
            is_title = 2 < len(alike) == len(entries)
            if len({entry.name for entry in alike}) > 1 and not is_title:
                for entry in alike:
                    entry.question = f"several entries have {quoted(person)} in their names"

    def _give_loose_files_to_folders(self) -> None:
        """A header is typed in any letter case, whereas two folders are two people."""
        names: defaultdict[str, set[str]] = defaultdict(set)
        for hand_in in self.hand_ins:
            if hand_in not in self._loose and not hand_in.id:
                names[hand_in.name.casefold()].add(hand_in.name)
        for hand_in in self._loose:
            alike = names[hand_in.name.casefold()]
            if len(alike) == 1:
                (hand_in.name,) = alike
            elif alike and hand_in.name not in alike:
                hand_in.question = f"it may belong to {' or '.join(map(quoted, sorted(alike)))}"
            else:
                alike.add(hand_in.name)

    def _ask_about_shared_ids(self) -> None:
        platforms = defaultdict(set)
        for hand_in in self.hand_ins:
            if hand_in.platform:
                platforms[hand_in.id].add(hand_in.platform)
        for hand_in in self.hand_ins:
            if hand_in.id and len(platforms[hand_in.id]) > 1:
                both = " and ".join(sorted(platforms[hand_in.id]))
                hand_in.question = f"{both} both have somebody with the ID {quoted(hand_in.id)}"


def _entry(item: Item) -> HandIn:
    return HandIn(_normal(item.stem), "", item.source, [item])


def _normal(name: str) -> str:
    """macOS keeps an accent apart from its letter, and other systems join them."""
    return unicodedata.normalize("NFC", name.strip()[:LONGEST_NAME])


def _words(text: str) -> list[str]:
    return _WORD.findall(account_name(text)) if _WORD.search(text) else []


def _only_folder(items: Sequence[Item]) -> Item | None:
    work = [item for item in items if not item.is_document]
    return work[0] if len(work) == 1 and work[0].is_folder else None


def _is_results(item: Item) -> bool:
    if not item.is_folder:
        return False
    with suppress(Unopenable):
        names = {child.name for child in item.children()}
        if item.name.endswith(PRIVATE_SUFFIX):
            return ENTRANTS in names or any(name.startswith("standings-") for name in names)
        return MANIFEST in names and bool(names & {STANDINGS, JOURNALS})
    return False


def _download_in(items: Sequence[Item], depth: int) -> list[HandIn]:
    """The pieces of the first download among the items, or in the folders and archives below."""
    pieces = list(filter(None, recognise(items).values()))
    for item in items if depth else ():
        if not pieces and (item.is_folder or item.is_packed):
            with suppress(Unopenable):
                pieces = _download_in(item.children(), depth - 1)
    return pieces


def _may_be_chance(pieces: Sequence[HandIn], children: Sequence[Item]) -> bool:
    """`try_1_104_won.aces` looks like Canvas's, and one's own files may have a downloaded one."""
    if len({piece.name or piece.id for piece in pieces}) != 1:
        return any(piece.question for piece in pieces)
    work = (child for child in children if not child.is_document and child.name[:1] != ".")
    has_others = not all(_download_in([child], _DEEPEST_DOWNLOAD) for child in work)
    return has_others or pieces[0].platform not in DISTINCTIVE


def _may_name_somebody(name: str) -> bool:
    return bool(set(_words(name)).difference(_WORDS_FOR_A_JOURNAL) or _LONG_NUMBER.search(name))


def _person_in(name: str) -> str | None:
    """The part that is written as a person would be: an address, a full name or a number."""
    if address := ADDRESS.search(name):
        return address[0]
    for words in _TWO_WORDS.findall(name):
        capitalised = list(takewhile(lambda word: word[0].isupper(), _WORD.findall(words)))
        if len(capitalised) > 1:
            return " ".join(capitalised)
    number = _LONG_NUMBER.search(_YEAR.sub("", name))
    return number[0] if number else None


def _may_be_work(item: Item, of_journals: bool) -> bool:
    return not item.is_document or (of_journals and item.name.lower().endswith(".txt"))


def _unnumbered(part: Item) -> str:
    """The same for `attempt1` and `attempt2`, and for `ann-seed-1001` and `ann-seed-1002`."""
    return _NUMBERING.sub("", _normal(part.stem))


def _may_be_several_people(parts: Sequence[Item], is_alone: bool, of_journals: bool) -> bool:
    """Whether they may be the download of a platform that has no layout here. This only asks."""
    if any(part.stem.lower() in _PROJECT_PARTS for part in parts):
        return False
    parts = [part for part in parts if not (part.is_folder and part.name.lower() in _SIDE_FOLDERS)]
    if is_alone:  # A class of one is far less likely than a download.
        named = (part for part in parts if part.is_container or _may_name_somebody(part.stem))
        if len(set(map(_unnumbered, named))) > 1:
            return True
    # A program often has folders beside its files, whereas journals need none.
    if of_journals or all(part.is_container for part in parts):
        names = {_unnumbered(part) for part in parts if part.is_container and not part.is_mail}
        if sum(part.is_mail for part in parts) + sum(map(_may_name_somebody, names)) > 1:
            return True
    people = [person for part in parts if (person := _person_in(_unnumbered(part)))]
    # Files that differ only in a number are named for their seeds or dates.
    kinds = {part.name if part.is_container else tuple(_words(part.stem)) for part in parts}
    return len(set(people)) > 1 and 2 * len(people) > len(parts) and len(kinds) > 1
