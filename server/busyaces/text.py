"""Text to and from people: decoding what editors save, and making text safe to show."""

import re
import sys
from collections.abc import Sequence
from enum import StrEnum

SHEET_ENCODING = "utf-8-sig"  # Without the byte order mark, Excel garbles accents.

# What acts on a terminal or a sheet: controls, line ends, and changes of the text's direction.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Word(StrEnum):
    """One of a fixed set of words. It compares, prints and serialises as the plain string."""

    def __repr__(self) -> str:
        return repr(self.value)


def is_unicode(encoding: str) -> bool:
    return encoding == "ascii" or encoding.startswith("utf-")


def encoding_of(data: bytes, named: str | None = None) -> str:
    """The bytes' codec. `named` is for all that is not Unicode, so one name serves many files."""
    import chardet

    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,  # The only accent may be in the last line.
        prefer_superset=False,
        compat_names=False,
    )
    guess = found["encoding"]  # It names none for bytes with many control characters.
    return guess if guess and is_unicode(guess) else named or guess or "utf-8"


def decode(data: bytes, encoding: str | None = None) -> str:
    """A saved file's text, with LF line ends and no byte order marks."""
    return tidy(data.decode(encoding_of(data, encoding), "replace"))


def tidy(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Joined files have a mark in the middle too. DOS tools end a file with Ctrl-Z.
    return text.replace("\ufeff", "").rstrip("\x1a")


def printable(text: str) -> str:
    """The text with every character that cannot be seen written as an escape."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def inert(text: str) -> str:
    """As `printable`, but what belongs to a spelling stays, such as a joiner in a name."""
    return text if text.isprintable() else _ACTIVE.sub(lambda found: printable(found[0]), text)


def quoted(text: str, most: int = 40) -> str:
    """Somebody's input, cut short and made safe, for use inside a message."""
    return f"'{printable(text[:most])}{'...' if len(text) > most else ''}'"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Sequence[str], most: int = 5) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def needs_extra(what: str, extra: str) -> str:
    """The message for a feature whose optional packages are not installed."""
    return f'{what} needs an extra: run {sys.executable} -m pip install "busyaces[{extra}]"'


def describe_os_error(error: OSError) -> str:
    cause = error.strerror or str(error) or type(error).__name__
    return f"{error.filename}: {cause}" if error.filename else cause


def is_number(text: str) -> bool:
    """Stricter than `int`, which also takes `1_0`, `+1` and the digits of other scripts."""
    return text.isascii() and text.isdigit() and len(text) <= 20


def cell(value: object) -> str:
    """A CSV field that no spreadsheet runs as a formula."""
    text = "" if value is None else inert(str(value))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
