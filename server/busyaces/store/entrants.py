"""The queries about one entrant of a tournament."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.status import EndReason, Status
from busyaces.store import game_rows, totals
from busyaces.store.damage import restore
from busyaces.store.database import Database, Transaction
from busyaces.store.games import end_games
from busyaces.store.players import add_player
from busyaces.store.records import GameRecord, Progress, Tournament, not_entrant, tournament_over
from busyaces.store.rulings import add_ruling
from busyaces.store.tournaments import require_running
from busyaces.tournament.choices import DealPool
from busyaces.tournament.rulings import Action, EntrantState, Ruling
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces.values import time_at

_THEIRS = "tournament = $1 AND player = $2"
_COUNT_OTHERS = (
    "SELECT count(*) FROM entrants WHERE tournament = $1 AND player <> $2 AND removed = 0"
)
_SELECT = "SELECT player, attempt, removed, retries, closes FROM entrants"
_WITH_ROUNDS = "SELECT name FROM tournaments WHERE (name = $1 OR parent = $1)"


class EntrantQueries:
    """As for tournaments, and a change for a removed entrant raises the `Refusal` `denied`.

    A tournament and each of its rounds have a row for an entrant. A ruling names its player.
    """

    def __init__(self, database: Database) -> None:
        self._database = database

    async def progress(self, tournament: str, player: str) -> Progress | None:
        rows = await self._database.query(
            f"""SELECT e.attempt, e.removed, e.retries, e.closes, e.prepared, coalesce(g.deal, 0),
                    CASE WHEN g.status = 'playing' THEN g.id END
                FROM entrants e LEFT JOIN games g ON g.serial = (
                    SELECT serial FROM games WHERE {_THEIRS} AND attempt = e.attempt
                    ORDER BY deal DESC LIMIT 1)
                WHERE e.tournament = $1 AND e.player = $2""",
            tournament,
            player,
        )
        for attempt, removed, retries, closes, prepared, *rest in rows:
            return Progress(attempt, bool(removed), retries, time_at(closes), bool(prepared), *rest)
        return None

    async def listed(self, tournament: str) -> list[EntrantState]:
        sql = f"{_SELECT} WHERE tournament = $1 ORDER BY player"
        rows = await self._database.query(sql, tournament)
        return list(map(_entrant_of, rows))

    async def admit(
        self, tournament: str, player: str, invitation: bytes | None, now: float
    ) -> bool:
        """Make the player an entrant, and say whether an account was made for them.

        `invitation` is the token hash for that account. It is None if players enter themselves.
        """

        async def work(tx: Transaction) -> bool:
            t = await require_running(tx, tournament, now)
            if not invitation and t.is_over_for(None, now):
                raise tournament_over(tournament)
            if not await tx.rows(f"{_SELECT} WHERE {_THEIRS}", tournament, player):
                # Admissions on other nodes wait for this lock, so that the count holds.
                await tx.rows("SELECT name FROM tournaments WHERE name = $1 FOR UPDATE", tournament)
                await _require_room(tx, tournament, player)
                await tx.rows(
                    f"""INSERT INTO entrants (tournament, player, attempt, removed)
                        SELECT name, $2, 1, 0 FROM ({_WITH_ROUNDS} AND closed IS NULL) AS parts
                        WHERE true ON CONFLICT DO NOTHING""",
                    tournament,
                    player,
                )
            return invitation is not None and await add_player(tx, player, invitation)

        return await self._database.write(work)

    async def set_removed(self, tournament: str, ruling: Ruling, now: float) -> None:
        """Remove or reinstate an entrant, in every round and even after the close."""

        async def work(tx: Transaction) -> None:
            await tx.lock_games(alone=True)
            assert ruling.player
            removed = int(ruling.action is Action.REMOVE)
            if not removed:
                await _require_room(tx, tournament, ruling.player)
            if not await tx.rows(
                f"""UPDATE entrants SET removed = $3
                    WHERE tournament IN ({_WITH_ROUNDS}) AND player = $2 AND removed <> $3
                    RETURNING player""",
                *(tournament, ruling.player, removed),
            ):
                return
            for (key,) in await tx.rows(f"{_WITH_ROUNDS} AND closed IS NULL", tournament):
                await _resign(tx, key, ruling.player, EndReason.REMOVED, now)
            await add_ruling(tx, tournament, ruling)

        await self._database.write(work)

    async def extend(self, tournament: str, closes: datetime, ruling: Ruling, now: float) -> None:
        async def work(tx: Transaction) -> None:
            t = await require_running(tx, tournament, now, alone=True)
            sql = f"UPDATE entrants SET closes = $3 WHERE {_THEIRS}"
            await tx.rows(sql, tournament, ruling.player, closes.timestamp())
            name = t.parent or t.name
            await tx.rows(
                """UPDATE tournaments SET extended_until = (
                       SELECT max(closes) FROM entrants WHERE tournament = $1) WHERE name = $1""",
                tournament,
            )
            if t.parent:
                await tx.rows(
                    """UPDATE tournaments SET extended_until = (
                           SELECT max(extended_until) FROM tournaments WHERE parent = $1)
                       WHERE name = $1""",
                    name,
                )
            await add_ruling(tx, name, ruling)

        await self._database.write(work)

    async def begin_attempt(
        self, tournament: str, player: str, attempt: int, now: float, retry: Ruling | None = None
    ) -> None:
        """Move on to that attempt, resigning an unfinished game. Never moves back."""

        async def work(tx: Transaction) -> None:
            t, current = await _lock_entrant(tx, tournament, player, now, alone=bool(retry))
            if current >= attempt:
                return
            await tx.rows(
                f"""UPDATE entrants SET attempt = $3, retries = retries + $4, prepared = $5
                    WHERE {_THEIRS}""",
                *(tournament, player, attempt, int(bool(retry)), int(t.pool is not DealPool.TIGHT)),
            )
            await _resign(tx, tournament, player, EndReason.NEW_ATTEMPT, now)
            if retry:
                await add_ruling(tx, t.parent or t.name, retry)

        await self._database.write(work)

    async def add_deal(self, game: GameRecord, version: str, now: float) -> bool:
        """False if that deal was dealt already, or its attempt or the version is past."""

        async def work(tx: Transaction) -> bool:
            t, attempt = await _lock_entrant(tx, game.tournament, game.player, now)
            if (t.version, attempt) != (version, game.attempt):
                return False
            sql = f"{game_rows.INSERT} ON CONFLICT DO NOTHING RETURNING id"
            return bool(await tx.rows(sql, *game_rows.row_of(game, now)))

        return await self._database.write_with_moves(work)

    async def submit(self, game: GameRecord, version: str, now: float) -> bool:
        """Keep it if it is the entrant's best for its deal, and say so."""

        async def work(tx: Transaction) -> bool:
            t, _ = await _lock_entrant(tx, game.tournament, game.player, now)
            if t.version != version:
                raise Refusal(ErrorCode.UNAVAILABLE, f"{t.name} was changed just now: try again")
            rows = await tx.rows(
                f"{game_rows.SELECT} WHERE {_THEIRS} AND attempt = $3 AND deal = $4",
                *(game.tournament, game.player, game.attempt, game.deal),
            )
            best = game_rows.record_of(rows[0]) if rows else None
            if best:
                if (game.score, -game.n) <= (best.score, -best.n):
                    return False
                restore(best)  # A damaged game is never overwritten.
                await tx.rows("DELETE FROM games WHERE id = $1", best.id)
            counted = await tx.rows(
                """UPDATE tournaments SET submissions = submissions + 1 WHERE name = $1
                   RETURNING submissions""",
                game.tournament,
            )
            kept = replace(game, id=(best or game).id, sequence=counted[0][0])
            await tx.rows(game_rows.INSERT, *game_rows.row_of(kept, now))
            await totals.count_submission(tx, kept, best)
            return True

        return await self._database.write_with_moves(work)


