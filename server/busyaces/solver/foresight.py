"""What a player who sees the stock knows besides: how many draws away each card is.

These are further rows for an `Outlook`, whose value is then the moves to columns that a short win
still takes. `scripts/fit/length.cpp` picks the same rows.
"""

from bisect import bisect_left
from functools import cache

from busyaces.solver import outlook
from busyaces.solver.crowding import BIT, copies
from busyaces.solver.network import ONE, Network, first_rows
from busyaces.solver.suits import NEVER, Suit

SUIT_ROWS = outlook.SUIT_ROWS | first_rows(
    BLIND=outlook.SUIT_ROWS["SUIT_ROWS"],
    COMING=81,  # For each stock card: when it comes, and how long it must then wait to go up.
    WAIT=162,  # For each waste card: when it could go up,
    CLASH=54,  # how that fits with the cards beneath it,
    HOLDER=20,  # and when a card to hold it comes.
    LEAVE=360,  # For each run: when it could go up,
    JOIN=400,  # and when cards to hold it and to lie on it come.
    NEXT=16,  # For the next four cards, whether they have a place.
    SUIT_ROWS=0,
)
TABLE_ROWS = outlook.TABLE_ROWS
COMING, WAIT, CLASH, HOLDER, LEAVE, JOIN, NEXT = list(SUIT_ROWS.values())[-7:]
MOVE = ONE // 8  # The value of one move.

_SOON = [bisect_left((0, 1, 2, 4, 7, 12, 20, 35, NEVER - 1), draws) for draws in range(NEVER + 1)]
_LOWER = [(1 << 2 * card) - (1 << 2 * (card & 48)) for card in range(64)]
_TWICE = 2 * sum(BIT)


@cache
def network() -> Network:
    return Network("length.weights", SUIT_ROWS["SUIT_ROWS"], TABLE_ROWS["TABLE_ROWS"])


class Foresight:
    def __init__(self, seen: int, stock: bytes) -> None:
        self.network = network()
        self._seen, self._stock = seen, stock
        arrives = [0] * 64, [0] * 64  # By copy and card.
        self._next = [_SOON[stock.find(card) + 1 or NEVER] for card in range(64)]
        coming = []
        for draws, card in enumerate(stock, 1):
            coming.append((draws, copy := copies(seen, card), card))
            arrives[copy][card] = draws
            seen += BIT[card]
        # By copy and card: the draws until that many copies of each lower card have been seen.
        self._ready = [[max(a[card & 48 : card], default=0) for card in range(64)] for a in arrives]
        sums = [0] * 4
        for draws, copy, card in coming:
            wait = max(0, self._ready[copy][card] - draws)
            sums[card >> 4] += self.network.suit[COMING + _SOON[draws] * 9 + _SOON[wait]]
        self._wastes = {b"": (sums, 0, NEVER)}
        self._parts: list[dict[Suit, int]] = [{}, {}, {}, {}]

    def of_waste(self, waste: bytes) -> tuple[list[int], int, int]:
        """Each suit's rows for stock and waste, the waste's tally, and its shortest wait."""
        if (known := self._wastes.get(waste)) is None:
            sums, held, earliest = self.of_waste(waste[:-1])
            rows, card, (first, second) = self.network.suit, waste[-1], self._ready
            lower = held & _LOWER[card]
            blocked = 2 if lower & _TWICE else lower > 0
            held += BIT[card]
            out = self._seen - held >> 2 * card
            twin = out & 3
            wait = self._ready[twin][card]
            sums = sums.copy()
            sums[card >> 4] += (
                rows[WAIT + (_SOON[first[card]] * 9 + _SOON[second[card]]) * 2 + twin]
                + rows[CLASH + (blocked * 2 + twin) * 9 + _SOON[max(0, wait - earliest)]]
                + rows[HOLDER + self._next[card + 1] * 2 + (out >> 2 & 3 > twin)]
            )
            known = self._wastes[waste] = sums, held, min(earliest, wait)
        return known

    def of_suit(self, index: int, part: Suit) -> int:
        if (total := self._parts[index].get(part)) is None:
            rows, (first, second), total = self.network.suit, self._ready, 0
            tops = [top for top, _ in part.runs]
            for top, bottom in part.runs:
                card, size = 16 * index + top, min(bottom - top, 3) * 10
                leave = 9 if part.high >= top else _SOON[first[card]]
                join = 0 if bottom + 1 in tops else self._next[16 * index + bottom + 1]
                total += rows[LEAVE + (size + leave) * 9 + _SOON[second[card]]]
                total += rows[JOIN + (size + join) * 10 + self._next[card - 1]]
            for draws, card in enumerate(self._stock[:4]):
                if card >> 4 == index:
                    rank = card & 15
                    total += rows[NEXT + draws * 4 + part.wants(rank) * 2 + (rank + 1 in tops)]
            self._parts[index][part] = total
        return total
