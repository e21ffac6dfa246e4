"""A small neural network that computes in integers, so that every machine gets the same answers.

Each feature of a position selects a row of weights. The rows of each suit are summed and put
through a ReLU. The four results are added together (pooled), and go with the rows of the whole
board through one hidden layer to a single value.

A row is one long integer, with a lane of 32 bits for each weight. One addition then adds every lane
at once, which makes the network fast enough in plain Python.
"""

import struct
import zlib
from collections.abc import Sequence
from importlib.resources.abc import Traversable
from itertools import accumulate
from operator import mul

SUIT_LANES = 64
BOARD_LANES = 32
SCALE = 1024  # A stored weight is this many times the real one.
ONE = SCALE**3  # A value is this many times the real one.


def block_offsets(**sizes: int) -> dict[str, int]:
    """The index of each block's first row, when blocks of these sizes are laid end to end."""
    return dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))


class _Lanes:
    """Packs `count` signed numbers into one integer, and unpacks them."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._signs = sum(1 << 32 * lane + 31 for lane in range(count))
        self._format = struct.Struct(f"<{count}i")

    def packed(self, values: Sequence[int]) -> int:
        """The values as one row. A negative lane borrows from the next, as in any sum of rows."""
        return (int.from_bytes(self._format.pack(*values), "little") ^ self._signs) - self._signs

    def relu(self, row: int) -> int:
        """The row with 0 in each lane that was negative."""
        row += self._signs
        kept = row & self._signs
        return row & kept - (kept >> 31)

    def unpacked(self, row: int) -> tuple[int, ...]:
        return self._format.unpack(row.to_bytes(4 * self.count, "little"))


_SUIT, _BOARD = _Lanes(SUIT_LANES), _Lanes(BOARD_LANES)
relu = _SUIT.relu


class Network:
    def __init__(self, file: Traversable, suit_row_count: int, board_row_count: int) -> None:
        """Read a file of weights that `scripts/fit/fit.py` wrote."""
        data = zlib.decompress(file.read_bytes())
        weights = struct.unpack(f"<{len(data) // 2}h", data)
        end = 0

        def rows(count: int, lanes: _Lanes) -> list[int]:
            nonlocal end
            start, end = end, end + count * lanes.count
            starts = range(start, end, lanes.count)
            return [lanes.packed(weights[i : i + lanes.count]) for i in starts]

        self.suit_rows = rows(suit_row_count, _SUIT)
        self.board_rows = [row * SCALE for row in rows(board_row_count, _BOARD)]
        self._hidden = rows(SUIT_LANES, _BOARD)
        self._output = weights[end:]

    def value(self, pooled: int, board: int) -> int:
        """The network's output, from the sum of the suits' `relu` rows and of the board's rows."""
        board = sum(map(mul, _SUIT.unpacked(pooled), self._hidden), board)
        return sum(map(mul, _BOARD.unpacked(_BOARD.relu(board)), self._output))
