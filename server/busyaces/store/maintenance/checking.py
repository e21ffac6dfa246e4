"""Checking everything in a store. What it reports shows no secret, seed, card or score."""

from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from busyaces.store import totals, tournament_rows
from busyaces.store.damage import why_damaged
from busyaces.store.errors import StoreDamaged
from busyaces.store.game_lines import stored_journal
from busyaces.store.maintenance.feedback import Feedback, Loss
from busyaces.store.maintenance.references import References
from busyaces.store.maintenance.snapshot import Snapshot
from busyaces.store.records import GameRecord, Tournament
from busyaces.tournament.choices import DealPool
from busyaces.tournament.commitments import Digest, blind_seed, tight_candidates
from busyaces.tournament.rounds import joined_hash, round_key

_MOST_CANDIDATES = 2000  # One in 30 is tight. Only the audit searches for which one that is.
_PUBLISHED = "tournament IN (SELECT name FROM tournaments WHERE digest IS NOT NULL)"


class Checked(NamedTuple):
    rows: Counter[str]  # In each table. A round is not counted as a tournament.
    method: str  # The database's own check.


async def check(store: Snapshot, feedback: Feedback) -> Checked:
    """Each fault goes to the snapshot's `on_damage`."""
    checker = _Checker(store)
    steps = await store.count_games() + await store.count_games(_PUBLISHED)
    with feedback.progress("Checking", steps) as advance:
        method = await store.reader.check_structure()
        for table in store.columns:
            if table != "games":
                await checker.check_table(table)
        await checker.check_games(advance)
        checker.check_references()
        if "totals" in store.tables:
            await checker.check_totals()
        await checker.check_digests(advance)
    return Checked(checker.rows, method)


class _Checker:
    def __init__(self, store: Snapshot) -> None:
        self.rows: Counter[str] = Counter()
        self._store = store
        self._report = store.on_damage
        self._tournaments: dict[str, Tournament] = {}
        self._damaged_games: set[str] = set()
        self._references = References()

    async def check_table(self, table: str) -> None:
        names = self._store.columns[table]
        async for page in self._store.rows(table, names):
            for row in page:
                fields = dict(zip(names, row, strict=True))
                if not fields.get("parent"):
                    self.rows[table] += 1
                if wrong := self._store.misfits(table, row):
                    self._report(Loss(f"{_describe(table, fields)}: its {wrong[0]} cannot be read"))
                    continue
                self._references.add_row(table, fields)
                if table == "tournaments":
                    self._add_tournament(fields)
        if table == "heartbeat" and self.rows[table] != 1:
            self._report("the table heartbeat does not have exactly one row")

    async def check_games(self, advance: Callable[[int], None]) -> None:
        async for page in self._store.games():
            for game in page:
                if why := why_damaged(game):
                    self._damaged_games.add(game.id)
                    self._report(Loss(f"game {game.id} is damaged: {why}"))
                    continue
                self._references.add_game(game)
                if not self._has_its_seed(game):
                    seed = f"the seed that the secret of {game.tournament} gives"
                    self._report(Loss(f"game {game.id} does not have {seed}"))
            self.rows["games"] += len(page)
            advance(len(page))

    def check_references(self) -> None:
        for fault in self._references.faults(self._tournaments):
            self._report(fault)

    async def check_totals(self) -> None:
        try:
            async for page in self._store.reader.pages(totals.WRONG):
                for tournament, player in page:
                    if (t := self._tournaments.get(tournament)) and t.deleted:
                        continue  # Its games are being erased.
                    self._report(
                        f"the totals of {player!s:.32} in {tournament!s:.32} do not follow from "
                        "the games"
                    )
        except StoreDamaged as error:
            self._report(f"the totals cannot be rebuilt: {error}")

    async def check_digests(self, advance: Callable[[int], None]) -> None:
        for name, tournament in self._tournaments.items():
            try:
                if (
                    tournament.digest
                    and await self._rebuilt(tournament, advance) != tournament.digest
                ):
                    cause = "some were lost or changed after it closed"
                    self._report(Loss(f"the whole games of {name} do not have its digest: {cause}"))
            except StoreDamaged as error:
                self._report(f"the digest of {name} cannot be rebuilt: {error}")

    async def _rebuilt(self, t: Tournament, advance: Callable[[int], None]) -> str:
        if not t.rounds:
            return await self._digest(t.name, advance)
        rounds = [self._tournaments.get(round_key(t.name, k)) for k in range(1, t.rounds + 1)]
        return joined_hash(one.digest or "" for one in rounds if one and one.has_results)

    async def _digest(self, tournament: str, advance: Callable[[int], None]) -> str:
        digest = Digest()
        sql = f"""SELECT {", ".join(self._store.game_fields)} FROM games WHERE tournament = $1
                  ORDER BY player, attempt, deal"""
        async for page in self._store.reader.pages(sql, tournament):
            for game in map(self._store.record_of, page):
                if game.id not in self._damaged_games:
                    try:
                        digest.add(stored_journal(game))
                    except (KeyError, StopIteration):  # The index led to a row that we had not met.
                        raise StoreDamaged(f"game {game.id} cannot be read") from None
            advance(len(page))
        return digest.hex()

    def _add_tournament(self, fields: dict[str, Any]) -> None:
        try:
            tournament = tournament_rows.from_fields(fields | {"seeds": None})
        except msgspec.DecodeError:
            self._report(Loss(f"{_describe('tournaments', fields)}: its settings cannot be read"))
        else:
            self._tournaments[tournament.name] = tournament

    def _has_its_seed(self, game: GameRecord) -> bool:
        t = self._tournaments.get(game.tournament or "")
        if not (t and t.secret and game.player and game.attempt and game.deal):
            return True
        whose = (t.secret, t.dealing, game.player, game.attempt, game.deal)
        if t.pool is DealPool.TIGHT:
            return game.seed in islice(tight_candidates(*whose), _MOST_CANDIDATES)
        return game.seed == blind_seed(*whose)


def _describe(table: str, fields: dict[str, Any]) -> str:
    # Cut short, since in a damaged row a name may run on into the next column.
    if table in ("players", "tournaments"):
        return f"{table.removesuffix('s')} {fields['name']!s:.32} is damaged"
    return f"a row of the table {table} is damaged"
