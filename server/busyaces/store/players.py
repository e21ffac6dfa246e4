"""The queries about accounts."""

from busyaces.store.database import Database, Transaction, insert_into


class Players:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, name: str, token_hash: bytes) -> bool:
        return await self._database.write(lambda tx: add_player(tx, name, token_hash))

    async def token_hash(self, name: str) -> bytes | None:
        rows = await self._database.query("SELECT token_hash FROM players WHERE name = $1", name)
        return rows[0][0] if rows else None

    async def reset(self, name: str, token_hash: bytes) -> bool:
        async def work(tx: Transaction) -> bool:
            await tx.lock_games(alone=True)
            rows = await tx.rows(
                "SELECT id FROM games WHERE player = $1 AND status = 'playing'", name
            )
            games = [row[0] for row in rows]
            await tx.flush_moves(games)
            await tx.rows("UPDATE games SET epoch = epoch + 1 WHERE id = ANY($1)", games)
            sql = "UPDATE players SET token_hash = $2 WHERE name = $1 RETURNING name"
            return bool(await tx.rows(sql, name, token_hash))

        return await self._database.write(work)


async def add_player(tx: Transaction, name: str, token_hash: bytes) -> bool:
    sql = insert_into("players", ("name", "token_hash")) + " ON CONFLICT DO NOTHING RETURNING name"
    return bool(await tx.rows(sql, name, token_hash))
