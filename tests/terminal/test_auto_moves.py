"""The moves that the client chooses for the player."""

from busyaces import Game
from busyaces_client.terminal.auto_moves import finishing_moves, obvious_move, safe_moves
from tests.terminal.positions import winning_moves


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
        if moves := finishing_moves(game.view()):
            twin, finishes = game.copy(), finishes + 1
            for last in moves:
                twin.play(last)
            assert twin.status == "won"
        game.play(move)
    assert finishes
