from pathlib import Path

import pytest

from busyaces import Game, read_journals, verify_journal
from busyaces.game.moves import DRAW, MAX_MOVES, UNDO
from busyaces.solver.model import suits
from busyaces.solver.proof import strict_game
from busyaces.solver.solve import SolveResult, solve
from busyaces.solver.time_budget import MAX_SECONDS

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.aces"))
VARIANTS = pytest.mark.parametrize("variant", ["classic", "soft"])


def wins(game, solution):
    game = game.copy()
    game.advance(solution.moves)
    return solution.verdict == "winnable" and game.status == "won"


@VARIANTS
def test_a_win_comes_with_its_moves_and_leaves_the_game_alone(variant):
    for seed in (*range(1, 9), "xmas"):
        game = Game(seed, variant)
        assert wins(game, solve(game, 60))
        assert game.n == 0


@pytest.mark.parametrize("seed", [94, 127])
def test_hard_deals(seed):
    assert wins(Game(seed), solve(Game(seed), 100))


@VARIANTS
@pytest.mark.parametrize("seed", [107, 180])
def test_deals_that_nobody_can_win(seed, variant):
    assert solve(Game(seed, variant), 60) == SolveResult("unwinnable")


def test_with_no_time_nothing_is_claimed():
    assert solve(Game(107), 0) == solve(Game(1), 0) == SolveResult("unknown")


@pytest.mark.parametrize("seconds", [-1, float("nan"), MAX_SECONDS + 1])
def test_a_time_out_of_range_is_refused(seconds):
    with pytest.raises(ValueError, match="from 0 to 86,400 seconds"):
        solve(Game(1), seconds)


def test_from_the_middle_and_from_the_end():
    game = Game(2)
    moves = solve(game, 60).moves
    game.advance(moves[:150])
    resigned = game.copy()
    resigned.status = "resigned"
    assert wins(game, solve(resigned, 60))
    game.advance(moves[150:])
    assert solve(game, 60) == SolveResult("winnable")


def test_a_win_past_the_limit_on_moves_is_not_offered():
    game = Game(1)
    game.advance([DRAW, UNDO] * (MAX_MOVES // 2 - 50))
    assert solve(game, 60) == SolveResult("unknown")


def test_answers_survive_running_out_of_memory(monkeypatch):
    monkeypatch.setattr(suits, "MAX_SUITS", 50)
    monkeypatch.setattr(strict_game, "_MAX_SIZE", 50_000)
    for seed in (4, 94):
        assert wins(Game(seed), solve(Game(seed), 100))


@VARIANTS
def test_shortest_is_no_longer_and_no_shorter_than_its_lower_bound(variant):
    game = Game(1, variant)
    game.advance(solve(game, 60).moves[:200])
    plain, short = solve(game, 60), solve(game, 2, shortest=True)
    assert wins(game, short)
    assert (
        len(game.stock) + 104 - game.score
        <= short.lower_bound
        <= len(short.moves)
        <= len(plain.moves)
    )


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_are_wins(path):
    assert verify_journal(read_journals(path.read_bytes())[0], require_win=True).valid
