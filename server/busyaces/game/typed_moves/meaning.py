"""Which moves a `TypedMove` stands for, on a given table."""

from busyaces.game.cards import CARDS, NAMES
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.moves import MOVES, Move
from busyaces.game.typed_moves.places import (
    COLUMN_PLACES,
    Spot,
    cards_at,
    moves_to,
    moves_to_best_place,
    places_of,
)
from busyaces.game.typed_moves.reading import TypedMove, could_mean
from busyaces.game.view import View
from busyaces.text import quoted


def moves_for(view: View, typed: TypedMove) -> list[str]:
    """The plain moves. Raises `Refusal` if the table allows none, or more than one meaning."""
    if typed.plain:
        return [typed.plain.text] * typed.times
    meanings, refusal = _meanings(view, typed)
    rivals = _meanings(view, typed.rival)[0] if typed.rival else []
    if refusal:
        if typed.rival and rivals:
            raise Refusal(refusal.code, f"{refusal}. Did you mean {quoted(typed.rival.text)}?")
        raise refusal
    meanings += [moves for moves in rivals if moves not in meanings]
    if len(meanings) > 1:
        raise could_mean(typed.text, *(_as_choice(view, moves) for moves in meanings))
    return meanings[0]


def describe(view: View, move: Move) -> str:
    """What a move from the waste or a column does, such as `5H on 6H`."""
    source, target = places_of(move)
    card = NAMES[cards_at(view, source)[move.count - 1]]
    if target == "f":
        return f"{card} up"
    below = cards_at(view, target)
    return f"{card} on {NAMES[below[0]]}" if below else f"{card} to a space"


def spots_of(view: View, source: str) -> list[Spot]:
    """Where a place or a card is. A covered card counts only if its copy is not on top."""
    if (card := CARDS.get(source)) is None:
        return [Spot(source)]
    found = [
        Spot(place, cards.index(card) + 1)
        for place in ("w", *COLUMN_PLACES)
        if card in (cards := cards_at(view, place))
    ]
    return [spot for spot in found if spot.cards == 1] or found


def _meanings(view: View, typed: TypedMove) -> tuple[list[list[str]], Refusal | None]:
    """The moves for each way to take the cards that are named, or else why there is none."""
    spots = [Spot(typed.source, typed.cards)] if typed.cards else spots_of(view, typed.source)
    places = [typed.target]
    if card := CARDS.get(typed.target):
        places = [place for place in COLUMN_PLACES if view.tops[int(place)] == card]
    cause = f"{typed.target} is not on top of a column"
    if not spots:
        cause = f"{typed.source} is neither in a column nor on top of the waste"
    refusal = Refusal(ErrorCode.ILLEGAL_MOVE, cause)
    exactly = bool(typed.cards) or typed.source in CARDS
    found = []
    for spot in spots:
        for place in places:
            try:
                found.append(_moves(view, spot, place, exactly))
            except Refusal as why_not:
                refusal = why_not.with_traceback(None)
    return found, None if found else refusal


def _moves(view: View, spot: Spot, target: str, exactly: bool) -> list[str]:
    if not target:
        return moves_to_best_place(view, spot, exactly=exactly)
    if target == "f" and spot.cards > 1:
        cards = cards_at(view, spot.place)
        cause = (
            f"{NAMES[cards[spot.cards - 1]]} is under {NAMES[cards[0]]}: only a top card goes up"
        )
        raise Refusal(ErrorCode.ILLEGAL_MOVE, cause)
    return moves_to(view, spot, target, exactly=exactly)


def _as_choice(view: View, moves: list[str]) -> str:
    """Text that can be typed for just these moves, and what they do."""
    if len(moves) == 1:
        return f"{moves[0]} ({describe(view, MOVES[moves[0]])})"
    # A run's first single move leaves its column, and the last one ends on its target.
    source, target = MOVES[moves[0]].source, MOVES[moves[-1]].target
    count = sum((MOVES[move].target == target) - (MOVES[move].source == target) for move in moves)
    run = MOVES[f"{source}-{target}x{count}"]
    return f"run {run.text} ({describe(view, run)})"
