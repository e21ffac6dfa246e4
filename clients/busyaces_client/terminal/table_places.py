"""The places on the table, and the moves that take cards from one to another.

A place is named as in a move: `w` is the waste, `f` the foundations, `1` to `12` the columns, and
`d` the stock.
"""

from contextlib import suppress
from typing import NamedTuple

from busyaces.game.cards import NAMES, NONE
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.illegal_moves import why_illegal
from busyaces.game.moves import COLUMNS, Move, parse_move
from busyaces.game.view import View
from busyaces_client.terminal.run_moves import single_moves

COLUMN_PLACES = tuple(map(str, COLUMNS))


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
    if place in COLUMN_PLACES and view.tops[int(place)] != NONE:
        return range(view.tops[int(place)], view.bottoms[int(place)] + 1)
    return range(0)


def moves_to(view: View, source: Spot, target: str, *, exactly: bool = False) -> list[str]:
    """The moves that take cards to a place. Raises `Refusal` with the rule that forbids it.

    Only one length of run can fit on a given card, so that length is used in place of
    `source.cards`, unless `exactly` is set.
    """
    count = source.cards
    if not exactly and (target == "f" or cards_at(view, target)):
        cards, below = cards_at(view, source.place), cards_at(view, target)
        count = cards.index(below[0] - 1) + 1 if below and below[0] - 1 in cards else 1
    move = parse_move(f"{source.place}-{target}x{count}")
    soft = view._replace(variant="soft")
    if move not in soft.legal():
        raise Refusal(ErrorCode.ILLEGAL_MOVE, why_illegal(soft, move))
    if count == 1 or view.variant == "soft":
        return [move.text]
    if moves := single_moves(view, move.source, move.target, count):
        return moves
    cause = f"moving {count} cards takes more empty columns: in classic they go one at a time"
    raise Refusal(ErrorCode.ILLEGAL_MOVE, cause)


def targets(view: View, source: Spot) -> dict[str, list[str]]:
    """Each place that the cards can go to, with the moves that take them there.

    The best comes first: a foundation, then a column with cards, then an empty column.
    """
    found = {}
    columns = sorted(COLUMN_PLACES, key=lambda place: not cards_at(view, place))
    for target in ["f", *columns] if source.cards == 1 else columns:
        with suppress(Refusal):
            found[target] = moves_to(view, source, target)
    return found


def moves_to_best_place(view: View, source: Spot) -> list[str]:
    """The moves to the first of the `targets`. Raises `Refusal` if there is none."""
    cards = cards_at(view, source.place)
    for moves in targets(view, source).values():
        return moves
    if not cards:
        raise Refusal(ErrorCode.ILLEGAL_MOVE, why_illegal(view, parse_move(f"{source.place}-f")))
    raise Refusal(ErrorCode.ILLEGAL_MOVE, f"{NAMES[cards[: source.cards][-1]]} has nowhere to go")
