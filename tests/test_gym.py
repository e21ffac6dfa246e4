import warnings

import pytest

from busyaces import Game, Journal, verify_journal

gymnasium = pytest.importorskip("gymnasium")


def make(**options):
    return gymnasium.make("busyaces_client.gym:BusyAces-v0", **options)


@pytest.mark.parametrize(("variant", "actions"), [("classic", 158), ("soft", 1742)])
def test_gymnasiums_checker_has_nothing_to_say(variant, actions):
    from gymnasium.utils.env_checker import check_env

    env = make(variant=variant, render_mode="ansi").unwrapped
    with warnings.catch_warnings(action="error"):
        check_env(env)
    assert env.action_space.n == actions


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_an_episode_follows_the_rules(variant):
    env, game = make(variant=variant), Game(7, variant)
    moves = env.unwrapped.moves
    env.action_space.seed(1)
    _, info = env.reset(options={"deal": 7})
    total, over = info["score"], False
    while not over:
        assert {moves[i] for i in info["action_mask"].nonzero()[0]} == set(game.legal())
        action = env.action_space.sample(info["action_mask"])
        seen, reward, over, cut_short, info = env.step(action)
        game.play(moves[action])
        total += reward
        assert seen in env.observation_space
        assert not cut_short
    assert (total, info["status"]) == (game.score, game.status)
    assert verify_journal(env.unwrapped.journal()).n == game.n


def test_an_illegal_action_changes_nothing():
    env = make()
    before, info = env.reset(seed=1)
    after, reward, over, _, info = env.step(info["action_mask"].argmin())
    assert (reward, over, info["illegal"]) == (0, False, True)
    assert str(after) == str(before)


def test_the_order_of_the_stock_shows_nowhere():
    def shown(shuffle):
        env = make(render_mode="ansi")
        env.reset(seed=3)
        stock = env.unwrapped._game.stock
        stock[:-1] = shuffle(stock[:-1])
        return str(env.step(0)), env.render()

    assert shown(sorted) == shown(list)


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_a_policy_is_shown_the_same_as_a_bot_and_in_the_environment(variant):
    from gymnasium.utils.env_checker import data_equivalence

    from busyaces_client.gym import PolicyBot

    env = make(variant=variant)
    env.action_space.seed(1)
    expected = env.reset(options={"deal": 7})

    def policy(observation, info):
        nonlocal expected
        assert data_equivalence((observation, info), expected, exact=True)
        action = env.action_space.sample(info["action_mask"])
        observation, *_, info = env.step(action)
        expected = observation, info
        return action

    game = PolicyBot(policy).play(Game(7, variant))
    assert game.n > 92
    assert Journal.of(game) == env.unwrapped.journal()


def test_a_policys_action_is_checked():
    from busyaces_client.gym import PolicyBot

    with pytest.raises(ValueError, match="an action is 0 to 157, not -1"):
        PolicyBot(lambda observation, info: -1).play(Game(1))
    with pytest.raises(TypeError, match=r"not \(0, None\): of \(action, state\), return only"):
        PolicyBot(lambda observation, info: (0, None)).play(Game(1))
