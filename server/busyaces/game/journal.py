"""The `.aces` format: the server's record, a submitted solution and the archive."""

import re
import sys
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from busyaces.game.errors import JournalError, Refusal, require_type
from busyaces.game.moves import MOVES, parse_move
from busyaces.game.pasting import unnumbered, unquoted
from busyaces.game.rules import Game
from busyaces.text import decode, printable, quoted, tidy

VERSION = "1"
MAX_FILE_BYTES = 256 * 2**20
MAX_HEADERS = 100
MAX_HEADER_CHARACTERS = 2**20

# In the order written. A comment may follow any of these. Other headers are free text, in which
# `#` is a character like any other.
KNOWN_HEADERS = dict.fromkeys(
    ("seed", "variant", "player", "game", "tournament", "attempt", "deal", "sequence")
) | dict.fromkeys(("finished", "status", "score", "n"))
_NAME = re.compile(r"[^\W\d][\w .-]{0,63}")
# What joining files leaves when the first has no last line end.
_JOINED = re.compile(r"(.*\S)\s*(busyaces\s*:\s*[0-9]+\s*)", re.IGNORECASE)
_LISTED = re.compile(r"\s*+(?:[-*\u2022]|[0-9]++[^-])")
_MOVES_A_LINE = 16
_BLOCK_CHARACTERS = 2**16


@dataclass(slots=True)
class Journal:
    """Headers (names in lower case) and moves, as written. `verify_journal` judges them."""

    headers: dict[str, str] = field(default_factory=dict)
    moves: list[str] = field(default_factory=list)
    # Where things stood in the file, for messages.
    _header_lines: dict[str, int] = field(default_factory=dict, repr=False, compare=False)
    _move_lines: list[tuple[int, int]] = field(default_factory=list, repr=False, compare=False)

    @classmethod
    def of(cls, game: Game, /, **headers: str | int | None) -> "Journal":
        """A game's journal so far, with any further headers that are not None."""
        if game.seed is None:
            raise JournalError("a sampled game has no seed, and so no journal")
        given = {"seed": game.seed, "variant": game.variant, "status": game.status} | headers
        given |= {"score": game.score, "n": game.n}
        return cls(
            {name: str(value) for name, value in given.items() if value is not None},
            [move.text for move in game.history],
        )

    def line_of(self, place: str | int) -> int | None:
        """The line of the file that held a header, or the move of that number."""
        if isinstance(place, str):
            return self._header_lines.get(place)
        index = bisect_left(self._move_lines, (place, 0))
        return self._move_lines[index][1] if index < len(self._move_lines) else None


def write_journal(journal: Journal) -> str:
    """The journal as text. Journals that say the same are written the same."""
    require_type(journal, Journal, "write_journal needs a journal such as Journal.of(game)")
    headers = journal.headers
    moves = [move if move in MOVES else _respelled(move) for move in journal.moves]
    names = [name for name in KNOWN_HEADERS if name in headers]
    names += [name for name in headers if name not in KNOWN_HEADERS and name != "busyaces"]
    lines = [f"busyaces: {VERSION}"]
    lines += [printable(f"{name}: {headers[name]}").rstrip() for name in names]
    lines.append("")
    lines += [" ".join(moves[i : i + _MOVES_A_LINE]) for i in range(0, len(moves), _MOVES_A_LINE)]
    return "\n".join(lines) + "\n"


def _respelled(move: str) -> str:
    try:
        return parse_move(move).text
    except Refusal:
        return printable(move)


def read_journals(saved: str | bytes) -> list[Journal]:
    """Every journal in a file's contents. Raises `JournalError` at the first that is unreadable."""
    require_type(saved, str | bytes, "read_journals needs contents such as path.read_bytes()")
    journals = []
    for journal in scan_journals(saved):
        if isinstance(journal, JournalError):
            raise journal
        journals.append(journal)
    return journals


