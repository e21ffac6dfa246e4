"""What each request does. This module checks permission and finds the handler."""

from collections.abc import Awaitable, Callable
from typing import Any

from busyaces.arena.arena import Arena
from busyaces.arena.handlers import accounts, admin, entrant, general, playing, queries
from busyaces.arena.ports import Unavailable
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol import commands as c
from busyaces.protocol.encode import encode
from busyaces.protocol.replies import Reply

HANDLERS: dict[type[c.Request], Callable[[Arena, Session, Any], Awaitable[Reply]]] = {
    c.Play: playing.play,
    c.New: playing.new,
    c.Auto: playing.auto,
    c.Hint: playing.hint,
    c.Board: playing.board,
    c.State: playing.state,
    c.Resign: playing.resign,
    c.Resume: playing.resume,
    c.ShowJournal: queries.journal,
    c.Verify: queries.verify,
    c.Games: queries.games,
    c.Watch: queries.watch,
    c.Unwatch: queries.unwatch,
    c.Tournaments: queries.tournaments,
    c.ShowTournament: queries.tournament,
    c.TournamentGames: queries.tournament_games,
    c.Standings: queries.standings,
    c.Register: accounts.register,
    c.Login: accounts.login,
    c.Admin: accounts.admin,
    c.Next: entrant.next_deal,
    c.Enter: entrant.enter,
    c.Submit: entrant.submit,
    c.CreateTournament: admin.create,
    c.Invite: admin.invite,
    c.Remove: admin.remove,
    c.SetTournament: admin.set_closes,
    c.CloseTournament: admin.close,
    c.ResetPlayer: admin.reset,
    c.Set: general.set_style,
    c.Rules: general.rules,
    c.Help: general.show_help,
    c.Ping: general.ping,
    c.Quit: general.quit_session,
}
_ACCESS = {command.request: command.access for command in c.COMMANDS.values()}


async def answer(session: Session, request: c.Request) -> str:
    """The reply, as text that may be sent at once. `UnknownOutcome` means that there is none."""
    try:
        await accounts.require(session.arena, session, _ACCESS.get(type(request), c.Access.ANYONE))
        reply = await HANDLERS[type(request)](session.arena, session, request)
    except Refusal as refusal:
        return session.refuse(refusal)
    except Unavailable:
        return session.refuse(unavailable())
    return encode(reply, session.format)


def unavailable() -> Refusal:
    # The cause is for the operator's log. It may hold paths and addresses.
    return Refusal(
        ErrorCode.UNAVAILABLE,
        "the server's store is failing, so nothing was changed: try again shortly",
    )
