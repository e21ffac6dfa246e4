"""Moving a run in `classic`, as the single moves that it takes.

The upper part of the run is parked, the rest goes over, and the parked part follows. Each of the
three is a smaller run. Cards park in an empty column, or on the other deck's copy of the card that
they lay on.
"""

from functools import cache
from math import inf

from busyaces.game.moves import COLUMNS
from busyaces.game.view import View


def single_moves(view: View, source: int, target: int, count: int) -> list[str] | None:
    """Moves that carry the run over and leave all else as it was. None if there is no room.

    The run's deepest card must fit on the target.
    """
    tops = view.tops
    others = [column for column in COLUMNS if column not in (source, target)]
    holders = {tops[column]: column for column in others}

    @cache
    def plan(low: int, high: int, empty: int, frees: bool, fills: bool) -> tuple[float, int]:
        """The fewest moves for the cards `low` to `high`, and the first card that is not parked.

        `frees` is whether they leave a column empty, and `fills` whether they go to an empty one.
        """
        best = (1 if low == high else inf, low)
        for split in range(low + 1, high + 1):
            bare = split not in holders
            if (rest := empty - bare) >= 0:
                moves = plan(low, split - 1, rest + fills, False, bare)[0]
                moves += plan(split, high, rest, frees, fills)[0]
                moves += plan(low, split - 1, rest + frees, bare, False)[0]
                best = min(best, (moves, split))
        return best

    def carry(
        low: int, high: int, start: int, end: int, empty: list[int], frees: bool, fills: bool
    ) -> list[str]:
        if low == high:
            return [f"{start}-{end}"]
        split = plan(low, high, len(empty), frees, fills)[1]
        bare = split not in holders
        park, *rest = empty if bare else [holders[split], *empty]
        return [
            *carry(low, split - 1, start, park, rest + [end] * fills, False, bare),
            *carry(split, high, start, end, rest, frees, fills),
            *carry(low, split - 1, park, end, rest + [start] * frees, bare, False),
        ]

    low, high = tops[source], tops[source] + count - 1
    empty = [column for column in others if not tops[column]]
    frees, fills = high == view.bottoms[source], not tops[target]
    if plan(low, high, len(empty), frees, fills)[0] == inf:
        return None
    return carry(low, high, source, target, empty, frees, fills)
