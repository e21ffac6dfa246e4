"""What a player can see: no seed, and of the stock only its size."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from busyaces.game.cards import ACE, ACES, CARDS, NAMES, NONE, rank_of, suit_of
from busyaces.game.moves import BETWEEN, COLUMNS, DRAW, FOUNDATION, WASTE, Move

# A column is always one run in suit, so its two ends say everything.
# RUNS[bottom][top] names its cards, bottom first.
RUNS = [
    [tuple(NAMES[bottom : top - 1 : -1]) if top else () for top in range(bottom + 1)]
    for bottom in range(64)
]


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
            bytes(CARDS[name] for name in waste),
            bytes(CARDS[name] if name else NONE for name in foundations),
            bytes([NONE, *(CARDS[column[-1]] if column else NONE for column in tableau)]),
            bytes([NONE, *(CARDS[column[0]] if column else NONE for column in tableau)]),
        )

    def tableau(self) -> list[tuple[str, ...]]:
        tops, bottoms = self.tops, self.bottoms
        return [RUNS[bottoms[column]][tops[column]] for column in COLUMNS]

    def wanted(self) -> list[int]:
        """The card that each foundation takes next. After a king that is no real card."""
        return [top + 1 if top else ACES[i >> 1] for i, top in enumerate(self.foundations)]

    def unseen(self) -> list[int]:
        """The cards still in the stock, sorted."""
        left = Counter(2 * list(CARDS.values()))
        left.subtract(self.waste)
        for top in self.foundations:
            left.subtract(range(top - rank_of(top) + ACE, top + 1))
        for column in COLUMNS:
            if self.tops[column]:
                left.subtract(range(self.tops[column], self.bottoms[column] + 1))
        return sorted(left.elements())

    def legal(self) -> list[Move]:
        """To foundations, waste to columns, the draw, then column to column."""
        tops, bottoms, wanted = self.tops, self.bottoms, self.wanted()
        turned = self.waste[-1] if self.waste else NONE
        empty = [column for column in COLUMNS if not tops[column]]
        moves = [BETWEEN[WASTE][FOUNDATION][0]] if turned in wanted else []
        moves += [BETWEEN[column][FOUNDATION][0] for column in COLUMNS if tops[column] in wanted]
        if turned and (empty or turned + 1 in tops):
            moves += [BETWEEN[WASTE][to][0] for to in COLUMNS if tops[to] in (NONE, turned + 1)]
        if self.stock:
            moves.append(DRAW)
        soft = self.variant == "soft"
        for source in COLUMNS:
            top = tops[source]
            if not top:
                continue
            size = bottoms[source] - top + 1 if soft else 1
            if not empty and size == 1 and top + 1 not in tops:
                continue
            for target in COLUMNS:
                if not tops[target]:
                    moves += BETWEEN[source][target][:size]
                elif 0 < tops[target] - top <= size:
                    moves.append(BETWEEN[source][target][tops[target] - top - 1])
        return moves

    def safe_move(self) -> Move | None:
        """A move to a foundation that cannot be regretted.

        A card is needed on the table only to hold the next one down in its suit. Once both of
        those are on the foundations, nothing needs it.
        """
        wanted = self.wanted()
        turned = self.waste[-1] if self.waste else NONE
        for source, card in enumerate((turned, *self.tops[1:])):
            if card in wanted and wanted[2 * suit_of(card) + 1] >= card:
                return BETWEEN[source][FOUNDATION][0]
        if self.stock or self.waste:
            return None
        # With only columns left, every card that can go up may: the game is won in any order.
        for source in COLUMNS:
            if self.tops[source] in wanted:
                return BETWEEN[source][FOUNDATION][0]
        return None
