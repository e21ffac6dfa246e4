from hypothesis import given
from hypothesis import strategies as st

from busyaces.protocol.lines import MAX_LINE, TOO_LONG, LineSplitter


def split(data, size):
    splitter = LineSplitter()
    return [line for i in range(0, len(data), size) for line in splitter.feed(data[i : i + size])]


@given(st.lists(st.sampled_from([b"d", b"\n", b"\r", b" x"])).map(b"".join), st.integers(1, 9))
def test_how_bytes_arrive_makes_no_difference_and_a_last_part_is_never_given(data, size):
    assert split(data, size) == data.split(b"\n")[:-1]


def test_the_limit_is_exact_and_a_long_line_is_reported_once():
    fits = b"x" * MAX_LINE
    data = b"\n".join([fits, fits + b"\r", fits + b"x", fits * 3, b"ping", b""])
    for size in (1, 4096, MAX_LINE + 1, len(data)):
        assert split(data, size) == [fits, fits + b"\r", TOO_LONG, TOO_LONG, b"ping"]
