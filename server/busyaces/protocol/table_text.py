"""The table, drawn in text that fits 80 columns after a `# `."""

import re
from itertools import groupby, zip_longest
from typing import NamedTuple

from busyaces.game.cards import DECK_SIZE, NAMES, suit_of
from busyaces.game.moves import COLUMNS
from busyaces.game.status import PLAYING, Status
from busyaces.game.typed_moves.choices import choices
from busyaces.game.view import View

_LABEL = 13
_ROOM = 78 - _LABEL
_ENDS: dict[str, str] = {
    Status.WON: "You won! Type new for another game.",
    Status.LOST: "Lost: no move can make progress. Type u to take one back, or new.",
    Status.RESIGNED: "The game was resigned.",
    Status.TIMEOUT: "The game's time ran out.",
}
_CARD = re.compile(r"\b([A2-9TJQK])([CDHS])\b")
_SYMBOLS = dict(zip("CDHS", "\u2663\u2666\u2665\u2660", strict=True))
# Only cards of one suit go together, so each suit has a colour. Spades have the terminal's own.
_COLOURS = {"C": "1;32", "D": "1;34", "H": "1;31", "S": "1"}


class CardLook(NamedTuple):
    colour: bool = False
    symbols: bool = False

    def apply(self, line: str) -> str:
        """Restyle the cards in a line of ours. None changes its width on the screen."""
        return _CARD.sub(self._card, line) if any(self) else line

    def _card(self, name: re.Match[str]) -> str:
        rank, suit = name.groups()
        text = rank + (_SYMBOLS[suit] if self.symbols else suit)
        return f"\x1b[{_COLOURS[suit]}m{text}\x1b[0m" if self.colour else text


def draw_table(view: View, n: int, status: str, score: int) -> list[str]:
    """The cards, and under them what their player can do."""
    return draw_cards(view, n, score) + (_moves(view) if status == PLAYING else [_ENDS[status]])


def draw_cards(view: View, n: int, score: int) -> list[str]:
    waste = [NAMES[card] for card in view.waste]
    waste[-1:] = [f"[{waste[-1]}]" if waste else "(empty)"]
    columns = [column or ("..",) for column in view.tableau()]
    return [
        "",
        f"{'Foundations':{_LABEL}}"
        + " ".join(NAMES[top] if top else ".." for top in view.foundations)
        + f"      Score {score}/{DECK_SIZE}   Moves {n}",
        f"{'Stock':{_LABEL}}{view.stock}",
        *_labelled("Waste", waste),
        "",
        "".join(f"{column:>5}" for column in COLUMNS),
        *("".join(f"{card:>5}" for card in row) for row in zip_longest(*columns, fillvalue="")),
        "",
    ]


def unseen_lines(view: View) -> list[str]:
    """The cards of the stock, with a line or two for each suit."""
    suits = [[NAMES[card] for card in cards] for _, cards in groupby(view.unseen(), suit_of)]
    lines = [
        line
        for i, names in enumerate(suits)
        for line in _labelled("" if i else "Not yet seen", names)
    ]
    return lines or ["The stock is empty."]


def hint_lines(move: str, reason: str) -> list[str]:
    return _labelled("Hint", f"{move} ({reason})".split())


def _moves(view: View) -> list[str]:
    listed = [f"{text} ({what})," for text, what in choices(view)]
    if view.stock:
        listed.append("d (draw),")
    listed[-1:] = [last.rstrip(",") for last in listed[-1:]]
    lines = _labelled("You can play", listed) if listed else []
    empty = [column for column in COLUMNS if not view.tops[column]]
    source = "w" if view.waste else next((column for column in COLUMNS if view.tops[column]), None)
    if empty and source:
        what = "any top card or run" if view.variant == "soft" else "any top card"
        where = f"the empty column {empty[0]}" if len(empty) == 1 else "an empty column"
        text = f"{'or ' if lines else ''}{what} to {where}, as in {source}-{empty[0]}"
        lines += _labelled("" if lines else "You can play", [text])
    return lines


def _labelled(label: str, words: list[str]) -> list[str]:
    rows = [""]
    for word in words:
        if rows[-1] and len(rows[-1]) + len(word) > _ROOM:
            rows.append("")
        rows[-1] += word + " "
    return [f"{'' if i else label:{_LABEL}}{row}".rstrip() for i, row in enumerate(rows)]
