import random
from functools import cache

import pytest

from busyaces import Game
from busyaces.game.status import Status
from busyaces.solver.analysis import MistakeKind, analyse
from busyaces_client import Position, built_in


def game_of(seed, moves):
    game = Game(seed)
    for move in moves:
        game.play(move)
    return game


@cache
def moves_of(bot, seed):
    return [move.text for move in built_in(bot).play(Game(seed)).history]


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_the_expert_gives_nothing_away(variant):
    game = built_in("expert").play(Game(2, variant))
    analysis = analyse(game)
    assert (analysis.loss, analysis.mistakes, analysis.bad_luck) == (0, (), False)
    assert len(analysis.chances) == game.n + 1
    assert analysis.chances[-1] == 1


def test_a_deal_that_nobody_can_win_is_bad_luck_for_the_expert():
    analysis = analyse(built_in("expert").play(Game(107)))
    assert (analysis.loss, analysis.bad_luck, analysis.chances[-1]) == (0, True, 0)


def test_a_planted_draw_is_the_worst_mistake():
    game = built_in("expert").play(
        game_of("tune-452", [*moves_of("expert", "tune-452")[:202], "d"])
    )
    assert game.status == "lost"
    [mistake] = analyse(game).mistakes
    assert (mistake.n, mistake.move, mistake.kind) == (203, "d", MistakeKind.DREW_TOO_SOON)


@pytest.mark.parametrize("bot", ["greedy", "random"])
def test_each_mistake_fits_its_move_and_its_better_moves_can_be_played(bot):
    moves = moves_of(bot, "tune-3")
    analysis = analyse(game_of("tune-3", moves))
    costs = [mistake.cost for mistake in analysis.mistakes]
    assert costs == sorted(costs, reverse=True)
    assert analysis.loss == pytest.approx(sum(costs), abs=1e-4)
    assert analysis.loss > 0.5
    assert not analysis.bad_luck
    for mistake in analysis.mistakes:
        assert mistake.move == moves[mistake.n - 1]
        assert mistake.better != (mistake.move,)
        assert 0 <= mistake.after < mistake.before == analysis.chances[mistake.n - 1]
        before = Position.of(game_of("tune-3", moves[: mistake.n - 1]))
        spaces_spent = mistake.move != "d" and before.after(mistake.move).tableau.count(
            ()
        ) < before.tableau.count(())
        assert (mistake.kind == MistakeKind.SPENT_A_COLUMN) == spaces_spent
        assert (mistake.kind == MistakeKind.UP_TOO_EARLY) == mistake.move.endswith("f")
        game_of("tune-3", [*moves[: mistake.n - 1], *mistake.better])


def test_the_order_of_the_unseen_cards_changes_no_judgement(monkeypatch):
    from busyaces.game import rules

    moves = moves_of("random", "tune-3")[:120]
    game = game_of("tune-3", moves)
    expected = analyse(game)
    assert expected.mistakes
    cards = list(rules.deal("tune-3"))
    seen = len(cards) - len(game.stock)
    unseen = random.Random(1).sample(cards[seen:], len(game.stock))
    monkeypatch.setattr(rules, "deal", lambda seed: bytes(cards[:seen] + unseen))
    assert analyse(game_of("tune-3", moves)) == expected


def test_a_move_that_was_taken_back_is_no_mistake():
    moves = moves_of("greedy", "tune-4")
    assert analyse(game_of("tune-4", moves[:32])).mistakes[0].n == 32
    analysis = analyse(game_of("tune-4", [*moves[:32], "u"]))
    assert 32 not in [mistake.n for mistake in analysis.mistakes]
    assert analysis.chances[31] == analysis.chances[33] > analysis.chances[32]


def test_giving_up_gives_away_what_was_left():
    game = game_of(1, moves_of("expert", 1)[:10])
    assert analyse(game).loss == 0
    game.end(Status.RESIGNED)
    analysis = analyse(game)
    [mistake] = analysis.mistakes
    assert (mistake.n, mistake.kind, mistake.after) == (11, MistakeKind.GAVE_UP, 0)
    assert analysis.loss == analysis.chances[-1] > 0.5
