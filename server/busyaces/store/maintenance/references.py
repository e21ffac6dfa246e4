"""Rows that refer to something which a store has lost: finding them, and what a copy can mend."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from busyaces.store.maintenance.feedback import Loss
from busyaces.store.records import SHARED, GameRecord, Tournament
from busyaces.tournament.choices import DealPool, Kind
from busyaces.tournament.rounds import split_key

# If such a name were free, a stranger could register it, and have its seats and games.
KEEP_NAMES = """
    INSERT INTO players (name, token_hash)
    SELECT player, $1 FROM (SELECT player FROM entrants UNION SELECT player FROM games) AS named
    WHERE player IS NOT NULL ON CONFLICT DO NOTHING RETURNING name"""
# The server then lists or finds again any of their seeds that are missing.
PREPARE_AGAIN = """
    UPDATE tournaments SET prepared = 0 WHERE closed IS NULL;
    UPDATE entrants SET prepared = 0 WHERE attempt > 1 AND tournament IN (
        SELECT name FROM tournaments WHERE closed IS NULL AND extra LIKE '%"pool":"tight"%')"""


class References:
    """It is given the rows as they are read, since a query could not get past a damaged page."""

    def __init__(self) -> None:
        self._accounts: set[str] = set()
        self._players: set[str] = set()
        self._seats: set[tuple[str, str]] = set()
        self._seats_used: set[tuple[str, str]] = set()
        self._tournaments_used: set[str] = set()
        self._ruled_on: set[str] = set()
        self._rulings: defaultdict[str, list[int]] = defaultdict(list)
        self._seeds: Counter[str] = Counter()

    def add_row(self, table: str, row: Mapping[str, Any]) -> None:
        if tournament := row.get("tournament") or row.get("parent"):
            self._tournaments_used.add(tournament)
        match table:
            case "players":
                self._accounts.add(row["name"])
            case "entrants":
                self._players.add(row["player"])
                self._seats.add((row["tournament"], row["player"]))
                if row.get("retries") or row.get("closes"):
                    self._ruled_on.add(split_key(row["tournament"])[0])
            case "rulings":
                self._rulings[row["tournament"]].append(row["number"])
            case "open_seeds":
                self._seeds[row["tournament"]] += 1
            case "tight_seeds" if (row["player"], row["attempt"]) == SHARED:
                self._seeds[row["tournament"]] += 1

    def add_game(self, game: GameRecord) -> None:
        if game.player:
            self._players.add(game.player)
            if game.tournament:
                self._seats_used.add((game.tournament, game.player))

    def faults(self, tournaments: Mapping[str, Tournament]) -> Iterator[str]:
        for player in sorted(self._players - self._accounts):
            yield f"{player:.32} has games or a seat but no account, so anybody can take the name"
        for name, player in sorted(self._seats_used - self._seats):
            yield Loss(f"{player:.32} has games in {name:.32}, but the seat is lost")
        for name in sorted(self._tournaments_used - tournaments.keys()):
            yield Loss(f"tournament {name:.32} has entrants, rounds, rulings or seeds, but is lost")
        for name in sorted(self._ruled_on | self._rulings.keys()):
            if max(self._rulings[name], default=1) != len(self._rulings[name]):
                yield Loss(f"rulings of {name:.32} are lost")
        for name, t in tournaments.items():
            has_rows = not t.rounds and (t.kind is Kind.OPEN or t.pool is DealPool.TIGHT)
            is_running = t.prepared and not (t.closed or t.deleted)
            if has_rows and is_running and self._seeds[name] < t.deals:
                yield f"seeds of {name} are missing"
