import pytest

from busyaces import Game
from busyaces.solver.proof.loose_game import LooseGame
from busyaces.solver.shortest import search
from busyaces.solver.solve import solve
from busyaces.solver.time_budget import TimeBudget


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_even_a_narrow_beam_saves_many_moves(variant, monkeypatch):
    monkeypatch.setattr(search._WidthControl, "width", lambda *_: 10)
    game, budget = Game(1, variant), TimeBudget(100)
    plain = len(solve(game, 100).moves)
    assert search.play_short_win(
        game, LooseGame(bytes(game.stock[::-1]), budget), False, 100, budget
    )
    assert not game.stock
    assert not game.view().waste
    assert game.n + 104 - game.score < min(270, plain - 10)
