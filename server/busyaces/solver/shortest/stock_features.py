"""The features that only a player who sees the stock has: how many draws away each card is.

They are the `ExtraFeatures` of an `Evaluator`, whose value is then the number of moves to columns
that a short win still needs. `scripts/fit/length.cpp` must compute the same features.
"""

from bisect import bisect_left
from functools import cache
from importlib.resources import files

from busyaces.solver.expert import evaluation
from busyaces.solver.expert.network import ONE, Network, block_offsets
from busyaces.solver.model.card_sets import ONE_COPY, copies
from busyaces.solver.model.suits import NEVER, Suit

# These blocks of rows come after the expert's own.
SUIT_ROWS = evaluation.SUIT_ROWS | block_offsets(
    EXPERT_ROWS=evaluation.SUIT_ROWS["SUIT_ROWS"],
    COMING=81,  # When a stock card comes, and how long it must then wait to go up.
    WAIT=162,  # When a waste card could go up.
    CLASH=54,  # Whether a waste card holds up the cards beneath it.
    HOLDER=20,  # When a holder for a waste card comes.
    LEAVE=360,  # When a run could go up.
    JOIN=400,  # When a holder for a run comes, and when a card to put on the run comes.
    NEXT=16,  # Whether each of the next four cards has a place.
    SUIT_ROWS=0,
)
BOARD_ROWS = evaluation.BOARD_ROWS
COMING, WAIT, CLASH, HOLDER, LEAVE, JOIN, NEXT = list(SUIT_ROWS.values())[-7:]
MOVE_VALUE = ONE // 8  # The network's output for one move.

_BUCKET_LIMITS = (0, 1, 2, 4, 7, 12, 20, 35, NEVER - 1)
_DRAW_BUCKETS = [bisect_left(_BUCKET_LIMITS, draws) for draws in range(NEVER + 1)]
_LOWER_CARDS = [(1 << 2 * card) - (1 << 2 * (card & 48)) for card in range(64)]
_SECOND_COPIES = 2 * sum(ONE_COPY)


@cache
def network() -> Network:
    weights = files(__package__) / "length.weights"
    return Network(weights, SUIT_ROWS["SUIT_ROWS"], BOARD_ROWS["BOARD_ROWS"])


class StockFeatures:
    def __init__(self, seen: int, stock: bytes) -> None:
        """`seen` is the card set of all cards that are not in `stock`, which is in draw order."""
        self.network = network()
        self._seen, self._stock = seen, stock
        arrives = [0] * 64, [0] * 64  # The draws until the first and second copy of each card.
        self._next = [_DRAW_BUCKETS[stock.find(card) + 1 or NEVER] for card in range(64)]
        coming = []
        for draws, card in enumerate(stock, 1):
            coming.append((draws, copy := copies(seen, card), card))
            arrives[copy][card] = draws
            seen += ONE_COPY[card]
        # For each card, the draws until one copy, and both copies, of every lower card are seen.
        self._ready = [[max(a[card & 48 : card], default=0) for card in range(64)] for a in arrives]
        sums = [0] * 4
        for draws, copy, card in coming:
            wait = max(0, self._ready[copy][card] - draws)
            sums[card >> 4] += self.network.suit_rows[
                COMING + _DRAW_BUCKETS[draws] * 9 + _DRAW_BUCKETS[wait]
            ]
        self._wastes = {b"": (sums, 0, NEVER)}
        self._suit_sums: list[dict[Suit, int]] = [{}, {}, {}, {}]

    def waste_sums(self, waste: bytes) -> list[int]:
        return self._waste_features(waste)[0]

    def _waste_features(self, waste: bytes) -> tuple[list[int], int, int]:
        """Each suit's rows for stock and waste, the waste's card set, and its shortest wait."""
        if (known := self._wastes.get(waste)) is None:
            sums, in_waste, earliest = self._waste_features(waste[:-1])
            rows, card, (first, second) = self.network.suit_rows, waste[-1], self._ready
            lower = in_waste & _LOWER_CARDS[card]
            blocked = 2 if lower & _SECOND_COPIES else lower > 0
            in_waste += ONE_COPY[card]
            out = self._seen - in_waste >> 2 * card
            twin = out & 3
            wait = self._ready[twin][card]
            sums = sums.copy()
            sums[card >> 4] += (
                rows[
                    WAIT + (_DRAW_BUCKETS[first[card]] * 9 + _DRAW_BUCKETS[second[card]]) * 2 + twin
                ]
                + rows[CLASH + (blocked * 2 + twin) * 9 + _DRAW_BUCKETS[max(0, wait - earliest)]]
                + rows[HOLDER + self._next[card + 1] * 2 + (out >> 2 & 3 > twin)]
            )
            known = self._wastes[waste] = sums, in_waste, min(earliest, wait)
        return known

    def suit_sum(self, index: int, suit: Suit) -> int:
        if (total := self._suit_sums[index].get(suit)) is None:
            rows, (first, second), total = self.network.suit_rows, self._ready, 0
            tops = [top for top, _ in suit.runs]
            for top, bottom in suit.runs:
                card, size = 16 * index + top, min(bottom - top, 3) * 10
                leave = 9 if suit.high >= top else _DRAW_BUCKETS[first[card]]
                join = 0 if bottom + 1 in tops else self._next[16 * index + bottom + 1]
                total += rows[LEAVE + (size + leave) * 9 + _DRAW_BUCKETS[second[card]]]
                total += rows[JOIN + (size + join) * 10 + self._next[card - 1]]
            for draws, card in enumerate(self._stock[:4]):
                if card >> 4 == index:
                    rank = card & 15
                    total += rows[NEXT + draws * 4 + suit.can_go_up(rank) * 2 + (rank + 1 in tops)]
            self._suit_sums[index][suit] = total
        return total
