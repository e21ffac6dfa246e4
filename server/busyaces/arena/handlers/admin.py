"""The organiser's requests. Only a connection that gave the admin token gets here."""

import asyncio

from msgspec import UNSET

from busyaces.arena.arena import Arena
from busyaces.arena.handlers.rulings import reinstate
from busyaces.arena.handlers.tournaments import describe, find_part
from busyaces.arena.reply_builders import tournament_line
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol import commands as c
from busyaces.protocol.replies import AccountLine, Ok, ReplyLines, TournamentLine
from busyaces.store import planning, tokens
from busyaces.store.errors import after_a_change
from busyaces.store.records import Invitation
from busyaces.tournament.choices import Kind
from busyaces.tournament.rounds import title_of
from busyaces.tournament.settings import new_settings


async def create(arena: Arena, session: Session, request: c.CreateTournament) -> ReplyLines:
    t, *rounds = planning.plan(request.name, new_settings(request.settings), arena.clock.now())
    if not await arena.tournaments.add([t, *rounds]):
        raise Refusal(
            ErrorCode.EXISTS,
            f"there is a tournament {t.name} already: choose another name, or see its commitment "
            f"and settings with tournament show {t.name}",
        )
    if t.kind is Kind.OPEN:
        await session.share.wait_for(arena.jobs.wait_until_prepared(t.name))
    line = tournament_line(TournamentLine, t)
    if rounds:
        line.round, line.ended, line.ready = 1, [], UNSET if rounds[0].prepared else "no"
    return [line]


async def invite(arena: Arena, session: Session, request: c.Invite) -> ReplyLines:
    t = await arena.jobs.current(request.name)
    line = AccountLine(tournament=t.name, player=request.player, existing="yes")
    progress = await arena.entrants.progress(t.name, request.player)
    if progress and progress.removed:
        await reinstate(arena, request)
        return [line]
    token, now = tokens.new_token(), arena.clock.now()
    invitation = Invitation(tokens.hashed(token), request.existing)
    if await arena.entrants.admit(t.name, request.player, invitation, now):
        line.token, line.existing = token, UNSET
    return [line]


async def close(arena: Arena, session: Session, request: c.CloseTournament) -> ReplyLines:
    t = await find_part(arena, request.name, request.round)
    if t.round and not t.closed and not t.has_opened(arena.clock.now()):
        raise Refusal(
            ErrorCode.BAD_REQUEST,
            f"{title_of(t.name)} has not opened: show gives the current round",
        )
    await arena.jobs.rounds_of(t)  # After this, a round that is over but not closed is waiting.
    t = await session.share.wait_for(arena.jobs.close(t.name, force=request.force))
    with after_a_change():
        line, _ = await describe(arena, session, t)
    return [line]


async def delete(arena: Arena, session: Session, request: c.DeleteTournament) -> ReplyLines:
    await session.share.wait_for(arena.jobs.delete(request.name))
    return [Ok()]


async def reset(arena: Arena, session: Session, request: c.ResetPlayer) -> ReplyLines:
    token = tokens.new_token()
    if not await arena.players.reset(request.name, tokens.hashed(token)):
        raise Refusal(ErrorCode.NOT_FOUND, f"there is no player {request.name}")
    with after_a_change():
        await take_games(arena, session, request.name)
    return [AccountLine(player=request.name, token=token)]


async def take_games(arena: Arena, session: Session, player: str) -> None:
    """Take the player's unfinished games from the connections that have them, on any node."""
    before = await arena.players.take_games(player, None)
    while before:
        await session.share.wait_for(asyncio.sleep(0))
        before = await arena.players.take_games(player, before)
