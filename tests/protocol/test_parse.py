from collections.abc import Sequence

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from busyaces import Refusal
from busyaces.game.moves import MOVES
from busyaces.game.typed_moves import read_line
from busyaces.protocol import commands as c
from busyaces.protocol.fields import FIELD_TYPES
from busyaces.protocol.parse import game_guard, move_in, parse_request


@pytest.mark.parametrize(
    ("line", "request_"),
    [
        ("", None),
        (" \t\r", None),
        ("  # new", None),
        ("new", c.New()),
        ("\ufeffNEW 042 Soft\r", c.New("42", "soft")),
        ("new soft", c.New(None, "soft")),
        ("new soft Xmas", c.New("Xmas", "soft")),
        ('\tnew  VARIANT=soft seed="1" ', c.New("1", "soft")),
        ("w 7", c.Play(MOVES["w-7"])),
        ("3 7X2 N=4", c.Play(MOVES["3-7x2"], 4)),
        ("3 - f", c.Play(MOVES["3-f"])),
        ("W\u2013F game=G1 n=2", c.Play(MOVES["w-f"], 2, "g1")),
        ("w-f n=2 game=g1\r", c.Play(MOVES["w-f"], 2, "g1")),
        ("Draw", c.Play(MOVES["d"])),
        ("2 to 11  # The five.", c.Play(MOVES["2-11"])),
        ("undo 3 n=9", c.PlayTyped(read_line("undo 3"), 9)),
        *[("?", c.Help()), ("H", c.Hint()), ("a", c.Auto()), ("q", c.Quit()), ("exit", c.Quit())],
        ("verify seed=1 moves=-", c.Verify("1", [])),
        ("admin abc==", c.Admin("abc==")),
        ('admin "two \\"words\\""', c.Admin('two "words"')),
        ("Tournament Invite Cup ADA", c.Invite("cup", "ada")),
    ],
)
def test_a_line_is_read(line, request_):
    assert parse_request(line.encode()) == request_
    if quick := quick_look(line):
        assert meaning(quick) == meaning(request_)


def quick_look(line):
    """For the second move of game g1."""
    return move_in(line.encode(), 1, game_guard("g1"))


def meaning(request):
    """A guard that holds says as much as none."""
    request = c.PlayTyped.of(request) if isinstance(request, Sequence) else request
    moves = [typed.plain for typed in request.line for _ in range(typed.times)]
    return moves, 2 if request.n is None else request.n, request.game or "g1"


@pytest.mark.parametrize("end", ["", "\r"])
@pytest.mark.parametrize("guards", ["", " n=2", " game=g1", " n=2 game=g1"])
@pytest.mark.parametrize("moves", ["d", "u", "3-7x2", "w-7 d", "3-7x2 w-f 1-2"])
def test_what_bots_send_needs_no_parsing_and_no_further_check(moves, guards, end):
    assert [move.text for move in quick_look(moves + guards + end)] == moves.split()


@pytest.mark.parametrize(
    "line",
    [
        *("D", "U", " d  n=2", "1-11  11-1", "W-F\tD N=2 game=G1\r"),
        *("d n=1", "u n=12", "w-7 d n=22", "d game=g11", "w-7 d n=2 game=g2", "d n=3 game=g1"),
    ],
)
def test_untidy_and_stale_lines_need_no_parsing_either(line):
    assert meaning(quick_look(line)) == meaning(parse_request(line.encode()))


@pytest.mark.parametrize("line", ["d w-7", "d d", "w-7 u", "u w-7", "w-7 5h", "n=2", "w-7 n=2 d"])
def test_a_line_that_is_no_turn_is_parsed(line):
    assert not quick_look(line)


PIECES = ["d", "W-7", "u", " ", " ", "\r", "\t", "g", "#", '"']
PIECES += ["n=0", "n=1", " n=1", " n=2", " game=", " game=g1"]


@settings(max_examples=2000)
@given(st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
def test_the_quick_look_never_differs_from_parsing(rest):
    for line in (rest, f"d{rest}", f"d {rest}", f"3-f 1-2{rest}", f"3-f 1-2 {rest}"):
        if quick := quick_look(line):
            assert meaning(quick) == meaning(parse_request(line.encode()))


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("nwe", "unknown-command", "type help"),
        ("deal", "unknown-command", "did you mean new"),
        ("bye", "unknown-command", "did you mean quit"),
        ("stat", "unknown-command", "did you mean state"),
        ("tournament", "unknown-command", "tournament show"),
        ("new 1_0", "bad-seed", "not a seed"),
        ("new seed=soft", "bad-seed", "is a variant"),
        ("new 1 hard", "bad-request", "classic or soft"),
        ("new 1 soft now", "bad-request", "one word too many"),
        ("new seed=1 seed=2", "bad-request", "twice"),
        ("new colour=red", "bad-request", "takes no 'colour'"),
        ("watch", "bad-request", "game is missing"),
        ("d n=1_0", "bad-request", "whole number"),
        ("d n=\u0661", "bad-request", "whole number"),
        ("d n=1 n=1", "bad-request", "extra"),
        ("d then", "bad-request", "'then' is not a move"),
        ("d," * 3000, "limit", "4 KiB at most"),
        ("13 1", "bad-request", "1 to 12"),
        ("w-\u0667", "bad-request", "not a move"),
        ("\u0663-7", "bad-request", "not a move"),
        ("register \u212aim", "bad-request", "not a name"),
        ("set color on", "bad-request", "write colour="),
        ("set detail=loud", "bad-request", "board, full, brief"),
        ('admin "open', "bad-request", "quote"),
        ("ping " + "x " * 100, "bad-request", "too many words"),
        ("\x1b[2J", "unknown-command", r"'\x1b[2j'"),
    ],
)
def test_a_bad_line_is_told_why(line, code, words):
    with pytest.raises(Refusal) as caught:
        parse_request(line.encode())
    assert (caught.value.code, words in caught.value.message) == (code, True)


VALUE = st.one_of(st.text(max_size=6), st.sampled_from(["1", "-", "0001-01-01T00:00+01:00", '"']))
WORD = st.one_of(VALUE, st.builds("{}={}".format, st.sampled_from(sorted(FIELD_TYPES)), VALUE))


@settings(max_examples=500)
@given(st.sampled_from([*c.COMMANDS, "d", "w", "3-7", ""]), st.lists(WORD, max_size=4))
def test_any_line_is_a_request_or_a_short_printable_refusal(verb, words):
    try:
        found = parse_request(" ".join([verb, *words]).replace("\n", "").encode())
    except Refusal as refusal:
        found = refusal
    if isinstance(found, Refusal):
        assert found.message.isprintable()
        assert len(found.message) < 500
    else:
        assert found is None or isinstance(found, c.Request)
