import random
import struct
import zlib
from importlib.resources import files

import pytest

from busyaces.solver.expert import evaluation
from busyaces.solver.expert.network import BOARD_LANES, SCALE, SUIT_LANES, relu
from busyaces.solver.shortest import stock_features


@pytest.mark.parametrize(("layout", "name"), [(evaluation, "expert"), (stock_features, "length")])
def test_packed_rows_give_what_plain_lists_give(layout, name):
    data = zlib.decompress(files(layout.__package__).joinpath(f"{name}.weights").read_bytes())
    weights = (weight for (weight,) in struct.iter_unpack("<h", data))

    def rows(count, lanes):
        return [[next(weights) for _ in range(lanes)] for _ in range(count)]

    def added(rows):
        return [sum(lane) for lane in zip(*rows, strict=True)]

    suit = rows(layout.SUIT_ROWS["SUIT_ROWS"], SUIT_LANES)
    board = rows(layout.BOARD_ROWS["BOARD_ROWS"], BOARD_LANES)
    *middle, last = rows(SUIT_LANES + 1, BOARD_LANES)
    assert next(weights, None) is None
    net, rng = layout.network(), random.Random(1)
    for size in (1, 20, 160):
        *picks, own = (rng.choices(range(len(board)), k=size) for _ in range(5))
        pooled = added([max(0, x) for x in added(suit[i] for i in pick)] for pick in picks)
        hidden = [[x * weight for weight in row] for x, row in zip(pooled, middle, strict=True)]
        hidden = added(hidden + [[SCALE * weight for weight in board[i]] for i in own])
        packed = sum(relu(sum(net.suit_rows[i] for i in pick)) for pick in picks)
        assert net.value(packed, sum(net.board_rows[i] for i in own)) == sum(
            max(0, x) * weight for x, weight in zip(hidden, last, strict=True)
        )
