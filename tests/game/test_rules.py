import random

import pytest

from busyaces import Game, Refusal
from busyaces.game.cards import NAMES
from busyaces.game.moves import MOVES, pack, parse_move, unpack
from busyaces.game.verify import replay
from tests.game.plain import PlainGame


def played(moves, seed="1", variant="classic"):
    game = Game(seed, variant)
    replay(game, moves.split())
    return game


def wander(seed, variant):
    """Random play on both engines, leaning on progress so that games reach their end."""
    rng = random.Random(f"{seed}{variant}")
    game, plain = Game(seed, variant), PlainGame(seed, variant)
    while game.n < 400:
        yield game, plain
        moves = game.legal()
        if plain.before and game.status != "won" and rng.random() < (0.04 if moves else 0.5):
            move = "u"
        elif moves:
            move = moves[0] if rng.random() < 0.6 else rng.choice(moves)
        else:
            return
        game.play(move)
        plain = plain.after(move)


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_every_position_agrees_with_the_plain_rules_and_plain_search(variant):
    lost_with_moves_left = 0
    for seed in range(1, 41):
        for game, plain in wander(str(seed), variant):
            view = game.view()
            assert game.status == plain.status()
            assert game.score == plain.score
            assert [list(column) for column in view.tableau()] == plain.columns
            assert [NAMES[card] for card in view.waste] == plain.waste
            assert sorted(NAMES[card] for card in view.unseen()) == sorted(plain.stock)
            assert sorted(move.text for move in view.legal()) == sorted(plain.legal())
            assert sorted(NAMES[top] for top in view.foundations if top) == sorted(
                pile[-1] for pile in plain.foundations
            )
            lost_with_moves_left += game.status == "lost" and bool(plain.legal())
        whole = Game(seed, variant)
        whole.advance(game.history)
        assert (whole.view(), whole.status) == (game.view(), game.status)
    assert lost_with_moves_left > 5


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_every_move_that_is_not_listed_is_refused_and_changes_nothing(variant):
    for seed in "123":
        for game, _ in wander(seed, variant):
            if game.n % 37 and game.status == "playing":
                continue
            before = (game.view(), game.n, game.status)
            for move in MOVES.keys() - {"u", *game.legal()}:
                with pytest.raises(Refusal) as caught:
                    game.play(move)
                assert caught.value.code == (
                    "illegal-move" if game.status == "playing" else "game-over"
                )
            assert (game.view(), game.n, game.status) == before


def test_a_dealt_ace_goes_up_and_is_no_move():
    game = Game(1)
    assert (game.n, game.score, game.view().tableau()[10]) == (0, 1, ())


def test_legal_moves_come_in_the_promised_order():
    def group(move):
        return 0 if move.endswith("f") else 1 if move[0] == "w" else 2 if move == "d" else 3

    for game, _ in wander("7", "soft"):
        assert game.legal() == sorted(game.legal(), key=group)


@pytest.mark.parametrize(
    ("before", "move", "message"),
    [
        ("", "2-1", "5H cannot go on 3D: columns build down in the same suit"),
        ("", "w-1", "the waste is empty: draw a card with d"),
        ("", "11-1", "column 11 is empty"),
        ("", "3-3", "JC is on column 3 already"),
        ("", "5-f", "5S cannot go to a foundation: .* spades need AS or 2S"),
        ("", "u", "there is no move to take back"),
        ("d u", "u", "there is no move to take back"),
        ("", "1-11x2", "one at a time in classic"),
        ("d " * 92, "d", "the stock is empty, and there is no redeal"),
    ],
)
def test_a_refusal_names_the_rule_and_the_cards(before, move, message):
    with pytest.raises(Refusal, match=message):
        played(before).play(move)


def test_a_game_takes_ten_thousand_moves():
    game = played("d u " * 5000)
    with pytest.raises(Refusal) as caught:
        game.play("d")
    assert (caught.value.code, caught.value.n, game.n) == ("limit", 10_001, 10_000)


def test_a_copy_plays_on_alone():
    game = played("d w-11 d")
    twin = game.copy()
    twin.play("u")
    twin.play("u")
    assert game.view() == played("d w-11 d").view()
    assert twin.view() == played("d").view()


@pytest.mark.parametrize(
    ("written", "meant"),
    [("DRAW", "d"), ("Undo", "u"), ("W\u20137", "w-7"), ("3-7X1", "3-7"), ("3-7X11", "3-7x11")],
)
def test_other_spellings(written, meant):
    assert parse_move(written).text == meant


@pytest.mark.parametrize(
    "written", ["", "13-1", "0-1", "1_0-1", "\u0663-7", "f-3", "3-w", "w-7x2", "3-7x0", "dx1"]
)
def test_what_is_no_move(written):
    with pytest.raises(Refusal, match="is not a move"):
        parse_move(written)


def test_stored_moves_keep_their_bytes():
    moves = [MOVES[text] for text in ("d", "u", "w-f", "w-12", "12-f", "3-7", "3-7x13")]
    assert pack(moves).hex() == "d0e0000cc037fd37"
    assert unpack(pack(MOVES.values())) == list(MOVES.values())


def test_a_safe_move_takes_no_card_that_could_still_hold_another():
    taken = 0
    for seed in range(1, 11):
        for game, plain in wander(str(seed), "classic"):
            if (move := game.view().safe_move()) and (plain.stock or plain.waste):
                card = game.copy().play(move.text)
                lower = "-A23456789TJQ"["A23456789TJQK".index(card[0])] + card[1]
                assert lower not in sum(plain.columns, plain.stock + plain.waste)
                taken += 1
    assert taken > 50
