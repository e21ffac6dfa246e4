"""The dialogs in which a player registers, logs in, or looks up their token."""

from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.fields import FIELD_TYPES
from busyaces.values import parse_name
from busyaces_client.terminal.play_session import PlaySession
from busyaces_client.terminal.screens.dialogs import Menu, Page, TextDialog
from busyaces_client.terminal.screens.window import Window
from busyaces_client.terminal.wording import sentence

_MAX_TOKEN = 1024
_ASK_NAME = (
    "Your name on this server. A new one is registered at once, and is remembered here. "
    "Others can see it."
)


async def manage_account(window: Window, session: PlaySession) -> None:
    if name := session.account.name:
        choices = [("t", "Show the token, for another machine"), ("l", "Log in as somebody else")]
        match await window.ask(Menu("Account", f"You are {name}.", choices)):
            case None:
                return
            case 0:
                await _show_token(window, session)
                return
        if not await window.agrees("Leave this game?", session.leaving_warning):
            return
    body = _ASK_NAME
    while name := await window.ask(TextDialog("Log in or register", body, parse_name)):
        try:
            is_new = await _log_in(window, session, name)
        except Refusal as refusal:
            body = f"{sentence(refusal.message)} Your name:"
            continue
        if is_new is not None:
            news = await session.after_login()
            if is_new:
                await _show_token(window, session)
            session.notices.append(news)
            return


async def _log_in(window: Window, session: PlaySession, name: str) -> bool | None:
    """Whether the account is new. None if the player does not give its token."""
    try:
        return await session.account.log_in_or_register(name)
    except Refusal as refusal:
        if refusal.code not in (ErrorCode.EXISTS, ErrorCode.DENIED):
            raise
        body = f"{sentence(refusal.message)} If you are {name}, paste your token:"
        if refusal.code == ErrorCode.EXISTS:
            body = f"The name {name} is taken. If it is you, paste your token. If not, press esc."
    question = TextDialog("Log in", body, FIELD_TYPES["token"].parse, max_length=_MAX_TOKEN)
    if not (token := await window.ask(question)):
        return None
    await session.account.login(name, str(token))
    return False


async def _show_token(window: Window, session: PlaySession) -> None:
    account = session.account
    body = (
        f"You are {account.name}, and this machine remembers that. Keep your token secret.\n"
        "To take up your games on another machine, run this there, and paste the token:\n\n"
        f"busyaces play --connect {session.address} --name {account.name}\n\n{account.token}"
    )
    await window.ask(Page("Your account", body))
