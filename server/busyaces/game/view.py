"""What a player can see: no seed, and of the stock only its size."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from busyaces.game.cards import ACE, ACES, CARDS, NAMES, NONE, rank_of, suit_of
from busyaces.game.legal_moves import Form, LegalMoves, columns_by_top
from busyaces.game.moves import BETWEEN, COLUMNS, FOUNDATION, Move

# A column is always one run in suit, so its two ends say everything.
# RUNS[bottom][top] names its cards, bottom first.
RUNS = [
    [tuple(NAMES[bottom : top - 1 : -1]) if top else () for top in range(bottom + 1)]
    for bottom in range(64)
]
CARD_BELOW = bytes(card - 1 if rank_of(card) > ACE else NONE for card in range(256))

_TWO_DECKS = [2 * (name in CARDS) for name in NAMES]
_UP = [targets[FOUNDATION][0] for targets in BETWEEN]
_AS_MOVES = LegalMoves(lambda moves: tuple(moves))
_SUITS = int.from_bytes(bytes(ace - ACE for ace in ACES for _ in range(2)))
_ONES = int.from_bytes(bytes([1] * 8))


class View(NamedTuple):
    variant: str
    stock: int
    waste: bytes  # Bottom first.
    foundations: bytes  # Eight tops in suit order, the higher of a pair first.
    tops: bytes  # By column number: index 0 is unused, and an empty column is NONE.
    bottoms: bytes

    @classmethod
    def from_names(
        cls,
        variant: str,
        stock: int,
        waste: Iterable[str],
        foundations: Iterable[str | None],
        tableau: Sequence[Sequence[str]],
    ) -> "View":
        """From the position fields of a reply."""
        return cls(
            variant,
            stock,
            bytes([CARDS[name] for name in waste]),
            bytes([CARDS[name] if name else NONE for name in foundations]),
            bytes([NONE, *[CARDS[column[-1]] if column else NONE for column in tableau]]),
            bytes([NONE, *[CARDS[column[0]] if column else NONE for column in tableau]]),
        )

    def tableau(self) -> list[tuple[str, ...]]:
        tops, bottoms = self.tops, self.bottoms
        return [RUNS[bottoms[column]][tops[column]] for column in COLUMNS]

    def wanted(self) -> bytes:
        """The card that each foundation takes next. After a king that is no real card."""
        # All eight at once: an empty one becomes rank 0 of its suit, and each goes up by one.
        return ((int.from_bytes(self.foundations) | _SUITS) + _ONES).to_bytes(8)

    def unseen(self) -> list[int]:
        """The cards still in the stock, sorted."""
        left = _TWO_DECKS.copy()
        for card in self.waste:
            left[card] -= 1
        for top in self.foundations:
            for card in range(top - rank_of(top) + ACE, top + 1):
                left[card] -= 1
        for top, bottom in zip(self.tops, self.bottoms, strict=True):
            for card in range(top, bottom + 1):
                left[card] -= 1
        return [card for card in CARDS.values() for _ in range(left[card])]

    def legal(self) -> list[Move]:
        """To foundations, waste to columns, the draw, then column to column."""
        return list(self.legal_as(_AS_MOVES))

    def legal_as(self, legal: LegalMoves[Form]) -> Form:
        variant, stock, waste, _, tops, bottoms = self
        columns = columns_by_top(tops)
        first = legal.first(columns, self.wanted(), waste[-1] if waste else NONE, stock)
        return first + legal.between_columns(columns, tops, bottoms, variant == "soft")

    def after_shift(self, move: Move) -> "View":
        """The view after a legal move between columns."""
        tops, bottoms = bytearray(self.tops), bytearray(self.bottoms)
        deepest = tops[move.source] + move.count - 1
        tops[move.target] = tops[move.source]
        bottoms[move.target] = bottoms[move.target] or deepest
        tops[move.source] = deepest + 1
        if deepest == bottoms[move.source]:
            tops[move.source] = bottoms[move.source] = NONE
        return self._replace(tops=bytes(tops), bottoms=bytes(bottoms))

    def safe_move(self) -> Move | None:
        """A move to a foundation that cannot be regretted.

        A card is needed on the table only to hold the next one down in its suit. Once both of
        those are on the foundations, nothing needs it.
        """
        wanted = self.wanted()
        turned = self.waste[-1] if self.waste else NONE
        for source, card in enumerate((turned, *self.tops[1:])):
            if card in wanted and wanted[2 * suit_of(card) + 1] >= card:
                return _UP[source]
        if self.stock or self.waste:
            return None
        # With only columns left, every card that can go up may: the game is won in any order.
        for source in COLUMNS:
            if self.tops[source] in wanted:
                return _UP[source]
        return None
