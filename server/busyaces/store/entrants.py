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
    too_late,
)
from busyaces.store.tournament_rows import stored
from busyaces.store.tournaments import require_running
from busyaces.tournament.choices import MAX_UNFINISHED, DealPool
from busyaces.tournament.rulings import EntrantState
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces.values import time_at

_THEIRS = "tournament = $1 AND player = $2"
_COUNT_OTHERS = (
    "SELECT count(*) FROM entrants WHERE tournament = $1 AND player <> $2 AND removed = 0"
)
_SELECT = "SELECT player, attempt, removed, retries, closes FROM entrants"
# An entrant has a row for each unfinished game, or else one with no game.
_PROGRESS = """
    SELECT e.tournament, e.player, e.attempt, e.removed, e.retries, e.closes, e.prepared,
        coalesce(t.played, 0),
        coalesce(e.dealt_up_to, (
            SELECT deal FROM games
            WHERE tournament = e.tournament AND player = $2 AND attempt = e.attempt
            ORDER BY deal DESC LIMIT 1), 0),
        g.deal, g.id
    FROM entrants e
    LEFT JOIN totals t ON t.tournament = e.tournament AND t.player = $2 AND t.attempt = e.attempt
    LEFT JOIN games g ON g.tournament = e.tournament AND g.player = $2
        AND g.status = 'playing' AND g.sequence IS NULL
    WHERE e.player = $2 AND e.tournament"""
_DEALS_AFTER = f"""
    SELECT deal FROM games WHERE {_THEIRS} AND attempt = $3 AND deal > $4
    ORDER BY deal LIMIT {2 * MAX_UNFINISHED}"""
_WITH_ROUNDS = "SELECT name FROM tournaments WHERE (name = $1 OR parent = $1)"


class EntrantQueries(Queries):
    """As for tournaments, and a change for a removed entrant raises the `Refusal` `denied`.

    A tournament and each of its rounds have a row for an entrant.
    """

    async def progress(self, tournament: str, player: str) -> Progress | None:
        rows = await self._database.query(f"{_PROGRESS} = $1", tournament, player)
        return _progress_of(rows).get(tournament)

    async def has_ended(self, tournament: str, player: str, attempt: int, deal: int) -> bool:
        sql = f"SELECT status FROM games WHERE {_THEIRS} AND attempt = $3 AND deal = $4"
        rows = await self._database.query(sql, tournament, player, attempt, deal)
        return any(status != Status.PLAYING for (status,) in rows)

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
        if (t := await require_running(tx, tournament, now)).is_over_for(None, now):
            raise too_late(t)
        await require_login(tx, player, token_hash)
        await _add_entrant(tx, tournament, player)

    @transaction
    async def begin_attempt(
        self, tx: Transaction, name: str, player: str, token_hash: bytes, attempt: int, now: float
    ) -> None:
        """Move on to that attempt, resigning unfinished games. Never moves back."""
        t, entrant = await _lock_entrant(tx, name, player, token_hash, now)
        if entrant.attempt < attempt:
            await change(tx, t, entrant, replace(entrant, attempt=attempt), now)

    async def add_deal(self, game: GameRecord, token_hash: bytes, version: str, now: float) -> bool:
        """False if that deal was dealt already, or its attempt or the version is past."""

        async def work(tx: Transaction) -> bool:
            t, entrant = await _lock_entrant(tx, game.tournament, game.player, token_hash, now)
            if (t.version, entrant.attempt) != (version, game.attempt):
                return False
            progress = _progress_of(await tx.rows(f"{_PROGRESS} = $1", t.name, game.player))[t.name]
            assert game.deal
            if game.deal <= progress.dealt_up_to:
                return False
            sql = f"{game_rows.INSERT} ON CONFLICT DO NOTHING RETURNING id"
            is_added = bool(await tx.rows(sql, *game_rows.row_of(game, now)))
            if is_added and len(progress.unfinished) >= MAX_UNFINISHED:
                raise too_many_unfinished()
            await _note_dealt(tx, t.name, progress, game.deal)
            return is_added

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


def too_many_unfinished() -> Refusal:
    return Refusal(ErrorCode.LIMIT, f"you have {MAX_UNFINISHED} unfinished deals: end one first")


async def progress_in(tx: Transaction, keys: list[str], player: str) -> dict[str, Progress]:
    """For each of these tournaments or rounds of which they are an entrant."""
    return _progress_of(await tx.rows(f"{_PROGRESS} = ANY($1)", keys, player))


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
        await tx.rows(f"UPDATE entrants SET dealt_up_to = NULL WHERE {_THEIRS}", t.name, player)
        if t.pool is DealPool.TIGHT:
            await tx.rows(f"UPDATE entrants SET prepared = 0 WHERE {_THEIRS}", t.name, player)
        await _resign(tx, t.name, player, EndReason.NEW_ATTEMPT, now)
    if entrant.removed and not t.is_over(now):
        await _resign(tx, t.name, player, EndReason.REMOVED, now)


async def _note_dealt(tx: Transaction, tournament: str, progress: Progress, deal: int) -> None:
    """`dealt_up_to` passes only so many deals at a time, so that no write takes long."""
    whose, up_to = (tournament, progress.player), progress.dealt_up_to
    if deal == up_to + 1:
        later = {row[0] for row in await tx.rows(_DEALS_AFTER, *whose, progress.attempt, deal)}
        up_to = deal
        while up_to + 1 in later:
            up_to += 1
    await tx.rows(f"UPDATE entrants SET dealt_up_to = $3 WHERE {_THEIRS}", *whose, up_to)


def _progress_of(rows: Sequence[Sequence[Any]]) -> dict[str, Progress]:
    found: dict[str, Progress] = {}
    for key, *entrant, prepared, ended, up_to, deal, game in rows:
        if key not in found:
            fields = astuple(_entrant_of(entrant))
            found[key] = Progress(
                *fields, prepared=bool(prepared), dealt=ended, dealt_up_to=up_to, unfinished={}
            )
        if isinstance(deal, int):  # A damaged game may have anything there.
            found[key].unfinished[deal] = game
            found[key].dealt += 1
    return found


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
        raise too_late(t)
    return t, entrant


async def _resign(
    tx: Transaction, tournament: str, player: str, reason: EndReason, now: float
) -> None:
    sql = f"SELECT id FROM games WHERE {_THEIRS} AND status = 'playing' AND sequence IS NULL"
    games = [row[0] for row in await tx.rows(sql, tournament, player)]
    await end_games(tx, games, Status.RESIGNED, reason, now)
