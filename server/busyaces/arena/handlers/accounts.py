"""Requests that say who the connection is."""

from busyaces.arena import tokens
from busyaces.arena.session import Session
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.commands import Admin, Login, Register
from busyaces.protocol.replies import Account, Note, Ok, Reply


async def register(session: Session, request: Register) -> Reply:
    session.arena.new_accounts.spend(session.address)
    token = tokens.new_token()
    if not await session.arena.store.players.add(request.name, tokens.hashed(token)):
        raise Refusal(
            ErrorCode.EXISTS, f"the name {request.name} is taken: choose another, or log in"
        )
    _become(session, request.name, token)
    advice = [Note("Keep this token: it is shown only once.")] if session.detail == "board" else []
    return [*advice, Account(player=request.name, token=token)]


async def login(session: Session, request: Login) -> Reply:
    token_hash = await session.arena.store.players.token_hash(request.name)
    _try(session, request.token, token_hash, "the name or the token is wrong")
    _become(session, request.name, request.token)
    return [Account(player=request.name)]


async def admin(session: Session, request: Admin) -> Reply:
    _require_admin_token(session)
    _try(session, request.token, session.arena.admin_hash, "that is not the admin token")
    session.is_admin = True
    return [Ok()]


def require_admin(session: Session) -> None:
    _require_admin_token(session)
    if not session.is_admin:
        raise Refusal(ErrorCode.DENIED, "only the organiser may do that: first send admin TOKEN")


async def require_player(session: Session) -> str:
    if player := await session.logged_in():
        return player
    raise Refusal(
        ErrorCode.DENIED, "that needs an account: send login NAME TOKEN, or register NAME"
    )


def _require_admin_token(session: Session) -> None:
    if session.arena.admin_hash is None:
        raise Refusal(
            ErrorCode.DENIED,
            "this server has no admin token: start it with --admin-token T, "
            "or with BUSYACES_ADMIN_TOKEN set",
        )


def _try(session: Session, token: str, token_hash: bytes | None, fault: str) -> None:
    # Paid before the comparison, so that past the limit a right guess looks like a wrong one.
    failed_logins = session.arena.failed_logins
    failed_logins.spend(session.address)
    if not tokens.matches(token, token_hash):
        raise Refusal(ErrorCode.DENIED, fault)
    failed_logins.refund(session.address)


def _become(session: Session, player: str, token: str) -> None:
    if player != session.player and session.table and not session.table.key:
        session.sit(None)  # That game was theirs only through the former login.
    session.player, session.token_hash = player, tokens.hashed(token)
