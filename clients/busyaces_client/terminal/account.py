"""The player's account on one server: registering, logging in, and remembering the token."""

import sys
from contextlib import suppress
from functools import partial

from busyaces.game.errors import ErrorCode, Refusal
from busyaces_client.sdk.address import parse_address
from busyaces_client.sdk.client import Client
from busyaces_client.terminal.saved_state import ServerState, StateFile, data_folder


class Account:
    def __init__(self, client: Client, state_file: StateFile, server_key: str) -> None:
        self.name: str | None = None  # It is set only once the server has accepted the login.
        self.token: str | None = None
        self._client, self._state_file, self._server_key = client, state_file, server_key

    async def begin(self, name: str | None, token: str | None, *, needed: bool) -> str | None:
        """Log in as given, or else as remembered. Returns any news for the player."""
        is_asked_for = bool(name or token or needed)
        name = name or self._remembered.name
        if name is None:
            if is_asked_for:
                raise Refusal(
                    ErrorCode.DENIED, "say who you are, with --name NAME and --token TOKEN"
                )
            return None
        try:
            is_new = await self.log_in_or_register(name, token)
        except Refusal as refusal:
            if refusal.code == ErrorCode.EXISTS:
                advice = "if it is you, add --token, and if not, choose another name"
                raise Refusal(ErrorCode.EXISTS, f"{name} is taken: {advice}") from None
            if is_asked_for:
                raise
            return f"You are not logged in as {name}: {refusal}."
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
            kept = self._remembered
            # A token is shown only once, so a change of name must not lose the earlier one.
            if kept.name and kept.token:
                kept.other_tokens[kept.name] = kept.token
            kept.other_tokens.pop(self.name, None)
            kept.name, kept.token = self.name, token


def remembered_login(address: str, name: str | None) -> tuple[str, str] | None:
    """The name and token that `play` keeps for a server: those of `name`, or the latest used."""
    if not (data_folder() / StateFile.NAME).exists():
        return None
    state = StateFile(data_folder(), partial(print, file=sys.stderr)).state
    for key, server in state.servers.items():
        with suppress(ValueError):
            player = name or server.name
            token = player and server.token_of(player)
            if player and token and parse_address(key) == parse_address(address):
                return player, token
    return None
