"""The organiser's requests. Only a connection that gave the admin token gets here."""

import asyncio
import logging
import secrets
from datetime import datetime

from busyaces.arena import tokens
from busyaces.arena.arena import Arena
from busyaces.arena.ports import Unavailable, UnknownOutcome
from busyaces.arena.records import Tournament
from busyaces.arena.reply_builders import tournament_line
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol import commands as c
from busyaces.protocol.replies import AccountLine, Reply, TournamentLine
from busyaces.tournament.choices import Kind
from busyaces.tournament.settings import new_settings, settings_of
from busyaces.values import format_time

log = logging.getLogger("busyaces")


async def create(arena: Arena, session: Session, request: c.CreateTournament) -> Reply:
    t = Tournament(name=request.name, **settings_of(new_settings(request.settings)))
    if t.kind is Kind.BLIND:
        t.secret = secrets.token_hex(32)
    else:
        t.prepared = False
    _require_future(arena, t.closes)
    if not await arena.tournaments.add(t):
        raise Refusal(
            ErrorCode.EXISTS, f"there is a tournament {t.name} already: choose another name"
        )
    log.info("tournament %s created (%s)", t.name, t.kind)
    if not t.prepared:
        await session.share.wait_for(arena.jobs.wait_until_prepared(t.name))
    return [tournament_line(TournamentLine, t)]


async def invite(arena: Arena, session: Session, request: c.Invite) -> Reply:
    t = await arena.jobs.current(request.name)
    token = tokens.new_token()
    line = AccountLine(tournament=t.name, player=request.player)
    now = arena.clock.now()
    if await arena.entrants.admit(t.name, request.player, tokens.hashed(token), now):
        line.token = token
    else:
        line.existing = "yes"
    return [line]


async def remove(arena: Arena, session: Session, request: c.Remove) -> Reply:
    t = await arena.jobs.current(request.name)
    if not await arena.entrants.remove(t.name, request.player, arena.clock.now()):
        raise Refusal(
            ErrorCode.NOT_FOUND, f"{request.player} is not in {t.name}: standings lists who is"
        )
    log.info("%s removed from tournament %s", request.player, t.name)
    return [AccountLine(tournament=t.name, player=request.player)]


async def set_closes(arena: Arena, session: Session, request: c.SetTournament) -> Reply:
    t = await arena.jobs.current(request.name)
    if t.closed is None:
        _require_future(arena, request.closes)
    t.seeds = await arena.tournaments.seeds(t.name)
    await arena.tournaments.set_closes(t.name, request.closes, arena.clock.now())
    t.closes = request.closes
    log.info("tournament %s now closes at %s", t.name, format_time(t.closes))
    return [tournament_line(TournamentLine, t)]


async def close(arena: Arena, session: Session, request: c.CloseTournament) -> Reply:
    seeds = await arena.tournaments.seeds(request.name)
    t = await session.share.wait_for(arena.jobs.close(request.name))
    t.seeds = seeds
    return [tournament_line(TournamentLine, t)]


async def reset(arena: Arena, session: Session, request: c.ResetPlayer) -> Reply:
    token = tokens.new_token()
    if not await arena.players.reset(request.name, tokens.hashed(token)):
        raise Refusal(ErrorCode.NOT_FOUND, f"there is no player {request.name}")
    log.info("the token of %s was reset", request.name)
    try:
        before = await arena.players.take_games(request.name, None)
        while before:
            await session.share.wait_for(asyncio.sleep(0))
            before = await arena.players.take_games(request.name, before)
    except Unavailable as error:
        raise UnknownOutcome(str(error)) from None  # An `err` would say that nothing changed.
    return [AccountLine(player=request.name, token=token)]


def _require_future(arena: Arena, closes: datetime | None) -> None:
    # A close cannot be undone, so a mistyped year must not cause one.
    if closes and closes.timestamp() <= arena.clock.now():
        raise Refusal(
            ErrorCode.BAD_REQUEST,
            f"{format_time(closes)} has passed already: to close now, use tournament close",
        )
