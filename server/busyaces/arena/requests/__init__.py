"""What each request does. A module for each group of them, and here the table that finds them."""

from collections.abc import Awaitable, Callable
from typing import Any

from busyaces.arena.ports import Unavailable
from busyaces.arena.requests import accounts, competing, general, looking, organising, playing
from busyaces.arena.session import Session
from busyaces.game.errors import Refusal
from busyaces.protocol import commands as c
from busyaces.protocol.encode import encode
from busyaces.protocol.replies import Reply

HANDLERS: dict[type[c.Request], Callable[[Session, Any], Awaitable[Reply]]] = {
    c.Play: playing.play,
    c.New: playing.new,
    c.Auto: playing.auto,
    c.Hint: playing.hint,
    c.Board: playing.board,
    c.State: playing.state,
    c.Resign: playing.resign,
    c.Resume: playing.resume,
    c.ShowJournal: looking.journal,
    c.Verify: looking.verify,
    c.Games: looking.games,
    c.Watch: looking.watch,
    c.Unwatch: looking.unwatch,
    c.Tournaments: looking.tournaments,
    c.ShowTournament: looking.tournament,
    c.TournamentGames: looking.tournament_games,
    c.Standings: looking.standings,
    c.Register: accounts.register,
    c.Login: accounts.login,
    c.Admin: accounts.admin,
    c.Next: competing.next_deal,
    c.Enter: competing.enter,
    c.Submit: competing.submit,
    c.CreateTournament: organising.create,
    c.Invite: organising.invite,
    c.Remove: organising.remove,
    c.SetTournament: organising.set_closes,
    c.CloseTournament: organising.close,
    c.ResetPlayer: organising.reset,
    c.Set: general.set_style,
    c.Rules: general.rules,
    c.Help: general.explain,
    c.Ping: general.ping,
    c.Quit: general.leave,
}
_ADMIN_ONLY = {cmd.request for cmd in c.COMMANDS.values() if cmd.topic == c.ADMIN} - {c.Admin}


async def answer(session: Session, request: c.Request) -> str:
    """The reply, as text that may be sent at once. `UnknownOutcome` means that there is none."""
    try:
        if type(request) in _ADMIN_ONLY:
            accounts.require_admin(session)
        reply = await HANDLERS[type(request)](session, request)
    except Refusal as refusal:
        return session.refuse(refusal)
    except Unavailable:
        return session.refuse(unavailable())
    return encode(reply, session.format)


def unavailable() -> Refusal:
    # The cause is for the operator's log. It may hold paths and addresses.
    return Refusal(
        "unavailable", "the server's store is failing, so nothing was changed: try again shortly"
    )
