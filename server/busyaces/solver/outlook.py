"""How good a position is for a player who is about to draw, and cannot see the stock.

The value is the log of the odds of winning, from a network fitted by self-play. The names in
capitals are blocks of its rows. `scripts/fit/expert.cpp` picks the same rows.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from busyaces.game.cards import KING
from busyaces.solver.crowding import ALL_CARDS, BIT, columns_to_lift
from busyaces.solver.network import Network, first_rows, positive
from busyaces.solver.suits import Suit
from busyaces.solver.tables import Table, empties_of

if TYPE_CHECKING:
    from busyaces.solver.foresight import Foresight

SUIT_ROWS = first_rows(
    FOUNDATIONS=196,  # The two ranks.
    RUN=196,  # A run's two ends.
    ASKS=6,  # The empty columns that a waiting join takes.
    GAP=189,  # A run's length, and where the two ranks above it are.
    PAIR=432,  # Where the copies of two neighbouring ranks are.
    STAGE=48,  # The size of the stock, and the variant.
    DEPTH=140,  # For each waste card: its rank and how deep it lies,
    BARRIER=168,  # the most columns it takes on the way down to it now,
    RISE=90,  # whether lifting it eases the next card, now and once the stock is out,
    LATE=168,  # the columns it takes once the stock is out,
    ORDER=112,  # and which of its neighbours in rank lie above it.
    SUIT_ROWS=0,
)
TABLE_ROWS = first_rows(
    STOCK=186,
    SIZE=48,  # Of the waste.
    EMPTIES=96,
    SLACK=96,  # The empty columns, and the columns that the top waste card takes.
    NOW=120,  # For each waste card, the columns it takes now,
    END=144,  # once the stock is out,
    BOTH=144,  # and the two together.
    PEAK_NOW=144,
    PEAK_END=144,
    TABLE_ROWS=0,
)
FOUNDATIONS, RUN, ASKS, GAP, PAIR, STAGE, DEPTH, BARRIER, RISE, LATE, ORDER, _ = SUIT_ROWS.values()
STOCK, SIZE, EMPTIES, SLACK, NOW, END, BOTH, PEAK_NOW, PEAK_END, _ = TABLE_ROWS.values()

_DEPTHS = [0, 1, 2, 3, 4, 4, 5, 5, 5, *[6] * 4, *[7] * 5, *[8] * 7, *[9] * 80]
_NOW = [max(0, min(columns - 7, 11)) for columns in range(64)]
_END = [max(0, min(columns - 4, 11)) for columns in range(64)]
_SUIT = (1 << 32) - 1


@cache
def network() -> Network:
    return Network("expert.weights", SUIT_ROWS["SUIT_ROWS"], TABLE_ROWS["TABLE_ROWS"])


@lru_cache(maxsize=20_000)
def _whereabouts(net: Network, out: int, held: int) -> tuple[int, list[int]]:
    """From one suit's cards that are out and in the waste: its PAIR rows, and GAP by rank."""
    outs = [out >> 2 * rank & 3 for rank in range(16)]
    states = [min(outs[rank] * 3 + (held >> 2 * rank & 3), 5) for rank in range(KING + 1)] + [6]
    rows = net.suit
    pairs = sum([rows[PAIR + (r - 1) * 36 + states[r] * 6 + states[r + 1]] for r in range(1, KING)])
    return pairs, [GAP + states[rank + 1] * 3 + outs[rank + 2] for rank in range(KING + 1)]


