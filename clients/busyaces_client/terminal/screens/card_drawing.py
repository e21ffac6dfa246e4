"""Drawing one card, at any of three sizes."""

from dataclasses import dataclass

from busyaces.game.cards import rank_of
from busyaces_client.terminal.screens.canvas import Canvas
from busyaces_client.terminal.screens.theme import Look

# Five rows of pips for each rank up to ten: 1 is the middle, 2 both sides, 3 all three.
_PIPS = ("00100", "10001", "10101", "20002", "20102", "20202", "21202", "21212", "22122", "22222")
_PIP_ROWS = ("     ", "  *  ", "*   *")
_FIGURES = {11: "♞", 12: "♛", 13: "♚"}


@dataclass(frozen=True)
class Deck:
    canvas: Canvas
    look: Look
    width: int
    height: int

    def face(self, x: int, y: int, card: int, state: str, rows: int = 0) -> None:
        """The card's first `rows`, or all."""
        for row, line in enumerate(self._lines(card)[: rows or None]):
            self.canvas.put(x, y + row, line, self.look.paper(card, state))

    def covered(self, x: int, y: int, card: int, state: str, rows: int) -> None:
        """The card's corner, down to the edge of the card that lies on it."""
        self.face(x, y, card, state, 1)
        used = len(self._lines(card)[0].rstrip()) if rows == 1 else 0
        self.canvas.put(x + used, y + rows - 1, "▁" * (self.width - used), self.look.edge(state))

    def back(self, x: int, y: int, count: int) -> None:
        self._frame(x, y, "back", "░" if self.height > 3 else " ")
        label = f" {count} " if self.width > 5 else str(count)
        self.canvas.put(*self._centre(x, y, label), label, self.look.part("count"))

    def slot(self, x: int, y: int, label: str, part: str) -> None:
        self._frame(x, y, part, " ")
        self.canvas.put(*self._centre(x, y, label), label, self.look.part(part))

    def _centre(self, x: int, y: int, label: str) -> tuple[int, int]:
        return x + (self.width - len(label)) // 2, y + self.height // 2

    def _frame(self, x: int, y: int, part: str, filling: str) -> None:
        inner = self.width - 2
        sides = [f"│{filling * inner}│"] * (self.height - 2)
        for row, line in enumerate([f"╭{'─' * inner}╮", *sides, f"╰{'─' * inner}╯"]):
            self.canvas.put(x, y + row, line, self.look.part(part))

    def _lines(self, card: int) -> list[str]:
        name, suit, rank = self.look.name(card), self.look.suit(card), rank_of(card)
        figure = _FIGURES.get(rank)
        if self.height < 7:
            blank = [""] * (self.height // 2 - 1)
            middle = [*blank, suit, *blank]
        elif figure:
            middle = ["┌───┐", f"│{suit}  │", f"│ {figure} │", f"│  {suit}│", "└───┘"]
        else:
            middle = [_PIP_ROWS[int(row)].replace("*", suit) for row in _PIPS[rank - 1]]
        margin = " " * (self.width > 5)
        return [
            (margin + name).ljust(self.width),
            *(line.center(self.width) for line in middle),
            (name + margin).rjust(self.width),
        ]
