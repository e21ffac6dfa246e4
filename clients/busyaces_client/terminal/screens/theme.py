"""Colours and suit symbols. Nothing that a player must know is shown by colour alone."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from rich.style import Style

from busyaces.game.cards import CARDS, RANKS, rank_of, suit_of

# These colours stay distinct when a terminal rounds them to a palette of 256 or 16.
FELT = "#0b5228"
DARK = "#12201a"
GOLD = "#ffd75f"
CHALK = "#eef3ea"


class CardState(Enum):
    """How a face-up card is shown."""

    TOP = auto()
    COVERED = auto()
    MOVED = auto()  # The latest move put it here.
    PICKED = auto()
    LIT = auto()  # The picked cards can go on it.
    CURSOR = auto()


class Part(Enum):
    """A part of the screen that has its own style, other than a card's face."""

    FELT = auto()  # The background, and plain text on it.
    STRONG = auto()
    FAINT = auto()
    SLOT = auto()  # The outline of an empty place.
    LIT = auto()
    PICKED = auto()
    CURSOR = auto()
    BACK = auto()  # The back of the stock's top card.
    COUNT = auto()  # The number of cards in the stock.
    BAR = auto()  # The top and bottom lines.
    FIGURE = auto()  # The score, the move count or the clock.
    KEY = auto()
    ALARM = auto()


_CARD_BACKGROUNDS = {
    CardState.TOP: "#ffffff",
    CardState.COVERED: "#e4e4e4",
    CardState.MOVED: "#ffffd7",
    CardState.PICKED: GOLD,
    CardState.LIT: "#afffaf",
    CardState.CURSOR: "#afd7ff",
}
# The colours of clubs, diamonds, hearts and spades, in the two-colour and four-colour themes.
_SUITS_ON_CARDS = (
    ("#121212", "#d70000", "#d70000", "#121212"),
    ("#007a1f", "#004fd7", "#d70000", "#121212"),
)
_SUITS_ON_FELT = ((CHALK, "#ff9f9f", "#ff9f9f", CHALK), ("#87ff87", "#87d7ff", "#ff9f9f", CHALK))
# Each part has one style in colour, and one for when NO_COLOR is set.
_PART_STYLES = {
    Part.FELT: (f"{CHALK} on {FELT}", "none"),
    Part.STRONG: (f"bold {CHALK} on {FELT}", "bold"),
    Part.FAINT: (f"#93c4a2 on {FELT}", "none"),
    Part.SLOT: (f"#5fa87a on {FELT}", "dim"),
    Part.LIT: (f"bold #afffaf on {FELT}", "bold"),
    Part.PICKED: (f"bold {GOLD} on {FELT}", "bold"),
    Part.CURSOR: (f"bold #afd7ff on {FELT}", "bold"),
    Part.BACK: ("#7fa8ef on #1f3f9f", "none"),
    Part.COUNT: ("bold #ffffff on #1f3f9f", "bold"),
    Part.BAR: (f"#b9cbbd on {DARK}", "none"),
    Part.FIGURE: (f"bold {CHALK} on {DARK}", "bold"),
    Part.KEY: (f"bold {GOLD} on {DARK}", "bold reverse"),
    Part.ALARM: ("bold #ffffff on #af1f1f", "bold reverse"),
}
_CARD_NAME = re.compile(r"(?<![\w/.'-])[A2-9TJQK][CDHS](?![\w/'-])")


@dataclass(frozen=True)
class Theme:
    """The styles for two or four suit colours, or for no colour at all."""

    four_colours: bool = False
    colourless: bool = False

    def part(self, part: Part) -> Style:
        return Style.parse(_PART_STYLES[part][self.colourless])

    def card_face(self, card: int, state: CardState) -> Style:
        if self.colourless:
            return Style.parse("bold" if state == CardState.PICKED else "reverse")
        return _style(
            _SUITS_ON_CARDS[self.four_colours][suit_of(card)], _CARD_BACKGROUNDS[state], True
        )

    def card_edge(self, state: CardState) -> Style:
        """The style of the line between a covered card and the card on it."""
        return (
            self.card_face(0, state)
            if self.colourless
            else _style("#a8a8a8", _CARD_BACKGROUNDS[state], False)
        )

    def on_felt(self, card: int) -> Style:
        """The style of a card's name when it is written straight on the background."""
        if self.colourless:
            return self.part(Part.FELT)
        return _style(_SUITS_ON_FELT[self.four_colours][suit_of(card)], FELT, False)

    def suit(self, card: int) -> str:
        return ("♣♢♡♠" if self.colourless else "♣♦♥♠")[suit_of(card)]

    def name(self, card: int) -> str:
        return rank_name(card) + self.suit(card)

    def with_suits(self, text: str) -> str:
        """Rewrite the card names in a text with suit symbols, so that `TH` becomes `10♥`."""
        return _CARD_NAME.sub(lambda found: self.name(CARDS[found[0]]), text)


def rank_name(card: int) -> str:
    return RANKS[rank_of(card) - 1].replace("T", "10")


@cache
def _style(colour: str, background: str, bold: bool) -> Style:
    return Style(color=colour, bgcolor=background, bold=bold)
