"""What keys and clicks mean."""

import random

import pytest

from busyaces import Game, Refusal
from busyaces_client.terminal.move_input import TYPED_KEYS, Hand
from busyaces_client.terminal.places import (
    COLUMN_PLACES,
    Spot,
    finish,
    obvious_move,
    safe_moves,
    targets,
)
from tests.terminal.positions import table, winning_moves

TABLE = table("6H 5H", "7H", "", "6H", "AS", *["KC"] * 6, "4H", waste="5H")
SOFT = TABLE._replace(variant="soft")


def typed(view, keys):
    hand, moves = Hand(), []
    for key in keys:
        moves += hand.enter(view) if key == "\n" else hand.type(view, key)
    return moves


@pytest.mark.parametrize(
    ("view", "keys", "moves"),
    [
        (TABLE, "w4", ["w-4"]),
        (TABLE, "w-4\n", ["w-4"]),
        (TABLE, "5f", ["5-f"]),
        (TABLE, "w\n", ["w-4"]),
        (TABLE, "12-1", []),  # It may yet be 10, 11 or 12.
        (TABLE, "121\n", ["12-1"]),
        (TABLE, "1-4", ["1-4"]),
        (TABLE, "1-3", []),  # A length may follow.
        (TABLE, "1-3\n", ["1-3"]),
        (TABLE, "1-2\n", ["1-4", "1-2", "4-2"]),
        (TABLE, "1-3x2\n", ["1-4", "1-3", "4-3"]),
        (SOFT, "1-2\n", ["1-2x2"]),
        (SOFT, "1-3x2\n", ["1-3x2"]),
    ],
)
def test_typed_moves(view, keys, moves):
    assert typed(view, keys) == moves


@pytest.mark.parametrize(
    ("view", "keys", "cause"),
    [
        (table("6H 5H", "7H"), "1-2\n", "takes more empty columns"),
        (SOFT, "1-2x1\n", "5H cannot go on 7H"),
        (SOFT, "1-3x5\n", "column 1 has 2 cards, not 5"),
        (TABLE, "3\n", "column 3 is empty"),
        (table("5H"), "1\n", "5H has nowhere to go"),
    ],
)
def test_refusals_name_the_cause(view, keys, cause):
    with pytest.raises(Refusal, match=cause):
        typed(view, keys)


def test_targets_come_best_first():
    assert list(targets(table("", "2S", "AS"), Spot("3"))) == ["f", "2", "1"]


def test_clicking_a_deeper_card_takes_those_on_it():
    hand = Hand()
    assert hand.touch(SOFT, Spot("1", 2)) == []
    assert hand.touch(SOFT, Spot("3")) == ["1-3x2"]


def test_clicking_a_card_that_is_no_target_picks_that_one():
    hand = Hand()
    hand.touch(TABLE, Spot("w"))
    assert hand.touch(TABLE, Spot("5")) == []
    assert hand.picked == Spot("5")


def test_the_obvious_move_never_goes_round_in_circles():
    for seed in range(1, 20):
        game = Game(seed, "soft" if seed % 2 else "classic")
        while game.status == "playing" and (move := obvious_move(game.view())):
            game.play(move)
            assert game.n < 500
        assert not game.stock


def test_safe_moves_and_the_finish_agree_with_the_rules():
    game, finishes = Game(1), 0
    for move in winning_moves():
        twin, one_by_one = game.copy(), []
        while safe := twin.view().safe_move():
            one_by_one.append(safe.text)
            twin.play(safe.text)
        assert safe_moves(game.view()) == one_by_one
        if moves := finish(game.view()):
            twin, finishes = game.copy(), finishes + 1
            for last in moves:
                twin.play(last)
            assert twin.status == "won"
        game.play(move)
    assert finishes


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_any_jumble_of_keys_and_clicks_gives_legal_moves_or_a_refusal(variant):
    chance, game, hand = random.Random(1), Game(1, variant), Hand()
    for move in winning_moves()[:300]:
        game.play(move)
        twin = game.copy()
        hand.drop()
        for _ in range(20):
            view = twin.view()
            spot = Spot(chance.choice([*"dwf", *COLUMN_PLACES]), chance.randint(1, 3))
            gesture, *how = chance.choice(
                [
                    *[(hand.type, chance.choice([*sorted(TYPED_KEYS), "backspace"]))] * 4,
                    *[(hand.enter,), (hand.touch, spot), (hand.release, spot), (hand.send, spot)],
                    *[(hand.step, chance.choice([1, -1])), (hand.reach, chance.choice([1, -1]))],
                ]
            )
            try:
                moves = gesture(view, *how)
            except Refusal:
                moves = []
                hand.drop()
            assert hand.prompt(view, [])
            for meant in moves if twin.status == "playing" else []:
                if meant != "d" or twin.stock:
                    twin.play(meant)
