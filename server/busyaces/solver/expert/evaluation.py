"""How good a position is for a player who is about to draw, and cannot see the stock.

The value is the log of the odds of winning, from a network fitted by self-play. This module
computes the network's features. `scripts/fit/evaluation.h` must compute the same ones.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Protocol

from busyaces.game.cards import KING
from busyaces.solver.expert.network import Network, block_offsets, relu
from busyaces.solver.model.board import Board, empty_columns
from busyaces.solver.model.card_sets import ALL_CARDS, ONE_COPY, SUIT_MASK
from busyaces.solver.model.column_bounds import columns_to_lift
from busyaces.solver.model.suits import Suit

# The features of each suit, with the number of rows that each has. The last entry gives the total.
# "Now" and "at the end" are the columns needed to lift a card now, and once the stock is empty.
SUIT_ROWS = block_offsets(
    FOUNDATIONS=196,  # The ranks on the two foundations.
    RUN=196,  # The ranks at the two ends of a run.
    JOIN_EMPTIES=6,  # The empty columns that the easiest join needs.
    GAP=189,  # A run's length, and where the two ranks above it are.
    PAIR=432,  # Where the copies of two neighbouring ranks are.
    STAGE=48,  # The size of the stock, and the variant.
    DEPTH=140,  # A waste card's rank, and how deep it lies.
    BARRIER=168,  # A waste card's rank, and the most columns needed now on the way down to it.
    RISE=90,  # Whether a waste card needs more columns than the one beneath, now and at the end.
    RANK_AT_END=168,  # A waste card's rank, and the columns that it needs at the end.
    ORDER=112,  # A waste card's rank, and which of its neighbours in rank lie above it.
    SUIT_ROWS=0,
)
# The features of the whole position.
BOARD_ROWS = block_offsets(
    STOCK=186,  # The size of the stock, and the variant.
    WASTE_SIZE=48,  # The number of cards in the waste.
    EMPTIES=96,  # The number of empty columns.
    SLACK=96,  # The empty columns, and the columns that the top waste card needs.
    COLUMNS_NOW=120,  # The columns that a waste card needs now.
    COLUMNS_AT_END=144,  # The columns that a waste card needs at the end.
    COLUMNS_BOTH=144,  # Those two numbers together.
    PEAK_NOW=144,  # The most columns that any waste card needs now.
    PEAK_AT_END=144,  # The most columns that any waste card needs at the end.
    BOARD_ROWS=0,
)
FOUNDATIONS, RUN, JOIN_EMPTIES, GAP, PAIR, STAGE, DEPTH, BARRIER, RISE, RANK_AT_END, ORDER, _ = (
    SUIT_ROWS.values()
)
(
    STOCK,
    WASTE_SIZE,
    EMPTIES,
    SLACK,
    COLUMNS_NOW,
    COLUMNS_AT_END,
    COLUMNS_BOTH,
    PEAK_NOW,
    PEAK_AT_END,
    _,
) = BOARD_ROWS.values()

# These put a depth in the waste, or a number of columns, into one of a few buckets.
_DEPTH_BUCKETS = [0, 1, 2, 3, 4, 4, 5, 5, 5, *[6] * 4, *[7] * 5, *[8] * 7, *[9] * 80]
_NOW_BUCKETS = [max(0, min(columns - 7, 11)) for columns in range(64)]
_END_BUCKETS = [max(0, min(columns - 4, 11)) for columns in range(64)]


class ExtraFeatures(Protocol):
    """More features for each suit, with a network that has rows for them after the expert's."""

    network: Network

    def waste_sums(self, waste: bytes) -> list[int]:
        """For each suit, the sum of the rows that do not depend on the board."""

    def suit_sum(self, index: int, suit: Suit) -> int:
        """The sum of the rows that depend on one suit's foundations and columns."""


@cache
def network() -> Network:
    weights = files(__package__) / "expert.weights"
    return Network(weights, SUIT_ROWS["SUIT_ROWS"], BOARD_ROWS["BOARD_ROWS"])


@lru_cache(maxsize=20_000)
def _location_rows(net: Network, out: int, in_waste: int) -> tuple[int, list[int]]:
    """The sum of one suit's PAIR rows, and the first GAP row for each rank.

    `out` and `in_waste` are card sets of that suit alone.
    """
    outs = [out >> 2 * rank & 3 for rank in range(16)]
    states = [min(outs[rank] * 3 + (in_waste >> 2 * rank & 3), 5) for rank in range(KING + 1)] + [6]
    rows = net.suit_rows
    pairs = sum([rows[PAIR + (r - 1) * 36 + states[r] * 6 + states[r + 1]] for r in range(1, KING)])
    return pairs, [GAP + states[rank + 1] * 3 + outs[rank + 2] for rank in range(KING + 1)]


