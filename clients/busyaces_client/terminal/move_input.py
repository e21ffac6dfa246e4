"""Turns typed keys, arrow keys and mouse clicks into moves."""

from busyaces.game.cards import NAMES
from busyaces.game.errors import Refusal
from busyaces.game.typed_moves.keys import (
    begins_move,
    may_continue,
    moves_for_keys,
    picked_by,
    target_of,
)
from busyaces.game.typed_moves.places import (
    COLUMN_PLACES,
    Spot,
    cards_at,
    moves_to,
    moves_to_best_place,
    targets,
)
from busyaces.game.view import View
from busyaces_client.terminal.wording import describe_run

TYPED_KEYS = frozenset("0123456789wf-xtjk")  # These have no other use, so they are always typed.

_CURSOR_ORDER = ("d", "w", *COLUMN_PLACES, "f")
_MAX_TYPED = len("12-11x13")


class MoveInput:
    """The move that a player is partway through: the text typed, the cards picked, the cursor.

    Each method that takes a key or a click returns the moves that are now to be played, which may
    be none, or raises `Refusal`.
    """

    def __init__(self) -> None:
        self.typed = ""
        self.picked: Spot | None = None
        self.cursor: Spot | None = None  # It is set only while the arrow keys are in use.

    @property
    def is_active(self) -> bool:
        return bool(self.typed or self.picked or self.cursor)

    def put_back(self) -> None:
        """Forget the typed text and the picked cards. The cursor stays where it is."""
        self.typed, self.picked = "", None

    def takes(self, key: str) -> bool:
        """Whether the key is part of a move. After `3`, the `d` is a suit and not a draw."""
        goes_on = bool(self.typed) and begins_move(self.typed + key)
        return goes_on or key in TYPED_KEYS or key == "backspace"

    def type_key(self, view: View, key: str) -> list[str]:
        """Add a typed key. The move is played as soon as no further key could change it."""
        self.cursor = None
        if not self.typed and self.picked:
            self.typed = self.picked.place + "-"
        typed = self.typed[:-1] if key == "backspace" else (self.typed + key)[:_MAX_TYPED]
        self.typed = typed.replace("--", "-")
        spots = picked_by(view, self.typed)
        if not self.picked or spots != [Spot(self.picked.place)]:
            self.picked = spots[0] if len(spots) == 1 else None
        if not begins_move(self.typed) or may_continue(view, self.typed):
            return []
        return self.enter(view)

    def enter(self, view: View) -> list[str]:
        """Play the typed move, act on the cursor, or send the picked cards to their best place."""
        if self.typed and not self.cursor:
            return self._typed_move(view)
        if not self.cursor:
            return self.send_to_best_place(view, self.picked) if self.picked else []
        held, moves = self.picked, self.select(view, self.cursor)
        if self.picked and not held:
            moves_to_best_place(view, self.picked)  # This raises if they cannot move.
            self.cursor = Spot(next(iter(targets(view, self.picked))))
        return moves

    def is_complete_move(self) -> bool:
        """Whether the typed text is already a move, which waits only in case more is typed."""
        return target_of(self.typed) is not None

    def prompt(self, view: View, places: list[str]) -> str:
        """The message that shows what has been entered so far, and what can follow."""
        typed = f"> {self.typed}   " if self.typed else ""
        if self.is_complete_move():
            return f"{typed}Enter plays it."
        cards = cards_at(view, self.picked.place)[: self.picked.cards] if self.picked else ()
        if not cards:
            return typed + self._why_nothing_is_picked(view)
        held = describe_run(NAMES[cards[-1]], len(cards))
        if not places:
            return f"{typed}{held}: nowhere to go."
        choice = "chooses" if self.cursor else f"takes {places[0]}"
        return f"{typed}{held} can go to {', '.join(places)}. Enter {choice}."

    def move_sideways(self, view: View, by: int) -> list[str]:
        """Move the cursor left or right. With cards picked, it stops only where they can go."""
        self.typed = ""
        stops = set(targets(view, self.picked) if self.picked else ()) or set(_CURSOR_ORDER[:-1])
        here = self.cursor or self.picked
        start = _CURSOR_ORDER.index(here.place) if here else _CURSOR_ORDER.index("1") - by
        onward = (
            _CURSOR_ORDER[(start + by * i) % len(_CURSOR_ORDER)]
            for i in range(1, len(_CURSOR_ORDER) + 1)
        )
        self.cursor = Spot(next(place for place in onward if place in stops))
        return []

    def move_vertically(self, view: View, by: int) -> list[str]:
        """Handle up or down: take more or fewer of a column's cards, or go to the other row."""
        if self.picked:
            most = max(1, len(cards_at(view, self.picked.place)))
            self.picked = Spot(self.picked.place, min(max(self.picked.cards + by, 1), most))
        elif not self.cursor or self.cursor.place not in COLUMN_PLACES:
            self.cursor = Spot("1" if by < 0 else "w")
        elif by > 0 and self.cursor.cards >= len(cards_at(view, self.cursor.place)):
            self.cursor = Spot("w")
        else:
            self.cursor = Spot(self.cursor.place, max(self.cursor.cards + by, 1))
        return []

    def select(self, view: View, spot: Spot | None) -> list[str]:
        """Pick cards up, or put the picked cards down here.

        Selecting the picked cards again sends them to their best place.
        """
        held = self.picked
        self.put_back()
        if spot is None:
            return []
        if spot.place == "d":
            return ["d"]
        if spot == held:
            return moves_to_best_place(view, spot)
        if held and spot.place not in (held.place, "w"):
            try:
                return moves_to(view, held, spot.place)
            except Refusal:
                if not cards_at(view, spot.place) or not targets(view, spot):
                    raise
        if cards := cards_at(view, spot.place):
            self.picked = Spot(spot.place, min(spot.cards, len(cards)))
        return []

    def end_drag(self, view: View, spot: Spot | None) -> list[str]:
        """Put the dragged cards down where the mouse button was released."""
        held = self.picked
        if not held or (spot and spot.place == held.place):
            return []
        self.put_back()
        return moves_to(view, held, spot.place) if spot and spot.place not in ("d", "w") else []

    def send_to_best_place(self, view: View, spot: Spot) -> list[str]:
        self.put_back()
        return ["d"] if spot.place == "d" else moves_to_best_place(view, spot)

    def _why_nothing_is_picked(self, view: View) -> str:
        if self.picked:
            return "There is no card there."
        if not begins_move(self.typed):
            return "That is no move."
        if len(self.typed) == 1:
            return "Now its suit: c, d, h or s."
        places = " and ".join(spot.place for spot in picked_by(view, self.typed))
        return f"That card is in {places}." if places else "That card is not in play."

    def _typed_move(self, view: View) -> list[str]:
        typed, held = self.typed, self.picked
        self.put_back()
        if not held or "x" in typed or picked_by(view, typed) == [held]:
            return moves_for_keys(view, typed)
        # The up key has taken more cards than the text says.
        target = target_of(typed)
        return moves_to(view, held, target) if target else moves_to_best_place(view, held)
