"""The queries that erase casual games and accounts.

An erasure is stored before it begins and removed by its last step, so a crash only delays it.
"""

from busyaces.store.database import Queries, Transaction, transaction
from busyaces.store.records import Erasure

_ERASED_AT_ONCE = 100
_COUNTED_AT_ONCE = 2000
NO_TOKEN = b""  # No token has this hash.


class ErasureQueries(Queries):
    @transaction
    async def erase_game(self, tx: Transaction, game: str) -> bool:
        """False if there is no such casual game."""
        sql = "SELECT 1 FROM games WHERE id = $1 AND tournament IS NULL FOR UPDATE"
        if found := await tx.rows(sql, game):
            await tx.erase_games([game])
        return bool(found)

    async def count_some(
        self, erasure: Erasure, after: tuple[int, ...]
    ) -> tuple[int, tuple[int, ...]]:
        """Count some of its games, and give the next `after`. It is empty at both ends."""
        where, key, bound = _games_of(erasure)
        places = ", ".join(f"${3 + i}" for i in range(len(after)))
        later = f"AND ({key}) > ({places})" if after else ""
        rows = await self._database.query(
            f"SELECT {key} FROM games WHERE {where} {later} ORDER BY {key} LIMIT $2",
            *(bound, _COUNTED_AT_ONCE, *after),
        )
        return len(rows), tuple(rows[-1]) if len(rows) == _COUNTED_AT_ONCE else ()

    async def count_tournaments(self, player: str) -> int:
        sql = """SELECT count(*) FROM entrants e JOIN tournaments t ON t.name = e.tournament
                 WHERE e.player = $1 AND t.parent IS NULL"""
        return int((await self._database.query(sql, player))[0][0])

    @transaction
    async def begin(self, tx: Transaction, erasure: Erasure) -> bool:
        """Its player's token stops working at once. False if there is no such player."""
        sql = "UPDATE players SET token_hash = $2 WHERE name = $1 RETURNING name"
        if erasure.player and not await tx.rows(sql, erasure.player, NO_TOKEN):
            return False
        await tx.rows(
            """INSERT INTO erasures (player, ended_before) VALUES ($1, $2)
               ON CONFLICT (player) DO UPDATE SET ended_before = excluded.ended_before""",
            *(erasure.player, erasure.ended_before),
        )
        return True

    async def unfinished(self) -> list[Erasure]:
        rows = await self._database.query("SELECT player, ended_before FROM erasures")
        return [Erasure(*row) for row in rows]

    async def erase_some(self, erasure: Erasure) -> bool:
        """True if more is left. Any node may call this, at any time."""
        if not (is_more_left := await self._erase_some(erasure)):
            await self._database.scrub()
        return is_more_left

    @transaction
    async def _erase_some(self, tx: Transaction, erasure: Erasure) -> bool:
        # Alone, so that no second node can still be at it when the name is used again.
        await tx.lock_games(alone=True)
        this = "erasures WHERE player = $1 AND ended_before = $2"
        if not await tx.rows(f"SELECT 1 FROM {this}", erasure.player, erasure.ended_before):
            return False
        where, key, bound = _games_of(erasure)
        sql = f"SELECT id FROM games WHERE {where} ORDER BY {key} LIMIT $2"
        if games := [row[0] for row in await tx.rows(sql, bound, _ERASED_AT_ONCE)]:
            await tx.erase_games(games)
            return True
        # An entrant's name stays taken, or a stranger could register it and have their games.
        await tx.rows(
            """DELETE FROM players WHERE name = $1 AND token_hash = $2
                   AND NOT EXISTS (SELECT 1 FROM entrants WHERE player = $1)""",
            *(erasure.player, NO_TOKEN),
        )
        await tx.rows(f"DELETE FROM {this}", erasure.player, erasure.ended_before)
        return False


def _games_of(erasure: Erasure) -> tuple[str, str, object]:
    """A condition, the columns of the index that serves it, and the condition's argument."""
    if erasure.player:
        return "player = $1 AND tournament IS NULL", "serial", erasure.player
    return "finished < $1 AND tournament IS NULL", "finished, serial", erasure.ended_before