class Outlook:
    """Values positions that have the same cards still to come."""

    def __init__(
        self, seen: int, stock: int, soft: bool, foresight: "Foresight | None" = None
    ) -> None:
        self.seen, self.stock, self.soft = seen, stock, soft
        self.foresight = foresight
        self.network = foresight.network if foresight else network()
        self._cards: dict[bytes, tuple[int, int, int, tuple[tuple[int, ...], ...]]] = {
            b"": (0, 0, 0, ())
        }
        self._layers: dict[bytes, Layer] = {}

    def judge(self, waste: bytes) -> Callable[[Table], int]:
        if (layer := self._layers.get(waste)) is None:
            layer = self._layers[waste] = Layer(self, waste)
        return layer.value

    def forget(self) -> None:
        self._layers.clear()

    def measured(self, waste: bytes) -> tuple[int, int, int, tuple[tuple[int, ...], ...]]:
        """The waste's tally, what its top card takes now and at the end, and each card's part."""
        if (known := self._cards.get(waste)) is None:
            held, last_now, last_end, cards = self.measured(waste[:-1])
            card = waste[-1]
            held += BIT[card]
            now = columns_to_lift(self.seen - held, card)
            end = columns_to_lift(ALL_CARDS - held, card)
            rise = 4
            if cards:
                rise += 3 * ((end > last_end) - (end < last_end))
                rise += (now > last_now) - (now < last_now)
            cards = ((card, _NOW[now], _END[end], RISE + 10 * rise), *cards)
            known = self._cards[waste] = held, now, end, cards
        return known


class Layer:
    """Values the tables that go with one waste."""

    def __init__(self, outlook: Outlook, waste: bytes) -> None:
        self._network = net = outlook.network
        self._foresight = foresight = outlook.foresight
        rows, table_rows, stock = net.suit, net.table, outlook.stock
        held, next_now, _, cards = outlook.measured(waste)
        stage = stock // 8
        sums = [rows[STAGE + stock // 4 * 2 + outlook.soft]] * 4
        if foresight:
            sums = [sums[0] + more for more in foresight.of_waste(waste)[0]]
        table = (
            table_rows[STOCK + stock * 2 + outlook.soft] + table_rows[SIZE + min(len(waste), 47)]
        )
        above = peak_now = peak_end = 0
        for depth, (card, now, end, rise) in zip(_DEPTHS, cards, strict=False):
            rank = card & 15
            if now > peak_now:
                peak_now = now
            if end > peak_end:
                peak_end = end
            sums[card >> 4] += (
                rows[DEPTH + rank * 10 + depth]
                + rows[BARRIER + rank * 12 + peak_now]
                + rows[rise + depth]
                + rows[LATE + rank * 12 + end]
                + rows[ORDER + rank * 8 + (above >> card - 1 & 7)]
            )
            table += (
                table_rows[NOW + now * 10 + depth]
                + table_rows[END + end * 12 + stage]
                + table_rows[BOTH + end * 12 + now]
            )
            above |= 1 << card
        table += table_rows[PEAK_NOW + peak_now * 12 + stage]
        self._table = table + table_rows[PEAK_END + peak_end * 12 + stage]
        self._empties = EMPTIES + stage
        self._slack = SLACK + _NOW[next_now]
        out = outlook.seen - held
        self._suits: list[tuple[int, int, list[int], dict[Suit, int]]] = []
        for s in range(4):
            pairs, gaps = _whereabouts(net, out >> 32 * s & _SUIT, held >> 32 * s & _SUIT)
            self._suits.append((s, sums[s] + pairs, gaps, {}))
        self._values: dict[Table, int] = {}

    def value(self, table: Table) -> int:
        if (value := self._values.get(table)) is None:
            net = self._network
            rows = net.suit
            pooled = 0
            for index, total, gaps, known in self._suits:
                if (lanes := known.get(part := table[index])) is None:
                    if self._foresight:
                        total += self._foresight.of_suit(index, part)
                    total += rows[FOUNDATIONS + part.high * 14 + part.low]
                    total += rows[ASKS + min(part.asks, 5)]
                    for top, bottom in part.runs:
                        total += rows[RUN + top * 14 + bottom]
                        total += rows[gaps[bottom] + min(bottom - top, 8) * 21]
                    lanes = known[part] = positive(total)
                pooled += lanes
            empties = 12 * min(empties_of(table), 7)
            own = net.table[self._empties + empties] + net.table[self._slack + empties]
            value = self._values[table] = net.value(pooled, self._table + own)
        return value
