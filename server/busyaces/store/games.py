"""The queries about games."""

from collections.abc import Collection, Sequence

from busyaces.arena.records import GameRecord
from busyaces.game.status import EndReason, Status
from busyaces.store import game_rows
from busyaces.store.database import Database, Transaction

_ENDS_AT_ONCE = 500
_EXPIRED = "deadline IS NOT NULL AND status = 'playing' AND deadline < $1"
_ABANDONED = "tournament IS NULL AND status = 'playing' AND touched < $1"


class Games:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.commit = database.commit

    async def claim(self, game: str, now: float) -> GameRecord:
        async def work(tx: Transaction) -> GameRecord:
            await tx.flush_moves([game])
            await tx.rows(
                "UPDATE games SET epoch = epoch + 1, touched = $2 WHERE id = $1",
                game,
                game_rows.minute(now),
            )
            return game_rows.record_of((await tx.rows(game_rows.LOAD, [game]))[0])

        return await self._database.write(work)

    async def load(self, games: Sequence[str]) -> list[GameRecord]:
        found = {record.id: record for record in await self._database.load(games)}
        return [found[game] for game in games if game in found]

    async def casual(
        self, playing: bool, player: str | None, viewer: str | None, after: str | None, most: int
    ) -> list[str]:
        args: list[object] = [most, viewer]
        where = f"tournament IS NULL AND (player = $2 OR NOT {game_rows.SEED_IS_HIDDEN})"
        if playing:
            where += " AND status = 'playing'"
        if player:
            args.append(player)
            where += f" AND player = ${len(args)}"
        if after:
            args.append(after)
            where += f" AND serial < (SELECT serial FROM games WHERE id = ${len(args)})"
        sql = f"SELECT id FROM games WHERE {where} ORDER BY serial DESC LIMIT $1"
        return [row[0] for row in await self._database.query(sql, *args)]

    async def expire(self, uptime: float, skip: Collection[str], now: float) -> int:
        return await self._time_out(_EXPIRED, uptime, EndReason.CLOCK, skip, now)

    async def abandon(self, before: float, skip: Collection[str], now: float) -> int:
        return await self._time_out(_ABANDONED, int(before), EndReason.ABANDONED, skip, now)

    async def _time_out(
        self, where: str, bound: float, reason: EndReason, skip: Collection[str], now: float
    ) -> int:
        # Look first: nearly always there is nothing to do, and a write would cost a sync.
        most = _ENDS_AT_ONCE + len(skip)
        found = await self._database.query(
            f"SELECT id FROM games WHERE {where} LIMIT $2", bound, most
        )
        games = [row[0] for row in found if row[0] not in skip][:_ENDS_AT_ONCE]

        async def work(tx: Transaction) -> int:
            await tx.flush_moves(games)
            still = await tx.rows(
                f"SELECT id FROM games WHERE {where} AND id = ANY($2) FOR UPDATE SKIP LOCKED",
                bound,
                games,
            )
            return await end_games(tx, [row[0] for row in still], Status.TIMEOUT, reason, now)

        return await self._database.write(work) if games else 0


async def end_games(
    tx: Transaction, games: Sequence[str], status: Status, reason: EndReason, now: float
) -> int:
    """End those that are still being played, and count them. Scores stand."""
    await tx.flush_moves(games)
    ended = await tx.rows(
        """UPDATE games SET status = $2, reason = $3, finished = coalesce(finished, $4)
           WHERE id = ANY($1) AND status = 'playing' RETURNING id""",
        list(games),
        status,
        reason,
        int(now),
    )
    return len(ended)
