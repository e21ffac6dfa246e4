"""Listing a position's legal moves, in whichever form is wanted: moves, text or a mask.

A set of columns is a number, with bit 1 for column 1. The moves from one source to such a set are
put into the wanted form once, and a list is then the sum of a few such pieces.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from busyaces.game.cards import NONE
from busyaces.game.moves import BETWEEN, COLUMNS, DRAW, FOUNDATION, WASTE, Move

Form = TypeVar("Form", str, int, tuple[Move, ...])

_BITS = (0, *(1 << column for column in COLUMNS))
_MAX_PIECES = 4096  # For one source. Only soft has more than that.


def columns_by_top(tops: Sequence[int]) -> list[int]:
    """For each card, the set of columns that have it on top. Under NONE are the empty ones."""
    columns = [0] * 64
    for top, bit in zip(tops, _BITS):  # noqa: B905 (a keyword would double the time)
        columns[top] += bit
    return columns


class LegalMoves(Generic[Form]):
    """The order is: to foundations, waste to columns, the draw, then column to column."""

    def __init__(self, form_of: Callable[[list[Move]], Form]) -> None:
        sources = (WASTE, *COLUMNS)
        self._none: Form = form_of([])
        self._draw: Form = form_of([DRAW])
        self._up: dict[int, Form] = _Pieces(_moves_up, form_of)
        self._singles: list[dict[int, Form]] = [
            _Pieces(partial(_single_moves, source), form_of) for source in sources
        ]
        self._runs: list[dict[tuple[int, ...], Form]] = [
            _Pieces(partial(_run_moves, source), form_of) for source in sources
        ]

    def first(self, columns: list[int], wanted: Sequence[int], turned: int, stock: int) -> Form:
        """All but those from column to column. `turned` is the waste's top card, or NONE."""
        a, b, c, d, e, f, g, h = wanted
        at = columns
        up = at[a] | at[b] | at[c] | at[d] | at[e] | at[f] | at[g] | at[h]
        if turned:
            up += turned in wanted
            moves = self._up[up] + self._singles[WASTE][at[turned + 1] | at[NONE]]
        else:
            moves = self._up[up]
        return moves + self._draw if stock else moves

    def between_columns(
        self, columns: list[int], tops: Sequence[int], bottoms: Sequence[int], soft: bool
    ) -> Form:
        moves, empty = self._none, columns[NONE]
        if soft:
            for source in COLUMNS:
                if tops[source]:
                    takers: list[int] = columns[tops[source] + 1 : bottoms[source] + 2]
                    moves += self._runs[source][empty, *takers]
        else:
            for singles, top in zip(self._singles, tops):  # noqa: B905
                if top and (targets := columns[top + 1] | empty):
                    moves += singles[targets]
        return moves


class _Pieces(dict[Any, Any]):
    def __init__(self, moves_for: Callable[[Any], list[Move]], form_of: Callable[..., Any]) -> None:
        self._moves_for, self._form_of = moves_for, form_of

    def __missing__(self, key: object) -> object:
        if len(self) >= _MAX_PIECES:
            self.clear()
        piece = self[key] = self._form_of(self._moves_for(key))
        return piece


def _moves_up(sources: int) -> list[Move]:
    """Here bit 0 stands for the waste."""
    return [BETWEEN[s][FOUNDATION][0] for s in (WASTE, *COLUMNS) if sources >> s & 1]


def _single_moves(source: int, targets: int) -> list[Move]:
    return [BETWEEN[source][target][0] for target in COLUMNS if targets >> target & 1]


def _run_moves(source: int, targets: tuple[int, ...]) -> list[Move]:
    """`targets` has the empty columns, then those that take one card, two cards, and so on."""
    empty, *by_length = targets
    return [
        move
        for target in COLUMNS
        for move, takers in zip(BETWEEN[source][target], by_length, strict=False)
        if (empty | takers) >> target & 1
    ]
