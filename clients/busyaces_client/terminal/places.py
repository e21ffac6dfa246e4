"""From what a player points at to the moves that it means.

A place is named as in a move: `w`, `f`, `1` to `12`, and `d` for the stock.
"""

from contextlib import suppress
from typing import NamedTuple

from busyaces.game.cards import NAMES, NONE
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.illegal_moves import why_illegal
from busyaces.game.moves import COLUMNS, FOUNDATION, Move, parse_move
from busyaces.game.view import View
from busyaces_client.terminal.run_moves import single_moves

COLUMN_PLACES = tuple(map(str, COLUMNS))


class Spot(NamedTuple):
    place: str
    cards: int = 1  # How many, from the top of a column.


def ends(move: Move) -> tuple[str, str]:
    """The places that a move goes from and to."""
    return ("d", "w") if move.source < 0 else (str(move.source or "w"), str(move.target or "f"))


def pile(view: View, place: str) -> range:
    """The cards that could be picked up from a place, the top one first."""
    if place == "w" and view.waste:
        return range(view.waste[-1], view.waste[-1] + 1)
    if place in COLUMN_PLACES and view.tops[int(place)] != NONE:
        return range(view.tops[int(place)], view.bottoms[int(place)] + 1)
    return range(0)


def route(view: View, source: Spot, target: str, *, exactly: bool = False) -> list[str]:
    """The moves that take cards to a place, or `Refusal` with the rule that forbids it.

    Only one length of run fits on a card, so unless asked `exactly`, that is the one that moves.
    """
    count = source.cards
    if not exactly and (target == "f" or pile(view, target)):
        cards, below = pile(view, source.place), pile(view, target)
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
    """Where the cards can go, the likeliest wish first: up, onto a card, into an empty column."""
    found = {}
    columns = sorted(COLUMN_PLACES, key=lambda place: not pile(view, place))
    for target in ["f", *columns] if source.cards == 1 else columns:
        with suppress(Refusal):
            found[target] = route(view, source, target)
    return found


def best_route(view: View, source: Spot) -> list[str]:
    cards = pile(view, source.place)
    for moves in targets(view, source).values():
        return moves
    if not cards:
        raise Refusal(ErrorCode.ILLEGAL_MOVE, why_illegal(view, parse_move(f"{source.place}-f")))
    raise Refusal(ErrorCode.ILLEGAL_MOVE, f"{NAMES[cards[: source.cards][-1]]} has nowhere to go")


def obvious_move(view: View) -> str | None:
    """A card to a foundation, else one that empties a column, else the waste's, else a draw."""
    if safe := view.safe_move():
        return safe.text
    legal = view.legal()
    builds = [move for move in legal if move.target > 0 and view.tops[move.target]]
    choices = [move for move in legal if move.target == FOUNDATION]
    choices += [move for move in builds if len(pile(view, str(move.source))) == move.count]
    choices += [move for move in builds if not move.source]
    if choices:
        return choices[0].text
    if view.stock:
        return "d"
    return next((move.text for move in legal if not move.source), None)


def safe_moves(view: View) -> list[str]:
    """Every card that nothing could still need, one after the other."""
    moves = []
    while move := view.safe_move():
        moves.append(move.text)
        view = _sent_up(view, move.source)
    return moves


def finish(view: View) -> list[str]:
    """The moves that win by only sending cards up. Empty if that does not win."""
    moves = []
    while not view.stock and (legal := view.legal()) and legal[0].target == FOUNDATION:
        moves.append(legal[0].text)
        view = _sent_up(view, legal[0].source)
    return [] if view.stock or view.waste or any(view.tops) else moves


def _sent_up(view: View, source: int) -> View:
    tops, bottoms, foundations = map(bytearray, (view.tops, view.bottoms, view.foundations))
    card = tops[source] if source else view.waste[-1]
    foundations[view.wanted().index(card)] = card
    if source and card == bottoms[source]:
        tops[source] = bottoms[source] = NONE
    elif source:
        tops[source] += 1
    waste = view.waste if source else view.waste[:-1]
    return View(view.variant, view.stock, waste, *map(bytes, (foundations, tops, bottoms)))
