"""The queries about one entrant of a tournament."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import astuple, replace

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.status import EndReason, Status
from busyaces.store import game_rows, totals
from busyaces.store.damage import restore
from busyaces.store.database import Queries, Transaction, transaction
from busyaces.store.games import end_games
from busyaces.store.players import invite_player, require_login
from busyaces.store.records import (
    GameRecord,
    Invitation,
    Progress,
    Tournament,
    not_entrant,
    tournament_over,
)
from busyaces.store.tournament_rows import stored
from busyaces.store.tournaments import require_running
from busyaces.tournament.choices import DealPool
from busyaces.tournament.rulings import EntrantState
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces.values import time_at

_THEIRS = "tournament = $1 AND player = $2"
_COUNT_OTHERS = (
    "SELECT count(*) FROM entrants WHERE tournament = $1 AND player <> $2 AND removed = 0"
)
_SELECT = "SELECT player, attempt, removed, retries, closes FROM entrants"
_PROGRESS = """
    SELECT e.tournament, e.player, e.attempt, e.removed, e.retries, e.closes, e.prepared,
        coalesce(g.deal, 0), CASE WHEN g.status = 'playing' THEN g.id END
    FROM entrants e LEFT JOIN games g ON g.serial = (
        SELECT serial FROM games
        WHERE tournament = e.tournament AND player = $2 AND attempt = e.attempt
        ORDER BY deal DESC LIMIT 1)
    WHERE e.player = $2 AND e.tournament"""
_WITH_ROUNDS = "SELECT name FROM tournaments WHERE (name = $1 OR parent = $1)"


class EntrantQueries(Queries):
    """As for tournaments, and a change for a removed entrant raises the `Refusal` `denied`.

    A tournament and each of its rounds have a row for an entrant.
    """

    async def progress(self, tournament: str, player: str) -> Progress | None:
        rows = await self._database.query(f"{_PROGRESS} = $1", tournament, player)
        return _progress_of(rows[0]) if rows else None

    async def listed(self, tournament: str) -> list[EntrantState]:
        sql = f"{_SELECT} WHERE tournament = $1 ORDER BY player"
        rows = await self._database.query(sql, tournament)
        return list(map(_entrant_of, rows))

    @transaction
    async def admit(
        self, tx: Transaction, tournament: str, player: str, invitation: Invitation, now: float
    ) -> bool:
        """Make the player an entrant, and say whether an account was made for them."""
        await require_running(tx, tournament, now)
        is_new = await invite_player(tx, player, invitation)
        await _add_entrant(tx, tournament, player)
        return is_new

    @transaction
    async def enter(
        self, tx: Transaction, tournament: str, player: str, token_hash: bytes, now: float
    ) -> None:
        """Make the player an entrant at their own request."""
        if (await require_running(tx, tournament, now)).is_over_for(None, now):
            raise tournament_over(tournament)
        await require_login(tx, player, token_hash)
        await _add_entrant(tx, tournament, player)

    @transaction
    async def begin_attempt(
        self, tx: Transaction, name: str, player: str, token_hash: bytes, attempt: int, now: float
    ) -> None:
        """Move on to that attempt, resigning an unfinished game. Never moves back."""
        t, entrant = await _lock_entrant(tx, name, player, token_hash, now)
        if entrant.attempt < attempt:
            await change(tx, t, entrant, replace(entrant, attempt=attempt), now)

    async def add_deal(self, game: GameRecord, token_hash: bytes, version: str, now: float) -> bool:
        """False if that deal was dealt already, or its attempt or the version is past."""

        async def work(tx: Transaction) -> bool:
            t, entrant = await _lock_entrant(tx, game.tournament, game.player, token_hash, now)
            if (t.version, entrant.attempt) != (version, game.attempt):
                return False
            sql = f"{game_rows.INSERT} ON CONFLICT DO NOTHING RETURNING id"
            return bool(await tx.rows(sql, *game_rows.row_of(game, now)))

        return await self._database.write_with_moves(work)

    async def submit(self, game: GameRecord, token_hash: bytes, version: str, now: float) -> bool:
        """Keep it if it is the entrant's best for its deal, and say so."""

        async def work(tx: Transaction) -> bool:
            t, _ = await _lock_entrant(tx, game.tournament, game.player, token_hash, now)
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


