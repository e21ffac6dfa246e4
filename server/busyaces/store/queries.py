"""All the shared queries, over either database."""

from busyaces.store.bans import BanQueries
from busyaces.store.database import Database
from busyaces.store.entrants import EntrantQueries
from busyaces.store.erasures import ErasureQueries
from busyaces.store.games import GameQueries
from busyaces.store.players import PlayerQueries
from busyaces.store.rulings import RulingQueries
from busyaces.store.seeds import SeedQueries
from busyaces.store.tournaments import TournamentQueries


class Store:
    """Every write is synced before it returns, and every read sees only what is synced.

    Any call may raise `Unavailable`, and a write `UnknownOutcome`. None waits without end.
    Calls of different `current_priority` do not wait for each other's connections.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.shared = database.shared  # Whether other nodes may be using it.
        self.games = GameQueries(database)
        self.players = PlayerQueries(database)
        self.tournaments = TournamentQueries(database)
        self.entrants = EntrantQueries(database)
        self.seeds = SeedQueries(database)
        self.rulings = RulingQueries(database)
        self.bans = BanQueries(database)
        self.erasures = ErasureQueries(database)
        self.heartbeat, self.idle_uptime = database.heartbeat, database.idle_uptime
