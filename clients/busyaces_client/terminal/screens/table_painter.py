"""Paints the table, with the largest cards that the terminal has room for."""

import math
from collections import Counter
from typing import NamedTuple

from busyaces.game.cards import ACES, KING, rank_of
from busyaces.game.moves import MOVES
from busyaces.game.typed_moves.places import COLUMN_PLACES, Spot, cards_at
from busyaces_client.terminal.screens.canvas import Canvas
from busyaces_client.terminal.screens.card_drawing import CardPainter
from busyaces_client.terminal.screens.scene import WIN_ANIMATION_STEPS, Scene
from busyaces_client.terminal.screens.theme import CardState, Part, Theme, rank_name


class _Size(NamedTuple):
    columns: int  # The smallest terminal that has room for this size, in columns and rows.
    rows: int
    card_width: int
    card_height: int
    gap: int
    unseen_width: int


_SIZES = (_Size(150, 42, 9, 7, 2, 14), _Size(112, 32, 7, 5, 1, 14), _Size(80, 24, 5, 3, 1, 7))
_WASTE_ROWS = 3
_UNDER = "under "
_HIGHLIGHTS = {
    CardState.PICKED: Part.PICKED,
    CardState.LIT: Part.LIT,
    CardState.CURSOR: Part.CURSOR,
}
# A highlighted place also has a mark on its label, for screens without colour.
_LABEL_FORMATS = {CardState.PICKED: "[{}]", CardState.LIT: "▼{}", CardState.CURSOR: "»{}«"}


