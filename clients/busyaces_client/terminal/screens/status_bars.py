"""The text around the table during a game: the figures, the message and the key bar."""

from busyaces.game.cards import DECK_SIZE, NAMES
from busyaces.game.moves import DRAW, MOVES
from busyaces.game.status import Status
from busyaces.game.typed_moves.places import cards_at, places_of
from busyaces_client.sdk.position import Position, view_of
from busyaces_client.terminal.auto_moves import finishing_moves, obvious_move
from busyaces_client.terminal.move_input import MoveInput
from busyaces_client.terminal.play_session import PlaySession
from busyaces_client.terminal.wording import clock_text, describe_move, describe_outcome, sentence


def figures(session: PlaySession) -> list[tuple[str, str]]:
    """The labels and values for the top bar. A tournament's clock takes the place of the timer."""
    position, left = session.position, session.clock_left
    shown = [("Score", f"{position.score}/{DECK_SIZE}"), ("Moves", str(position.n))]
    if session.total is not None:
        shown.append(("Total", str(session.total)))
    if left is None:
        return [*shown, ("Time", clock_text(session.timer.seconds))]
    return [*shown, ("Clock", clock_text(left))]


def status_message(position: Position, move_input: MoveInput, lit: list[str]) -> str:
    """What the message line says when there is no error or notice to show."""
    if move_input.typed or move_input.picked:
        return move_input.prompt(view_of(position), lit)
    if position.status != Status.PLAYING:
        return describe_outcome(position.status, position.score, position.n)
    if finishing_moves(view_of(position)):
        return "Every card can go up now. Press space to finish."
    return sentence(describe_move(position.move, position.card))


def key_bar(position: Position, move_input: MoveInput) -> list[tuple[str, str]]:
    """The keys for the bottom bar, with their labels.

    It offers only those that can do something. The one that changes with each move comes last, so
    that the others keep their places.
    """
    is_playing, is_casual = position.status == Status.PLAYING, not position.tournament
    works = {
        ("d", "draw"): is_playing and position.stock > 0,
        ("u", "undo"): is_casual and position.status in (Status.PLAYING, Status.LOST),
        ("h", "hint"): is_casual and is_playing,
        ("a", "auto"): is_playing,
    }
    keys = [*filter(works.get, works), ("n", "new"), ("?", "help"), ("q", "quit")]
    if move_input.typed or move_input.picked:
        return [*keys, ("escape", "put back")]
    return [*keys, (" ", label)] if (label := _what_space_does(position)) else keys


def _what_space_does(position: Position) -> str | None:
    view = view_of(position)
    if position.status != Status.PLAYING:
        return "what next"
    if finishing_moves(view):
        return "finish"
    move = MOVES.get(obvious_move(view) or "")
    if move is None or move is DRAW:
        return "draw" if move else None
    source, target = places_of(move)
    card = NAMES[cards_at(view, source)[move.count - 1]]
    return f"{card} up" if target == "f" else f"{card} to {target}"
