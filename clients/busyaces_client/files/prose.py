"""Finding journals in what people write around them: the text of an e-mail or a web page."""

import html
import io
import re
from collections.abc import Iterator

from busyaces.game.errors import JournalError, Refusal
from busyaces.game.journal import KNOWN_HEADERS, Journal, scan_journals
from busyaces.game.moves import MAX_MOVES, parse_move
from busyaces.game.pasting import unnumbered, unquoted

MAX_PROSE_CHARACTERS = 2**22

# html.parser takes quadratic time over tags that are never closed.
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(head|script|style)\b.*?(?:</\1\s*>|\Z)", re.I | re.S)
_TAG = re.compile(r"</?([a-z!][a-z0-9]*+)[^<>]*+>", re.IGNORECASE)
_QUOTATION = re.compile(r"<(/?)blockquote\b[^<>]*+>", re.IGNORECASE)
_WRAPPED_HEADER = re.compile(rf"\b((?:busyaces|{'|'.join(KNOWN_HEADERS)}):)\s+", re.IGNORECASE)
_LINE_TAGS = {"br", "div", "p", "pre", "li", "tr", "hr", "h1", "h2", "h3", "h4"}
_MISTYPED_MOVE = re.compile(r"[-\dwfx]{1,8}", re.IGNORECASE)
_WORDS_EXAMINED = 20


def text_of_html(page: str) -> str:
    """The lines of a quotation begin with `>`, as in a plain e-mail."""
    lines = []
    depth = 0
    for number, piece in enumerate(_QUOTATION.split(_HIDDEN.sub("", page))):
        if number % 2:
            depth = max(0, depth - 1) if piece else depth + 1
        else:
            lines += [f"> {line}" if depth else line for line in _untagged(piece).split("\n")]
    return "\n".join(lines)


def _untagged(page: str) -> str:
    # Line ends in the source stay, since they may be those of preformatted text.
    def in_place_of(tag: re.Match[str]) -> str:
        name = tag[1].lower()
        return "\n" if name in _LINE_TAGS else " " if name in ("td", "th") else ""

    page = _WRAPPED_HEADER.sub(r"\1 ", page)
    # Python refuses to read a character's number if it has thousands of digits.
    return html.unescape(re.sub(r"&#[0-9]{9,}", "\ufffd", _TAG.sub(in_place_of, page)))


def is_moves(line: str) -> bool:
    """Whether most of a line's words are moves. The rest may be slips, which a replay will name."""
    if line.isspace():
        return False
    bare = unnumbered(unquoted(line[:1000]).partition("#")[0])
    words = bare.replace(",", " ").split()[:_WORDS_EXAMINED]
    if len(words) == 2 and words[0].isdigit():
        del words[0]
    return 2 * sum(map(_is_move, words)) > len(words)


def _is_move(word: str) -> bool:
    try:
        parse_move(word)
    except Refusal:
        return False
    return True


def journals_in_prose(text: str) -> Iterator[Journal | JournalError]:
    """Each journal runs from its first header to its last line of moves.

    Prose in between stays in, as an error: leaving it out could drop a move unnoticed.
    """
    if len(text) > MAX_PROSE_CHARACTERS:
        yield JournalError(
            f"its text is over {MAX_PROSE_CHARACTERS >> 20} MiB: attach the journals"
        )
        return
    for first_line, lines in _passages(text):
        yield from scan_journals("".join(lines), most_moves=MAX_MOVES + 1, first_line=first_line)


def _passages(text: str) -> Iterator[tuple[int, list[str]]]:
    lines: list[str] = []
    headers: set[str] = set()
    first_line = end = 0  # The lines before `end` are the journal.
    is_signed = False  # Below a signature, a room's number such as 1-2 is no move.
    for number, line in enumerate(map(unquoted, io.StringIO(text)), 1):
        name, colon, value = line.partition(":")
        name = name.strip().lower() if colon else ""
        is_header = name == "busyaces" or name in KNOWN_HEADERS
        is_signature = line.strip() == "--"
        if is_signature or (is_header and (end or name in headers or name == "busyaces")):
            if end:
                yield first_line, lines[:end]
            lines, end = [], 0
            headers.clear()
            is_signed = is_signed or is_signature
        if ("move" in name or "solution" in name) and is_moves(value):
            line = value
        has_moves = is_moves(line) or (0 < end == len(lines) and _is_mistyped(line))
        if is_header:
            headers.add(name)
        if lines or is_header or (has_moves and not is_signed):
            first_line = first_line if lines else number
            lines.append(line)
            end = len(lines) if has_moves else end
    if end:
        yield first_line, lines[:end]


def _is_mistyped(line: str) -> bool:
    words = unnumbered(line[:1000]).replace(",", " ").split()
    return any(map(_is_move, words)) or bool(words and all(map(_MISTYPED_MOVE.fullmatch, words)))
