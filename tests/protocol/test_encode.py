import json
import random
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from busyaces import Game
from busyaces.game.cards import CARDS
from busyaces.game.moves import MOVES
from busyaces.game.status import EndReason
from busyaces.game.verify import replay
from busyaces.game.view import View
from busyaces.protocol import move_reply
from busyaces.protocol.commands import COMMANDS
from busyaces.protocol.encode import encode, text_fields
from busyaces.protocol.help import RULES, help_lines
from busyaces.protocol.replies import Err, GameLine, Note, Ok
from busyaces.protocol.reply_style import Format
from busyaces.protocol.table_text import draw_table
from tests.game.test_rules import wander
from tests.wire import winning_moves


def test_a_position_in_text_and_in_json():
    game = Game(1)
    for move in ("d", "w-11", "d", "d", "w-3"):
        game.play(move)
    line = GameLine.position(game)
    assert encode([line]) == (
        "ok n=5 status=playing score=1 stock=89 waste=6H foundations=-,-,-,-,-,-,AS,- "
        "tableau=3D/5H/JC,TC/KH/5S/5H/KC/KC/8D/JD/6C/8C legal=d\n"
    )
    note, ok, bare = map(json.loads, encode([Note("hi"), line, Ok()], "json").splitlines())
    assert (note, bare) == ({"type": "note", "text": "hi"}, {"type": "ok"})
    assert (ok["n"], ok["tableau"][2], ok["foundations"][5:7]) == (5, ["JC", "TC"], [None, "AS"])


@pytest.mark.parametrize("module", [move_reply.C_MODULE, None], ids=["as built", "in Python"])
@pytest.mark.parametrize("with_position", [False, True])
@pytest.mark.parametrize("format", [Format.TEXT, Format.JSON])
def test_the_reply_to_a_move_is_what_the_struct_gives(format, with_position, module, monkeypatch):
    monkeypatch.setattr(move_reply, "C_MODULE", module)
    rng, write = random.Random(1), move_reply.move_reply(format, with_position=with_position)
    won = Game(1)
    replay(won, winning_moves())
    # One writer sees them all, so that any text that it keeps too long shows.
    walks = (wander(seed, variant) for seed in "123" for variant in ("classic", "soft"))
    games = chain([Game(1), Game(1, "soft"), won], (game for walk in walks for game, _ in walk))
    for game in games:
        moves = [MOVES["3-7x2"], MOVES["d"]][: rng.randrange(3)]
        card, always_lists = "AC" if moves else None, rng.choice([False, True])
        more = {
            "clock_left": rng.choice([None, 0.0, 60.0, 0.001, 0.05, 1.25, 10.101, 31622399.999]),
            "reason": rng.choice([None, EndReason.NEW_ATTEMPT]),
        }
        line = (GameLine.position if with_position else GameLine.brief)(game)
        line = replace(line, **{name: value for name, value in more.items() if value is not None})
        line.move, line.card = moves[-1].text if moves else None, card
        if always_lists or len(moves) > 1:
            line.moves = [move.text for move in moves]
        written = write(game, moves, CARDS.get(card, 0), *more.values(), always_lists)
        assert written == encode([line], format)


@given(st.text())
def test_any_text_stays_one_printable_value(text):
    line = encode([Err(code="x", message=text)])
    assert line[:-1].isprintable()
    assert text_fields(line) == {"code": "x", "message": text}


def test_all_that_a_person_reads_fits_80_columns():
    lines = [*RULES.splitlines(), *help_lines(None), *help_lines("d")]
    lines += [line for verb in COMMANDS for line in help_lines(verb)]
    for variant, moves in (("classic", ["d"] * 92), ("soft", winning_moves())):
        game = Game(1, variant)
        for move in moves:
            game.play(move)
            lines += draw_table(game.view(), 10_000, game.status, game.score)
    assert max(len(line) for line in encode(map(Note, lines)).splitlines()) <= 80


def test_a_table_with_no_card_to_move_is_drawn():
    view = View.from_names(
        "classic", 1, [], ["KC", "QC", *["KD", "KD", "KH", "KH", "KS", "KS"]], [[]] * 12
    )
    assert draw_table(view, 259, "playing", 103)[-1] == "You can play d (draw)"
