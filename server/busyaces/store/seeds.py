"""The queries about a tournament's seeds: an open one's list, and the tight ones found."""

from collections.abc import Sequence
from typing import NamedTuple

from busyaces.store.database import Queries, Transaction, insert_into, transaction
from busyaces.store.records import Tournament, tournament_over
from busyaces.store.tournaments import require_version

_TIGHT_COLUMNS = ("tournament", "player", "attempt", "deal", "seed")


class Listed(NamedTuple):
    deal: int
    seed: str


class SeedQueries(Queries):
    """A write raises `Refusal` if the stored tournament no longer has the version of `t`."""

    async def deal_of(self, name: str, seed: str) -> int | None:
        """The seed's place in a running open tournament."""
        sql = "SELECT deal FROM open_seeds WHERE seed = $1 AND tournament = $2"
        rows = await self._database.query(sql, seed, name)
        return rows[0][0] if rows else None

    async def listed(self, name: str, after: Listed, most: int) -> list[Listed]:
        sql = """SELECT deal, seed FROM open_seeds
                 WHERE tournament = $1 AND deal >= $2 AND (deal, seed) > ($2, $3)
                 ORDER BY deal, seed LIMIT $4"""
        return [Listed(*row) for row in await self._database.query(sql, name, *after, most)]

    async def add_listed(self, t: Tournament, first_deal: int, seeds: Sequence[str]) -> None:
        """Make some seeds known to `deal_of`, and hide the casual games on them."""
        await self._while_preparing(
            t,
            """INSERT INTO open_seeds (seed, tournament, deal)
               SELECT value, $1, $2 + number
               FROM unnest($3::text[]) WITH ORDINALITY AS items (value, number) WHERE true
               ON CONFLICT (seed, tournament) DO UPDATE SET deal = excluded.deal
               WHERE open_seeds.deal <> excluded.deal""",
            first_deal - 1,
            list(seeds),
        )

    @transaction
    async def unlist(self, tx: Transaction, t: Tournament, some: Sequence[Listed]) -> None:
        """Undo `add_listed` for these, which are in order."""
        await require_version(tx, t)
        await tx.rows(
            """DELETE FROM open_seeds
               WHERE tournament = $1 AND deal BETWEEN $2 AND $3 AND seed = ANY($4)""",
            *(t.name, some[0].deal, some[-1].deal, [one.seed for one in some]),
        )

    async def tight_seed(self, t: Tournament, player: str, attempt: int, deal: int) -> str | None:
        rows = await self._database.query(
            """SELECT seed FROM tight_seeds
               WHERE tournament = $1 AND player = $2 AND attempt = $3 AND deal = $4""",
            *(t.name, player, attempt, deal),
        )
        return rows[0][0] if rows else None

    async def add_tight(
        self, t: Tournament, player: str, attempt: int, deal: int, seed: str
    ) -> None:
        sql = f"{insert_into('tight_seeds', _TIGHT_COLUMNS)} ON CONFLICT DO NOTHING"
        await self._while_preparing(t, sql, player, attempt, deal, seed)

    async def unprepared_attempts(self, name: str) -> list[tuple[str, int]]:
        """The player and attempt of each retry whose tight deals are still to be found."""
        sql = "SELECT player, attempt FROM entrants WHERE tournament = $1 AND prepared = 0"
        return [(row[0], row[1]) for row in await self._database.query(sql, name)]

    async def mark_prepared(self, t: Tournament) -> None:
        await self._while_preparing(t, "UPDATE tournaments SET prepared = 1 WHERE name = $1")

    async def mark_attempt_prepared(self, t: Tournament, player: str, attempt: int) -> None:
        sql = "UPDATE entrants SET prepared = 1 WHERE tournament = $1 AND player = $2"
        await self._while_preparing(t, f"{sql} AND attempt = $3", player, attempt)

    @transaction
    async def _while_preparing(
        self, tx: Transaction, t: Tournament, sql: str, *args: object
    ) -> None:
        """The statement gets the tournament's name as $1."""
        if (await require_version(tx, t)).closed:
            raise tournament_over(t.name)
        await tx.rows(sql, t.name, *args)
