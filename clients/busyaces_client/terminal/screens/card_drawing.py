"""Draws single cards, at any of three sizes."""

from dataclasses import dataclass

from busyaces.game.cards import rank_of
from busyaces_client.terminal.screens.canvas import Canvas
from busyaces_client.terminal.screens.theme import CardState, Part, Theme

# Each rank up to ten has five rows of pips. Each digit is an index into _PIP_ROWS.
_PIPS = ("00100", "10001", "10101", "20002", "20102", "20202", "21202", "21212", "22122", "22222")
_PIP_ROWS = ("     ", "  *  ", "*   *")
_COURT_SYMBOLS = {11: "♞", 12: "♛", 13: "♚"}


@dataclass(frozen=True)
class CardPainter:
    """Paints cards of `width` by `height` cells. `x` and `y` are always the top left corner."""

    canvas: Canvas
    theme: Theme
    width: int
    height: int

    def face(self, x: int, y: int, card: int, state: CardState, rows: int = 0) -> None:
        """Paint a face-up card. With `rows`, paint only that many of its top rows."""
        for row, line in enumerate(self._lines(card)[: rows or None]):
            self.canvas.put(x, y + row, line, self.theme.card_face(card, state))

    def covered(self, x: int, y: int, card: int, state: CardState, rows: int) -> None:
        """Paint the part of a card that shows above the card lying on it."""
        self.face(x, y, card, state, 1)
        used = len(self._lines(card)[0].rstrip()) if rows == 1 else 0
        self.canvas.put(
            x + used, y + rows - 1, "▁" * (self.width - used), self.theme.card_edge(state)
        )

    def back(self, x: int, y: int, count: int) -> None:
        """Paint the stock, with the number of cards in it."""
        self._frame(x, y, Part.BACK, "░" if self.height > 3 else " ")
        label = f" {count} " if self.width > 5 else str(count)
        self.canvas.put(*self._centre(x, y, label), label, self.theme.part(Part.COUNT))

    def slot(self, x: int, y: int, label: str, part: Part) -> None:
        """Paint the outline of an empty place."""
        self._frame(x, y, part, " ")
        self.canvas.put(*self._centre(x, y, label), label, self.theme.part(part))

    def _centre(self, x: int, y: int, label: str) -> tuple[int, int]:
        return x + (self.width - len(label)) // 2, y + self.height // 2

    def _frame(self, x: int, y: int, part: Part, filling: str) -> None:
        inner = self.width - 2
        sides = [f"│{filling * inner}│"] * (self.height - 2)
        for row, line in enumerate([f"╭{'─' * inner}╮", *sides, f"╰{'─' * inner}╯"]):
            self.canvas.put(x, y + row, line, self.theme.part(part))

    def _lines(self, card: int) -> list[str]:
        name, suit, rank = self.theme.name(card), self.theme.suit(card), rank_of(card)
        figure = _COURT_SYMBOLS.get(rank)
        if self.height < 7:
            blank = [""] * (self.height // 2 - 1)
            middle = [*blank, suit, *blank]
        elif figure:
            middle = ["┌───┐", f"│{suit}  │", f"│ {figure} │", f"│  {suit}│", "└───┘"]
        else:
            middle = [_PIP_ROWS[int(row)].replace("*", suit) for row in _PIPS[rank - 1]]
        margin = " " if self.width > 5 else ""
        return [
            (margin + name).ljust(self.width),
            *(line.center(self.width) for line in middle),
            (name + margin).rjust(self.width),
        ]
