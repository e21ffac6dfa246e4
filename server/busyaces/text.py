"""Text to and from people: decoding what editors save, and making text safe to show."""

import codecs
import io
from collections.abc import Iterator
from enum import StrEnum

SHEET_ENCODING = "utf-8-sig"  # Without the byte order mark, Excel garbles accents.

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # Before UTF-16, whose mark it begins with.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Word(StrEnum):
    """One of a fixed set of words. It compares, prints and serialises as the plain string."""

    def __repr__(self) -> str:
        return repr(self.value)


def decode(data: bytes) -> str:
    """A saved file's text, with LF line ends and no byte order marks."""
    return tidy(_characters(data))


def decode_lines(file: io.BufferedReader, longest: int) -> Iterator[str]:
    """As `decode`, a line at a time. A line of over `longest` characters comes in pieces."""
    wide = _wide_encoding(file.peek(200))
    text = io.TextIOWrapper(file, wide or "utf-8", "replace" if wide else "surrogateescape")
    with text:
        while line := text.readline(longest):
            if not wide and not line.isascii():
                line = _line(line.encode(errors="surrogateescape"))
            yield tidy(line)


def tidy(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Joined files have a mark in the middle too. DOS tools end a file with Ctrl-Z.
    return text.replace("\ufeff", "").rstrip("\x1a")


def _wide_encoding(data: bytes) -> str | None:
    """The kind of UTF-16 or UTF-32 in which a file begins, if it does."""
    for mark, encoding in _BOMS:
        if data.startswith(mark):
            return encoding
    if 0 in data[:200]:
        even, odd = data[0:200:2].count(0), data[1:200:2].count(0)
        if max(even, odd) > len(data[:200]) // 4:
            return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _characters(data: bytes) -> str:
    if encoding := _wide_encoding(data):
        return data.decode(encoding, "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        # A list of all the lines might take gigabytes, so they are decoded a block at a time.
        file = io.BytesIO(data)
        return "".join(map(_block, iter(lambda: file.read(2**16) + file.readline(), b"")))


def _block(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return "".join(map(_line, data.splitlines(keepends=True)))


def _line(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")


def printable(text: str) -> str:
    """The text with every character that a terminal would act on written as an escape."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(text: str, most: int = 40) -> str:
    """Somebody's input, cut short and made safe, for use inside a message."""
    return f"'{printable(text[:most])}{'...' if len(text) > most else ''}'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def needs_extra(what: str, extra: str) -> str:
    """The message for a feature whose optional packages are not installed."""
    return f'{what} needs an extra: in the busyaces checkout, run pip install ".[{extra}]"'


def describe_os_error(error: OSError) -> str:
    cause = error.strerror or str(error) or type(error).__name__
    return f"{error.filename}: {cause}" if error.filename else cause


def is_number(text: str) -> bool:
    """Stricter than `int`, which also takes `1_0`, `+1` and the digits of other scripts."""
    return text.isascii() and text.isdigit() and len(text) <= 20


def cell(value: object) -> str:
    """A CSV field that no spreadsheet runs as a formula."""
    text = "" if value is None else printable(str(value))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
