"""Why a move is not legal, in words that name the rule and the cards."""

from busyaces.game.cards import NAMES, NONE, SUITS, rank_of, suit_of
from busyaces.game.moves import DRAW, FOUNDATION, UNDO, WASTE, Move
from busyaces.game.view import View
from busyaces.text import counted

_SUIT_NAMES = dict(zip(SUITS, ("clubs", "diamonds", "hearts", "spades"), strict=True))


def why_illegal(view: View, move: Move) -> str:
    if move is DRAW:
        return "the stock is empty, and there is no redeal"
    if move is UNDO:
        return "there is no move to take back"
    source, target = move.source, move.target
    if source == WASTE:
        if not view.waste:
            return "the waste is empty" + (": draw a card with d" if view.stock else "")
        card = view.waste[-1]
    elif (card := view.tops[source]) == NONE:
        return f"column {source} is empty"
    if target == FOUNDATION:
        return _why_not_up(view, card)
    if source == target:
        return f"{NAMES[card]} is on column {target} already"
    if move.count > 1:
        if view.variant != "soft":
            return "cards move one at a time in classic: only soft moves a run as one"
        size = view.bottoms[source] - card + 1
        if move.count > size:
            return f"column {source} has {counted(size, 'card')}, not {move.count}"
        card += move.count - 1
    return (
        f"{NAMES[card]} cannot go on {NAMES[view.tops[target]]}: "
        "columns build down in the same suit"
    )


def _why_not_up(view: View, card: int) -> str:
    suit = suit_of(card)
    wanted = {want for want in view.wanted()[2 * suit : 2 * suit + 2] if rank_of(want) <= 13}
    return (
        f"{NAMES[card]} cannot go to a foundation: they build up in suit from the ace, and "
        f"{_SUIT_NAMES[SUITS[suit]]} need {' or '.join(NAMES[want] for want in sorted(wanted))}"
    )
