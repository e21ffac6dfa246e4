"""The places on the table, and the moves that take cards from one to another.

A place is named as in a move: `w` is the waste, `f` the foundations, `1` to `12` the columns, and
`d` the stock.
"""

from collections.abc import Iterator
from typing import NamedTuple

from busyaces.game.cards import NAMES, NONE
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.illegal_moves import why_illegal
from busyaces.game.moves import COLUMNS, Move, parse_move
from busyaces.game.typed_moves.runs import single_moves
from busyaces.game.view import View

COLUMN_PLACES = tuple(map(str, COLUMNS))

_COLUMN_AT = dict(zip(COLUMN_PLACES, COLUMNS, strict=True))


class Spot(NamedTuple):
    """What a player points at: a place, and how many of its cards, counted from the top."""

    place: str
    cards: int = 1


def places_of(move: Move) -> tuple[str, str]:
    """The place that a move takes cards from, and the place that it puts them."""
    return ("d", "w") if move.source < 0 else (str(move.source or "w"), str(move.target or "f"))


def cards_at(view: View, place: str) -> range:
    """The cards that could be picked up from a place, the top one first."""
    if place == "w" and view.waste:
        return range(view.waste[-1], view.waste[-1] + 1)
    if (column := _COLUMN_AT.get(place)) and view.tops[column] != NONE:
        return range(view.tops[column], view.bottoms[column] + 1)
    return range(0)


def moves_to(view: View, source: Spot, target: str, *, exactly: bool = False) -> list[str]:
    """The moves that take cards to a place. Raises `Refusal` with the rule that forbids it.

    Only one length of run can fit on a given card, so that length is used in place of
    `source.cards`, unless `exactly` is set.
    """
    count = _fitting_count(view, source, target, exactly)
    if not count:
        tried = source.cards if exactly or not (target == "f" or cards_at(view, target)) else 1
        move = parse_move(f"{source.place}-{target}x{tried}")
        raise Refusal(ErrorCode.ILLEGAL_MOVE, why_illegal(view._replace(variant="soft"), move))
    if moves := _carry(view, source.place, target, count):
        return moves
    cause = f"moving {count} cards takes more empty columns: in classic they go one at a time"
    raise Refusal(ErrorCode.ILLEGAL_MOVE, cause)


def targets(view: View, source: Spot) -> dict[str, list[str]]:
    """Each place that the cards can go to, with the moves that take them there.

    The best comes first: a foundation, then a column with cards, then an empty column.
    """
    return dict(_best_first(view, source, exactly=False))


def moves_to_best_place(view: View, source: Spot, *, exactly: bool = False) -> list[str]:
    """The moves to the first of the `targets`. Raises `Refusal` if there is none."""
    for _, moves in _best_first(view, source, exactly):
        return moves
    cards = cards_at(view, source.place)
    if not cards:
        raise Refusal(ErrorCode.ILLEGAL_MOVE, why_illegal(view, parse_move(f"{source.place}-f")))
    cause = f"{NAMES[cards[: source.cards][-1]]} has nowhere to go"
    if any(_fitting_count(view, source, target, exactly) for target in COLUMN_PLACES):
        cause += ": its run takes more empty columns, as in classic cards go one at a time"
    raise Refusal(ErrorCode.ILLEGAL_MOVE, cause)


def _best_first(view: View, source: Spot, exactly: bool) -> Iterator[tuple[str, list[str]]]:
    columns = sorted(COLUMN_PLACES, key=lambda place: not view.tops[_COLUMN_AT[place]])
    for target in ["f", *columns] if source.cards == 1 else columns:
        count = _fitting_count(view, source, target, exactly)
        if count and (moves := _carry(view, source.place, target, count)):
            yield target, moves


def _fitting_count(view: View, source: Spot, target: str, exactly: bool) -> int:
    """How many cards would go to the target if runs moved as one. It is 0 if none would."""
    cards = cards_at(view, source.place)
    if target == "f":
        count = int(bool(cards) and cards[0] in view.wanted())
    elif target not in _COLUMN_AT or target == source.place:
        count = 0
    elif top := view.tops[_COLUMN_AT[target]]:
        count = cards.index(top - 1) + 1 if top - 1 in cards else 0
    else:
        count = source.cards if source.cards <= len(cards) else 0
    return 0 if exactly and count != source.cards else count


def _carry(view: View, source: str, target: str, count: int) -> list[str] | None:
    if count == 1:
        return [f"{source}-{target}"]
    if view.variant == "soft":
        return [f"{source}-{target}x{count}"]
    return single_moves(view, _COLUMN_AT[source], _COLUMN_AT[target], count)
