"""The operator's requests: seeing who is there, keeping abusers out, and erasing."""

import contextlib
from time import monotonic

from msgspec import UNSET

from busyaces.arena.arena import Arena
from busyaces.arena.handlers.admin import take_games
from busyaces.arena.play.visitors import Visitor
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol import commands as c
from busyaces.protocol.addresses import range_of
from busyaces.protocol.replies import (
    BanRow,
    ConnectionRow,
    ErasedLine,
    ListEnd,
    ReplyLines,
    TargetLine,
)
from busyaces.store.errors import Unavailable, after_a_change
from busyaces.store.records import Ban, Erasure
from busyaces.values import format_time, not_a, time_at

ROWS_A_PAGE = 1000


async def who(arena: Arena, session: Session, request: c.Who) -> ReplyLines:
    rows: ReplyLines = []
    after = last = _cursor(request.after)
    async for number, visitor in arena.visitors.matching(request.target):
        if len(rows) == ROWS_A_PAGE:
            return [*rows, ListEnd(len(rows), str(last))]
        if number > after:
            rows.append(_connection_row(visitor))
            last = number
    return [*rows, ListEnd(len(rows))]


async def kick(arena: Arena, session: Session, request: c.Kick) -> ReplyLines:
    await _require_known(arena, request.target)
    line = await _target_line(arena, request.target)
    await arena.store.bans.kick(request.target, arena.clock.now())
    await _apply_here(arena)
    return [line]


async def ban(arena: Arena, session: Session, request: c.BanTarget) -> ReplyLines:
    target, now = request.target, arena.clock.now()
    until = request.until.timestamp() if request.until else None
    if until is not None and until <= now:
        raise Refusal(ErrorCode.BAD_REQUEST, f"{format_time(request.until)} has passed")
    if (addresses := range_of(target)) and session.ip and session.ip in addresses:
        raise Refusal(
            ErrorCode.BAD_REQUEST,
            f"{target} covers your own address, so you could not come back to lift the ban",
        )
    await _require_known(arena, target)
    line = await _target_line(arena, target)
    line.until = request.until
    await arena.store.bans.ban(target, until, request.reason, now)
    await _apply_here(arena)
    return [line]


async def unban(arena: Arena, session: Session, request: c.Unban) -> ReplyLines:
    if not await arena.store.bans.unban(request.target, arena.clock.now()):
        raise Refusal(
            ErrorCode.NOT_FOUND, f"there is no ban of just {request.target}: bans lists them"
        )
    await _apply_here(arena)
    return [TargetLine(target=request.target)]


async def bans(arena: Arena, session: Session, request: c.ListBans) -> ReplyLines:
    after = _cursor(request.after)
    await arena.bans.refresh()
    later = sorted((b for b in arena.bans.in_force() if b.number > after), key=lambda b: b.number)
    page = later[:ROWS_A_PAGE]
    more = str(page[-1].number) if len(later) > len(page) else UNSET
    return [*map(_ban_row, page), ListEnd(len(page), more)]


async def delete_game(arena: Arena, session: Session, request: c.DeleteGame) -> ReplyLines:
    found = await arena.games.load([request.game], moves=False)
    if found and found[0].tournament:
        raise Refusal(
            ErrorCode.DENIED,
            f"game {request.game} is a tournament's, whose results rest on it: "
            "only tournament delete erases it",
        )
    if found and (request.preview or await arena.store.erasures.erase_game(request.game)):
        return [ErasedLine(games=1)]
    raise Refusal(ErrorCode.NOT_FOUND, f"there is no game {request.game} on this server")


async def delete_player(arena: Arena, session: Session, request: c.DeletePlayer) -> ReplyLines:
    store, erasure = arena.store.erasures, Erasure(player=request.name)
    await _require_known(arena, request.name)
    line = ErasedLine(player=request.name, games=await _count_games(arena, session, erasure))
    line.tournaments = await store.count_tournaments(request.name)
    if not request.preview and await store.begin(erasure):
        with after_a_change():
            await take_games(arena, session, request.name)
            await session.share.in_steps(
                arena.scheduler.background, lambda: store.erase_some(erasure)
            )
    return [line]


async def prune(arena: Arena, session: Session, request: c.Prune) -> ReplyLines:
    # With a time in the future, it would go on to games that were not counted.
    erasure = Erasure(ended_before=int(min(request.before.timestamp(), arena.clock.now())))
    line = ErasedLine(games=await _count_games(arena, session, erasure))
    if not request.preview:
        await arena.store.erasures.begin(erasure)
    return [line]


def _cursor(after: str | None) -> int:
    if after and not after.isdigit():
        raise not_a("a cursor from this list's more=", after)
    return int(after or 0)


def _connection_row(visitor: Visitor) -> ConnectionRow:
    now = monotonic()
    return ConnectionRow(
        address=str(visitor.ip) if visitor.ip else None,
        player=visitor.player,
        admin="yes" if visitor.is_admin else "no",
        game=visitor.live.id if visitor.live else None,
        connected=int(now - visitor.connected_at),
        idle=int(now - visitor.active_at),
    )


def _ban_row(ban: Ban) -> BanRow:
    return BanRow(ban.target, time_at(ban.until), ban.reason)


async def _require_known(arena: Arena, target: str) -> None:
    if not range_of(target) and await arena.players.token_hash(target) is None:
        raise Refusal(ErrorCode.NOT_FOUND, f"there is no player {target}")


async def _target_line(arena: Arena, target: str) -> TargetLine:
    closing = [v async for _, v in arena.visitors.matching(target) if not v.is_admin]
    return TargetLine(target=target, connections=len(closing))


async def _apply_here(arena: Arena) -> None:
    with contextlib.suppress(Unavailable):  # It is stored, so this node will soon read it too.
        await arena.bans.refresh()


async def _count_games(arena: Arena, session: Session, erasure: Erasure) -> int:
    games, after = 0, tuple[int, ...]()
    while True:
        async with session.share.turn(arena.scheduler.background):
            some, after = await arena.store.erasures.count_some(erasure, after)
        games += some
        if not after:
            return games
