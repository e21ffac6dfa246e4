"""The queries about bans."""

import contextlib

import msgspec

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.store.database import Queries, Transaction, transaction
from busyaces.store.records import Ban

MAX_BANS = 10_000

_HOLDS = "(until IS NULL OR until > $2)"
_NEXT_NUMBER = "(SELECT coalesce(max(number), 0) + 1 FROM bans)"
_CHANGE = f"""
    INSERT INTO bans (target, number, until, reason, changed)
    VALUES ($1, {_NEXT_NUMBER}, $3, $4, $2)
    ON CONFLICT (target) DO UPDATE SET number = excluded.number, changed = excluded.changed"""
_NOBODY = ""


class BanQueries(Queries):
    """Each write takes a lock, so that changes commit in the order of their numbers."""

    async def changed(self, after: int, most: int) -> list[Ban]:
        """Those with a higher number, in order."""
        sql = """SELECT target, number, until, reason FROM bans WHERE number > $1
                 ORDER BY number LIMIT $2"""
        found = []
        for row in await self._database.query(sql, after, most):
            with contextlib.suppress(msgspec.ValidationError):  # `check` names a damaged row.
                fields = dict(zip(Ban.__struct_fields__, row, strict=True))
                found.append(msgspec.convert(fields, Ban))
        return found

    @transaction
    async def ban(
        self, tx: Transaction, target: str, until: float | None, reason: str | None, now: float
    ) -> None:
        """This replaces any ban of the same target."""
        await tx.lock_games(alone=True)
        sql = f"SELECT count(*) FROM bans WHERE target <> $1 AND {_HOLDS}"
        if (await tx.rows(sql, target, now))[0][0] >= MAX_BANS:
            message = f"{MAX_BANS:,} bans are the most: lift some, or ban a wider range"
            raise Refusal(ErrorCode.LIMIT, message)
        await tx.rows(f"{_CHANGE}, until = $3, reason = $4", target, now, until, reason)

    @transaction
    async def unban(self, tx: Transaction, target: str, now: float) -> bool:
        """False if it was not banned."""
        await tx.lock_games(alone=True)
        sql = f"""UPDATE bans
                  SET number = {_NEXT_NUMBER}, until = 0, reason = NULL, changed = $2
                  WHERE target = $1 AND {_HOLDS} RETURNING target"""
        return bool(await tx.rows(sql, target, now))

    @transaction
    async def kick(self, tx: Transaction, target: str, now: float) -> None:
        """A change that neither bans nor unbans."""
        await tx.lock_games(alone=True)
        await tx.rows(_CHANGE, target, now, 0.0, None)

    async def forget_ended(self, before: float) -> None:
        """Erase the bans that ended, and were last changed, before that time."""
        where = "until < $1 AND changed < $1 AND target <> $2"

        async def work(tx: Transaction) -> None:
            await tx.lock_games(alone=True)
            # A row for nobody takes the highest number, so that the numbers never go back.
            await tx.rows(_CHANGE, _NOBODY, before, 0.0, None)
            await tx.rows(f"DELETE FROM bans WHERE {where}", before, _NOBODY)

        # Look first: nearly always there is nothing to do, and a write would cost a sync.
        if await self._database.query(f"SELECT 1 FROM bans WHERE {where} LIMIT 1", before, _NOBODY):
            await self._database.write(work)
