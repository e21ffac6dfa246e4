"""A game's position as a typed object, and reading one from a reply."""

from collections.abc import Mapping
from typing import Any

import msgspec

from busyaces.game.cards import NAMES
from busyaces.game.view import View
from busyaces.protocol.encode import text_fields


class Position(msgspec.Struct, frozen=True, kw_only=True):
    """What a player sees. Cards are names such as `TH`, and every pile is listed bottom first."""

    n: int
    status: str  # Not a `Status`, so that a word from a newer server is accepted.
    score: int
    stock: int
    waste: tuple[str, ...]
    foundations: tuple[str | None, ...]
    tableau: tuple[tuple[str, ...], ...]  # Column 1 is tableau[0].
    legal: tuple[str, ...]
    variant: str = "classic"
    move: str | None = None  # The move that led here, where known.
    card: str | None = None
    game: str | None = None
    key: str | None = None
    seed: str | None = None
    tournament: str | None = None
    deal: int | None = None
    clock_left: float | None = None
    reason: str | None = None

    @property
    def unseen(self) -> list[str]:
        """The cards still in the stock, sorted by suit and rank."""
        return [NAMES[card] for card in view_of(self).unseen()]


def view_of(position: Position) -> View:
    p = position
    return View.from_names(p.variant, p.stock, p.waste, p.foundations, p.tableau)


def from_fields(fields: Mapping[str, Any]) -> Position:
    """Read the fields of a JSON reply. Raises ValueError if they are not a position."""
    try:
        position = msgspec.convert(fields, Position, strict=False)
        view_of(position)
    except (msgspec.ValidationError, KeyError) as error:
        raise ValueError(f"not a position: {error}") from None
    if len(position.tableau) != 12 or len(position.foundations) != 8:
        raise ValueError("not a position: it needs 12 columns and 8 foundations")
    return position


def from_line(line: str) -> Position:
    """Read a text reply that was sent with `detail=full`."""
    fields = text_fields(line)
    return from_fields(
        {
            **fields,
            "waste": _items(fields.get("waste")),
            "legal": _items(fields.get("legal")),
            "foundations": [
                None if top == "-" else top for top in _items(fields.get("foundations"))
            ],
            "tableau": [_items(column) for column in (fields.get("tableau") or "").split("/")],
        }
    )


def _items(text: str | None) -> list[str]:
    return text.split(",") if text and text != "-" else []
