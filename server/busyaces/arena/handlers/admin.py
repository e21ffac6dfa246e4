"""The organiser's requests. Only a connection that gave the admin token gets here."""

import logging
import secrets

from busyaces.arena import tokens
from busyaces.arena.records import Tournament
from busyaces.arena.reply_builders import tournament_line
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.game.seeds import format_seeds
from busyaces.protocol import commands as c
from busyaces.protocol.replies import Account, Reply, TournamentLine
from busyaces.protocol.values import format_time

log = logging.getLogger("busyaces")


async def create(session: Session, request: c.CreateTournament) -> Reply:
    t = _blind(request) if request.kind == "blind" else _open(request)
    _require_future(session, request.closes)
    t.closes = request.closes
    if not await session.arena.store.tournaments.add(t, request.seeds or ()):
        raise Refusal(
            ErrorCode.EXISTS, f"there is a tournament {t.name} already: choose another name"
        )
    log.info("tournament %s created (%s)", t.name, t.kind)
    return [tournament_line(TournamentLine, t)]


def _blind(request: c.CreateTournament) -> Tournament:
    if request.deals is None or request.seeds is not None:
        raise _bad("a blind tournament takes deals=N, and no seeds: the server keeps those secret")
    attempts = request.attempts or 1
    can_be_scouted = request.entry == "anyone" or attempts > 1
    if can_be_scouted and request.dealing == "shared":
        raise _bad(
            "with entry=anyone or several attempts, a player could see shared deals twice: "
            "use dealing=private"
        )
    return Tournament(
        request.name,
        "blind",
        request.variant,
        request.entry,
        request.deals,
        request.dealing or ("private" if can_be_scouted else "shared"),
        attempts,
        request.clock,
        secret=secrets.token_hex(32),
    )


def _open(request: c.CreateTournament) -> Tournament:
    if request.seeds is None:
        raise _bad("an open tournament needs seeds=, such as seeds=1-100")
    for name in ("deals", "dealing", "attempts", "clock"):
        if getattr(request, name) is not None:
            raise _bad(f"{name}= is for blind tournaments only")
    seeds = format_seeds(request.seeds)
    return Tournament(
        request.name, "open", request.variant, request.entry, len(request.seeds), seeds=seeds
    )


async def invite(session: Session, request: c.Invite) -> Reply:
    arena = session.arena
    t = await arena.closer.current(request.name)
    token = tokens.new_token()
    line = Account(tournament=t.name, player=request.player)
    now = arena.clock.now()
    if await arena.store.entrants.admit(t.name, request.player, tokens.hashed(token), now):
        line.token = token
    else:
        line.existing = "yes"
    return [line]


async def remove(session: Session, request: c.Remove) -> Reply:
    arena = session.arena
    t = await arena.closer.current(request.name)
    if not await arena.store.entrants.remove(t.name, request.player, arena.clock.now()):
        raise Refusal(
            ErrorCode.NOT_FOUND, f"{request.player} is not in {t.name}: standings lists who is"
        )
    log.info("%s removed from tournament %s", request.player, t.name)
    return [Account(tournament=t.name, player=request.player)]


async def set_closes(session: Session, request: c.SetTournament) -> Reply:
    arena = session.arena
    t = await arena.closer.current(request.name)
    if t.closed is None:
        _require_future(session, request.closes)
    await arena.store.tournaments.set_closes(t.name, request.closes, arena.clock.now())
    t.closes = request.closes
    log.info("tournament %s now closes at %s", t.name, format_time(t.closes))
    return [tournament_line(TournamentLine, t)]


async def close(session: Session, request: c.CloseTournament) -> Reply:
    return [tournament_line(TournamentLine, await session.arena.closer.close(request.name))]


async def reset(session: Session, request: c.ResetPlayer) -> Reply:
    token = tokens.new_token()
    if not await session.arena.store.players.reset(request.name, tokens.hashed(token)):
        raise Refusal(ErrorCode.NOT_FOUND, f"there is no player {request.name}")
    log.info("the token of %s was reset", request.name)
    return [Account(player=request.name, token=token)]


def _require_future(session: Session, closes: float | None) -> None:
    # A close cannot be undone, so a mistyped year must not cause one.
    if closes is not None and closes <= session.arena.clock.now():
        raise _bad(f"{format_time(closes)} has passed already: to close now, use tournament close")


def _bad(message: str) -> Refusal:
    return Refusal(ErrorCode.BAD_REQUEST, message)
