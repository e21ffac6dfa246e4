"""The queries about games."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from busyaces.game.status import EndReason, Status
from busyaces.store import best_games, game_rows
from busyaces.store.damage import UNREADABLE, GameDamaged, report, require_readable
from busyaces.store.database import Database, Queries, Transaction
from busyaces.store.errors import DamageInTheWay
from busyaces.store.players import require_login
from busyaces.store.records import BestCasualGame, GameRecord, game_deleted

_ENDS_AT_ONCE = 200
_MOST_LOOKED_AT = 2000  # For one page, since any number of hidden games may come in a row.
_EXPIRED = """{indexed} IS NOT NULL AND {indexed} < $1 AND status = 'playing' AND deadline < $1
    AND (SELECT closed IS NULL FROM tournaments t WHERE t.name = games.tournament)"""
# A job that is out of date must not end the games of a new tournament with the same name.
_UNFINISHED = """tournament = $1 AND status = 'playing'
    AND (SELECT closed IS NOT NULL FROM tournaments WHERE name = $1)"""
_CLOCKS_PAST_DEADLINE = """
    SELECT g.id FROM games g JOIN tournaments t ON t.name = g.tournament
    JOIN entrants e ON e.tournament = g.tournament AND e.player = g.player
    WHERE g.tournament = $1 AND g.status = 'playing' AND g.deadline > $3
        AND t.closes <= $2 AND coalesce(e.closes, 0) <= $2"""
_ABANDONED = "tournament IS NULL AND status = 'playing' AND touched < $1"


class GameQueries(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.commit = database.commit
        self._cannot_end: set[str] = set()  # Damaged games, which must hold up no others.

    async def add_owned(self, game: GameRecord, token_hash: bytes, now: float) -> None:
        """Add a player's casual game. One that has no player is added by `commit`."""

        async def work(tx: Transaction) -> None:
            await tx.lock_games(alone=False)
            await require_login(tx, game.player, token_hash)
            await tx.rows(game_rows.INSERT, *game_rows.row_of(game, now))

        await self._database.write_with_moves(work)

    async def claim(
        self, game: str, token_hash: bytes | None, now: float, uptime: float
    ) -> GameRecord:
        """Raise the game's epoch, so that its former owner can append no more, and run its clock.

        `token_hash` is that of its player's login, or None if it is claimed by its key.
        """

        async def work(tx: Transaction) -> GameRecord:
            await tx.flush_moves([game])
            await tx.rows(
                f"""UPDATE games SET epoch = epoch + 1, touched = $2, stopped_clock = NULL,
                        {self._set_deadline("coalesce($3 + stopped_clock, deadline)")}
                    WHERE id = $1""",
                *(game, game_rows.minute(now), uptime),
            )
            for row in await tx.rows(game_rows.LOAD, [game]):
                record = require_readable(game_rows.record_of(row))
                if token_hash is not None:
                    await require_login(tx, record.player, token_hash)
                return record
            raise game_deleted(game)

        try:
            return await self._database.write(work)
        except DamageInTheWay:
            raise GameDamaged(game, UNREADABLE) from None

    async def stop_clocks(self, tournament: str, now: float, uptime: float) -> None:
        """Those of the entrants whose deadline has passed. Each game must then be claimed anew."""

        async def work(tx: Transaction) -> None:
            await tx.lock_games(alone=True)
            games = [row[0] for row in await tx.rows(_CLOCKS_PAST_DEADLINE, *args)]
            await tx.flush_moves(games)
            await tx.rows(
                f"""UPDATE games SET epoch = epoch + 1, stopped_clock = deadline - $2,
                        {self._set_deadline("NULL")}
                    WHERE id = ANY($1)""",
                *(games, uptime),
            )

        args = (tournament, now, uptime)
        if await self._database.query(_CLOCKS_PAST_DEADLINE, *args):  # A write would cost a sync.
            await self._database.write(work)

    def _set_deadline(self, value: str) -> str:
        """The schema says why PostgreSQL has a second column, which must follow."""
        second = f", first_deadline = {value}" if self._database.shared else ""
        return f"deadline = {value}{second}"

    async def load(self, games: Sequence[str], *, moves: bool = True) -> list[GameRecord]:
        """The games that exist, in order. If `moves` is false, their moves may be missing."""
        sql = game_rows.LOAD if moves else game_rows.LOAD_WITHOUT_MOVES
        found = {record.id: record for record in await self._database.load(sql, games)}
        return [found[game] for game in games if game in found]

    async def casual(
        self, playing: bool, player: str | None, viewer: str | None, after: str | None, most: int
    ) -> tuple[list[str], str | None]:
        """The casual games that the viewer may see, newest first, and a cursor if more may follow.

        A page with a cursor can be short, since only so many hidden games are passed over.
        """
        found: list[str] = []
        for _ in range(_MOST_LOOKED_AT // most):
            rows = await self._newest_casual(playing, player, after, most + 1)
            for game, owner, tournament, is_hidden in rows:
                if not tournament and (not is_hidden or (owner and owner == viewer)):
                    if len(found) == most:
                        return found, found[-1]
                    found.append(game)
            if len(rows) <= most:
                return found, None
            after = rows[-1][0]
        return found, after

    async def _newest_casual(
        self, playing: bool, player: str | None, after: str | None, most: int
    ) -> Sequence[Sequence[Any]]:
        """Each case has an index with just these conditions, so no row is read in vain."""
        args: list[object] = [most]
        where = "tournament IS NULL"
        if playing:
            where = f"status = 'playing' AND {'sequence IS NULL' if player else where}"
        if player:
            args.append(player)
            where += f" AND player = ${len(args)}"
        if after:
            args.append(after)
            where += f" AND serial < (SELECT serial FROM games WHERE id = ${len(args)})"
        return await self._database.query(
            f"""SELECT id, player, tournament, {game_rows.SEED_IS_HIDDEN} FROM games
                WHERE {where} ORDER BY serial DESC LIMIT $1""",
            *args,
        )

    async def latest_unfinished(self, player: str) -> str | None:
        rows = await self._database.query(
            """SELECT id FROM games WHERE player = $1 AND status = 'playing' AND sequence IS NULL
               ORDER BY serial DESC LIMIT 1""",
            player,
        )
        return rows[0][0] if rows else None

    async def count_hint(self, game: str) -> None:
        sql = "UPDATE games SET hints = coalesce(hints, 0) + 1 WHERE id = $1 AND player IS NOT NULL"
        await self._database.write(lambda tx: tx.rows(sql, game))

    async def best(self, seed: str, variant: str, most: int) -> list[BestCasualGame]:
        """Each player's best ended casual game, best first. Rarely, a player comes twice."""
        rows = await self._database.query(best_games.SELECT, seed, variant, most)
        return [
            BestCasualGame(game, hints or 0, bool(is_repeat)) for game, hints, is_repeat in rows
        ]

    async def expire(self, uptime: float, skip: Collection[str], now: float) -> int:
        """End some games whose clocks ran out before `uptime`, and count them."""
        # The schema says why PostgreSQL has its index on another column.
        indexed = "first_deadline" if self._database.shared else "deadline"
        where = _EXPIRED.format(indexed=indexed)
        return await self._time_out(where, indexed, uptime, EndReason.CLOCK, skip, now)

    async def abandon(self, before: float, skip: Collection[str], now: float) -> int:
        """End some casual games that were last touched before that time, and count them."""
        return await self._time_out(
            _ABANDONED, "touched", int(before), EndReason.ABANDONED, skip, now
        )

    async def end_by_close(self, game: str, closed: datetime) -> int:
        """End a game of a closed tournament. Gives 0 if it had ended already, and else 1."""
        return await self._database.write(
            lambda tx: end_games(tx, [game], Status.TIMEOUT, EndReason.CLOSED, closed.timestamp())
        )

    async def end_some_by_close(self, tournament: str, closed: datetime) -> int | None:
        """End some games of a closed tournament, and count them. None if none is left."""
        sql = f"SELECT id FROM games WHERE {_UNFINISHED} ORDER BY sequence, player LIMIT $2"
        found = await self._database.query(sql, tournament, _ENDS_AT_ONCE + len(self._cannot_end))
        if not (games := _ids(found, self._cannot_end)):
            return None
        end = (_UNFINISHED, tournament, EndReason.CLOSED, closed.timestamp())
        ended = await self._end(games, *end)
        if not ended and not self._database.shared:  # The index and the rows disagree.
            self._cannot_end.update(games)
        return ended

    async def _time_out(
        self,
        where: str,
        order: str,
        bound: float,
        reason: EndReason,
        skip: Collection[str],
        now: float,
    ) -> int:
        # Look first: nearly always there is nothing to do, and a write would cost a sync.
        skip = {*skip, *self._cannot_end} if self._cannot_end else skip
        most = _ENDS_AT_ONCE + len(skip)
        found = await self._database.query(
            f"SELECT id FROM games WHERE {where} ORDER BY {order} LIMIT $2", bound, most
        )
        games = _ids(found, skip)[:_ENDS_AT_ONCE]
        return await self._end(games, where, bound, reason, now) if games else 0

    async def _end(
        self, games: list[str], where: str, bound: object, reason: EndReason, now: float
    ) -> int:
        """Time out those that still meet the condition, and that no other node is changing."""

        async def work(tx: Transaction) -> int:
            await tx.flush_moves(games)
            # As a column, the condition cannot draw the planner away from the index on `id`.
            rows = await tx.rows(
                f"SELECT id, {where} FROM games WHERE id = ANY($2) FOR UPDATE SKIP LOCKED",
                bound,
                games,
            )
            still = [game for game, is_met in rows if is_met]
            return await end_games(tx, still, Status.TIMEOUT, reason, now)

        try:
            return await self._database.write(work)
        except DamageInTheWay:
            if len(games) > 1:
                return sum([await self._end([game], where, bound, reason, now) for game in games])
            self._cannot_end.update(games)
            report(f"game {games[0]} is damaged: it cannot be ended")
            return 0


def _ids(rows: Sequence[Sequence[Any]], skip: Collection[str]) -> list[str]:
    return [game for (game,) in rows if isinstance(game, str) and game not in skip]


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
