"""Picking cards up and putting them down: by typing, with the arrows, or with the mouse.

Each method gives the moves that the player has now asked for, or raises `Refusal`.
"""

import re

from busyaces.game.cards import NAMES
from busyaces.game.errors import Refusal
from busyaces.game.moves import parse_move
from busyaces.game.view import View
from busyaces_client.terminal.places import (
    COLUMN_PLACES,
    Spot,
    best_route,
    ends,
    pile,
    route,
    targets,
)
from busyaces_client.terminal.wording import cards_from

TYPED_KEYS = frozenset("0123456789wf-x")

_RING = ("d", "w", *COLUMN_PLACES, "f")
_MAX_TYPED = len("12-11x13")
# The dash may be left out. So 12 is a column, and column 1 to column 2 is 1-2.
_TYPED = re.compile(r"(w|1[0-2]|[1-9])-?(?:(f|[0-9]+)(x[0-9]*)?)?")


class Hand:
    def __init__(self) -> None:
        self.typed = ""
        self.picked: Spot | None = None
        self.cursor: Spot | None = None  # Shown only while the arrows are in use.

    def __bool__(self) -> bool:
        return bool(self.typed or self.picked or self.cursor)

    def drop(self) -> None:
        self.typed, self.picked = "", None

    def type(self, view: View, key: str) -> list[str]:
        """A move is played as soon as no further key could change its meaning."""
        self.cursor = None
        if not self.typed and self.picked:
            self.typed = self.picked.place + "-"
        typed = self.typed[:-1] if key == "backspace" else (self.typed + key)[:_MAX_TYPED]
        self.typed = typed.replace("--", "-")
        parts = _TYPED.fullmatch(self.typed)
        if not parts:
            self.picked = None
            return []
        source, target, run = parts.groups()
        if not self.picked or self.picked.place != source:
            self.picked = Spot(source)
        if not target or run is not None or target == "1":
            return []
        cards = pile(view, source)
        if len(cards) > 1 and target in COLUMN_PLACES and target != source:
            below = pile(view, target)
            if not below or below[0] - 1 in cards[1:]:
                return []  # A length may follow.
        return self.enter(view)

    def enter(self, view: View) -> list[str]:
        if self.typed and not self.cursor:
            return self._typed_move(view)
        if not self.cursor:
            return self.send(view, self.picked) if self.picked else []
        held, moves = self.picked, self.touch(view, self.cursor)
        if self.picked and not held:
            best_route(view, self.picked)  # To say so, if it has nowhere to go.
            self.cursor = Spot(next(iter(targets(view, self.picked))))
        return moves

    def is_whole(self) -> bool:
        """Whether what is typed is a move already, and only waits in case more follows."""
        parts = _TYPED.fullmatch(self.typed)
        return bool(parts and parts[2])

    def prompt(self, view: View, places: list[str]) -> str:
        """What has been said so far, and what can follow."""
        typed = f"> {self.typed}   " if self.typed else ""
        if self.is_whole():
            return f"{typed}Enter plays it."
        cards = pile(view, self.picked.place)[: self.picked.cards] if self.picked else ()
        if not cards:
            return f"{typed}{'There is no card there.' if self.picked else 'That is no move.'}"
        held = cards_from(NAMES[cards[-1]], len(cards))
        if not places:
            return f"{typed}{held}: nowhere to go."
        choice = "chooses" if self.cursor else f"takes {places[0]}"
        return f"{typed}{held} can go to {', '.join(places)}. Enter {choice}."

    def step(self, view: View, by: int) -> list[str]:
        """Left or right. With cards in hand, the cursor stops only where they can go."""
        self.typed = ""
        stops = set(targets(view, self.picked) if self.picked else ()) or set(_RING[:-1])
        here = self.cursor or self.picked
        start = _RING.index(here.place) if here else _RING.index("1") - by
        onward = (_RING[(start + by * i) % len(_RING)] for i in range(1, len(_RING) + 1))
        self.cursor = Spot(next(place for place in onward if place in stops))
        return []

    def reach(self, view: View, by: int) -> list[str]:
        """Up or down: take more or fewer of a column's cards, or go between the rows."""
        if self.picked:
            most = max(1, len(pile(view, self.picked.place)))
            self.picked = Spot(self.picked.place, min(max(self.picked.cards + by, 1), most))
        elif not self.cursor or self.cursor.place not in COLUMN_PLACES:
            self.cursor = Spot("1" if by < 0 else "w")
        elif by > 0 and self.cursor.cards >= len(pile(view, self.cursor.place)):
            self.cursor = Spot("w")
        else:
            self.cursor = Spot(self.cursor.place, max(self.cursor.cards + by, 1))
        return []

    def touch(self, view: View, spot: Spot | None) -> list[str]:
        """Pick up, or put down what is held. Touching that again sends it to its best place."""
        held = self.picked
        self.drop()
        if spot is None:
            return []
        if spot.place == "d":
            return ["d"]
        if spot == held:
            return best_route(view, spot)
        if held and spot.place not in (held.place, "w"):
            try:
                return route(view, held, spot.place)
            except Refusal:
                if not pile(view, spot.place) or not targets(view, spot):
                    raise
        if cards := pile(view, spot.place):
            self.picked = Spot(spot.place, min(spot.cards, len(cards)))
        return []

    def release(self, view: View, spot: Spot | None) -> list[str]:
        """The end of a drag."""
        held = self.picked
        if not held or (spot and spot.place == held.place):
            return []
        self.drop()
        return route(view, held, spot.place) if spot and spot.place not in ("d", "w") else []

    def send(self, view: View, spot: Spot) -> list[str]:
        self.drop()
        return ["d"] if spot.place == "d" else best_route(view, spot)

    def _typed_move(self, view: View) -> list[str]:
        typed, held = self.typed, self.picked
        self.drop()
        parts = _TYPED.fullmatch(typed)
        if not parts or not held:
            return [parse_move(typed).text]
        source, target, run = parts.groups()
        if not target:
            return best_route(view, held)
        move = parse_move(f"{source}-{target}{run or ''}")
        spot = Spot(source, move.count) if run else held
        return route(view, spot, ends(move)[1], exactly=bool(run))
