import random
import struct
import zlib
from importlib.resources import files

import pytest

from busyaces.solver import foresight, outlook
from busyaces.solver.network import SCALE, SUIT_LANES, TABLE_LANES, positive


@pytest.mark.parametrize(("layout", "name"), [(outlook, "expert"), (foresight, "length")])
def test_packed_rows_give_what_plain_lists_give(layout, name):
    data = zlib.decompress(files("busyaces.solver").joinpath(f"{name}.weights").read_bytes())
    weights = (weight for (weight,) in struct.iter_unpack("<h", data))

    def rows(count, lanes):
        return [[next(weights) for _ in range(lanes)] for _ in range(count)]

    def added(rows):
        return [sum(lane) for lane in zip(*rows, strict=True)]

    suit = rows(layout.SUIT_ROWS["SUIT_ROWS"], SUIT_LANES)
    table = rows(layout.TABLE_ROWS["TABLE_ROWS"], TABLE_LANES)
    *middle, last = rows(SUIT_LANES + 1, TABLE_LANES)
    assert next(weights, None) is None
    net, rng = layout.network(), random.Random(1)
    for size in (1, 20, 160):
        *picks, own = (rng.choices(range(len(table)), k=size) for _ in range(5))
        pooled = added([max(0, x) for x in added(suit[i] for i in pick)] for pick in picks)
        hidden = [[x * weight for weight in row] for x, row in zip(pooled, middle, strict=True)]
        hidden = added(hidden + [[SCALE * weight for weight in table[i]] for i in own])
        packed = sum(positive(sum(net.suit[i] for i in pick)) for pick in picks)
        assert net.value(packed, sum(net.table[i] for i in own)) == sum(
            max(0, x) * weight for x, weight in zip(hidden, last, strict=True)
        )
