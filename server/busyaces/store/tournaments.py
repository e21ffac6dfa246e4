"""The queries about tournaments as a whole."""

import contextlib
from collections.abc import Sequence
from datetime import datetime

from busyaces.arena.records import GameRecord, Tournament, tournament_over
from busyaces.game.errors import Refusal
from busyaces.store import game_rows, tournament_rows
from busyaces.store.database import Database, Transaction
from busyaces.store.tournament_rows import tournament_of
from busyaces.tournament.ranking import Totals


class Tournaments:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, tournament: Tournament) -> bool:
        sql = f"{tournament_rows.INSERT} ON CONFLICT DO NOTHING RETURNING name"
        row = tournament_rows.row_of(tournament)
        return bool(await self._database.write(lambda tx: tx.rows(sql, *row)))

    async def find(self, name: str) -> Tournament | None:
        sql = f"{tournament_rows.SELECT} WHERE name = $1"
        rows = await self._database.query(sql, name)
        return tournament_of(rows[0]) if rows else None

    async def seeds(self, name: str) -> str:
        rows = await self._database.query("SELECT seeds FROM tournaments WHERE name = $1", name)
        return (rows[0][0] or "") if rows else ""

    async def listed(self, after: str, most: int) -> list[Tournament]:
        sql = f"{tournament_rows.SELECT} WHERE name > $1 ORDER BY name LIMIT $2"
        found = []
        for row in await self._database.query(sql, after, most):
            with contextlib.suppress(Refusal):  # It is damaged, and that has been logged.
                found.append(tournament_of(row))
        return found

    async def due(self, now: float) -> list[str]:
        rows = await self._database.query(
            """SELECT name FROM tournaments
               WHERE digest IS NULL AND (closed IS NOT NULL OR closes <= $1 OR prepared = 0)""",
            now,
        )
        return [row[0] for row in rows]

    async def set_closes(self, name: str, closes: datetime | None, now: float) -> None:
        async def work(tx: Transaction) -> None:
            await require_running(tx, name, now)
            sql = "UPDATE tournaments SET closes = $2 WHERE name = $1"
            await tx.rows(sql, name, tournament_rows.stored(closes))

        await self._database.write(work)

    async def close(self, name: str, now: float, *, only_if_due: bool) -> None:
        async def work(tx: Transaction) -> None:
            await tx.lock_games(alone=True)
            t = await _settings(tx, name)
            if t.closed is None and (t.is_over(now) or not only_if_due):
                closed = float(int(now if t.closes is None else min(now, t.closes.timestamp())))
                await tx.rows("UPDATE tournaments SET closed = $2 WHERE name = $1", name, closed)

        await self._database.write(work)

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

    async def ended_games(self, name: str, after: GameRecord | None, most: int) -> list[GameRecord]:
        rows = await self._database.query(
            f"""{game_rows.SELECT}
                WHERE tournament = $1 AND (player, attempt, deal) > ($3, $4, $5)
                ORDER BY player, attempt, deal LIMIT $2""",
            name,
            most,
            *((after.player, after.attempt, after.deal) if after else ("", 0, 0)),
        )
        return [game_rows.record_of(row) for row in rows]

    async def totals(self, name: str) -> list[Totals]:
        sums = ", ".join(f"coalesce(t.{field}, 0)" for field in Totals.__struct_fields__[1:])
        rows = await self._database.query(
            f"""SELECT e.player, {sums} FROM entrants e LEFT JOIN totals t
                    ON t.tournament = $1 AND t.player = e.player AND t.attempt = e.attempt
                WHERE e.tournament = $1 AND e.removed = 0""",
            name,
        )
        return [Totals(*row) for row in rows]

    async def deal_of(self, name: str, seed: str) -> int | None:
        sql = "SELECT deal FROM open_seeds WHERE seed = $1 AND tournament = $2"
        rows = await self._database.query(sql, seed, name)
        return rows[0][0] if rows else None

    async def count_listed_seeds(self, name: str) -> int:
        sql = "SELECT max(deal) FROM open_seeds WHERE tournament = $1"
        return (await self._database.query(sql, name))[0][0] or 0

    async def list_seeds(
        self, name: str, first_deal: int, seeds: Sequence[str], now: float, *, is_last: bool
    ) -> None:
        async def work(tx: Transaction) -> None:
            await require_running(tx, name, now)
            await tx.rows(
                """INSERT INTO open_seeds (seed, tournament, deal)
                   SELECT value, $1, $2 + number
                   FROM unnest($3::text[]) WITH ORDINALITY AS items (value, number)
                   WHERE true ON CONFLICT DO NOTHING""",
                name,
                first_deal - 1,
                list(seeds),
            )
            if is_last:
                await tx.rows("UPDATE tournaments SET prepared = 1 WHERE name = $1", name)

        await self._database.write(work)

    async def unlist_seeds(self, name: str, most: int) -> bool:
        if listed := await self.count_listed_seeds(name):
            sql = "DELETE FROM open_seeds WHERE tournament = $1 AND deal > $2"
            await self._database.write(lambda tx: tx.rows(sql, name, listed - most))
        return listed > most


async def require_running(tx: Transaction, name: str, now: float) -> None:
    """After this, the tournament cannot close before the transaction ends."""
    await tx.lock_games(alone=False)
    if (await _settings(tx, name)).is_over(now):
        raise tournament_over(name)


async def _settings(tx: Transaction, name: str) -> Tournament:
    sql = f"{tournament_rows.SELECT} WHERE name = $1"
    return tournament_of((await tx.rows(sql, name))[0])
