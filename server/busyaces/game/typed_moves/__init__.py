"""The one way to read the moves that people type, for the server and both terminal clients.

Reading takes two steps. The first needs only the text, and the second needs the table:

    for typed in read_line("d, 5h on 6h, undo 2"):
        for move in moves_for(view, typed):  # Plain notation, such as "w-7".
            ...  # Play it, and take the new view.

Both raise `Refusal` with the cause, or with the choices if the text could mean different moves.
A move that was typed plainly is given back unjudged, for the rules to refuse.

`keys` reads a move one key at a time, and `places` is for pointing at cards.
"""

from busyaces.game.typed_moves.meaning import moves_for
from busyaces.game.typed_moves.reading import TypedMove, is_move_like, read_line
from busyaces.game.typed_moves.whole_lines import plan_line

__all__ = ["TypedMove", "is_move_like", "moves_for", "plan_line", "read_line"]
