"""Requests that say who the connection is."""

import re

from busyaces.arena.arena import Arena
from busyaces.arena.moderation.event_log import Event
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.commands import Access, Admin, Login, Register
from busyaces.protocol.replies import AccountLine, Note, Ok, ReplyLines
from busyaces.protocol.reply_style import Detail
from busyaces.store import tokens

_RESERVED = re.compile(
    "(?:the[_-]?)?(?:admin|administrator|busy[_-]?aces|moderator|official|operator|organi[sz]er"
    "|root|server|staff|support|sysop|system)[0-9_-]*"
)


async def register(arena: Arena, session: Session, request: Register) -> ReplyLines:
    if _RESERVED.fullmatch(request.name):
        raise Refusal(
            ErrorCode.EXISTS,
            f"the name {request.name} is reserved, as it could pass for the server's own: "
            "choose another",
        )
    _require_not_banned(arena, session, request.name)
    arena.new_accounts.spend(session.address)
    token = tokens.new_token()
    if not await arena.players.add(request.name, tokens.hashed(token)):
        raise Refusal(
            ErrorCode.EXISTS, f"the name {request.name} is taken: choose another, or log in"
        )
    _log_in(session, request.name, token)
    line = AccountLine(player=request.name, token=token)
    if session.detail != Detail.BOARD:
        return [line]
    advice = "Keep this token: it is shown only once. Next time type this, and then resume:"
    return [Note(advice), Note(f"login {request.name} {token}"), line]


async def login(arena: Arena, session: Session, request: Login) -> ReplyLines:
    token_hash = await arena.players.token_hash(request.name)
    # A name that no account has is not logged, since it may be a secret in the wrong place.
    whose = f"player {request.name}" if token_hash else "no such player"
    if not _is_right(arena, session, request.token, token_hash, whose):
        raise Refusal(
            ErrorCode.DENIED,
            "the name or the token is wrong: check both, or ask the organiser for a new token",
        )
    _require_not_banned(arena, session, request.name)
    _log_in(session, request.name, request.token)
    return [AccountLine(player=request.name)]


async def admin(arena: Arena, session: Session, request: Admin) -> ReplyLines:
    _require_admin_token(arena)
    if not _is_right(arena, session, request.token, arena.admin_hash, "the admin token"):
        raise Refusal(ErrorCode.DENIED, "that is not the admin token")
    arena.events.admin(session.ip, "logged in", "")
    session.is_admin = True
    return [Ok()]


async def require(arena: Arena, session: Session, access: Access) -> None:
    if access is Access.ADMIN:
        _require_admin_token(arena)
        if not session.is_admin:
            raise Refusal(
                ErrorCode.DENIED, "only the organiser may do that: first send admin TOKEN"
            )
    elif access is Access.PLAYER and not await session.logged_in():
        raise Refusal(
            ErrorCode.DENIED, "that needs an account: send login NAME TOKEN, or register NAME"
        )


def _require_admin_token(arena: Arena) -> None:
    if arena.admin_hash is None:
        raise Refusal(
            ErrorCode.DENIED,
            "this server has no admin token: start it with --admin-token T, "
            "or with BUSYACES_ADMIN_TOKEN set",
        )


def _require_not_banned(arena: Arena, session: Session, name: str) -> None:
    if refusal := arena.bans.refusal_for_account(name, session.ip):
        raise refusal


def _is_right(
    arena: Arena, session: Session, token: str, token_hash: bytes | None, whose: str
) -> bool:
    # The attempt is counted first, so that past the limit a right guess looks like a wrong one.
    failed_logins = arena.failed_logins
    failed_logins.spend(session.address)
    if not tokens.matches(token, token_hash):
        arena.events.write(Event.LOGIN_FAILED, session.ip, whose)
        return False
    failed_logins.refund(session.address)
    return True


def _log_in(session: Session, player: str, token: str) -> None:
    if player != session.player and session.live and not session.live.key:
        session.attach(None)  # That game was theirs only through the former login.
    session.player, session.token_hash = player, tokens.hashed(token)
    session.share.player = player