class TablePainter:
    """Paints one scene's cards on a canvas, and marks where each can be clicked."""

    def __init__(self, canvas: Canvas, theme: Theme, scene: Scene) -> None:
        self._canvas, self._theme, self._scene, self._view = canvas, theme, scene, scene.view
        size = next(s for s in _SIZES if canvas.width >= s.columns and canvas.height >= s.rows)
        self._card_painter = CardPainter(canvas, theme, size.card_width, size.card_height)
        self._column_step = size.card_width + size.gap
        self._width = 12 * self._column_step + size.unseen_width
        self._left = (canvas.width - self._width + 1) // 2
        self._large_cards = size is not _SIZES[-1]
        self._waste_room = 12 * self._column_step - len(_UNDER)
        self._waste_rows = self._waste_in_rows()
        # On a short screen, a long waste uses the blank top row, so that the columns never move.
        padded = canvas.height >= 28
        self._top = 2 if padded or len(self._waste_rows) < _WASTE_ROWS else 1
        self._waste_top = self._top + size.card_height + padded
        self._label_row = 1 + size.card_height + _WASTE_ROWS + 2 * padded
        self._move = MOVES.get(scene.move or "")

    def paint(self) -> None:
        self._stock_and_waste()
        self._foundations()
        self._under_the_waste()
        for place in COLUMN_PLACES:
            self._column(place)
        self._unseen_cards()
        self._dragged_cards()
        self._win_animation()

    def _x(self, column: int) -> int:
        return self._left + (column - 1) * self._column_step

    def _card_state(self, place: str, depth: int = 1) -> CardState:
        """How to show the card that is `depth` from the top of a place."""
        scene, move = self._scene, self._move
        for state, spot in ((CardState.PICKED, scene.picked), (CardState.CURSOR, scene.cursor)):
            if spot and spot.place == place and depth <= spot.cards:
                return state
        if depth == 1 and place in scene.lit:
            return CardState.LIT
        if move and str(move.target) == place and depth <= move.count:
            return CardState.MOVED
        return CardState.TOP if depth == 1 else CardState.COVERED

    def _part(self, place: str, otherwise: Part) -> Part:
        """The style for a place's label or outline: its highlight if it has one."""
        return _HIGHLIGHTS.get(self._card_state(place), otherwise)

    def _label(self, place: str) -> str:
        return _LABEL_FORMATS.get(self._card_state(place), "{}").format(place)

    def _caption(self, x: int, place: str, word: str) -> None:
        y = self._top + self._card_painter.height // 2 - 1
        self._canvas.put(x, y, self._label(place), self._theme.part(self._part(place, Part.STRONG)))
        self._canvas.put(x, y + 1, word, self._theme.part(Part.FAINT))

    def _stock_and_waste(self) -> None:
        painter, view, y = self._card_painter, self._view, self._top
        if view.stock:
            painter.back(self._x(1), y, view.stock)
        else:
            painter.slot(self._x(1), y, "0", Part.SLOT)
        if view.waste:
            painter.face(self._x(3), y, view.waste[-1], self._card_state("w"))
        else:
            painter.slot(self._x(3), y, "", Part.SLOT)
        for column, place, word in ((1, "d", "stock"), (3, "w", "waste")):
            self._caption(self._x(column) + painter.width + 1, place, word)
            self._canvas.mark(
                self._x(column), y, 2 * self._column_step - 1, painter.height, Spot(place)
            )

    def _foundations(self) -> None:
        painter, view, picked = self._card_painter, self._view, self._scene.picked
        held = cards_at(view, picked.place)[:1] if picked else ()
        for index, (top, wanted) in enumerate(zip(view.foundations, view.wanted(), strict=True)):
            x = self._x(5 + index)
            state = self._card_state("f") if wanted in held else CardState.TOP
            if top:
                painter.face(x, self._top, top, state)
            else:
                suit = self._theme.suit(ACES[index // 2])
                painter.slot(x, self._top, suit, _HIGHLIGHTS.get(state, Part.SLOT))
        self._caption(
            self._x(12) + painter.width + 1, "f", "foundations" if self._large_cards else "up"
        )
        self._canvas.mark(self._x(5), self._top, 9 * self._column_step, painter.height, Spot("f"))

    def _waste_in_rows(self) -> list[list[tuple[int, str]]]:
        """The cards under the top one, with their names, in the order that they will come free."""
        # Each name ends in its suit, so the spaces can go when a long waste needs the room.
        for space in (" ", ""):
            rows: list[list[tuple[int, str]]] = []
            left = 0
            for card in self._view.waste[-2::-1]:
                name = self._theme.name(card) + space
                if len(name) > left:
                    rows.append([])
                    left = self._waste_room
                rows[-1].append((card, name))
                left -= len(name)
            if len(rows) <= _WASTE_ROWS:
                break
        return rows

    def _under_the_waste(self) -> None:
        canvas, theme, cards = self._canvas, self._theme, self._view.waste[-2::-1]
        if not cards:
            return
        start = canvas.put(self._left, self._waste_top, _UNDER, theme.part(Part.FAINT))
        if self._large_cards and (width := (self._waste_room - 2) // len(cards)) >= 2:
            self._fan(start, cards, min(width, 4))
            return
        for y, row in enumerate(self._waste_rows, self._waste_top):
            x = start
            for card, name in row:
                x = canvas.put(x, y, name, theme.on_felt(card))

    def _fan(self, x: int, cards: bytes, width: int) -> None:
        """Paint the waste as overlapping cards, each `width` cells wide."""
        for index, card in enumerate(cards):
            state = CardState.COVERED if index % 2 else CardState.TOP
            for row, text in enumerate((rank_name(card), self._theme.suit(card))):
                text = (f" {text}" if width > 2 else text).ljust(width)
                style = self._theme.card_face(card, state)
                self._canvas.put(x + index * width, self._waste_top + row, text, style)

    def _column(self, place: str) -> None:
        canvas, painter, x, y = (
            self._canvas,
            self._card_painter,
            self._x(int(place)),
            self._label_row + 1,
        )
        label = self._label(place).center(painter.width)
        canvas.put(x, self._label_row, label, self._theme.part(self._part(place, Part.FAINT)))
        room = canvas.height - 2 - y
        canvas.mark(x, self._label_row, self._column_step, room + 1, Spot(place))
        cards = cards_at(self._view, place)
        if not cards:
            painter.slot(x, y, "", self._part(place, Part.SLOT))
        step = 2 if self._large_cards and 2 * (len(cards) - 1) + painter.height <= room else 1
        for index, card in enumerate(reversed(cards)):
            depth = len(cards) - index
            rows = step if depth > 1 else min(painter.height, room - index * step)
            draw = painter.covered if depth > 1 else painter.face
            draw(x, y + index * step, card, self._card_state(place, depth), rows)
            canvas.mark(x, y + index * step, painter.width, rows, Spot(place, depth))

    def _unseen_cards(self) -> None:
        """Paint the cards still in the stock, with a row for each rank.

        The smallest layout has room only for a count under each suit.
        """
        canvas, theme, x, y = self._canvas, self._theme, self._x(13), self._label_row
        left = Counter(self._view.unseen())
        heading = (" left in stock",) if self._large_cards else ("left in", "stock", "")
        for row, words in enumerate(heading, y + 1 - len(heading)):
            canvas.put(x, row, words, theme.part(Part.FAINT))
        for suit, ace in enumerate(ACES):
            if not self._large_cards:
                canvas.put(x + 3 + suit, y, theme.suit(ace), theme.on_felt(ace))
            for card in range(ace, ace + KING):
                row, count = y + 1 + KING - rank_of(card), left[card]
                canvas.put(x, row, rank_name(card).rjust(2), theme.part(Part.FAINT))
                style = theme.on_felt(card) if count else theme.part(Part.SLOT)
                if self._large_cards:
                    canvas.put(x + 3 + 3 * suit, row, theme.suit(card) * count or "·", style)
                else:
                    canvas.put(x + 3 + suit, row, str(count or "·"), style)

    def _dragged_cards(self) -> None:
        picked, to, painter = self._scene.picked, self._scene.dragged_to, self._card_painter
        if picked and to:
            cards = cards_at(self._view, picked.place)[: picked.cards]
            for index, card in enumerate(reversed(cards)):
                painter.face(to[0] - painter.width // 2, to[1] + index, card, CardState.PICKED)

    def _win_animation(self) -> None:
        """After a win, cards spring from the foundations and bounce off the table."""
        floor = self._canvas.height - 2 - self._card_painter.height
        for turn in range(WIN_ANIMATION_STEPS // 4):
            index, step = turn * 3 % 8, self._scene.win_step - 2 * turn
            if 0 < step < WIN_ANIMATION_STEPS // 2:
                drift = (1 if turn % 3 == 2 else -1) * self._column_step * (0.3 + turn % 4 * 0.05)
                swing = abs(math.cos(step * 0.2)) * 0.97**step
                x, y = self._x(5 + index) + drift * step, floor - (floor - self._top) * swing
                card = ACES[index // 2] + KING - 1 - turn // 8
                self._card_painter.face(round(x), round(y), card, CardState.TOP)
