"""The queries about tournaments as a whole."""

from collections.abc import Sequence
from datetime import datetime

from busyaces.arena.records import Tournament, tournament_over
from busyaces.game.status import EndReason, Status
from busyaces.store import tournament_rows
from busyaces.store.database import Database, Transaction, insert_into
from busyaces.store.games import end_games
from busyaces.store.tournament_rows import tournament_of
from busyaces.tournament.choices import Kind
from busyaces.tournament.ranking import Totals


class Tournaments:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, tournament: Tournament, seeds: Sequence[str]) -> bool:
        async def work(tx: Transaction) -> bool:
            added = await tx.rows(
                f"{tournament_rows.INSERT} ON CONFLICT DO NOTHING RETURNING name",
                *tournament_rows.row_of(tournament),
            )
            if added:
                rows = [(seed, tournament.name, deal) for deal, seed in enumerate(seeds, 1)]
                await tx.many(insert_into("open_seeds", ("seed", "tournament", "deal")), rows)
            return bool(added)

        return await self._database.write(work)

    async def find(self, name: str) -> Tournament | None:
        sql = f"{tournament_rows.SELECT} WHERE name = $1"
        rows = await self._database.query(sql, name)
        return tournament_of(rows[0]) if rows else None

    async def listed(self, after: str, most: int) -> list[Tournament]:
        sql = f"{tournament_rows.SELECT_WITHOUT_SEEDS} WHERE name > $1 ORDER BY name LIMIT $2"
        return [tournament_of(row) for row in await self._database.query(sql, after, most)]

    async def due(self, now: float) -> list[str]:
        rows = await self._database.query(
            """SELECT name FROM tournaments
               WHERE digest IS NULL AND (closed IS NOT NULL OR closes <= $1)""",
            now,
        )
        return [row[0] for row in rows]

    async def set_closes(self, name: str, closes: datetime | None, now: float) -> None:
        async def work(tx: Transaction) -> None:
            await require_running(tx, name, now)
            sql = "UPDATE tournaments SET closes = $2 WHERE name = $1"
            await tx.rows(sql, name, tournament_rows.stored(closes))

        await self._database.write(work)

    async def close(self, name: str, now: float, *, only_if_due: bool) -> int:
        async def work(tx: Transaction) -> int:
            await tx.lock_games(alone=True)
            t = await _settings(tx, name)
            if t.closed is not None or (only_if_due and not t.is_over(now)):
                return 0
            closed = float(int(now if t.closes is None else min(now, t.closes.timestamp())))
            await tx.rows("UPDATE tournaments SET closed = $2 WHERE name = $1", name, closed)
            await tx.rows("DELETE FROM open_seeds WHERE tournament = $1", name)
            sql = "SELECT id FROM games WHERE tournament = $1 AND status = 'playing'"
            games = [row[0] for row in await tx.rows(sql, name)]
            return await end_games(tx, games, Status.TIMEOUT, EndReason.CLOSED, closed)

        return await self._database.write(work)

    async def publish(self, name: str, digest: str) -> None:
        sql = "UPDATE tournaments SET digest = $2 WHERE name = $1 AND digest IS NULL"
        await self._database.write(lambda tx: tx.rows(sql, name, digest))

    async def games(self, name: str, player: str | None, after: str | None, most: int) -> list[str]:
        start: Sequence[object] = (player or "", 0, 0)
        if after:
            sql = "SELECT player, attempt, deal FROM games WHERE id = $1 AND tournament = $2"
            found = await self._database.query(sql, after, name)
            if not found or player not in (None, found[0][0]):
                return []
            start = found[0]
        rows = await self._database.query(
            f"""SELECT id FROM games
                WHERE tournament = $1 AND (player, attempt, deal) > ($3, $4, $5)
                {"AND player = $3" if player else ""}
                ORDER BY player, attempt, deal LIMIT $2""",
            name,
            most,
            *start,
        )
        return [row[0] for row in rows]

    async def totals(self, tournament: Tournament) -> list[Totals]:
        # A submission counts as it stands. A game being played counts once it has ended.
        ended = "AND g.status <> 'playing'" if tournament.kind is Kind.BLIND else ""
        rows = await self._database.query(
            f"""SELECT e.player, count(g.n), count(CASE WHEN g.status = 'won' THEN 1 END),
                    coalesce(sum(g.score), 0), coalesce(sum(g.n), 0), coalesce(max(g.sequence), 0)
                FROM entrants e LEFT JOIN games g
                    ON g.tournament = $1 AND g.player = e.player AND g.attempt = e.attempt {ended}
                WHERE e.tournament = $1 AND e.removed = 0 GROUP BY e.player""",
            tournament.name,
        )
        return [Totals(*row) for row in rows]

    async def deal_of(self, name: str, seed: str) -> int | None:
        sql = "SELECT deal FROM open_seeds WHERE seed = $1 AND tournament = $2"
        rows = await self._database.query(sql, seed, name)
        return rows[0][0] if rows else None


async def require_running(tx: Transaction, name: str, now: float) -> None:
    """After this, the tournament cannot close before the transaction ends."""
    await tx.lock_games(alone=False)
    if (await _settings(tx, name)).is_over(now):
        raise tournament_over(name)


async def _settings(tx: Transaction, name: str) -> Tournament:
    sql = f"{tournament_rows.SELECT_WITHOUT_SEEDS} WHERE name = $1"
    return tournament_of((await tx.rows(sql, name))[0])
