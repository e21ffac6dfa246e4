import random

import pytest

from busyaces import Game, Refusal
from busyaces.game.moves import MOVES
from busyaces.game.typed_moves import is_move_like, moves_for, plan_line, read_line
from busyaces.game.typed_moves.keys import begins_move, may_continue, moves_for_keys, picked_by
from busyaces.game.typed_moves.places import Spot, targets
from busyaces.game.view import View

COLUMNS = "KC|5H|9S 8S 7S|TH|QD|2C|TS|3D|JH||6H|4D"


def table(columns=COLUMNS, waste="9H", variant="classic"):
    tableau = [column.split() for column in columns.split("|")]
    return View.from_names(variant, 20, waste.split(), ["AC", *[None] * 7], tableau)


def meaning(text, view=None):
    view = view or table()
    return " ".join(move for typed in read_line(text) for move in moves_for(view, typed))


def planned(game, text, **options):
    return " ".join(move.text for move in plan_line(game, read_line(text), **options))


@pytest.mark.parametrize(
    ("moves", "texts"),
    [
        ("2-11", "5h|5H|5h on 6h|5h-11|5h 6h|5h6h|5h11|5\u2665|2|2 to 11|move 2 to 11|2 11|211"),
        ("2-11", "2 - 11|2->11|2\u201311|MOVE 5h onto 6h"),
        ("4-9", "10h|th|10h on jh|4"),
        ("w-4", "w|9h|w4|w 4|w to 4|w-10h"),
        ("w-11", "w11"),
        ("w-f", "wf|w f|w up|w to foundation"),
        ("6-f", "2c|6|6f|2cf|2c up"),
        ("5-10", "qd|5"),
        ("8-12", "3d"),
        ("d d d", "d d d|ddd|draw 3|d,d;d"),
        ("u u u", "undo 3|u3|u 3|uuu"),
        ("d w-7 3-f", "d w-7 3-f|d, w7, 3f|draw w to 7 3f"),
    ],
)
def test_the_ways_to_say_a_move(moves, texts):
    for text in texts.split("|"):
        assert is_move_like(text.split()[0]), text
        assert meaning(text) == moves, text


def test_plain_notation_means_itself_on_any_table():
    for text, move in MOVES.items():
        assert [typed.plain for typed in read_line(text)] == [move]


@pytest.mark.parametrize("word", ["again", "admin", "auto", "daily", "who", "watch", "a", "q", "h"])
def test_a_command_is_no_move(word):
    assert not is_move_like(word)


def test_a_run_moves_as_one_in_soft_and_card_by_card_in_classic():
    for text in ("run 3-7", "run 3 to 7", "run 3-7x3", "9s", "9s on 10s", "3"):
        assert meaning(text, table(variant="soft")) == "3-7x3"
    roomy = table(COLUMNS.replace("KC", ""))
    assert meaning("9s", roomy) == "3-1 3-10 3-7 10-7 1-7"
    with pytest.raises(Refusal, match="more empty columns"):
        meaning("run 3-7")


@pytest.mark.parametrize(
    ("text", "columns", "choices"),
    [
        ("5h", COLUMNS.replace("KC", "5H"), ["1-11 (5H on 6H)", "2-11 (5H on 6H)"]),
        ("5h on 6h", COLUMNS.replace("KC", "6H"), ["2-1 ", "2-11 "]),
        ("12", COLUMNS.replace("KC", "4H"), ["12-10", "1-2 (4H on 5H)"]),
        ("111", COLUMNS, ["1-11", "11-1"]),
        ("3 d", COLUMNS, ["'3d'", "'3, d'"]),
        ("d 3", COLUMNS, ["'draw 3'", "'d, 3'"]),
        ("2 11 4", COLUMNS, ["'2-11, 4'", "'2, 11-4'"]),
    ],
)
def test_what_could_mean_different_moves_is_refused_with_the_choices(text, columns, choices):
    with pytest.raises(Refusal, match="could mean") as caught:
        meaning(text, table(columns))
    assert all(choice in caught.value.message for choice in choices)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("kd", "KD is neither in a column"),
        ("5h on 6c", "6C is not on top"),
        ("5h-1", "5H cannot go on KC"),
        ("10", "column 10 is empty"),
        ("w13", "numbered 1 to 12"),
        ("1h", "the ranks are"),
        ("9s up", "9S is under 7S"),
        ("undo 0", "repeated 1 to"),
        ("undo 99999999999999999999999", "not a move"),
        ("run", "written like"),
        ("5h \x1b[2J", r"\\x1b"),
    ],
)
def test_a_refusal_says_why(text, words):
    with pytest.raises(Refusal, match=words):
        meaning(text)


def test_a_line_is_tried_on_a_copy():
    game = Game(1)
    assert planned(game, "d d undo 2, 3d") == "d d u u 1-11"
    with pytest.raises(Refusal, match="nothing was played, because of '1-2'"):
        planned(game, "d 1-2")
    with pytest.raises(Refusal, match="only 3 of 'undo 4' would work"):
        planned(game, "d d d undo 4")
    assert game.n == 0


def test_in_a_tournament_a_refusal_never_depends_on_a_hidden_card():
    for text in ("d w", "d w-f", "d 6c", "d, 1-11", "u", "1-11 undo"):
        with pytest.raises(Refusal) as caught:
            planned(Game(1), text, in_tournament=True)
        assert caught.value.code == "denied"
    assert planned(Game(1), "3d, d d", in_tournament=True) == "1-11 d d"


def test_safe_cards_are_sent_up_after_each_move_but_an_undo():
    game = Game(1)
    moves = planned(game, "draw 40", send_up=True).split()
    assert moves.count("d") == 40
    assert "w-f" in moves
    for move in moves[: moves.index("w-f") + 1]:
        game.play(move)
    assert planned(game, "u", send_up=True) == "u"


def test_keys_are_played_once_no_further_key_could_change_them():
    view = table(variant="soft")
    assert all(map(begins_move, ["3", "3d", "w1", "k", "10h", "3-7x"]))
    assert not any(map(begins_move, ["d", "u", "h", "3z"]))
    assert all(may_continue(view, keys) for keys in ["3", "w1", "37", "5h6"])
    assert not any(may_continue(view, keys) for keys in ["w4", "211", "6f", "5h6h"])
    assert picked_by(view, "8s") == [Spot("3", 2)]
    for keys, move in {"3d": "8-12", "37": "3-7x3", "12": "12-10", "3-10x2": "3-10x2"}.items():
        assert moves_for_keys(view, keys) == [move]


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_any_text_gives_legal_moves_or_a_refusal(variant):
    rng = random.Random(1)
    pieces = "d u w f 1 2 3 7 10 11 12 13 0 x - , h c s k q a 5h 6h 3d to on up run move undo"
    pieces = [*pieces.split(), *" " * 12]
    game, played, numbers = Game(1, variant), 0, set()
    for _ in range(6000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 5)))
        for read in (plan_line, moves_for_keys):
            try:
                if read is plan_line:
                    game.advance(plan_line(game, read_line(text)))
                    played += 1
                elif begins_move(text):
                    may_continue(game.view(), text)
                    game.copy().advance([MOVES[m] for m in moves_for_keys(game.view(), text)])
            except Refusal as refusal:
                numbers.add(refusal.n)
        if game.status != "playing":
            game = Game(played, variant)
    assert played > 300
    assert numbers == {None}  # The rules would have numbered a move that they refused.


def test_targets_come_best_first():
    assert list(targets(table("|3C|2C" + "|KS" * 9), Spot("3"))) == ["f", "2", "1"]
