import pytest
from hypothesis import given
from hypothesis import strategies as st

from busyaces.protocol.lines import MAX_LINE, TOO_LONG, LineSplitter
from busyaces.protocol.telnet import TelnetFilter, is_plain

NOP = b"\xff\xf1"


def filtered(data, size):
    """The lines and the answers, when the data arrives in reads of this size."""
    telnet, splitter, lines, answers = TelnetFilter(), LineSplitter(), [], b""
    for start in range(0, len(data), size):
        read = data[start : start + size]
        if not telnet.is_needed and is_plain(read):
            lines += splitter.feed(read)
            continue
        telnet.add(read)
        while True:
            text, answer = telnet.step()
            lines += splitter.feed(text)
            answers += answer
            if not telnet.has_more:
                break
    return lines, answers


@pytest.mark.parametrize(
    ("data", "lines", "answers"),
    [
        (b"\xff\xfb\x1f\xff\xfd\x01ping\r\n", [b"ping"], b"\xff\xfe\x1f\xff\xfc\x01"),
        (b"\xff\xfc\x01\xff\xfe\x03ping\r\n", [b"ping"], b""),
        (b"pi\xff\xfd\nn\xff\xfb\xffg\n", [b"ping"], b"\xff\xfc\n\xff\xfe\xff"),
        (b"new 1\r\0d\r\0\nu\r\n", [b"new 1", b"d", b"", b"u"], b""),
        (b"d\r\nresi\xff\xf4\xff\xfd\x06u\r\n", [b"d\r", b"u"], b"\xff\xfb\x06"),
        (b"p\xff\xfa\x1f\0\n\xff\xff\xf0\r\0\x03\xff\xf0ing\r\n", [b"ping"], b""),
        (b"\xff\xfa\x18x\xff\xfd\x01d\n", [b"d"], b"\xff\xfc\x01"),
        (b"\x7fpix\x08ny\x7fz\xff\xf7g\r\0", [b"ping"], b""),
        ("d é♠🂡\x7f\x7f\x7f\x7f\r\0".encode(), [b"d"], b""),
        (b"u\x03d\r\0u\x15d\r\0u\xff\xf8d\r\0", [b"d"] * 3, b""),
        (b"d\r\0u\x04\r\0\x04", [b"d", b"u", b"quit"], b""),
        (b"u\xff\xec\r\n\xff\xec", [b"u", b"quit"], b""),
        (b"\xff\xf2d\r\n\xf2d\r\n\xffd\r\n", [b"d"] * 3, b""),
        (NOP + b"a\xff\xffb\xf2\r\n", [b"a\xffb\xf2"], b""),
        (b"\xff\xf6", [], b"# Yes, the server is here.\r\n"),
        (NOP + b"# hello\r\0d\r\0", [b"# hello", b"d"], b""),
        (b"# \xff\xfd\nd\r\0", [b"# \xff\xfd", b"d"], b""),
    ],
)
def test_however_the_bytes_arrive(data, lines, answers):
    for size in range(1, len(data) + 1):
        assert filtered(data, size) == (lines, answers)


def pieces(*choices):
    return st.lists(st.sampled_from(choices), max_size=12).map(b"".join)


COMMENT = st.tuples(
    st.sampled_from([b"#", b" \t#", "\ufeff\xa0#".encode()]),
    pieces(b"\r\0", b"\xff", b"\xfd", b"\xfa", b"resign", b"\x03"),
).map(b"".join)
OTHER = pieces(b"d", b" ", b"\r", b"x\0", b"\x7f", b"\x03", b"x\x04", b"\xffx", b"\xf2")


@given(st.lists(COMMENT | OTHER), st.integers(1, 30))
def test_comments_and_lines_with_no_telnet_in_them_are_not_touched(lines, size):
    assert filtered(b"".join(line + b"\n" for line in lines), size) == (lines, b"")


@pytest.mark.parametrize("size", [1000, MAX_LINE + 1, 10 * MAX_LINE])
def test_a_line_or_a_subnegotiation_past_the_limit_is_one_error(size):
    fits = b"x" * MAX_LINE
    for data, lines in (
        (fits + b"\r\0" + fits + b"x\r\0", [fits, TOO_LONG]),
        (NOP + fits * 3 + b"\x7f\x04\x03", [TOO_LONG]),
        (fits * 3 + b"\n", [TOO_LONG]),
        (b"\xff\xfa" + fits + b"\xff\xf0", []),
        (b"\xff\xfa" + fits + b"x\xff\xf0\r\n", [TOO_LONG]),
        (b"\xff\xfa" + fits * 3 + b"\r\n", [TOO_LONG]),
    ):
        assert filtered(data + b"ping\r\0", size) == ([*lines, b"ping"], b"")


def test_a_step_does_little_of_a_flood():
    telnet = TelnetFilter()
    telnet.add(b"\xff\xfd\x01" * 50_000)
    assert (0 < len(telnet.step()[1]) < 1000, telnet.has_more) == (True, True)
