"""The queries about rulings. Each is decided, carried out and recorded in one transaction."""

from collections.abc import Callable
from datetime import UTC, datetime

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, astuple, replace

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.store import entrants, planning, tournament_rows, tournaments
from busyaces.store.damage import report
from busyaces.store.database import Queries, Transaction, insert_into, transaction
from busyaces.store.records import Progress, Tournament, no_such_tournament
from busyaces.tournament.rulings import (
    MAX_RULINGS,
    Decision,
    Extension,
    RetryGrant,
    RoundDeadline,
    Ruling,
    SettingsChange,
)
from busyaces.tournament.terms import Terms, apply_ruling

_FIELDS = Ruling.__struct_fields__


class Case(Struct):
    """A tournament as it stands while a ruling is made. Nothing else can change it meanwhile."""

    now: float
    rows: list[Tournament]  # The tournament, and then its rounds.
    has_started: bool
    progress: dict[str, Progress]  # That of the player concerned, by the name of each row.


class RulingQueries(Queries):
    async def listed(self, name: str) -> list[Ruling]:
        sql = f"SELECT {', '.join(_FIELDS)} FROM rulings WHERE tournament = $1 ORDER BY number"
        rows = [
            dict(zip(_FIELDS, row, strict=True)) for row in await self._database.query(sql, name)
        ]
        try:
            return msgspec.convert(rows, list[Ruling], strict=False)
        except msgspec.ValidationError:
            report(what := f"a ruling of tournament {name} is damaged")
            raise Refusal(ErrorCode.DAMAGED, f"{what} in the store: tell the operator") from None

    @transaction
    async def make(
        self,
        tx: Transaction,
        name: str,
        player: str | None,
        decide: Callable[[Case], Decision | None],
        reason: str | None,
        clock: Callable[[], float],
    ) -> tuple[Case, Ruling | None]:
        """Carry out what `decide` gives, if anything, and give the case as it then stands.

        `decide` may raise `Refusal`, and must have no other effect.
        """
        await tx.lock_games(alone=True)
        case = await _read_case(tx, name, player, clock())
        decision = decide(case)
        if isinstance(decision, SettingsChange | RoundDeadline):
            case.rows = await _change_rows(tx, case, decision)
        elif decision:
            await _change_entrant(tx, case, decision)
        if any(one.closes for one in case.progress.values()):
            await tournaments.follow_extensions(tx, case.rows, case.now)
        return case, await _record(tx, name, decision, case.now, reason) if decision else None


async def _read_case(tx: Transaction, name: str, player: str | None, now: float) -> Case:
    t = await tournaments.find_in(tx, name, with_seeds=True)
    if t.deleted:
        raise no_such_tournament(name)
    rows = [t, *await tournaments.rounds_in(tx, name)]
    keys = [row.name for row in rows]
    has_started = any(row.is_over(now) for row in rows) or await tournaments.has_games(tx, keys)
    progress = await entrants.progress_in(tx, keys, player) if player else {}
    return Case(now, rows, has_started, progress)


async def _change_rows(
    tx: Transaction, case: Case, decision: SettingsChange | RoundDeadline
) -> list[Tournament]:
    old, t = case.rows, case.rows[0]
    terms = apply_ruling(planning.terms_of(old), decision, has_started=case.has_started)
    if case.has_started or isinstance(decision, RoundDeadline) or [*decision.changes] == ["closes"]:
        new = planning.amend(old, terms, case.now)
    else:
        new = planning.replan(old, terms, case.now)
        if t.rounds and await entrants.any_extension(tx, t.name):
            message = f"{t.name} has an extension, so its rounds cannot be planned anew"
            raise Refusal(ErrorCode.BAD_REQUEST, message)
    await tournaments.replace_rows(tx, old, new)
    return new


async def _change_entrant(tx: Transaction, case: Case, decision: Decision) -> None:
    """In the round that the decision names, or else in the tournament and all its rounds."""
    round = decision.round if isinstance(decision, Extension | RetryGrant) else None
    for row in [case.rows[round]] if round else case.rows:
        if was := case.progress.get(row.name):
            terms = Terms(entrants={was.player: was})
            terms = apply_ruling(terms, decision, has_started=case.has_started)
            entrant = terms.entrant(was.player)
            await entrants.change(tx, row, was, entrant, case.now)
            case.progress[row.name] = replace(was, **asdict(entrant))
            if isinstance(decision, Extension):  # It is the organiser's answer to any outage.
                row.seen_until = case.now
                await tournament_rows.update(tx, row)


async def _record(
    tx: Transaction, name: str, decision: Decision, now: float, reason: str | None
) -> Ruling:
    sql = "SELECT max(number) FROM rulings WHERE tournament = $1"
    number = ((await tx.rows(sql, name))[0][0] or 0) + 1
    if number > MAX_RULINGS:
        raise Refusal(ErrorCode.LIMIT, f"a tournament takes {MAX_RULINGS:,} rulings at most")
    ruling = Ruling.of(decision, number, datetime.fromtimestamp(int(now), UTC), reason)
    sql = insert_into("rulings", ("tournament", *_FIELDS))
    await tx.rows(sql, name, *map(tournament_rows.stored, astuple(ruling)))
    return ruling
