"""The queries about accounts."""

from collections.abc import Sequence

from busyaces.game.errors import Consent, ErrorCode, Refusal, needs_consent
from busyaces.store.database import Queries, Transaction, transaction
from busyaces.store.records import Invitation

TOKEN_HASH = "SELECT token_hash FROM players WHERE name = $1"

_GAMES_AT_ONCE = 200
_ADD = """INSERT INTO players (name, token_hash, invited) VALUES ($1, $2, $3)
          ON CONFLICT DO NOTHING RETURNING name"""
# Earlier releases did not record it, but only an invitation gave a seat where entry needs one.
_IS_INVITED = """
    SELECT 1 FROM players WHERE name = $1 AND (invited = 1 OR invited IS NULL AND EXISTS (
        SELECT 1 FROM entrants e JOIN tournaments t ON t.name = e.tournament
        WHERE e.player = $1 AND t.entry = 'invite'))"""


class PlayerQueries(Queries):
    async def add(self, name: str, token_hash: bytes) -> bool:
        """False if the name is taken."""
        return bool(await self._database.write(lambda tx: tx.rows(_ADD, name, token_hash, 0)))

    async def token_hash(self, name: str) -> bytes | None:
        rows = await self._database.query(TOKEN_HASH, name)
        return rows[0][0] if rows else None

    async def token_hashes(self, names: Sequence[str]) -> dict[str, bytes]:
        sql = "SELECT name, token_hash FROM players WHERE name = ANY($1)"
        return {row[0]: row[1] for row in await self._database.query(sql, list(names))}

    async def reset(self, name: str, token_hash: bytes) -> bool:
        """False if there is no such player."""
        sql = "UPDATE players SET token_hash = $2, invited = 1 WHERE name = $1 RETURNING name"
        return bool(await self._database.write(lambda tx: tx.rows(sql, name, token_hash)))

    @transaction
    async def take_games(self, tx: Transaction, name: str, before: int | None) -> int | None:
        """Raise the epochs of some of their unfinished games, newest first.

        Gives the `before` for the next call, or None after the last game.
        """
        await tx.lock_games(alone=True)
        rows = await tx.rows(
            """SELECT id, serial FROM games
               WHERE player = $1 AND status = 'playing' AND sequence IS NULL AND serial < $2
               ORDER BY serial DESC LIMIT $3""",
            name,
            before or 2**63 - 1,
            _GAMES_AT_ONCE,
        )
        games = [row[0] for row in rows]
        await tx.flush_moves(games)
        await tx.rows("UPDATE games SET epoch = epoch + 1 WHERE id = ANY($1)", games)
        return rows[-1][1] if len(rows) == _GAMES_AT_ONCE else None


async def require_login(tx: Transaction, name: str | None, token_hash: bytes) -> None:
    """Every write in a player's name calls this, once it holds the lock on games or on its game.

    A reset or a deletion then either comes first and stops the write, or sees what it wrote.
    """
    rows = await tx.rows(TOKEN_HASH, name)
    if not rows or rows[0][0] != token_hash:
        raise Refusal(ErrorCode.DENIED, f"the token of {name} was withdrawn just now: log in again")


async def invite_player(tx: Transaction, name: str, invitation: Invitation) -> bool:
    """Make the account and give True, or else make sure that the one of that name is meant."""
    if await tx.rows(_ADD, name, invitation.token_hash, 1):
        return True
    if not (invitation.takes_existing or await tx.rows(_IS_INVITED, name)):
        raise needs_consent(
            f"the account {name} was registered, and not made by an invitation, so it may be "
            "somebody else's",
            Consent.EXISTING,
        )
    await tx.rows("UPDATE players SET invited = 1 WHERE name = $1", name)
    return False
