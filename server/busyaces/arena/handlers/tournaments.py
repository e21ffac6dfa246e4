"""Requests that read a tournament: its settings, games, standings and rulings."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import chain

from msgspec import UNSET
from msgspec.structs import asdict, replace

from busyaces.arena.arena import Arena
from busyaces.arena.handlers.queries import load_listed
from busyaces.arena.reply_builders import activity_row, entrant_row, tournament_line
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol import commands as c
from busyaces.protocol.replies import (
    GameRow,
    Line,
    ListEnd,
    Note,
    ReplyLines,
    RulingRow,
    StandingRow,
    TournamentLine,
    TournamentRow,
)
from busyaces.store.game_lines import game_line
from busyaces.store.records import GameRecord, Tournament, current_round
from busyaces.tournament import ranking
from busyaces.tournament.choices import Kind
from busyaces.tournament.rounds import joined_hash, round_key, rounds_that_count
from busyaces.tournament.rulings import EntrantState, Ruling, record_hash

ROWS_A_PAGE = 1000
_MOST_RECORDS_CACHED = 10_000


async def listed(arena: Arena, session: Session, request: c.Tournaments) -> ReplyLines:
    found = await arena.tournaments.listed(request.after or "", ROWS_A_PAGE + 1)
    rows = [tournament_line(TournamentRow, t) for t in found[:ROWS_A_PAGE]]
    return [*rows, ListEnd(len(rows), rows[-1].name if len(found) > len(rows) else UNSET)]


async def show(arena: Arena, session: Session, request: c.ShowTournament) -> Iterable[Line]:
    t = await find_part(arena, request.name, request.round)
    line, entrants = await describe(arena, session, await with_seeds_listed(arena, session, t))
    return chain(map(entrant_row, entrants), [line])


async def describe(
    arena: Arena, session: Session, t: Tournament
) -> tuple[TournamentLine, list[EntrantState]]:
    """The entrants, and the record that covers them, come once there are results to audit."""
    t = await _with_digest(arena, session, t)
    rounds = [await _with_digest(arena, session, one) for one in await arena.jobs.rounds_of(t)]
    ended = [one for one in rounds if one.has_results]
    t.seeds = await _shown_seeds(arena, session, t) if t.kind is Kind.OPEN else None
    line = tournament_line(TournamentLine, t)
    if any([await arena.jobs.is_waiting(one) for one in rounds or [t]]):
        line.waiting = "yes"
    if rounds:
        current = current_round(rounds, arena.clock.now())
        line.round = current.round if current else None
        line.ended = [one.round or 0 for one in ended]
        line.ready = "no" if current and not current.prepared else UNSET
        if t.closed:
            # This is the number that the standings count, and the record covers it.
            line.deals *= max(1, len(rounds_that_count(t.count, ended)))
    if not (t.closed or ended):
        return line, []
    rulings = await arena.rulings.listed(line.name)
    records = [await _round_record(arena, session, one, rulings) for one in ended]
    shown = replace(t, deals=line.deals)
    line.record, entrants = await _record_of(arena, shown, rulings, records if rounds else None)
    return line, entrants


async def _shown_seeds(arena: Arena, session: Session, t: Tournament) -> str | None:
    """They are read in one go with the `opens` that says whether they may be shown."""
    latest = await arena.tournaments.find(t.name, with_seeds=True)
    if latest and (session.is_admin or not latest.keeps_seeds_secret(arena.clock.now())):
        return latest.seeds
    return None


async def _round_record(
    arena: Arena, session: Session, round: Tournament, rulings: list[Ruling]
) -> str:
    """Once a round has ended, only a ruling can change its record."""
    cache, key = arena.round_records, (round.name, round.version, len(rulings))
    if not (record := cache.get(key)):
        record, _ = await _record_of(arena, round, rulings)
        # A ruling may have come since the caller read them, and the entrants would then not fit.
        if len(await arena.rulings.listed(round.parent or "")) == len(rulings):
            cache[key] = record
        if len(cache) > _MOST_RECORDS_CACHED:
            del cache[next(iter(cache))]
        await session.share.wait_for(asyncio.sleep(0))
    return record


async def _record_of(
    arena: Arena, t: Tournament, rulings: list[Ruling], round_records: list[str] | None = None
) -> tuple[str, list[EntrantState]]:
    entrants = await arena.entrants.listed(t.name)
    if t.round:
        rulings = [ruling for ruling in rulings if ruling.bears_on(t.round)]
    facts = {"commitment": t.commitment, "digest": t.digest, "round": t.round, "closed": t.closed}
    if round_records is not None:
        facts["records"] = joined_hash(round_records)
    return record_hash(replace(t, name=t.parent or t.name), facts, entrants, rulings), entrants


async def games(arena: Arena, session: Session, request: c.TournamentGames) -> ReplyLines:
    t = await find_part(arena, request.name, request.round)
    parts = [await _with_digest(arena, session, one) for one in await _parts_of(arena, t)]
    viewer = await session.logged_in()
    if not viewer and not any(one.closed for one in parts):
        return [Note("Until the close, entrants see only their own games."), ListEnd(0)]
    visible = {one.name: None if one.closed else viewer for one in parts if one.closed or viewer}
    records, more = await _page_of_games(arena, visible, request.after)
    return [
        *(game_line(GameRow, record) for record in records),
        ListEnd(len(records), more or UNSET),
    ]


async def activity(arena: Arena, session: Session, request: c.Activity) -> ReplyLines:
    t = await arena.jobs.current(request.name)
    if not await arena.entrants.progress(t.name, request.player):
        raise no_such_entrant(t.name, request.player)
    theirs = {one.name: request.player for one in await _parts_of(arena, t)}
    records, more = await _page_of_games(arena, dict(theirs), request.after)
    return [*map(activity_row, records), ListEnd(len(records), more or UNSET)]


async def standings(arena: Arena, session: Session, request: c.Standings) -> Iterable[Line]:
    t = await find_part(arena, request.name, request.round)
    parts: Sequence[Tournament] = [t]
    if t.rounds:
        ended = [one for one in await arena.jobs.rounds_of(t) if one.has_results]
        parts = rounds_that_count(t.count, ended)
    for one in parts:
        if one.kind is Kind.BLIND and one.closed and not one.digest:
            await session.share.wait_for(arena.jobs.wait_until_games_ended(one.name))
    viewer = await session.logged_in()
    totals = await arena.tournaments.totals(t.name, [one.name for one in parts])
    settings = replace(t, deals=t.deals * len(parts))
    is_public = t.kind is Kind.OPEN or (parts and parts[-1].has_results)
    if is_public:
        found = ranking.rank(settings, totals)
    else:
        found = ranking.concealed(settings, totals, viewer)
    rows = (StandingRow(**asdict(standing)) for standing in found)
    return chain(rows, [ListEnd(len(found), rounds=len(parts) if t.rounds else UNSET)])


async def rulings(arena: Arena, session: Session, request: c.Rulings) -> Iterable[Line]:
    found = await arena.rulings.listed(request.name)
    # The tournament is read last, so that it has the `opens` that came with any new seeds.
    t = await arena.jobs.current(request.name)
    if t.keeps_seeds_secret(arena.clock.now()) and not session.is_admin:
        found = [ruling.without_seeds() for ruling in found]
    return chain((RulingRow(**asdict(ruling)) for ruling in found), [ListEnd(len(found))])


async def with_seeds_listed(arena: Arena, session: Session, t: Tournament) -> Tournament:
    """The same tournament. If it is an open one that has just opened, this waits for its job."""
    now = arena.clock.now()
    if t.keeps_seeds_secret(now) and t.has_opened(now):
        await session.share.wait_for(arena.jobs.wait_until_prepared(t.name))
        return await arena.jobs.current(t.name)
    return t


async def find_part(arena: Arena, name: str, round: int | None) -> Tournament:
    """The tournament, or one of its rounds."""
    t = await arena.jobs.current(name)
    if round is None:
        return t
    require_round(t, round)
    return await arena.jobs.current(round_key(name, round))


def require_round(t: Tournament, round: int) -> None:
    if round > (t.rounds or 0):
        has = f"rounds 1 to {t.rounds}" if t.rounds else "no rounds"
        raise Refusal(ErrorCode.NOT_FOUND, f"there is no round {round}: {t.name} has {has}")


def no_such_entrant(name: str, player: str) -> Refusal:
    return Refusal(ErrorCode.NOT_FOUND, f"{player} is not in {name}: standings lists who is")


async def _parts_of(arena: Arena, t: Tournament) -> list[Tournament]:
    """The rows that games belong to."""
    return await arena.jobs.rounds_of(t) or [t]


async def _with_digest(arena: Arena, session: Session, t: Tournament) -> Tournament:
    """Clients expect whatever has closed to have a digest, and no unfinished game."""
    if t.closed and not t.digest:
        return await session.share.wait_for(arena.jobs.wait_for_digest(t.name))
    return t


async def _page_of_games(
    arena: Arena, players: dict[str, str | None], after: str | None
) -> tuple[list[GameRecord], str | None]:
    """`players` says whose games to list in each tournament or round. None is everybody's."""
    keys = list(players)
    if after:
        begun = [record.tournament for record in await arena.games.load([after], moves=False)]
        keys = keys[keys.index(begun[0]) :] if begun and begun[0] in keys and begun[0] else []
    found: list[str] = []
    for key in keys:
        if len(found) <= ROWS_A_PAGE:
            found += await arena.tournaments.games(
                key, players[key], after, ROWS_A_PAGE + 1 - len(found)
            )
        after = None
    more = found[ROWS_A_PAGE - 1] if len(found) > ROWS_A_PAGE else None
    return await load_listed(arena, found[:ROWS_A_PAGE]), more
