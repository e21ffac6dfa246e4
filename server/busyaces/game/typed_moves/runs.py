"""Plans the single moves that carry a run to another column, as `classic` requires.

The upper part of the run is parked, the rest moves over, and the parked part follows. Each of those
three steps moves a smaller run in the same way. Cards are parked in an empty column, or on the
other deck's copy of the card that they lay on.
"""

from functools import lru_cache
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
    top = tops[source]
    copies = tuple(card in column_with_top for card in range(top + 1, top + count))

    def carry(
        low: int, high: int, start: int, end: int, empty: list[int], frees: bool, fills: bool
    ) -> list[str]:
        """List the moves that `_plan` chose for the cards `low` to `high`."""
        if low == high:
            return [f"{start}-{end}"]
        split = low + _plan(copies[low - top : high - top], len(empty), frees, fills)[1]
        parks_in_empty = split not in column_with_top
        park, *rest = empty if parks_in_empty else [column_with_top[split], *empty]
        return [
            *carry(low, split - 1, start, park, rest + [end] * fills, False, parks_in_empty),
            *carry(split, high, start, end, rest, frees, fills),
            *carry(low, split - 1, park, end, rest + [start] * frees, parks_in_empty, False),
        ]

    deepest = top + count - 1
    empty = [column for column in others if not tops[column]]
    frees, fills = deepest == view.bottoms[source], not tops[target]
    if _plan(copies, len(empty), frees, fills)[0] == inf:
        return None
    return carry(top, deepest, source, target, empty, frees, fills)


@lru_cache(maxsize=8192)
def _plan(copies: tuple[bool, ...], empty: int, frees: bool, fills: bool) -> tuple[float, int]:
    """The fewest moves for a run, and how many of its cards to park.

    `copies` says, for each card under the top one, whether its copy is on top of another column.
    `empty` counts the spare empty columns. `frees` is whether the cards leave their column empty,
    and `fills` is whether they go to an empty one.
    """
    best = (inf if copies else 1, 0)
    for parked, has_copy in enumerate(copies, 1):
        parks_in_empty = not has_copy
        if (rest := empty - parks_in_empty) < 0:
            continue
        upper, lower = copies[: parked - 1], copies[parked:]
        moves = _plan(upper, rest + fills, False, parks_in_empty)[0]
        if moves < best[0]:
            moves += _plan(lower, rest, frees, fills)[0]
        if moves < best[0]:
            moves += _plan(upper, rest + frees, parks_in_empty, False)[0]
            best = min(best, (moves, parked))
        if best[0] == 2 * len(copies) + 1:
            break  # Every card but the deepest moves twice at least.
    return best
