"""What the bars around the table say during a game."""

import math

from busyaces.game.cards import DECK_SIZE, NAMES
from busyaces.game.moves import DRAW, MOVES
from busyaces_client.sdk.position import Position, view_of
from busyaces_client.terminal.move_input import Hand
from busyaces_client.terminal.places import ends, finish, obvious_move, pile
from busyaces_client.terminal.wording import outcome, sentence, told


def figures(at: Position, clock_left: float | None) -> list[tuple[str, str]]:
    shown = [("Score", f"{at.score}/{DECK_SIZE}"), ("Moves", str(at.n))]
    if clock_left is None:
        return shown
    minutes, second = divmod(math.ceil(clock_left), 60)
    hours, minute = divmod(minutes, 60)
    clock = f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
    return [*shown, ("Clock", clock)]


def advice(at: Position, hand: Hand, lit: list[str]) -> str:
    if hand.typed or hand.picked:
        return hand.prompt(view_of(at), lit)
    if at.status != "playing":
        return outcome(at.status, at.score, at.n)
    if finish(view_of(at)):
        return "Every card can go up now. Press space to finish."
    return sentence(told(at.move, at.card))


def key_bar(at: Position, hand: Hand) -> list[tuple[str, str]]:
    """The key whose meaning changes comes last, so that the others keep their places."""
    practice = [] if at.tournament else [("u", "undo"), ("h", "hint")]
    keys = [("d", "draw"), *practice, ("a", "auto"), ("n", "new"), ("?", "help"), ("q", "quit")]
    if hand.typed or hand.picked:
        return [*keys, ("escape", "put back")]
    return [*keys, (" ", deed)] if (deed := _what_space_does(at)) else keys


def _what_space_does(at: Position) -> str | None:
    view = view_of(at)
    if at.status != "playing":
        return "what next"
    if finish(view):
        return "finish"
    move = MOVES.get(obvious_move(view) or "")
    if move is None or move is DRAW:
        return "draw" if move else None
    source, target = ends(move)
    card = NAMES[pile(view, source)[move.count - 1]]
    return f"{card} up" if target == "f" else f"{card} to {target}"
