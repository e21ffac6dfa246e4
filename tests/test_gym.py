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


def test_episodes_come_from_the_pool_of_deals():
    def dealt(env):
        env.reset(seed=1)
        return {env.reset() and env.unwrapped.journal().headers["seed"] for _ in range(40)}

    assert dealt(make(deals="7-8,xmas")) == {"7", "8", "xmas"}
    assert dealt(make(deals=range(3, 5))) == {"3", "4"}
    with pytest.raises(ValueError, match="deals has no seed"):
        make(deals=[])
    with pytest.raises(TypeError, match="such as '1-100'"):
        make(deals=100)


def test_an_unknown_option_is_refused():
    with pytest.raises(ValueError, match=r"the only option is 'deal'.*not 'seed'"):
        make().reset(options={"seed": 42})


# The column that each action between columns goes to.
BUILDS = {
    action: int(move.partition("-")[2])
    for action, move in enumerate(make().unwrapped.moves)
    if move.replace("-", "").isdigit()
}


def shuffler(observation, info):
    """It builds from column to column whenever it can, so it shuttles a 5H between two 6H."""
    legal = info["action_mask"].nonzero()[0]
    builds = [a for a in legal if a in BUILDS and observation["tops"][BUILDS[a] - 1]]
    return (builds or legal)[0]


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_without_repeats_a_deterministic_policy_ends_its_game(variant):
    from busyaces_client.gym import PolicyBot

    env, bot = make(variant=variant, repeats=False), PolicyBot(shuffler, repeats=False)
    free = make(variant=variant)
    observation, info = free.reset(options={"deal": 2})
    for _ in range(1000):
        observation, *_, info = free.step(shuffler(observation, info))
    assert info["status"] == "playing"
    for deal in (2, 2, 1):
        observation, info = env.reset(options={"deal": deal})
        seen, over = set(), False
        while not over:
            columns = sorted(zip(observation["tops"], observation["bottoms"], strict=True))
            position = (*columns, *observation["waste"], *observation["stock"], info["score"])
            assert position not in seen
            seen.add(position)
            observation, _, over, cut_short, info = env.step(shuffler(observation, info))
            assert not cut_short
        assert observation["stock"] == 0
        assert Journal.of(bot.play(Game(deal, variant))) == env.unwrapped.journal()


def test_observe_gives_what_the_environment_does():
    from gymnasium.utils.env_checker import data_equivalence

    from busyaces_client import Position
    from busyaces_client.gym import observe

    env, game = make(), Game(7)
    expected = env.reset(options={"deal": 7})
    while True:
        assert data_equivalence(observe(Position.of(game)), expected, exact=True)
        if game.status != "playing":
            break
        game.play(move := game.legal()[0])
        observation, *_, info = env.step(env.unwrapped.moves.index(move))
        expected = observation, info


def test_the_picture_follows_the_game():
    env = make(render_mode="rgb_array")
    env.reset(seed=1)
    before = env.render()
    env.step(0)
    assert (before.shape, before.dtype) == ((360, 576, 3), "uint8")
    assert (env.render()[:24] != before[:24]).any()
    assert (env.render()[24:] == before[24:]).all()
