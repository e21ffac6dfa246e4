"""The report's sections on moves: each seed against the best, and who made the same ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from busyaces.game.status import Status
from busyaces.text import counted
from busyaces_client.results import same_moves
from busyaces_client.results.audit import Audit
from busyaces_client.results.entrant_games import CountedGame
from busyaces_client.results.folder import RESULTS
from busyaces_client.results.markup import Marked, aside, escaped, table
from busyaces_client.results.scoreboard import Scoreboard

_MAX_SEEDS = 200
_MAX_CELLS = 50_000
_MAX_NAMES = 2
_MAX_SEED_HEADING = 12


class _Best(NamedTuple):
    game: CountedGame | None
    players: list[str]
    wins: int


def seeds_section(audit: Audit) -> Iterator[str]:
    scoreboard, deals = audit.scoreboard, audit.manifest.deals
    shown = range(1, min(deals, _MAX_SEEDS, max(1, _MAX_CELLS // len(scoreboard.players))) + 1)
    seeds = [audit.seed_of("", 1, deal) for deal in shown]
    bests = [_best(scoreboard, deal) for deal in shown]
    yield aside(
        "The best game on a seed has the highest score, and then the fewest moves. It is the best "
        "that was handed in, and a shorter one may exist."
        + f" Here are the first {len(shown)} seeds, and {RESULTS} has all."
        * (len(shown) < deals)
    )
    yield table(
        ["Seed", "Wins", "Best", "Made by"],
        (
            [seed, best.wins, _against(best.game, None), _names(best.players)]
            for seed, best in zip(seeds, bests, strict=True)
        ),
        text_columns=[0, 3],
    )
    yield "<h3>Each player against the best</h3>"
    yield aside(
        "A win shows its moves, and how many more that is than the best. Any other game shows its "
        "score. The best are marked, and a dash is a seed with no game."
    )

    def row(player: str) -> list[object]:
        games = map(scoreboard.games[player].get, shown)
        return [player, *(_against(g, best.game) for g, best in zip(games, bests, strict=True))]

    headings = [
        f"Seed {seed if len(seed) <= _MAX_SEED_HEADING else '…' + seed[-_MAX_SEED_HEADING:]}"
        for seed in seeds
    ]
    yield table(["Player", *headings], map(row, scoreboard.players))


def _merit(game: CountedGame) -> tuple[int, int]:
    return game.score, -game.moves


def _best(scoreboard: Scoreboard, deal: int) -> _Best:
    games = {p: game for p in scoreboard.players if (game := scoreboard.games[p].get(deal))}
    best = max(games.values(), key=_merit, default=None)
    players = [player for player, game in games.items() if best and _merit(game) == _merit(best)]
    return _Best(best, players, sum(game.status is Status.WON for game in games.values()))


def _against(game: CountedGame | None, best: CountedGame | None) -> object:
    if game is None:
        return "\N{EN DASH}"
    is_won = game.status is Status.WON
    text = str(game.moves) if is_won else f"score {game.score}"
    if best is None:
        return f"{text} moves" if is_won else text
    if _merit(game) == _merit(best):
        return Marked(text)
    return f"{text} (+{game.moves - best.moves})" if is_won else text


def _names(players: list[str]) -> str:
    return ", ".join(players) if len(players) <= _MAX_NAMES else counted(len(players), "player")


def same_moves_section(audit: Audit, bots: Mapping[str, same_moves.Strategy]) -> Iterator[str]:
    """Entrants of whom the same is true share a sentence."""
    facts: dict[str, list[str]] = defaultdict(list)
    like_bots, not_compared = same_moves.same_as_bots(audit, bots)
    for player, bot, same, sampled in like_bots:
        facts[f"the built-in bot {bot} on {same} of {sampled} sampled deals"].append(player)
    for player, other, same, played in same_moves.same_as_entrants(audit):
        facts[f"{other} on {same:,} of {counted(played, 'deal')} played"].append(player)
    if facts:
        yield aside(
            "This says what the journals hold, and not why. Entrants who start from one example, "
            "use one solver or follow one simple rule make the same moves. It changes no rank, "
            "and does not show who made them first. A game counts here only if it has "
            f"{same_moves.MIN_CHOICES} or more freely chosen moves to a column."
        )
        yield "<ul>"
        for fact, players in facts.items():
            who = " and ".join(filter(None, [", ".join(players[:-1]), players[-1]]))
            each = " each" * (len(players) > 1)
            yield f"<li>{escaped(f'{who}{each} made the same moves as {fact}.')}</li>"
        yield "</ul>"
    for bot, count in not_compared.items():
        yield aside(
            f"To save time, {counted(count, 'entrant')} went without a comparison to {bot}."
        )
