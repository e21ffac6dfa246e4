"""The queries about one entrant of a tournament."""

from msgspec.structs import replace

from busyaces.arena.damage import restore
from busyaces.arena.records import Entrant, GameRecord, Progress, not_entrant
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.status import EndReason, Status
from busyaces.store import game_rows, totals
from busyaces.store.database import Database, Transaction
from busyaces.store.games import end_games
from busyaces.store.players import add_player
from busyaces.store.tournaments import require_running
from busyaces.tournament.settings import MAX_ENTRANTS

_THEIRS = "tournament = $1 AND player = $2"
_COUNT_OTHERS = (
    "SELECT count(*) FROM entrants WHERE tournament = $1 AND player <> $2 AND removed = 0"
)
_SELECT = "SELECT player, attempt, removed FROM entrants"


class Entrants:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def progress(self, tournament: str, player: str) -> Progress | None:
        rows = await self._database.query(
            f"""SELECT e.attempt, e.removed, coalesce(g.deal, 0),
                    CASE WHEN g.status = 'playing' THEN g.id END
                FROM entrants e LEFT JOIN games g ON g.serial = (
                    SELECT serial FROM games WHERE {_THEIRS} AND attempt = e.attempt
                    ORDER BY deal DESC LIMIT 1)
                WHERE e.tournament = $1 AND e.player = $2""",
            tournament,
            player,
        )
        return Progress(rows[0][0], bool(rows[0][1]), *rows[0][2:]) if rows else None

    async def listed(self, tournament: str) -> list[Entrant]:
        sql = f"{_SELECT} WHERE tournament = $1 ORDER BY player"
        rows = await self._database.query(sql, tournament)
        return [Entrant(player, attempt, bool(removed)) for player, attempt, removed in rows]

    async def admit(
        self, tournament: str, player: str, invitation: bytes | None, now: float
    ) -> bool:
        async def work(tx: Transaction) -> bool:
            await require_running(tx, tournament, now)
            # Admissions on other nodes wait for this lock, so that the count holds. It comes
            # after the entrant's, which is the order in which `submit` takes them.
            await tx.rows(f"{_SELECT} WHERE {_THEIRS} FOR UPDATE", tournament, player)
            await tx.rows("SELECT name FROM tournaments WHERE name = $1 FOR UPDATE", tournament)
            if (await tx.rows(_COUNT_OTHERS, tournament, player))[0][0] >= MAX_ENTRANTS:
                raise Refusal(
                    ErrorCode.LIMIT, f"a tournament takes {MAX_ENTRANTS:,} entrants at most"
                )
            await tx.rows(
                f"""INSERT INTO entrants (tournament, player, attempt, removed)
                    VALUES ($1, $2, 1, 0) ON CONFLICT (tournament, player)
                    DO {"UPDATE SET removed = 0" if invitation else "NOTHING"}""",
                tournament,
                player,
            )
            return invitation is not None and await add_player(tx, player, invitation)

        return await self._database.write(work)

    async def remove(self, tournament: str, player: str, now: float) -> bool:
        async def work(tx: Transaction) -> bool:
            await require_running(tx, tournament, now)
            sql = f"UPDATE entrants SET removed = 1 WHERE {_THEIRS} RETURNING player"
            found = await tx.rows(sql, tournament, player)
            await _resign(tx, tournament, player, EndReason.REMOVED, now)
            return bool(found)

        return await self._database.write(work)

    async def begin_attempt(self, tournament: str, player: str, attempt: int, now: float) -> None:
        async def work(tx: Transaction) -> None:
            if await _lock_entrant(tx, tournament, player, now) < attempt:
                sql = f"UPDATE entrants SET attempt = $3 WHERE {_THEIRS}"
                await tx.rows(sql, tournament, player, attempt)
                await _resign(tx, tournament, player, EndReason.NEW_ATTEMPT, now)

        await self._database.write(work)

    async def add_deal(self, game: GameRecord, now: float) -> bool:
        async def work(tx: Transaction) -> bool:
            if await _lock_entrant(tx, game.tournament, game.player, now) != game.attempt:
                return False
            sql = f"{game_rows.INSERT} ON CONFLICT DO NOTHING RETURNING id"
            return bool(await tx.rows(sql, *game_rows.row_of(game, now)))

        return await self._database.write(work)

    async def submit(self, game: GameRecord, now: float) -> bool:
        async def work(tx: Transaction) -> bool:
            await _lock_entrant(tx, game.tournament, game.player, now)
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

        return await self._database.write(work)


async def _lock_entrant(
    tx: Transaction, tournament: str | None, player: str | None, now: float
) -> int:
    """The entrant's attempt. Their other connections wait until the transaction ends."""
    assert tournament
    assert player
    await require_running(tx, tournament, now)
    rows = await tx.rows(f"{_SELECT} WHERE {_THEIRS} FOR UPDATE", tournament, player)
    if not rows or rows[0][2]:
        raise not_entrant(tournament, player)
    return int(rows[0][1])


async def _resign(
    tx: Transaction, tournament: str, player: str, reason: EndReason, now: float
) -> None:
    sql = f"SELECT id FROM games WHERE {_THEIRS} AND status = 'playing' AND sequence IS NULL"
    games = [row[0] for row in await tx.rows(sql, tournament, player)]
    await end_games(tx, games, Status.RESIGNED, reason, now)
