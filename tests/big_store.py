"""Big tournaments, written straight into a store, since playing them would take too long.

Their games are real, so `check` and `audit` pass. Each entrant's token is `token_of(name)`.
"""

import contextlib
import sqlite3
import time
from datetime import UTC, datetime
from itertools import islice

from busyaces import Game
from busyaces.game.moves import DRAW, pack
from busyaces.game.status import Status
from busyaces.store import game_rows, tokens, totals, tournament_rows
from busyaces.store.records import GameRecord, Tournament
from busyaces.store.store import is_postgres, open_store
from busyaces.tournament.choices import Dealing, Kind
from busyaces.tournament.commitments import blind_seed
from busyaces.tournament.settings import new_settings, settings_of

FAR_OFF = datetime(9000, 1, 1, tzinfo=UTC)
SECRET = "5e" * 32


def token_of(player):
    return f"token-of-{player}"


def played(seed):
    """A game of about 200 moves, by a player who builds on the foundations and from the waste."""
    game = Game(seed)
    while game.status == "playing":
        move = game.view().legal()[0]
        if move is DRAW or not move.source or not move.target:
            game.advance((move,))
        else:
            game.end(Status.RESIGNED)
    return game


def record_of(game, **fields):
    fields = {"status": game.status, "moves": pack(game.history)} | fields
    return GameRecord(
        tokens.new_game_id(), game.seed, "classic", n=game.n, score=game.score, **fields
    )


async def add_blind(location, name, entrants, deals):
    """A running tournament in which p0, p1 and so on are each in the middle of their last deal."""
    settings = new_settings({"kind": Kind.BLIND, "deals": deals, "closes": FAR_OFF})
    t = Tournament(name=name, secret=SECRET, **settings_of(settings))
    seeds = [blind_seed(SECRET, Dealing.SHARED, "", 1, deal) for deal in range(1, deals + 1)]
    games = [*map(played, seeds[:-1]), Game(seeds[-1])]
    now = int(time.time())
    records = (
        record_of(
            game,
            player=f"p{entrant}",
            tournament=name,
            attempt=1,
            deal=deal,
            finished=now if deal < deals else None,
        )
        for deal, game in enumerate(games, 1)
        for entrant in range(entrants)
    )
    await _add(location, t, entrants, records)


async def add_open(location, name, entrants, seeds):
    """A running tournament in which everybody has submitted one draw for every seed."""
    settings = new_settings({"kind": Kind.OPEN, "seeds": f"1-{seeds}"})
    t = Tournament(name=name, **settings_of(settings))
    games = [Game(seed) for seed in range(1, seeds + 1)]
    for game in games:
        game.play("d")
    now = int(time.time())
    records = (
        record_of(
            game,
            player=f"p{entrant}",
            tournament=name,
            attempt=1,
            deal=deal,
            sequence=(deal - 1) * entrants + entrant + 1,
            finished=now,
        )
        for deal, game in enumerate(games, 1)
        for entrant in range(entrants)
    )
    await _add(location, t, entrants, records)


async def add_casual(location, records):
    async with _writer(location) as (insert, _):
        await insert("games", game_rows.INSERT_COLUMNS, _rows(records))


def _rows(records):
    return (game_rows.row_of(record, time.time()) for record in records)


async def _add(location, t, entrants, records):
    players = [f"p{number}" for number in range(entrants)]
    async with _writer(location) as (insert, execute):
        known = {row[0] for row in await execute("SELECT name FROM players")}
        accounts = [(p, tokens.hashed(token_of(p))) for p in players if p not in known]
        await insert("players", ("name", "token_hash"), accounts)
        submissions = entrants * t.deals if t.seeds else 0
        row = [*tournament_rows.row_of(t), submissions]
        await insert("tournaments", (*tournament_rows.COLUMNS, "submissions"), [row])
        columns = ("tournament", "player", "attempt", "removed")
        await insert("entrants", columns, [(t.name, player, 1, 0) for player in players])
        seeds = [(str(deal), t.name, deal) for deal in range(1, t.deals + 1) if t.seeds]
        await insert("open_seeds", ("seed", "tournament", "deal"), seeds)
        await insert("games", game_rows.INSERT_COLUMNS, _rows(records))
        await execute("DELETE FROM totals")
        await execute(totals.REBUILD)


@contextlib.asynccontextmanager
async def _writer(location):
    location = str(location)
    async with open_store(location):  # This makes the tables.
        pass
    if is_postgres(location):
        import asyncpg

        pg = await asyncpg.connect(location)

        async def copy(table, columns, rows):
            rows = iter(rows)
            while page := list(islice(rows, 10_000)):
                await pg.copy_records_to_table(table, records=page, columns=columns)

        try:
            yield copy, pg.fetch
            await pg.execute("VACUUM ANALYZE")
        finally:
            await pg.close()
        return
    with contextlib.closing(sqlite3.connect(location)) as db, db:
        db.execute("PRAGMA cache_size = -500000")

        async def insert(table, columns, rows):
            marks = ", ".join("?" * len(columns))
            db.executemany(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", rows)

        async def execute(sql):
            return db.execute(sql).fetchall()

        yield insert, execute
