"""The queries about tournaments as a whole."""

import contextlib
from collections.abc import Sequence

from msgspec.structs import replace

from busyaces.game.errors import ErrorCode, Refusal, needs_consent
from busyaces.store import game_rows, tournament_rows
from busyaces.store.database import Queries, Transaction, transaction
from busyaces.store.records import GameRecord, Tournament, no_such_tournament, too_late
from busyaces.store.tournament_rows import tournament_of
from busyaces.text import some_of
from busyaces.tournament.ranking import Totals
from busyaces.tournament.rounds import title_of
from busyaces.values import format_time, time_at

_ERASED_AT_ONCE = 100
_ROUNDS = f"{tournament_rows.SELECT} WHERE parent = $1 ORDER BY round"
# Each part has an index of just its rows, so what is still to come costs an idle server nothing.
# Rounds are erased by their tournament's job.
_DUE = """
    SELECT name FROM tournaments
    WHERE digest IS NULL AND closed IS NOT NULL AND NOT (deleted = 1 AND parent IS NOT NULL)
    UNION ALL SELECT name FROM tournaments t
    WHERE closed IS NULL AND closes <= $1 AND (
        coalesce(extended_until, 0) <= $1 OR coalesce(seen_until, 0) < closes OR EXISTS (
            SELECT 1 FROM entrants e
            WHERE e.tournament = t.name AND e.closes > t.seen_until AND e.closes <= $1))
    UNION ALL SELECT tournament FROM entrants e
    WHERE prepared = 0 AND (SELECT closed IS NULL FROM tournaments WHERE name = e.tournament)"""
_UNPREPARED = f"{tournament_rows.SELECT} WHERE prepared = 0 AND closed IS NULL ORDER BY round"
FIND = f"{tournament_rows.SELECT} WHERE name = $1"
_FIND_WITH_SEEDS = f"SELECT {', '.join(tournament_rows.COLUMNS)} FROM tournaments WHERE name = $1"
_ANY_GAME = "SELECT 1 FROM games WHERE tournament = ANY($1) AND tournament IS NOT NULL LIMIT 1"
_TOTALS = ", ".join(
    f"CAST(coalesce(sum({'part' if name == 'retries' else 't'}.{name}), 0) AS bigint)"
    for name in Totals.__struct_fields__[1:]
)


