"""The organiser's requests that change a tournament's terms. Each change is stored as a ruling.

A request that would change nothing records nothing, so all of them are safe to resend.
"""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime

from busyaces.arena.arena import Arena
from busyaces.arena.handlers.tournaments import find_part, no_such_entrant
from busyaces.arena.reply_builders import tournament_line
from busyaces.arena.session import Session
from busyaces.arena.tournaments import planning
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol import commands as c
from busyaces.protocol.replies import AccountLine, Reply, TournamentLine
from busyaces.store.records import Progress, Tournament, tournament_over
from busyaces.tournament.choices import Kind
from busyaces.tournament.rounds import title_of
from busyaces.tournament.rulings import Action, Ruling, written, written_change

log = logging.getLogger("busyaces")


async def set_settings(arena: Arena, session: Session, request: c.SetTournament) -> Reply:
    given = request.settings
    if not given:
        raise _bad("give a setting to change, such as closes=2030-01-31T18:00:00Z")
    if request.round and set(given) != {"closes"}:
        raise _bad("a round has only its deadline to change: give round= with closes= alone")
    while True:  # It repeats if play started, or another node changed the rows, meanwhile.
        t = await _running(arena, request.name)
        t.seeds = await arena.tournaments.seeds(t.name) or None
        old = [t, *await arena.jobs.rounds_of(t)]
        moves_a_round = t.rounds and "closes" in given and "rounds" not in given
        part = await _part(arena, t, request.round) if moves_a_round or request.round else t
        changes = {name: value for name, value in given.items() if getattr(part, name) != value}
        if not changes:
            return [tournament_line(TournamentLine, part)]
        round = part if part.round else None
        now = arena.clock.now()
        is_replanned = set(changes) != {"closes"} and not await _has_started(arena, old)
        if is_replanned:
            new = planning.replan(old, changes, now)
        elif round and "closes" in changes and len(changes) > 1:
            raise _bad("a round's deadline is a ruling of its own: give closes= alone")
        else:
            new = planning.amend(old, changes, round, now)
        ruling = new_ruling(arena, Action.SET, None, request.reason, changes)
        ruling.round = part.round if "closes" in changes and not is_replanned else None
        if await arena.tournaments.change(old, new, ruling, only_before_play=is_replanned):
            break
    _log(t, ruling)
    changed = new[0] if is_replanned else new[part.round or 0]
    if changed.kind is Kind.OPEN and not changed.prepared:
        await session.share.wait_for(arena.jobs.wait_until_prepared(t.name))
        changed.prepared = True
    return [tournament_line(TournamentLine, changed)]


async def extend(arena: Arena, session: Session, request: c.Extend) -> Reply:
    t = await _running(arena, request.name)
    part = await _part(arena, t, request.round)
    progress = await _entrant(arena, part, request.player)
    closes, now = request.closes, arena.clock.now()
    if part.closes is None:
        raise _bad(f"{t.name} has no deadline, so there is none to extend")
    if closes is None or closes <= part.closes or closes.timestamp() <= now:
        after = f"the deadline of {title_of(part.name)}, {written(part.closes)}"
        raise _bad(f"an extension must end in the future, and after {after}")
    if closes != progress.closes:
        ruling = new_ruling(
            arena, Action.EXTEND, request.player, request.reason, {"closes": closes}
        )
        ruling.round = part.round
        await arena.entrants.extend(part.name, closes, ruling, now)
        _log(t, ruling)
    return [_entrant_line(part, request.player, closes=closes)]


async def retry(arena: Arena, session: Session, request: c.Retry) -> Reply:
    t = await _running(arena, request.name)
    if t.kind is Kind.OPEN:
        raise _bad(f"{t.name} is open, so its entrants may submit again as they like")
    part = await _part(arena, t, request.round)
    progress = await _entrant(arena, part, request.player)
    attempt, now = progress.attempt, arena.clock.now()
    if part.is_over_for(progress.closes, now):
        raise Refusal(ErrorCode.CLOSED, f"the deadline has passed: extend it for {request.player}")
    if progress.deal:
        attempt += 1
        change = {"attempt": attempt}
        ruling = new_ruling(arena, Action.RETRY, request.player, request.reason, change)
        ruling.round = part.round
        await arena.entrants.begin_attempt(part.name, request.player, attempt, now, ruling)
        _log(t, ruling)
    elif not progress.retries:
        raise _bad(f"{request.player} has had no deal yet, so their attempt is still fresh")
    return [_entrant_line(part, request.player, attempt=attempt)]


async def remove(arena: Arena, session: Session, request: c.Remove) -> Reply:
    t = await arena.jobs.current(request.name)
    if not (progress := await arena.entrants.progress(t.name, request.player)):
        raise no_such_entrant(t.name, request.player)
    if not progress.removed:
        await set_removed(arena, t, request.player, request.reason, Action.REMOVE)
    return [AccountLine(tournament=t.name, player=request.player)]


async def set_removed(
    arena: Arena, t: Tournament, player: str, reason: str | None, action: Action
) -> None:
    ruling = new_ruling(arena, action, player, reason, {})
    await arena.entrants.set_removed(t.name, ruling, arena.clock.now())
    _log(t, ruling)


def new_ruling(
    arena: Arena,
    action: Action,
    player: str | None,
    reason: str | None,
    changes: Mapping[str, object],
) -> Ruling:
    change = written_change(changes)
    time = datetime.fromtimestamp(int(arena.clock.now()), UTC)
    return Ruling(time=time, action=action, player=player, change=change or None, reason=reason)


async def _running(arena: Arena, name: str) -> Tournament:
    if (t := await arena.jobs.current(name)).closed:
        raise tournament_over(name)
    return t


async def _part(arena: Arena, t: Tournament, round: int | None) -> Tournament:
    """What a ruling is about: the round that it names, or the current one, or the tournament."""
    if round is None and t.rounds:
        begun = await arena.tournaments.begun_rounds(t.name, arena.clock.now())
        round = begun[-1].round if begun else t.rounds
    part = await find_part(arena, t.name, round) if round else t
    if part.closed:
        raise tournament_over(part.name)
    return part


async def _entrant(arena: Arena, part: Tournament, player: str) -> Progress:
    progress = await arena.entrants.progress(part.name, player)
    if not progress or progress.removed:
        raise no_such_entrant(part.parent or part.name, player)
    return progress


async def _has_started(arena: Arena, rows: list[Tournament]) -> bool:
    keys = [row.name for row in rows]
    return any(row.closed for row in rows) or await arena.tournaments.has_games(keys)


def _entrant_line(
    part: Tournament, player: str, attempt: int | None = None, closes: datetime | None = None
) -> AccountLine:
    given = {"round": part.round, "attempt": attempt, "closes": closes}
    line = AccountLine(tournament=part.parent or part.name, player=player)
    for name, value in given.items():
        if value:
            setattr(line, name, value)
    return line


def _log(t: Tournament, ruling: Ruling) -> None:
    words = filter(None, (ruling.action, ruling.player, ruling.change))
    log.info("ruling %d in tournament %s: %s", ruling.number, t.name, " ".join(words))


def _bad(message: str) -> Refusal:
    return Refusal(ErrorCode.BAD_REQUEST, message)
