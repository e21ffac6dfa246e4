"""The games that count for one entrant, in a few bytes each, so that millions fit in memory."""

import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from busyaces.game.status import Status
from busyaces.tournament.ranking import MAX_WINNING_MOVES, Totals

MAX_FORFEITS_KEPT = 200

_MAX_REASON_CHARACTERS = 500
_STATUSES = tuple(Status)


class CountedGame(NamedTuple):
    deal: int
    status: Status
    score: int
    moves: int


class EntrantGames:
    """Iterates in order of deal. A deal that was not played takes no room."""

    def __init__(self, player: str) -> None:
        self.totals = Totals(player)
        self.forfeit_count = 0  # A forfeit is a game that was cut short, and so has a reason.
        self.first_forfeits: dict[int, str] = {}  # Their reasons, by deal.
        self._deals = array("I")
        self._statuses = array("B")
        self._scores = array("B")
        self._moves = array("I")

    def add(self, game: CountedGame, reason: str | None, sequence: int | None) -> None:
        index = bisect_left(self._deals, game.deal)
        self._deals.insert(index, game.deal)
        self._statuses.insert(index, _STATUSES.index(game.status))
        self._scores.insert(index, game.score)
        self._moves.insert(index, game.moves)
        totals = self.totals
        totals.played += 1
        totals.score += game.score
        totals.moves += game.moves
        totals.sequence = max(totals.sequence, sequence or 0)
        if game.status is Status.WON:
            totals.wins += 1
            totals.winning_moves += min(game.moves, MAX_WINNING_MOVES)
        if reason:
            self.forfeit_count += 1
            if self.forfeit_count <= MAX_FORFEITS_KEPT:
                self.first_forfeits[game.deal] = sys.intern(reason[:_MAX_REASON_CHARACTERS])

    def add_round(self, other: "EntrantGames", deals_before: int) -> None:
        """Add the games of a later round, whose deals are numbered on from the earlier ones."""
        forfeits = self.forfeit_count + other.forfeit_count
        for game in other:
            reason = other.first_forfeits.get(game.deal)
            self.add(game._replace(deal=deals_before + game.deal), reason, None)
        self.forfeit_count = forfeits
        self.totals.retries += other.totals.retries

    def __len__(self) -> int:
        return len(self._deals)

    def __iter__(self) -> Iterator[CountedGame]:
        statuses = (_STATUSES[number] for number in self._statuses)
        return map(CountedGame, self._deals, statuses, self._scores, self._moves)

    def get(self, deal: int) -> CountedGame | None:
        """The game on a deal, or None if that was not played."""
        i = bisect_left(self._deals, deal)
        if i == len(self._deals) or self._deals[i] != deal:
            return None
        return CountedGame(deal, _STATUSES[self._statuses[i]], self._scores[i], self._moves[i])