def scan_journals(
    saved: str | bytes,
    *,
    most_moves: int = sys.maxsize,
    first_line: int = 1,
    encoding: str | None = None,
) -> Iterator[Journal | JournalError]:
    """As `read_journals`, but an unreadable journal is reported in its place and passed over.

    Moves past a journal's first `most_moves` are dropped. Lines count from `first_line`.
    """
    if len(saved) > MAX_FILE_BYTES:
        yield JournalError(f"the file is larger than {MAX_FILE_BYTES >> 20} MiB: split it")
        return
    text = decode(saved, encoding) if isinstance(saved, bytes) else tidy(saved)
    del saved
    journal = Journal()
    fault: JournalError | None = None
    for number, line in _lines(text, first_line):
        if not line:
            continue
        bare = line.partition("#")[0] if "#" in line else line
        if ":" in bare:  # `Move 1: d` is a header, since it begins as a name does.
            may_be_numbered = not _NAME.match(bare.lstrip())
        else:
            may_be_numbered = "." in bare or ")" in bare or bool(_LISTED.match(bare))
        if may_be_numbered:
            moves_alone = unnumbered(bare, len(journal.moves) + 1)
            bare = bare if ":" in moves_alone else moves_alone
        if ":" not in bare:
            room = most_moves - len(journal.moves)
            if room and (moves := bare.replace(",", " ").split(None, room)[:room]):
                journal.moves += moves
                journal._move_lines.append((len(journal.moves), number))
            continue
        name, _, value = bare.partition(":")
        name = name.strip().lower()
        if name == "busyaces":
            if fault or journal._header_lines or journal.moves:
                yield fault or journal
            journal, fault = Journal(), _version_fault(value.strip(), number)
            journal._header_lines[name] = number
        elif not fault and not (fault := _header_fault(journal, name, len(line), number)):
            value = (value if name in KNOWN_HEADERS else line.partition(":")[2]).strip()
            journal.headers[name] = value.lower() if name in ("status", "variant") else value
            journal._header_lines[name] = number
    if fault or journal._header_lines or journal.moves:
        yield fault or journal


def _lines(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    written = chain.from_iterable(block.split("\n") for block in _blocks(text))
    lines = enumerate(map(unquoted, written) if ">" in text else written, first_line)
    if text.count("busyaces:") <= text.count("\nbusyaces:") + text.startswith("busyaces:"):
        return lines
    return ((number, part) for number, line in lines for part in _unjoined(line))


def _blocks(text: str) -> Iterator[str]:
    """The text cut at some of its line ends, since a list of all its lines may take gigabytes."""
    start = 0
    while (end := text.find("\n", start + _BLOCK_CHARACTERS)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _unjoined(line: str) -> tuple[str, ...]:
    if len(line) < 100_000 and (parts := _JOINED.fullmatch(line)):
        before, start = parts.groups()
        # With a space before it, it may be a comment or a header that quotes the line.
        if line.startswith(before + start) or not ("#" in before or ":" in before):
            return (line,) if before.strip() == "#" else (before, start)
    return (line,)


def _version_fault(version: str, line: int) -> JournalError | None:
    if version == VERSION:
        return None
    return JournalError(
        f"the journal has version {quoted(version)}, and this program reads version {VERSION}", line
    )


def _header_fault(journal: Journal, name: str, size: int, line: int) -> JournalError | None:
    if name not in KNOWN_HEADERS and not _NAME.fullmatch(name):
        fault = f"{quoted(name)} is not a header's name: a comment starts with #"
    elif journal.moves:
        fault = (
            f"the header {quoted(name)} comes after the moves, which began on line "
            f"{journal.line_of(1)}: headers go first, and a new journal starts with 'busyaces: 1'"
        )
    elif name in journal.headers:
        fault = f"the header {quoted(name)} is repeated: it is on line {journal.line_of(name)} too"
    elif len(journal.headers) >= MAX_HEADERS:
        fault = f"a journal has {MAX_HEADERS} headers at most"
    elif size > MAX_HEADER_CHARACTERS:
        fault = f"a header's line has {MAX_HEADER_CHARACTERS:,} characters at most"
    else:
        return None
    return JournalError(fault, line)