class TournamentQueries(Queries):
    """A round's key can stand for a name. Changing what is over raises the `Refusal` `closed`."""

    @transaction
    async def add(self, tx: Transaction, rows: Sequence[Tournament]) -> bool:
        """Add a tournament and then its rounds. False if the name is taken."""
        sql = f"{tournament_rows.INSERT} ON CONFLICT DO NOTHING RETURNING name"
        if not await tx.rows(sql, *tournament_rows.row_of(rows[0])):
            return False
        for one in rows[1:]:
            await tx.rows(tournament_rows.INSERT, *tournament_rows.row_of(one))
        return True

    async def find(self, name: str, *, with_seeds: bool = False) -> Tournament | None:
        """An open one's list of seeds can be long, so it is read only if asked for."""
        rows = await self._database.query(_FIND_WITH_SEEDS if with_seeds else FIND, name)
        return tournament_of(rows[0]) if rows else None

    async def rounds(self, name: str) -> list[Tournament]:
        return [tournament_of(row) for row in await self._database.query(_ROUNDS, name)]

    async def begun_rounds(self, name: str, now: float) -> list[Tournament]:
        """The `current_round`, after any earlier ones that an extension keeps going.

        Each `next` asks, so the query picks them, and no other of up to 100 rounds is decoded.
        """
        rows = await self._database.query(
            f"""{tournament_rows.SELECT} WHERE parent = $1 AND closed IS NULL AND (
                    closes <= $2 AND extended_until > $2 OR round = (
                        SELECT min(round) FROM tournaments
                        WHERE parent = $1 AND closed IS NULL AND closes > $2))
                ORDER BY round""",
            name,
            now,
        )
        return [tournament_of(row) for row in rows]

    async def listed(self, after: str, most: int) -> list[Tournament]:
        sql = f"""{tournament_rows.SELECT} WHERE parent IS NULL AND deleted = 0 AND name > $1
                  ORDER BY name LIMIT $2"""
        found = []
        for row in await self._database.query(sql, after, most):
            with contextlib.suppress(Refusal):  # It is damaged, and that has been logged.
                found.append(tournament_of(row))
        return found

    async def due(self, now: float) -> list[str]:
        """Those that need a job: to be prepared, seen past a deadline, finished or erased."""
        names = [row[0] for row in await self._database.query(_DUE, now)]
        # Rounds are prepared one after another.
        unprepared: dict[str, str] = {}
        for row in await self._database.query(_UNPREPARED):
            with contextlib.suppress(Refusal):  # It is damaged, and that has been logged.
                if not (t := tournament_of(row)).awaits_opening(now):
                    unprepared.setdefault(t.parent or t.name, t.name)
        return [*dict.fromkeys([*names, *unprepared.values()])]

    @transaction
    async def close(
        self, tx: Transaction, name: str, now: float, *, only_if_due: bool, force: bool = False
    ) -> None:
        """From now on no move counts. Its games are ended later. It may be repeated."""
        await tx.lock_games(alone=True)
        t = await find_in(tx, name)
        if t.closed or (only_if_due and not t.is_over(now)):
            return
        closing = [t, *(one for one in await rounds_in(tx, name) if not one.closed)]
        if not force and (harm := await _cut_short(tx, closing, now)):
            raise needs_consent(f"closing {title_of(name)} would {' and '.join(harm)}")
        if t.parent and t.round:
            others = [one for one in await rounds_in(tx, t.parent) if one.round != t.round]
            if all(one.closed for one in others):
                closing.append(await find_in(tx, t.parent))
            for one in others:
                if one.round == t.round + 1 and not one.closed and not one.has_opened(now):
                    await tournament_rows.update(tx, replace(one, opens=time_at(int(now))))
        for row in closing:
            if not row.closed:
                row.close(now)
                row.skipped = bool(row.round) and not await has_games(tx, [row.name])
                await tournament_rows.update(tx, row)

    async def has_missed_deadline(self, name: str, up_since: float) -> bool:
        """Whether an entrant has deals left, and a deadline before that time which no node saw."""
        sql = """SELECT 1 FROM tournaments t JOIN entrants e ON e.tournament = t.name
                 LEFT JOIN totals s ON s.tournament = e.tournament AND s.player = e.player
                     AND s.attempt = e.attempt
                 WHERE t.name = $1 AND e.removed = 0 AND coalesce(s.played, 0) < t.deals
                     AND t.closes < $2 AND coalesce(e.closes, 0) < $2
                     AND (t.closes > coalesce(t.seen_until, 0) OR e.closes > t.seen_until)
                 LIMIT 1"""
        return bool(await self._database.query(sql, name, up_since))

    @transaction
    async def mark_seen(self, tx: Transaction, name: str, now: float) -> None:
        await tx.lock_games(alone=False)
        sql = "UPDATE tournaments SET seen_until = $2 WHERE name = $1"
        await tx.rows(f"{sql} AND coalesce(seen_until, 0) < $2", name, now)

    @transaction
    async def publish(self, tx: Transaction, t: Tournament, digest: str) -> None:
        await require_version(tx, t)
        sql = "UPDATE tournaments SET digest = $2 WHERE name = $1 AND digest IS NULL"
        await tx.rows(sql, t.name, digest)

    @transaction
    async def mark_deleted(self, tx: Transaction, name: str, now: float) -> None:
        """This closes it and its rounds too."""
        await tx.lock_games(alone=True)
        for row in (await find_in(tx, name), *await rounds_in(tx, name)):
            row.close(now)
            row.deleted, row.digest, row.version = True, None, f"{row.version}-deleted"
            await tournament_rows.update(tx, row)

    @transaction
    async def erase_some(self, tx: Transaction, t: Tournament) -> bool:
        """Erase some games of a deleted one, and at last the rest of it. True if more is left."""
        # Alone, so that no second node can still be at it when the name is used again.
        await require_version(tx, t, alone=True)
        sql = """SELECT id FROM games WHERE tournament = $1
                 ORDER BY player, attempt, deal LIMIT $2"""
        if games := [row[0] for row in await tx.rows(sql, t.name, _ERASED_AT_ONCE)]:
            await tx.erase_games(games)
        else:
            await _erase_row(tx, t.name)
        return bool(games)

    async def games(self, name: str, player: str | None, after: str | None, most: int) -> list[str]:
        """By player, attempt and deal."""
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
        """In the same order, for a tournament all of whose games have ended."""
        rows = await self._database.query(
            f"""{game_rows.SELECT}
                WHERE tournament = $1 AND (player, attempt, deal) > ($3, $4, $5)
                ORDER BY player, attempt, deal LIMIT $2""",
            name,
            most,
            *((after.player, after.attempt, after.deal) if after else ("", 0, 0)),
        )
        return [game_rows.record_of(row) for row in rows]

    async def totals(self, name: str, parts: Sequence[str]) -> list[Totals]:
        """For each entrant of `name`, the sums over `parts`: itself, or some of its rounds."""
        rows = await self._database.query(
            f"""SELECT e.player, {_TOTALS} FROM entrants e
                LEFT JOIN entrants part ON part.tournament = ANY($2) AND part.player = e.player
                LEFT JOIN totals t ON t.tournament = part.tournament AND t.player = part.player
                    AND t.attempt = part.attempt
                WHERE e.tournament = $1 AND e.removed = 0 GROUP BY e.player""",
            name,
            list(parts),
        )
        return [Totals(*row) for row in rows]


