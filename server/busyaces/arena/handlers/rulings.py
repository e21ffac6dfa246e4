"""The organiser's requests that change a tournament's terms. Each change is stored as a ruling.

Each is decided inside the store's transaction, so rulings take effect one after another.
A request that would change nothing records nothing, so all of them are safe to resend.
"""

import logging
from collections.abc import Callable, Mapping
from datetime import datetime

from msgspec import UNSET

from busyaces.arena.arena import Arena
from busyaces.arena.handlers.tournaments import no_such_entrant, require_round
from busyaces.arena.reply_builders import tournament_line
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal, needs_consent
from busyaces.protocol import commands as c
from busyaces.protocol.replies import AccountLine, ReplyLines, TournamentLine
from busyaces.store.records import Progress, Tournament, current_round, tournament_over
from busyaces.store.rulings import Case
from busyaces.text import counted
from busyaces.tournament.choices import Kind
from busyaces.tournament.rounds import title_of
from busyaces.tournament.rulings import (
    Decision,
    Extension,
    Reinstatement,
    Removal,
    RetryGrant,
    RoundDeadline,
    SettingsChange,
    written,
)
from busyaces.tournament.settings import as_given

log = logging.getLogger("busyaces")


async def set_settings(arena: Arena, session: Session, request: c.SetTournament) -> ReplyLines:
    given = request.settings
    if not given:
        raise _bad("give a setting to change, such as closes=2030-01-31T18:00:00Z")
    if request.round and set(given) != {"closes"}:
        raise _bad("a round has only its deadline to change: give round= with closes= alone")

    def decide(case: Case) -> Decision | None:
        t = _not_closed(case.rows[0])
        current = as_given(t)
        changes = {name: value for name, value in given.items() if current[name] != value}
        if t.is_over(case.now) and "closes" not in changes:
            raise Refusal(ErrorCode.CLOSED, "the deadline has passed: move it first")
        if not (request.round or _moves_a_round(t, given)):
            return SettingsChange(changes) if changes else None
        if changes.keys() - {"closes"}:
            raise _bad("a round's deadline is a ruling of its own: give closes= alone")
        return _round_deadline(_part(case, request.round), given["closes"])

    case = await _rule(arena, request.name, None, decide, request.reason)
    t = case.rows[0]
    changed = _part(case, request.round) if _moves_a_round(t, given) else t
    if changed.kind is Kind.OPEN and not changed.prepared:
        await session.share.wait_for(arena.jobs.wait_until_prepared(changed.name))
        changed.prepared = True
    return [tournament_line(TournamentLine, changed)]


async def extend(arena: Arena, session: Session, request: c.Extend) -> ReplyLines:
    player, closes = request.player, request.closes

    def decide(case: Case) -> Decision | None:
        part = _part(case, request.round)
        entrant = _entrant(case, part, player)
        if part.closes is None:
            raise _bad(f"{request.name} has no deadline, so there is none to extend")
        if closes is None or closes <= part.closes or closes.timestamp() <= case.now:
            after = f"the deadline of {title_of(part.name)}, {written(part.closes)}"
            raise _bad(f"an extension must end in the future, and after {after}")
        return Extension(player, part.round, closes) if closes != entrant.closes else None

    case = await _rule(arena, request.name, player, decide, request.reason)
    round = _part(case, request.round).round or UNSET
    assert closes
    return [AccountLine(tournament=request.name, round=round, player=player, closes=closes)]


async def retry(arena: Arena, session: Session, request: c.Retry) -> ReplyLines:
    player = request.player

    def decide(case: Case) -> Decision | None:
        if _not_closed(case.rows[0]).kind is Kind.OPEN:
            raise _bad(f"{request.name} is open, so its entrants may submit again as they like")
        part = _part(case, request.round)
        entrant = _entrant(case, part, player)
        if part.is_over_for(entrant.closes, case.now):
            raise Refusal(ErrorCode.CLOSED, f"the deadline has passed: extend it for {player}")
        if not (entrant.dealt or entrant.retries):
            raise _bad(f"{player} has had no deal yet, so their attempt is still fresh")
        if entrant.dealt and entrant.retries and not request.force:
            raise needs_consent(
                f"another retry would drop the one that {player} has had in {title_of(part.name)}, "
                f"with its {counted(entrant.dealt, 'deal')}"
            )
        return RetryGrant(player, part.round, entrant.attempt + 1) if entrant.dealt else None

    case = await _rule(arena, request.name, player, decide, request.reason)
    part = _part(case, request.round)
    round, attempt = part.round or UNSET, case.progress[part.name].attempt
    return [AccountLine(tournament=request.name, round=round, player=player, attempt=attempt)]


async def remove(arena: Arena, session: Session, request: c.Remove) -> ReplyLines:
    def decide(case: Case) -> Decision | None:
        if not (entrant := case.progress.get(request.name)):
            raise no_such_entrant(request.name, request.player)
        return None if entrant.removed else Removal(request.player)

    await _rule(arena, request.name, request.player, decide, request.reason)
    return [AccountLine(tournament=request.name, player=request.player)]


async def reinstate(arena: Arena, request: c.Invite) -> None:
    def decide(case: Case) -> Decision | None:
        entrant = case.progress.get(request.name)
        return Reinstatement(request.player) if entrant and entrant.removed else None

    await _rule(arena, request.name, request.player, decide, request.reason)


async def _rule(
    arena: Arena,
    name: str,
    player: str | None,
    decide: Callable[[Case], Decision | None],
    reason: str | None,
) -> Case:
    """Gives the case as it stands afterwards."""
    await arena.jobs.rounds_of(await arena.jobs.current(name))  # This closes whatever is due.
    case, ruling = await arena.rulings.make(name, player, decide, reason, arena.clock.now)
    if ruling:
        words = filter(None, (ruling.action, ruling.player, ruling.without_seeds().change))
        log.info("ruling %d in tournament %s: %s", ruling.number, name, " ".join(words))
    return case


def _moves_a_round(t: Tournament, given: Mapping[str, object]) -> bool:
    """With rounds, `closes` is one round's, unless the same request plans the whole anew."""
    return bool(t.rounds) and "closes" in given and not given.keys() & {"kind", "rounds"}


def _round_deadline(round: Tournament, closes: datetime | None) -> RoundDeadline | None:
    assert round.round
    if closes is None:
        raise _bad("a round needs a deadline")
    return RoundDeadline(round.round, closes) if closes != round.closes else None


def _part(case: Case, round: int | None) -> Tournament:
    """What a ruling is about: the round that it names, or the current one, or the tournament."""
    t, *rounds = case.rows
    _not_closed(t)
    if round:
        require_round(t, round)
        return _not_closed(rounds[round - 1])
    going = [one for one in rounds if not one.closed]
    waiting = [one for one in going if one.is_over(case.now)]
    if waiting and len(going) > 1:
        raise _bad(
            f"{title_of(waiting[0].name)} has not closed yet: say which round you mean, with "
            "--round K or round=K"
        )
    # Past the last deadline, extensions can keep some rounds going. The latest of them is meant.
    return current_round(going, case.now) or (going or [t])[-1]


def _not_closed(row: Tournament) -> Tournament:
    if row.closed:
        raise tournament_over(row.name)
    return row


def _entrant(case: Case, part: Tournament, player: str) -> Progress:
    entrant = case.progress.get(part.name)
    if not entrant or entrant.removed:
        raise no_such_entrant(case.rows[0].name, player)
    return entrant


def _bad(message: str) -> Refusal:
    return Refusal(ErrorCode.BAD_REQUEST, message)
