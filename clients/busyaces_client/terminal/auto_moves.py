"""The moves that the client chooses for the player, when space or `a` is pressed."""

from busyaces.game.moves import FOUNDATION
from busyaces.game.rules import Game
from busyaces.game.status import Status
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
    game, moves = _game_in(view), []
    while move := game.view().safe_move():
        game.advance((move,))
        moves.append(move.text)
    return moves


def finishing_moves(view: View) -> list[str]:
    """The moves that win by only sending cards to the foundations, or none if that cannot win."""
    game, moves = _game_in(view), []
    while not view.stock and (legal := game.view().legal()) and legal[0].target == FOUNDATION:
        game.advance((legal[0],))
        moves.append(legal[0].text)
    return moves if game.status is Status.WON else []


def _game_in(view: View) -> Game:
    """Its stock has blank cards, so it is only for moves other than a draw."""
    return Game.in_position(view, bytearray(view.stock), 0, Status.PLAYING, None)
