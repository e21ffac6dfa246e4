"""From totals to standings. The server, the local runner and the audit all rank with this."""

from collections.abc import Iterable
from operator import itemgetter

from msgspec import UNSET, Struct, UnsetType

from busyaces.game.cards import DECK_SIZE
from busyaces.tournament.choices import Kind, Rank
from busyaces.tournament.settings import TournamentSettings

MAX_WINNING_MOVES = 500  # Stored totals depend on this, so it never changes.


class Totals(Struct):
    """The sums over the games that count for an entrant."""

    player: str
    played: int = 0
    wins: int = 0
    score: int = 0
    moves: int = 0
    winning_moves: int = 0  # In won games, of which each adds `MAX_WINNING_MOVES` at most.
    sequence: int = 0  # Of their latest kept submission.
    retries: int = 0  # Granted by rulings.


class Standing(Struct, kw_only=True):
    """A row of the standings. What a running blind tournament hides is None."""

    rank: int | None
    player: str
    played: int
    wins: int | None
    score: int | None
    moves: int | None
    cost: int | UnsetType | None = UNSET  # Only with `rank=moves`.
    retries: int | UnsetType = UNSET


def cost_of_game(is_won: bool, score: int, moves: int) -> int:
    """What one deal costs with `rank=moves`. A deal that was not played has the score 0."""
    return min(moves, MAX_WINNING_MOVES) if is_won else MAX_WINNING_MOVES + DECK_SIZE - score


def total_cost(totals: Totals, deals: int) -> int:
    """The sum of `cost_of_game` over all the deals."""
    cards_left = deals * DECK_SIZE - totals.score
    return totals.winning_moves + (deals - totals.wins) * MAX_WINNING_MOVES + cards_left


def rank(settings: TournamentSettings, totals: Iterable[Totals]) -> list[Standing]:
    """Best first. Equals share a rank."""
    keyed = [(_sort_key(settings, entrant), entrant.player, entrant) for entrant in totals]
    ranks: dict[tuple[int, ...], int] = {}
    return [
        _standing(settings, entrant, ranks.setdefault(key, place))
        for place, (key, _, entrant) in enumerate(sorted(keyed, key=itemgetter(0, 1)), 1)
    ]


def concealed(
    settings: TournamentSettings, totals: Iterable[Totals], viewer: str | None
) -> list[Standing]:
    """A running blind tournament as one player may see it. Even the order tells nothing."""
    cost = None if settings.rank is Rank.MOVES else UNSET
    return [
        _standing(settings, e, None)
        if e.player == viewer
        else Standing(
            rank=None,
            player=e.player,
            played=e.played,
            wins=None,
            score=None,
            moves=None,
            cost=cost,
        )
        for e in sorted(totals, key=lambda e: e.player)
    ]


def _sort_key(settings: TournamentSettings, e: Totals) -> tuple[int, ...]:
    if settings.rank is Rank.MOVES:
        return (total_cost(e, settings.deals),)
    if settings.kind is Kind.OPEN:
        return (-e.wins, -e.score, not e.played, e.moves, e.sequence)
    return (-e.wins, -e.score)


def _standing(settings: TournamentSettings, e: Totals, place: int | None) -> Standing:
    return Standing(
        rank=place,
        player=e.player,
        played=e.played,
        wins=e.wins,
        score=e.score,
        moves=e.moves,
        cost=total_cost(e, settings.deals) if settings.rank is Rank.MOVES else UNSET,
        retries=e.retries or UNSET,
    )
