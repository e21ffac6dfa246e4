"""From totals to standings. The server, the local runner and the audit all rank with this."""

from collections.abc import Iterable

from msgspec import Struct

from busyaces.tournament.choices import Kind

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


class Standing(Struct, kw_only=True):
    """A row of the standings. What a running blind tournament hides is None."""

    rank: int | None
    player: str
    played: int
    wins: int | None
    score: int | None
    moves: int | None


def rank(kind: Kind, totals: Iterable[Totals]) -> list[Standing]:
    """By wins, then score. An open tournament goes on by fewer moves, then earlier submission.

    Equals share a rank.
    """

    def sort_key(entrant: Totals) -> tuple[int, ...]:
        if kind is Kind.OPEN:
            return (
                -entrant.wins,
                -entrant.score,
                not entrant.played,
                entrant.moves,
                entrant.sequence,
            )
        return (-entrant.wins, -entrant.score)

    standings = []
    ranks: dict[tuple[int, ...], int] = {}
    for place, entrant in enumerate(sorted(totals, key=lambda e: (sort_key(e), e.player)), 1):
        standings.append(_standing(entrant, ranks.setdefault(sort_key(entrant), place)))
    return standings


def concealed(totals: Iterable[Totals], viewer: str | None) -> list[Standing]:
    """A running blind tournament as one player may see it. Even the order tells nothing."""
    return [
        _standing(e, None)
        if e.player == viewer
        else Standing(
            rank=None, player=e.player, played=e.played, wins=None, score=None, moves=None
        )
        for e in sorted(totals, key=lambda e: e.player)
    ]


def _standing(e: Totals, place: int | None) -> Standing:
    return Standing(
        rank=place, player=e.player, played=e.played, wins=e.wins, score=e.score, moves=e.moves
    )
