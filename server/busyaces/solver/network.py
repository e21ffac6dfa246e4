"""A small neural network in whole numbers, so that every machine gets the same answers.

Each suit sums its rows of weights. What is positive of the four sums is pooled, and goes with the
table's own rows through one more layer to a single value.

A row is one long integer with 32 bits for each lane. One addition then adds every lane at once,
which is what makes a network affordable in plain Python.
"""

import struct
import zlib
from collections.abc import Sequence
from importlib.resources import files
from itertools import accumulate
from operator import mul

SUIT_LANES = 64
TABLE_LANES = 32
SCALE = 1024  # A stored weight is this many times the real one.
ONE = SCALE**3  # A value is this many times the real one.


def first_rows(**sizes: int) -> dict[str, int]:
    """Where each block of rows starts when they are laid end to end."""
    return dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))


class _Lanes:
    def __init__(self, count: int) -> None:
        self.count = count
        self._signs = sum(1 << 32 * lane + 31 for lane in range(count))
        self._format = struct.Struct(f"<{count}i")

    def packed(self, values: Sequence[int]) -> int:
        """A negative lane borrows from the next, as it would in any sum of rows."""
        return (int.from_bytes(self._format.pack(*values), "little") ^ self._signs) - self._signs

    def positive(self, row: int) -> int:
        """The row with 0 in each lane that was negative."""
        row += self._signs
        kept = row & self._signs
        return row & kept - (kept >> 31)

    def unpacked(self, row: int) -> tuple[int, ...]:
        return self._format.unpack(row.to_bytes(4 * self.count, "little"))


_SUIT, _TABLE = _Lanes(SUIT_LANES), _Lanes(TABLE_LANES)
positive = _SUIT.positive


class Network:
    def __init__(self, name: str, suit_rows: int, table_rows: int) -> None:
        """Read weights that `scripts/fit/fit.py` wrote."""
        data = zlib.decompress(files(__package__).joinpath(name).read_bytes())
        weights = struct.unpack(f"<{len(data) // 2}h", data)
        end = 0

        def rows(count: int, lanes: _Lanes) -> list[int]:
            nonlocal end
            start, end = end, end + count * lanes.count
            starts = range(start, end, lanes.count)
            return [lanes.packed(weights[i : i + lanes.count]) for i in starts]

        self.suit = rows(suit_rows, _SUIT)
        self.table = [row * SCALE for row in rows(table_rows, _TABLE)]
        self._middle = rows(SUIT_LANES, _TABLE)
        self._last = weights[end:]

    def value(self, pooled: int, table: int) -> int:
        """From the sum of the suits' `positive` sums, and the sum of the table's rows."""
        table = sum(map(mul, _SUIT.unpacked(pooled), self._middle), table)
        return sum(map(mul, _TABLE.unpacked(_TABLE.positive(table)), self._last))