async def progress_in(tx: Transaction, keys: list[str], player: str) -> dict[str, Progress]:
    """For each of these tournaments or rounds of which they are an entrant."""
    rows = await tx.rows(f"{_PROGRESS} = ANY($1)", keys, player)
    return {row[0]: _progress_of(row) for row in rows}


async def any_extension(tx: Transaction, tournament: str) -> bool:
    """Whether anybody has one, in any round. A removed entrant's counts, as they may come back."""
    sql = f"SELECT 1 FROM entrants WHERE tournament IN ({_WITH_ROUNDS}) AND closes IS NOT NULL"
    return bool(await tx.rows(f"{sql} LIMIT 1", tournament))


async def change(
    tx: Transaction, t: Tournament, was: EntrantState, entrant: EntrantState, now: float
) -> None:
    """Store an entrant's new state, and do what follows from it."""
    player = entrant.player
    if was.removed and not entrant.removed and not t.parent:
        await _require_room(tx, t.name, player)
    columns = "attempt = $3, removed = $4, retries = $5, closes = $6"
    values = map(stored, (entrant.attempt, entrant.removed, entrant.retries, entrant.closes))
    await tx.rows(f"UPDATE entrants SET {columns} WHERE {_THEIRS}", t.name, player, *values)
    if entrant.attempt != was.attempt:
        if t.pool is DealPool.TIGHT:
            await tx.rows(f"UPDATE entrants SET prepared = 0 WHERE {_THEIRS}", t.name, player)
        await _resign(tx, t.name, player, EndReason.NEW_ATTEMPT, now)
    if entrant.removed and not t.is_over(now):
        await _resign(tx, t.name, player, EndReason.REMOVED, now)


def _progress_of(row: Sequence[Any]) -> Progress:
    _, *entrant, prepared, deal, game = row
    fields = astuple(_entrant_of(entrant))
    return Progress(*fields, prepared=bool(prepared), deal=deal, unfinished_game=game)


def _entrant_of(row: Sequence[Any]) -> EntrantState:
    player, attempt, removed, retries, closes = row
    return EntrantState(player, attempt, bool(removed), retries, time_at(closes))


async def _add_entrant(tx: Transaction, tournament: str, player: str) -> None:
    if await tx.rows(f"{_SELECT} WHERE {_THEIRS}", tournament, player):
        return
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


async def _require_room(tx: Transaction, tournament: str, player: str) -> None:
    if (await tx.rows(_COUNT_OTHERS, tournament, player))[0][0] >= MAX_ENTRANTS:
        raise Refusal(ErrorCode.LIMIT, f"a tournament takes {MAX_ENTRANTS:,} entrants at most")


async def _lock_entrant(
    tx: Transaction, tournament: str | None, player: str | None, token_hash: bytes, now: float
) -> tuple[Tournament, EntrantState]:
    """The entrant's other connections wait until the transaction ends."""
    assert tournament
    assert player
    t = await require_running(tx, tournament, now)
    await require_login(tx, player, token_hash)
    rows = await tx.rows(f"{_SELECT} WHERE {_THEIRS} FOR UPDATE", tournament, player)
    if not rows or (entrant := _entrant_of(rows[0])).removed:
        raise not_entrant(tournament, player)
    if t.is_over_for(entrant.closes, now):
        raise tournament_over(tournament)
    return t, entrant


async def _resign(
    tx: Transaction, tournament: str, player: str, reason: EndReason, now: float
) -> None:
    sql = f"SELECT id FROM games WHERE {_THEIRS} AND status = 'playing' AND sequence IS NULL"
    games = [row[0] for row in await tx.rows(sql, tournament, player)]
    await end_games(tx, games, Status.RESIGNED, reason, now)
