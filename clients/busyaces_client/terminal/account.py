"""The player's account on one server: registering, logging in, and remembering the token."""

import signal
import sys
from getpass import getpass

from busyaces.game.errors import ErrorCode, Refusal
from busyaces_client.sdk.client import Client
from busyaces_client.terminal.saved_state import ServerState, StateFile
from busyaces_client.terminal.wording import sentence


class Account:
    def __init__(self, client: Client, state_file: StateFile, server_key: str) -> None:
        self.name: str | None = None  # It is set only once the server has accepted the login.
        self.token: str | None = None
        self._client, self._state_file, self._server_key = client, state_file, server_key

    async def begin(self, name: str | None, token: str | None, *, needed: bool) -> str | None:
        """Log in as given, or else as remembered. Returns any news for the player."""
        is_asked_for = bool(name or token or needed)
        name = name or (self._remembered.only_name() if needed else self._remembered.name)
        if name is None:
            if is_asked_for:
                raise Refusal(ErrorCode.DENIED, "say who you are, with --name NAME")
            return None
        try:
            is_new = await self.log_in_or_register(name, token)
        except Refusal as refusal:
            if not is_asked_for:
                return f"You are not logged in as {name}: {refusal}."
            if token:
                raise
            await self.login(name, token_after(refusal, name))
            return None
        return f"You are now {name}. Your token is in {self._state_file.path}" if is_new else None

    async def log_in_or_register(self, name: str, token: str | None = None) -> bool:
        """Register a name whose token is neither given nor remembered. True if it is new."""
        if token := token or self._remembered.token_of(name):
            await self.login(name, token)
            return False
        await self.register(name)
        return True

    async def register(self, name: str) -> None:
        self._remember(name, await self._client.register(name))

    async def login(self, name: str, token: str) -> None:
        await self._client.login(name, token)
        self._remember(name, token)

    @property
    def _remembered(self) -> ServerState:
        return self._state_file.state.server(self._server_key)

    def _remember(self, name: str, token: str) -> None:
        self.name, self.token = name.lower(), token
        with self._state_file.editing():
            self._remembered.log_in(name, token)


def typed_token(name: str, why: str = "") -> str:
    """Asked for on a terminal, where neither `ps` nor the shell's history gets it. Else empty."""
    if not (sys.stdin and sys.stdin.isatty()):
        return ""
    # With asyncio's handler, Ctrl-C would take effect only after the answer.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        prompt = f"{why}Paste the token of {name} (it is not shown), and press enter: "
        return getpass(prompt).strip()
    except EOFError:
        return ""
    finally:
        signal.signal(signal.SIGINT, handler)


def token_after(refusal: Refusal, name: str) -> str:
    """Ask for it, if the name is taken or its remembered token is refused, as after a reset."""
    if refusal.code == ErrorCode.EXISTS:
        cause = f"the name {name} is taken"
        advice = "if it is you, set BUSYACES_TOKEN, and if not, choose another name"
    elif refusal.code == ErrorCode.DENIED:
        cause = f"the remembered login of {name} was refused ({refusal})"
        advice = "if you have a new token, set BUSYACES_TOKEN"
    else:
        raise refusal
    if token := typed_token(name, f"{sentence(cause)}\n"):
        return token
    raise Refusal(refusal.code, f"{cause}: {advice}")
