"""Comparing two sets of games in Python, as a local run compares two bots."""

from collections.abc import Iterable

from busyaces.game.errors import require_type
from busyaces.game.rules import Game
from busyaces.game.status import PLAYING, Status
from busyaces.tournament.comparisons import Comparison, Measure, PlayerDeals, compare_all
from busyaces.tournament.ranking import cost_of_game

_Deal = tuple[str, str]  # A seed and a variant.


def compare(games: Iterable[Game], other_games: Iterable[Game]) -> Comparison:
    """Compare `first` with `second` by wins, on the deals that both finished, in any order."""
    first, second = _finished(games), _finished(other_games)
    shared = [deal for deal in first if deal in second]
    if not shared:
        raise ValueError("there is no deal that both have finished: play both on the same seeds")
    players = [
        _figures(name, [played[deal] for deal in shared])
        for name, played in (("first", first), ("second", second))
    ]
    return compare_all(players, Measure.WINS, field=2)[0]


def _finished(games: Iterable[Game]) -> dict[_Deal, Game]:
    finished: dict[_Deal, Game] = {}
    for game in games:
        require_type(game, Game, "compare needs games such as bot.play(Game(1))")
        if game.seed is None:
            raise ValueError("a sampled game has no seed, so it cannot be paired with another")
        if game.status is not PLAYING:
            if (game.seed, game.variant) in finished:
                raise ValueError(f"one side has two games on deal {game.seed}: give one of them")
            finished[game.seed, game.variant] = game
    return finished


def _figures(name: str, games: list[Game]) -> PlayerDeals:
    return PlayerDeals(
        name,
        [int(game.status is Status.WON) for game in games],
        [game.score for game in games],
        [cost_of_game(game.status is Status.WON, game.score, game.n) for game in games],
    )
