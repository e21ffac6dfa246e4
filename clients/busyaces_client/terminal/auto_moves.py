"""The moves that the client chooses for the player, when space or `a` is pressed."""

from busyaces.game.cards import NONE
from busyaces.game.moves import FOUNDATION
from busyaces.game.typed_moves.places import cards_at
from busyaces.game.view import View


def obvious_move(view: View) -> str | None:
    """The move that space plays, if there is one.

    In order of preference, it sends a card to a foundation, empties a column onto a card, puts the
    waste's card on a card, draws, or puts the waste's card in an empty column.
    """
    if safe := view.safe_move():
        return safe.text
    legal = view.legal()
    builds = [move for move in legal if move.target > 0 and view.tops[move.target]]
    choices = [move for move in legal if move.target == FOUNDATION]
    choices += [move for move in builds if len(cards_at(view, str(move.source))) == move.count]
    choices += [move for move in builds if not move.source]
    if choices:
        return choices[0].text
    if view.stock:
        return "d"
    return next((move.text for move in legal if not move.source), None)


def safe_moves(view: View) -> list[str]:
    """The moves that send up, one after another, each card that no other could still need."""
    moves = []
    while move := view.safe_move():
        moves.append(move.text)
        view = _after_sending_up(view, move.source)
    return moves


def finishing_moves(view: View) -> list[str]:
    """The moves that win by only sending cards to the foundations, or none if that cannot win."""
    moves = []
    while not view.stock and (legal := view.legal()) and legal[0].target == FOUNDATION:
        moves.append(legal[0].text)
        view = _after_sending_up(view, legal[0].source)
    return [] if view.stock or view.waste or any(view.tops) else moves


def _after_sending_up(view: View, source: int) -> View:
    """The view after the top card of a column, or of the waste for 0, goes to a foundation."""
    tops, bottoms, foundations = map(bytearray, (view.tops, view.bottoms, view.foundations))
    card = tops[source] if source else view.waste[-1]
    foundations[view.wanted().index(card)] = card
    if source and card == bottoms[source]:
        tops[source] = bottoms[source] = NONE
    elif source:
        tops[source] += 1
    waste = view.waste if source else view.waste[:-1]
    return View(view.variant, view.stock, waste, *map(bytes, (foundations, tops, bottoms)))