async def has_games(tx: Transaction, keys: list[str]) -> bool:
    return bool(await tx.rows(_ANY_GAME, keys))


async def follow_extensions(tx: Transaction, rows: list[Tournament], now: float) -> None:
    """Keep a tournament and its rounds open for the entrants who have an extension, and no longer.

    An extension whose entrant is removed has held until now, so the close is never backdated.
    """
    sql = "SELECT max(closes) FROM entrants WHERE tournament = $1 AND removed = 0"
    t, *rounds = rows
    for row in (*rounds, t):
        if row.closed:
            continue
        latest = time_at((await tx.rows(sql, row.name))[0][0])
        held_until = row.extended_until and time_at(min(row.extended_until.timestamp(), int(now)))
        of_rounds = [one.extended_until for one in rounds if row is t and not one.closed]
        until = max(filter(None, (latest, held_until, *of_rounds)), default=None)
        if until != row.extended_until:
            row.extended_until = until
            await tournament_rows.update(tx, row)


async def replace_rows(tx: Transaction, old: list[Tournament], new: list[Tournament]) -> None:
    """Each list has a tournament and then its rounds."""
    for was, row in zip(old, new, strict=True):
        if row != was:
            await tournament_rows.update(tx, row)
        if row.seeds != was.seeds:
            await tx.rows("UPDATE tournaments SET seeds = $2 WHERE name = $1", row.name, row.seeds)
        if (row.secret, row.variant) != (was.secret, was.variant):
            await tx.rows("DELETE FROM tight_seeds WHERE tournament = $1", row.name)


async def _cut_short(tx: Transaction, closing: list[Tournament], now: float) -> list[str]:
    """What closing these rows would do beyond ending the play in hand."""
    harm = []
    ahead = [one for one in closing[1:] if not one.is_over_for(None, now)]
    if later := ahead[1:] if ahead and ahead[0].has_opened(now) else ahead:
        first, last = later[0].round, later[-1].round
        harm.append(f"cancel round {last}" if first == last else f"cancel rounds {first} to {last}")
    if ahead and ahead[0].has_opened(now) and closing[1].is_over(now):
        harm.append(f"end round {ahead[0].round} as well as round {closing[1].round}, which waits")
    extensions = await tx.rows(
        """SELECT e.player, e.closes, t.round FROM entrants e
           JOIN tournaments t ON t.name = e.tournament
           WHERE e.tournament = ANY($1) AND e.removed = 0 AND e.closes > $2 AND e.closes > t.closes
           ORDER BY t.round, e.player""",
        [one.name for one in closing],
        now,
    )
    if extensions:
        whose = [
            f"{player} (until {format_time(time_at(closes))}{f' in round {k}' if k else ''})"
            for player, closes, k in extensions
        ]
        harm.append(f"end the extension of {some_of(whose)}")
    return harm


async def _erase_row(tx: Transaction, name: str) -> None:
    for table in ("tight_seeds", "totals", "entrants", "rulings"):
        await tx.rows(f"DELETE FROM {table} WHERE tournament = $1", name)
    await tx.rows("DELETE FROM tournaments WHERE name = $1", name)


async def require_running(tx: Transaction, name: str, now: float) -> Tournament:
    """After this, the tournament cannot close or change before the transaction ends."""
    await tx.lock_games(alone=False)
    if (t := await find_in(tx, name)).is_over(now):
        raise too_late(t)
    return t


async def require_version(tx: Transaction, t: Tournament, *, alone: bool = False) -> Tournament:
    await tx.lock_games(alone=alone)
    if (stored := await find_in(tx, t.name)).version != t.version:
        raise Refusal(ErrorCode.STALE, f"{t.name} was changed just now: try again")
    return stored


async def find_in(tx: Transaction, name: str, *, with_seeds: bool = False) -> Tournament:
    for row in await tx.rows(_FIND_WITH_SEEDS if with_seeds else FIND, name):
        return tournament_of(row)
    raise no_such_tournament(name)


async def rounds_in(tx: Transaction, name: str) -> list[Tournament]:
    return [tournament_of(row) for row in await tx.rows(_ROUNDS, name)]
