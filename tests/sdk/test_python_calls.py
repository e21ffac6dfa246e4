import json
import random
from pathlib import Path

import msgspec
import pytest

import busyaces
from busyaces import Game, Refusal
from busyaces_client import Bot, Client, Position, built_in, compare
from busyaces_client.gym import observe


def test_following_the_advice_plays_as_the_expert_does():
    game, chances = Game(1), []
    while game.status == "playing":
        move, reason, chance = Position.of(game).advice()
        assert reason
        chances.append(chance)
        game.play(move)
    assert game.history == built_in("expert").play(Game(1)).history
    assert 0.5 < chances[0] < chances[-1] == 1
    with pytest.raises(Refusal, match="the game is over"):
        Position.of(game).advice()


def test_there_is_no_advice_in_a_tournament():
    position = msgspec.structs.replace(Position.of(Game(1)), tournament="cup")
    with pytest.raises(Refusal, match="no advice in a tournament"):
        position.advice()


def test_solve_goes_on_from_where_the_game_stands():
    game = Game(1)
    game.play("d")
    verdict, moves = busyaces.solve(game)
    assert (verdict, game.n) == ("winnable", 1)
    for move in moves:
        game.play(move)
    assert game.status == "won"
    assert busyaces.solve(Game(107)) == ("unwinnable", ())
    with pytest.raises(TypeError, match=r"such as busyaces.Game\(1\), not 1"):
        busyaces.solve(1)


@pytest.mark.parametrize(
    ("call", "slip", "remedy"),
    [
        (Game, None, "a seed such as 1"),
        (Game(1).play, 3, "text such as 'd'"),
        (Position.of(Game(1)).after, None, "text such as 'd'"),
        (Position.of, Position.of(Game(1)), "busyaces.Game"),
        (observe, Game(1), "Position.of"),
        (busyaces.write_journal, Game(1), "Journal.of"),
        (busyaces.read_journals, Path("1.aces"), "read_bytes"),
        (busyaces.verify_journal, "1.aces", "read_journals"),
    ],
)
def test_a_call_with_the_wrong_kind_of_thing_names_the_right_one(call, slip, remedy):
    with pytest.raises(TypeError, match=remedy):
        call(slip)


def test_built_in_bots_and_compare_agree_with_a_local_run(cli, tmp_path):
    run = cli("tournament", "run", "--bot=greedy", "--bot=random", "--seeds=1-30", "--out=run")
    assert run.returncode == 0, run.stderr
    [expected] = json.loads((tmp_path / "run/comparisons.json").read_text())
    assert isinstance(built_in("greedy"), Bot)
    greedy = [built_in("greedy").play(Game(seed)) for seed in range(1, 32)]
    others = [built_in("random").play(Game(seed)) for seed in range(30, 0, -1)]
    pair = msgspec.to_builtins(compare(greedy, [*others, Game(31)]))
    assert pair == expected | {"first": "first", "second": "second", "better": "first"}


def test_slips_are_named():
    with pytest.raises(ValueError, match="random, greedy, expert, and not 'best'"):
        built_in("best")
    one, two = (built_in("greedy").play(Game(seed)) for seed in (1, 2))
    with pytest.raises(ValueError, match="no deal that both have finished"):
        compare([one], [two])
    with pytest.raises(ValueError, match="two games on deal 1"):
        compare([one, one], [one])
    with pytest.raises(ValueError, match="a sampled game has no seed"):
        compare([one], [Position.of(one).sample(random.Random(1))])


async def test_a_turn_given_as_one_list_is_told_how():
    with pytest.raises(TypeError, match=r"as in play\(\*moves\), not \['d'\]"):
        await Client("127.0.0.1").play(["d"])
