import pytest

from busyaces import Game
from busyaces_client.bots.builtin import STRATEGIES, BuiltInBot
from busyaces_client.bots.local import play_out


def played(name, seed, variant="classic"):
    game = Game(seed, variant)
    assert play_out(game, BuiltInBot(name)).reason is None
    return game


@pytest.mark.parametrize("variant", ["classic", "soft"])
@pytest.mark.parametrize("name", STRATEGIES)
def test_a_built_in_bot_finishes_and_plays_the_same_after_other_games(name, variant):
    first, _, again = (played(name, seed, variant) for seed in (1, 2, 1))
    assert first.status in ("won", "lost")
    assert again.history == first.history


@pytest.mark.parametrize("variant", ["classic", "soft"])
def test_greedy_never_circles_or_gives_up_a_live_game(variant):
    ends = {played("greedy", seed, variant).status for seed in range(1, 80)}
    assert ends == {"won", "lost"}