def _entrant_of(row: Sequence[Any]) -> EntrantState:
    player, attempt, removed, retries, closes = row
    return EntrantState(player, attempt, bool(removed), retries, time_at(closes))


async def _require_room(tx: Transaction, tournament: str, player: str) -> None:
    if (await tx.rows(_COUNT_OTHERS, tournament, player))[0][0] >= MAX_ENTRANTS:
        raise Refusal(ErrorCode.LIMIT, f"a tournament takes {MAX_ENTRANTS:,} entrants at most")


async def _lock_entrant(
    tx: Transaction, tournament: str | None, player: str | None, now: float, *, alone: bool = False
) -> tuple[Tournament, int]:
    """Also gives the entrant's attempt. Their other connections wait until the transaction ends."""
    assert tournament
    assert player
    t = await require_running(tx, tournament, now, alone=alone)
    rows = await tx.rows(f"{_SELECT} WHERE {_THEIRS} FOR UPDATE", tournament, player)
    if not rows or (entrant := _entrant_of(rows[0])).removed:
        raise not_entrant(tournament, player)
    if t.is_over_for(entrant.closes, now):
        raise tournament_over(tournament)
    return t, entrant.attempt


async def _resign(
    tx: Transaction, tournament: str, player: str, reason: EndReason, now: float
) -> None:
    sql = f"SELECT id FROM games WHERE {_THEIRS} AND status = 'playing' AND sequence IS NULL"
    games = [row[0] for row in await tx.rows(sql, tournament, player)]
    await end_games(tx, games, Status.RESIGNED, reason, now)
