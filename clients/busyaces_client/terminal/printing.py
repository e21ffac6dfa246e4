"""Prints plain lines, for a pipe or a screen reader. Cards are coloured only on a terminal."""

import re
import sys
from functools import cache
from typing import TYPE_CHECKING

from busyaces.text import printable

if TYPE_CHECKING:
    from rich.console import Console

_CARD_STYLES = {
    re.compile(r"\b[A2-9TJQK][DH]\b"): "bold red",
    re.compile(r"\b[A2-9TJQK][CS]\b"): "bold",
}


def say(*lines: str) -> None:
    """Print lines, with control characters as escapes."""
    text = "\n".join(map(printable, lines))
    if not sys.stdout.isatty():
        print(text, flush=True)
        return
    from rich.text import Text

    coloured = Text(text)
    for cards, style in _CARD_STYLES.items():
        coloured.highlight_regex(cards, style)
    _console().print(coloured)


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console(soft_wrap=True)
