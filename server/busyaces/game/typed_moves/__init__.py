"""The one way to read the moves that people type, for the server and both terminal clients.

Reading takes two steps. The first needs only the text, and the second needs the table:

    for typed in read_line("d, 5h on 6h, undo 2"):  # A `TypedMove` each.
        for move in moves_for(view, typed):  # Plain notation, such as "w-7".
            ...  # Play it, and take the new view.

Both raise `Refusal` with the cause, or with the choices if the text could mean different moves.
A move that was typed plainly is given back unjudged, for the rules to refuse. protocol.md
lists what can be typed.

Whole lines:
    is_move_like(word)        Whether a line with this first word is moves, and not a command.
    read_line(text)           Its typed moves. The caller takes off comments, `n=` and `game=`.
    moves_for(view, typed)    The plain moves for one of them.
    plan_line(game, typed)    The moves for all of them, tried on a copy, to play all or none.

One key at a time. There `12` is always a column, and `3-7` carries a run if that is what fits:
    begins_move(keys)         Whether the keys are a move or the start of one. `3d` is: a card.
    may_continue(view, keys)  Whether a further key could change the move. If not, play it.
    has_target(keys)          Whether the keys say where the cards go.
    picked_by(view, keys)     The `Spot`s that the keys' source stands for. A card may have two.
    moves_for_keys(view, keys)  The plain moves, on Enter or once no key could change them.

Pointing. A place is "d", "w", "f" or one of `COLUMN_PLACES`, and a `Spot` is its top cards:
    cards_at(view, place), places_of(move)
    targets(view, spot)               Where the cards can go, best first, with the moves.
    moves_to(view, spot, place)       The moves that take them to one place.
    moves_to_best_place(view, spot)   The moves to the first of the targets.
    single_moves(view, source, target, count)  A run as the single moves that classic needs.
"""

from busyaces.game.typed_moves.keys import (
    begins_move,
    has_target,
    may_continue,
    moves_for_keys,
    picked_by,
)
from busyaces.game.typed_moves.meaning import describe, moves_for
from busyaces.game.typed_moves.places import (
    COLUMN_PLACES,
    Spot,
    cards_at,
    moves_to,
    moves_to_best_place,
    places_of,
    targets,
)
from busyaces.game.typed_moves.reading import TypedMove, is_move_like, read_line
from busyaces.game.typed_moves.runs import single_moves
from busyaces.game.typed_moves.whole_lines import plan_line

__all__ = [
    "COLUMN_PLACES",
    "Spot",
    "TypedMove",
    "begins_move",
    "cards_at",
    "describe",
    "has_target",
    "is_move_like",
    "may_continue",
    "moves_for",
    "moves_for_keys",
    "moves_to",
    "moves_to_best_place",
    "picked_by",
    "places_of",
    "plan_line",
    "read_line",
    "single_moves",
    "targets",
]
