"""What keys and clicks mean."""

import random

import pytest

from busyaces import Game, Refusal
from busyaces.game.typed_moves.places import COLUMN_PLACES, Spot
from busyaces_client.terminal.move_input import TYPED_KEYS, MoveInput
from tests.terminal.positions import table, winning_moves

TABLE = table("6H 5H", "7H", "", "6H", "AS", *["KC"] * 6, "4H", waste="5H")
SOFT = TABLE._replace(variant="soft")


def typed(view, keys):
    move_input, moves = MoveInput(), []
    for key in keys:
        moves += move_input.enter(view) if key == "\n" else move_input.type_key(view, key)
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


def test_clicking_a_deeper_card_takes_those_on_it():
    move_input = MoveInput()
    assert move_input.select(SOFT, Spot("1", 2)) == []
    assert move_input.select(SOFT, Spot("3")) == ["1-3x2"]


def test_clicking_a_card_that_is_no_target_picks_that_one():
    move_input = MoveInput()
    move_input.select(TABLE, Spot("w"))
    assert move_input.select(TABLE, Spot("5")) == []
    assert move_input.picked == Spot("5")


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_any_jumble_of_keys_and_clicks_gives_legal_moves_or_a_refusal(variant):
    chance, game, move_input = random.Random(1), Game(1, variant), MoveInput()
    for move in winning_moves()[:300]:
        game.play(move)
        twin = game.copy()
        move_input.put_back()
        for _ in range(20):
            view = twin.view()
            spot = Spot(chance.choice([*"dwf", *COLUMN_PLACES]), chance.randint(1, 3))
            gesture, *how = chance.choice(
                [
                    *[(move_input.type_key, chance.choice([*sorted(TYPED_KEYS), "backspace"]))] * 4,
                    *[
                        (move_input.enter,),
                        (move_input.select, spot),
                        (move_input.end_drag, spot),
                        (move_input.send_to_best_place, spot),
                    ],
                    *[
                        (move_input.move_sideways, chance.choice([1, -1])),
                        (move_input.move_vertically, chance.choice([1, -1])),
                    ],
                ]
            )
            try:
                moves = gesture(view, *how)
            except Refusal:
                moves = []
                move_input.put_back()
            assert move_input.prompt(view, [])
            for meant in moves if twin.status == "playing" else []:
                if meant != "d" or twin.stock:
                    twin.play(meant)
