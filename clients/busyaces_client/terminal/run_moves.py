"""Plans the single moves that carry a run to another column, as `classic` requires.

The upper part of the run is parked, the rest moves over, and the parked part follows. Each of those
three steps moves a smaller run in the same way. Cards are parked in an empty column, or on the
other deck's copy of the card that they lay on.
"""

from functools import cache
from math import inf

from busyaces.game.moves import COLUMNS
from busyaces.game.view import View


def single_moves(view: View, source: int, target: int, count: int) -> list[str] | None:
    """The moves that carry the run over and change nothing else, or None if there is no room.

    The run's deepest card must fit on the target.
    """
    tops = view.tops
    others = [column for column in COLUMNS if column not in (source, target)]
    column_with_top = {tops[column]: column for column in others}

    @cache
    def plan(low: int, high: int, empty: int, frees: bool, fills: bool) -> tuple[float, int]:
        """The fewest moves for the cards `low` to `high`, and the first card not to park.

        `empty` counts the spare empty columns. `frees` is whether the cards leave their column
        empty, and `fills` is whether they go to an empty one.
        """
        best = (1 if low == high else inf, low)
        for split in range(low + 1, high + 1):
            parks_in_empty = split not in column_with_top
            if (rest := empty - parks_in_empty) >= 0:
                moves = plan(low, split - 1, rest + fills, False, parks_in_empty)[0]
                moves += plan(split, high, rest, frees, fills)[0]
                moves += plan(low, split - 1, rest + frees, parks_in_empty, False)[0]
                best = min(best, (moves, split))
        return best

    def carry(
        low: int, high: int, start: int, end: int, empty: list[int], frees: bool, fills: bool
    ) -> list[str]:
        """List the moves that `plan` chose, from column `start` to column `end`."""
        if low == high:
            return [f"{start}-{end}"]
        split = plan(low, high, len(empty), frees, fills)[1]
        parks_in_empty = split not in column_with_top
        park, *rest = empty if parks_in_empty else [column_with_top[split], *empty]
        return [
            *carry(low, split - 1, start, park, rest + [end] * fills, False, parks_in_empty),
            *carry(split, high, start, end, rest, frees, fills),
            *carry(low, split - 1, park, end, rest + [start] * frees, parks_in_empty, False),
        ]

    low, high = tops[source], tops[source] + count - 1
    empty = [column for column in others if not tops[column]]
    frees, fills = high == view.bottoms[source], not tops[target]
    if plan(low, high, len(empty), frees, fills)[0] == inf:
        return None
    return carry(low, high, source, target, empty, frees, fills)
