"""What each request does. This module checks permission, takes a turn and finds the handler."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from busyaces.arena.arena import Arena
from busyaces.arena.handlers import (
    accounts,
    admin,
    admin_log,
    entrant,
    general,
    moderation,
    playing,
    queries,
    rulings,
    tournaments,
)
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol import commands as c
from busyaces.protocol.encode import encode
from busyaces.protocol.parse import SplitLine
from busyaces.protocol.replies import Line
from busyaces.protocol.reply_style import Format
from busyaces.store.database import current_priority
from busyaces.store.errors import Unavailable

Handler = Callable[[Arena, Session, Any], Awaitable[Iterable[Line] | str]]  # Text is sent as it is.

HANDLERS: dict[type[c.Request], Handler] = {
    c.Play: playing.play,
    c.New: playing.new,
    c.Start: playing.start,
    c.Again: playing.again,
    c.Daily: playing.daily,
    c.Auto: playing.play,
    c.Unseen: playing.unseen,
    c.Hint: playing.hint,
    c.ShowBoard: playing.board,
    c.ShowState: playing.state,
    c.Resign: playing.play,
    c.Resume: playing.resume,
    c.ShowJournal: queries.journal,
    c.Verify: queries.verify,
    c.Games: queries.games,
    c.Best: queries.best,
    c.Watch: queries.watch,
    c.Unwatch: queries.unwatch,
    c.Tournaments: tournaments.listed,
    c.ShowTournament: tournaments.show,
    c.TournamentGames: tournaments.games,
    c.Rulings: tournaments.rulings,
    c.Activity: tournaments.activity,
    c.Standings: tournaments.standings,
    c.Register: accounts.register,
    c.Login: accounts.login,
    c.Admin: accounts.admin,
    c.Next: entrant.next_deal,
    c.Enter: entrant.enter,
    c.Submit: entrant.submit,
    c.CreateTournament: admin.create,
    c.Invite: admin.invite,
    c.Remove: rulings.remove,
    c.Extend: rulings.extend,
    c.Retry: rulings.retry,
    c.SetTournament: rulings.set_settings,
    c.CloseTournament: admin.close,
    c.DeleteTournament: admin.delete,
    c.ResetPlayer: admin.reset,
    c.Who: moderation.who,
    c.Kick: moderation.kick,
    c.BanTarget: moderation.ban,
    c.Unban: moderation.unban,
    c.ListBans: moderation.bans,
    c.DeletePlayer: moderation.delete_player,
    c.DeleteGame: moderation.delete_game,
    c.Prune: moderation.prune,
    c.Set: general.set_style,
    c.Rules: general.rules,
    c.Help: general.show_help,
    c.Ping: general.ping,
    c.Quit: general.quit_session,
}
LONG_LINE = 2048  # Reading a longer line takes a turn of its own.
_LONG_LINE_OF_MOVES = 64
_LINES_A_PIECE = 200
_BACK_TO_A_GAME = (c.Login, c.Next, c.Resume)


async def answer(session: Session, line: SplitLine) -> str:
    """The reply, as text that may be sent at once. `UnknownOutcome` means that there is none."""
    request = line.command.request
    current_priority.set(c.Priority.PLAY)  # A task inherits that of whichever request woke it.
    try:
        if request not in _BACK_TO_A_GAME:
            return await _schedule(session.arena, session, line)
        with session.arena.clock_credits.timing(session, is_login=request is c.Login):
            return await _schedule(session.arena, session, line)
    except Refusal as refusal:
        return session.refuse(refusal)
    except Unavailable:
        return session.refuse(unavailable())
    finally:
        session.share.give_back()


async def _schedule(arena: Arena, session: Session, line: SplitLine) -> str:
    scheduler, priority = arena.scheduler, line.command.priority
    await session.share.take(scheduler.play)
    await accounts.require(arena, session, line.command.access)
    if priority is not c.Priority.PLAY:
        await session.share.take(scheduler.turns_for(priority))
    else:
        scheduler.note_play()
        if line.size > (_LONG_LINE_OF_MOVES if line.command is c.MOVE else LONG_LINE):
            await session.share.take(scheduler.long_play)
    before = current_priority.set(priority)
    try:
        request = line.parse(session.format)
        with admin_log.logged(session, line.command, request):
            reply = await HANDLERS[line.command.request](arena, session, request)
    finally:
        current_priority.reset(before)
    if isinstance(reply, str):
        return reply
    return await _encode_in_pieces(iter(reply), session.format)


async def _encode_in_pieces(lines: Iterator[Line], format: Format) -> str:
    """A short reply is encoded with no pause, so that no event can overtake the one to `watch`."""
    pieces = []
    while True:
        some = list(islice(lines, _LINES_A_PIECE))
        pieces.append(encode(some, format))
        if len(some) < _LINES_A_PIECE:
            return "".join(pieces)
        await asyncio.sleep(0)


def unavailable() -> Refusal:
    # The cause is for the operator's log. It may hold paths and addresses.
    return Refusal(
        ErrorCode.UNAVAILABLE,
        "the server's store is failing, so nothing was changed: try again shortly",
    )