class Evaluator:
    """Evaluates positions that have the same cards left in the stock."""

    def __init__(
        self, seen: int, stock: int, soft: bool, extra: ExtraFeatures | None = None
    ) -> None:
        """`seen` is the card set of all cards not in the stock, and `stock` is its size."""
        self.seen, self.stock, self.soft = seen, stock, soft
        self.extra = extra
        self.network = extra.network if extra else network()
        self._features: dict[bytes, tuple[int, int, int, tuple[tuple[int, ...], ...]]] = {
            b"": (0, 0, 0, ())
        }
        self._by_waste: dict[bytes, _WasteEvaluator] = {}

    def for_waste(self, waste: bytes) -> Callable[[Board], int]:
        """The function that gives the value of any board with this waste."""
        if (found := self._by_waste.get(waste)) is None:
            found = self._by_waste[waste] = _WasteEvaluator(self, waste)
        return found.value

    def clear_cache(self) -> None:
        self._by_waste.clear()

    def waste_features(self, waste: bytes) -> tuple[int, int, int, tuple[tuple[int, ...], ...]]:
        """What the network reads from a waste.

        That is its card set, the columns that its top card needs now and at the end, and the
        features of each of its cards from the top down.
        """
        if (known := self._features.get(waste)) is None:
            in_waste, last_now, last_end, cards = self.waste_features(waste[:-1])
            card = waste[-1]
            in_waste += ONE_COPY[card]
            now = columns_to_lift(self.seen - in_waste, card)
            end = columns_to_lift(ALL_CARDS - in_waste, card)
            rise = 4
            if cards:
                rise += 3 * ((end > last_end) - (end < last_end))
                rise += (now > last_now) - (now < last_now)
            cards = ((card, _NOW_BUCKETS[now], _END_BUCKETS[end], RISE + 10 * rise), *cards)
            known = self._features[waste] = in_waste, now, end, cards
        return known


class _WasteEvaluator:
    """Evaluates the boards that go with one waste. The waste's own rows are summed only once."""

    def __init__(self, evaluator: Evaluator, waste: bytes) -> None:
        self._network = net = evaluator.network
        self._extra = extra = evaluator.extra
        rows, board_rows, stock = net.suit_rows, net.board_rows, evaluator.stock
        in_waste, next_now, _, cards = evaluator.waste_features(waste)
        stage = stock // 8
        sums = [rows[STAGE + stock // 4 * 2 + evaluator.soft]] * 4
        if extra:
            sums = [sums[0] + more for more in extra.waste_sums(waste)]
        board = (
            board_rows[STOCK + stock * 2 + evaluator.soft]
            + board_rows[WASTE_SIZE + min(len(waste), 47)]
        )
        above = peak_now = peak_end = 0
        for depth, (card, now, end, rise) in zip(_DEPTH_BUCKETS, cards, strict=False):
            rank = card & 15
            if now > peak_now:
                peak_now = now
            if end > peak_end:
                peak_end = end
            sums[card >> 4] += (
                rows[DEPTH + rank * 10 + depth]
                + rows[BARRIER + rank * 12 + peak_now]
                + rows[rise + depth]
                + rows[RANK_AT_END + rank * 12 + end]
                + rows[ORDER + rank * 8 + (above >> card - 1 & 7)]
            )
            board += (
                board_rows[COLUMNS_NOW + now * 10 + depth]
                + board_rows[COLUMNS_AT_END + end * 12 + stage]
                + board_rows[COLUMNS_BOTH + end * 12 + now]
            )
            above |= 1 << card
        board += board_rows[PEAK_NOW + peak_now * 12 + stage]
        self._board = board + board_rows[PEAK_AT_END + peak_end * 12 + stage]
        self._empties = EMPTIES + stage
        self._slack = SLACK + _NOW_BUCKETS[next_now]
        out = evaluator.seen - in_waste
        self._suits: list[tuple[int, int, list[int], dict[Suit, int]]] = []
        for s in range(4):
            pairs, gaps = _location_rows(
                net, out >> 32 * s & SUIT_MASK, in_waste >> 32 * s & SUIT_MASK
            )
            self._suits.append((s, sums[s] + pairs, gaps, {}))
        self._values: dict[Board, int] = {}

    def value(self, board: Board) -> int:
        if (value := self._values.get(board)) is None:
            net = self._network
            rows = net.suit_rows
            pooled = 0
            for index, total, gaps, known in self._suits:
                if (lanes := known.get(suit := board[index])) is None:
                    if self._extra:
                        total += self._extra.suit_sum(index, suit)
                    total += rows[FOUNDATIONS + suit.high * 14 + suit.low]
                    total += rows[JOIN_EMPTIES + min(suit.empties_to_join, 5)]
                    for top, bottom in suit.runs:
                        total += rows[RUN + top * 14 + bottom]
                        total += rows[gaps[bottom] + min(bottom - top, 8) * 21]
                    lanes = known[suit] = relu(total)
                pooled += lanes
            empties = 12 * min(empty_columns(board), 7)
            own = net.board_rows[self._empties + empties] + net.board_rows[self._slack + empties]
            value = self._values[board] = net.value(pooled, self._board + own)
        return value
