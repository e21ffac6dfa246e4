"""Laying the table out, in the largest cards that the terminal has room for."""

import math
from collections import Counter
from typing import NamedTuple

from busyaces.game.cards import ACES, KING, rank_of
from busyaces.game.moves import MOVES
from busyaces_client.terminal.places import COLUMN_PLACES, Spot, pile
from busyaces_client.terminal.screens.canvas import Canvas
from busyaces_client.terminal.screens.card_drawing import Deck
from busyaces_client.terminal.screens.scene import CHEER_STEPS, Scene
from busyaces_client.terminal.screens.theme import Look, rank_name


class _Size(NamedTuple):
    columns: int  # The least that the terminal must have.
    rows: int
    card_width: int
    card_height: int
    gap: int
    unseen_width: int


_SIZES = (_Size(150, 42, 9, 7, 2, 14), _Size(112, 32, 7, 5, 1, 14), _Size(80, 24, 5, 3, 1, 7))
_WASTE_ROWS = 3
_UNDER = "under "
_MARKS = {"picked": "[{}]", "lit": "▼{}", "cursor": "»{}«"}


class Table:
    def __init__(self, canvas: Canvas, look: Look, scene: Scene) -> None:
        self._canvas, self._look, self._scene, self._view = canvas, look, scene, scene.view
        size = next(s for s in _SIZES if canvas.width >= s.columns and canvas.height >= s.rows)
        self._deck = Deck(canvas, look, size.card_width, size.card_height)
        self._pitch = size.card_width + size.gap
        self._width = 12 * self._pitch + size.unseen_width
        self._left = (canvas.width - self._width + 1) // 2
        self._roomy = size is not _SIZES[-1]
        self._waste_room = 12 * self._pitch - len(_UNDER)
        self._waste_rows = self._waste_in_rows()
        # On a low screen, a long waste takes the blank row at the top. The columns never move.
        air = canvas.height >= 28
        self._top = 2 if air or len(self._waste_rows) < _WASTE_ROWS else 1
        self._waste_top = self._top + size.card_height + air
        self._labels = 1 + size.card_height + _WASTE_ROWS + 2 * air
        self._move = MOVES.get(scene.move or "")

    def paint(self) -> None:
        self._stock_and_waste()
        self._foundations()
        self._under_the_waste()
        for place in COLUMN_PLACES:
            self._column(place)
        self._unseen()
        self._dragged()
        self._cascade()

    def _x(self, column: int) -> int:
        return self._left + (column - 1) * self._pitch

    def _state(self, place: str, depth: int = 1) -> str:
        """How to show the card that is `depth` from the top of a place."""
        scene, move = self._scene, self._move
        for state, spot in (("picked", scene.picked), ("cursor", scene.cursor)):
            if spot and spot.place == place and depth <= spot.cards:
                return state
        if depth == 1 and place in scene.lit:
            return "lit"
        if move and str(move.target) == place and depth <= move.count:
            return "moved"
        return "top" if depth == 1 else "covered"

    def _part(self, place: str, otherwise: str) -> str:
        return state if (state := self._state(place)) in _MARKS else otherwise

    def _label(self, place: str) -> str:
        return _MARKS.get(self._state(place), "{}").format(place)

    def _caption(self, x: int, place: str, word: str) -> None:
        y = self._top + self._deck.height // 2 - 1
        self._canvas.put(x, y, self._label(place), self._look.part(self._part(place, "strong")))
        self._canvas.put(x, y + 1, word, self._look.part("faint"))

    def _stock_and_waste(self) -> None:
        deck, view, y = self._deck, self._view, self._top
        if view.stock:
            deck.back(self._x(1), y, view.stock)
        else:
            deck.slot(self._x(1), y, "0", "slot")
        if view.waste:
            deck.face(self._x(3), y, view.waste[-1], self._state("w"))
        else:
            deck.slot(self._x(3), y, "", "slot")
        for column, place, word in ((1, "d", "stock"), (3, "w", "waste")):
            self._caption(self._x(column) + deck.width + 1, place, word)
            self._canvas.mark(self._x(column), y, 2 * self._pitch - 1, deck.height, Spot(place))

    def _foundations(self) -> None:
        deck, view, picked = self._deck, self._view, self._scene.picked
        held = pile(view, picked.place)[:1] if picked else ()
        for index, (top, wanted) in enumerate(zip(view.foundations, view.wanted(), strict=True)):
            x = self._x(5 + index)
            state = self._state("f") if wanted in held else "top"
            if top:
                deck.face(x, self._top, top, state)
            else:
                suit = self._look.suit(ACES[index // 2])
                deck.slot(x, self._top, suit, state if state in _MARKS else "slot")
        self._caption(self._x(12) + deck.width + 1, "f", "foundations" if self._roomy else "up")
        self._canvas.mark(self._x(5), self._top, 9 * self._pitch, deck.height, Spot("f"))

    def _waste_in_rows(self) -> list[list[tuple[int, str]]]:
        """The cards under the top one, with their names, in the order that they will come free."""
        # Each name ends in its suit, so the spaces can go when a long waste needs the room.
        for space in (" ", ""):
            rows: list[list[tuple[int, str]]] = []
            left = 0
            for card in self._view.waste[-2::-1]:
                name = self._look.name(card) + space
                if len(name) > left:
                    rows.append([])
                    left = self._waste_room
                rows[-1].append((card, name))
                left -= len(name)
            if len(rows) <= _WASTE_ROWS:
                break
        return rows

    def _under_the_waste(self) -> None:
        canvas, look, cards = self._canvas, self._look, self._view.waste[-2::-1]
        if not cards:
            return
        start = canvas.put(self._left, self._waste_top, _UNDER, look.part("faint"))
        if self._roomy and (width := (self._waste_room - 2) // len(cards)) >= 2:
            self._fan(start, cards, min(width, 4))
            return
        for y, row in enumerate(self._waste_rows, self._waste_top):
            x = start
            for card, name in row:
                x = canvas.put(x, y, name, look.on_felt(card))

    def _fan(self, x: int, cards: bytes, width: int) -> None:
        for index, card in enumerate(cards):
            state = "covered" if index % 2 else "top"
            for row, text in enumerate((rank_name(card), self._look.suit(card))):
                text = (" " * (width > 2) + text).ljust(width)
                style = self._look.paper(card, state)
                self._canvas.put(x + index * width, self._waste_top + row, text, style)

    def _column(self, place: str) -> None:
        canvas, deck, x, y = self._canvas, self._deck, self._x(int(place)), self._labels + 1
        label = self._label(place).center(deck.width)
        canvas.put(x, self._labels, label, self._look.part(self._part(place, "faint")))
        room = canvas.height - 2 - y
        canvas.mark(x, self._labels, self._pitch, room + 1, Spot(place))
        cards = pile(self._view, place)
        if not cards:
            deck.slot(x, y, "", self._part(place, "slot"))
        step = 2 if self._roomy and 2 * (len(cards) - 1) + deck.height <= room else 1
        for index, card in enumerate(reversed(cards)):
            depth = len(cards) - index
            rows = step if depth > 1 else min(deck.height, room - index * step)
            draw = deck.covered if depth > 1 else deck.face
            draw(x, y + index * step, card, self._state(place, depth), rows)
            canvas.mark(x, y + index * step, deck.width, rows, Spot(place, depth))

    def _unseen(self) -> None:
        """A row for each rank. Small tables have room only to count each suit's cards."""
        canvas, look, x, y = self._canvas, self._look, self._x(13), self._labels
        left = Counter(self._view.unseen())
        canvas.put(x + 1, y - (not self._roomy), "unseen", look.part("faint"))
        for suit, ace in enumerate(ACES):
            if not self._roomy:
                canvas.put(x + 3 + suit, y, look.suit(ace), look.on_felt(ace))
            for card in range(ace, ace + KING):
                row, count = y + 1 + KING - rank_of(card), left[card]
                canvas.put(x, row, rank_name(card).rjust(2), look.part("faint"))
                style = look.on_felt(card) if count else look.part("slot")
                if self._roomy:
                    canvas.put(x + 3 + 3 * suit, row, look.suit(card) * count or "·", style)
                else:
                    canvas.put(x + 3 + suit, row, str(count or "·"), style)

    def _dragged(self) -> None:
        picked, to, deck = self._scene.picked, self._scene.dragged_to, self._deck
        if picked and to:
            cards = pile(self._view, picked.place)[: picked.cards]
            for index, card in enumerate(reversed(cards)):
                deck.face(to[0] - deck.width // 2, to[1] + index, card, "picked")

    def _cascade(self) -> None:
        """After a win, cards spring from the foundations and bounce off the table."""
        floor = self._canvas.height - 2 - self._deck.height
        for turn in range(CHEER_STEPS // 4):
            index, step = turn * 3 % 8, self._scene.cheer - 2 * turn
            if 0 < step < CHEER_STEPS // 2:
                drift = (1 if turn % 3 == 2 else -1) * self._pitch * (0.3 + turn % 4 * 0.05)
                swing = abs(math.cos(step * 0.2)) * 0.97**step
                x, y = self._x(5 + index) + drift * step, floor - (floor - self._top) * swing
                card = ACES[index // 2] + KING - 1 - turn // 8
                self._deck.face(round(x), round(y), card, "top")
