from functools import cache

import pytest

from busyaces import Game
from busyaces.game.moves import DRAW, MOVES, UNDO
from busyaces.solver import postmortem as module
from busyaces.solver.postmortem import postmortem
from busyaces.solver.solve import SolveResult, solve

UNSURE = "The time was too short to tell whether this deal can be won."


def after(moves, seed=1):
    game = Game(seed)
    game.advance(moves)
    return game


@cache
def drawing_on():
    """The move that loses deal 1 for a player who only draws."""
    return postmortem(after([DRAW] * 92), 100)


def test_it_names_the_move_that_lost_and_a_better_one():
    found = drawing_on()
    before = [DRAW] * (found.lost_by - 1)
    assert solve(after([*before, found.instead]), 100).verdict == "winnable"
    assert solve(after([*before, DRAW]), 100).verdict == "unwinnable"
    assert str(found) == (
        f"The game could be won until move {found.lost_by} (d), which lost it. "
        f"With the stock in view, {found.instead} instead leads to a win."
    )


def test_moves_taken_back_count_in_the_numbering_but_lose_nothing():
    found = postmortem(after([DRAW] * 80 + [UNDO] * 80 + [DRAW] * 92), 100)
    assert found.lost_by == drawing_on().lost_by + 160


def test_a_deal_that_nobody_can_win():
    for draws in (0, 40):
        assert (
            str(postmortem(after([DRAW] * draws, 107), 100)) == "Nobody could have won this deal."
        )


def test_a_game_given_up_too_soon_and_a_game_won():
    game = after([DRAW, MOVES["w-11"]])
    resigned = game.copy()
    resigned.status = "resigned"
    found = postmortem(resigned, 100)
    assert str(found).startswith("The game could still be won from here, in ")
    game.advance(found.end.moves)
    assert str(postmortem(game, 100)) == "The game was won."


@pytest.mark.parametrize(
    ("won", "lost", "said"),
    [
        (3, 7, "The game could still be won after move 3. No win was left after move 7."),
        (0, 99, "This deal can be won. The time was too short to tell whether it still can."),
        (-1, 99, UNSURE),
        (
            -1,
            2,
            UNSURE + " No win was left after move 2.",
        ),
    ],
)
def test_it_claims_only_what_is_proved(won, lost, said, monkeypatch):
    def partly(game, seconds):
        verdict = "winnable" if game.n <= won else "unwinnable" if game.n >= lost else "unknown"
        return SolveResult(verdict, (DRAW,))

    monkeypatch.setattr(module, "solve", partly)
    assert str(postmortem(after([DRAW] * 10), 100)) == said
