"""Colours and suit symbols. No state is shown by colour alone."""

import re
from dataclasses import dataclass
from functools import cache

from rich.style import Style

from busyaces.game.cards import CARDS, RANKS, rank_of, suit_of

# Chosen to stay apart when a terminal rounds them to 256 colours, or 16.
FELT = "#0b5228"
DARK = "#12201a"
GOLD = "#ffd75f"
CHALK = "#eef3ea"

_PAPERS = {
    "top": "#ffffff",
    "covered": "#e4e4e4",
    "moved": "#ffffd7",
    "picked": GOLD,
    "lit": "#afffaf",
    "cursor": "#afd7ff",
}
# By suit, C D H S: two colours, then four.
_ON_PAPER = (
    ("#121212", "#d70000", "#d70000", "#121212"),
    ("#007a1f", "#004fd7", "#d70000", "#121212"),
)
_ON_FELT = ((CHALK, "#ff9f9f", "#ff9f9f", CHALK), ("#87ff87", "#87d7ff", "#ff9f9f", CHALK))
# Each part of the table in colour, and with NO_COLOR.
_PARTS = {
    "felt": (f"{CHALK} on {FELT}", "none"),
    "strong": (f"bold {CHALK} on {FELT}", "bold"),
    "faint": (f"#93c4a2 on {FELT}", "none"),
    "slot": (f"#5fa87a on {FELT}", "dim"),
    "lit": (f"bold #afffaf on {FELT}", "bold"),
    "picked": (f"bold {GOLD} on {FELT}", "bold"),
    "cursor": (f"bold #afd7ff on {FELT}", "bold"),
    "back": ("#7fa8ef on #1f3f9f", "none"),
    "count": ("bold #ffffff on #1f3f9f", "bold"),
    "bar": (f"#b9cbbd on {DARK}", "none"),
    "figure": (f"bold {CHALK} on {DARK}", "bold"),
    "key": (f"bold {GOLD} on {DARK}", "bold reverse"),
    "alarm": ("bold #ffffff on #af1f1f", "bold reverse"),
}
_CARD = re.compile(r"(?<![\w/.'-])[A2-9TJQK][CDHS](?![\w/'-])")


@dataclass(frozen=True)
class Look:
    four_colours: bool = False
    colourless: bool = False

    def part(self, name: str) -> Style:
        return Style.parse(_PARTS[name][self.colourless])

    def paper(self, card: int, state: str) -> Style:
        if self.colourless:
            return Style.parse("bold" if state == "picked" else "reverse")
        return _style(_ON_PAPER[self.four_colours][suit_of(card)], _PAPERS[state], True)

    def edge(self, state: str) -> Style:
        return self.paper(0, state) if self.colourless else _style("#a8a8a8", _PAPERS[state], False)

    def on_felt(self, card: int) -> Style:
        if self.colourless:
            return self.part("felt")
        return _style(_ON_FELT[self.four_colours][suit_of(card)], FELT, False)

    def suit(self, card: int) -> str:
        return ("♣♢♡♠" if self.colourless else "♣♦♥♠")[suit_of(card)]

    def name(self, card: int) -> str:
        return rank_name(card) + self.suit(card)

    def with_suits(self, text: str) -> str:
        return _CARD.sub(lambda found: self.name(CARDS[found[0]]), text)


def rank_name(card: int) -> str:
    return RANKS[rank_of(card) - 1].replace("T", "10")


@cache
def _style(ink: str, paper: str, bold: bool) -> Style:
    return Style(color=ink, bgcolor=paper, bold=bold)
