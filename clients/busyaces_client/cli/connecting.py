"""What the commands that talk to a server have in common: options, connecting and logging in."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import click

from busyaces.cli.options import Failure
from busyaces.game.errors import ErrorCode, Refusal
from busyaces.protocol.lines import DEFAULT_PORT
from busyaces.values import parse_name
from busyaces_client.cli.options import ADDRESS, Parsed
from busyaces_client.cli.output import print_note
from busyaces_client.sdk.address import parse_address
from busyaces_client.sdk.reconnect_notice import ReconnectNotice

if TYPE_CHECKING:
    from busyaces_client.sdk.internal import InternalClient
    from busyaces_client.terminal.saved_state import ServerState

T = TypeVar("T")

_CLOSING_NOTE = (
    "Waiting for the server to finish closing the tournament. A million games take minutes."
)


def _parse_entrant(text: str) -> str:
    try:
        return parse_name(text)
    except ValueError as error:
        hint = "Give their account name, from the `player` column of the tokens file"
        raise ValueError(f"{error}. {hint}") from None


NAME = Parsed("name", parse_name)
ENTRANT = Parsed("name", _parse_entrant)

connect_option = click.option(
    "--connect",
    type=ADDRESS,
    default=f"127.0.0.1:{DEFAULT_PORT}",
    show_default=True,
    help="The server. Put tls:// in front for TLS, or tcp:// to send a token without it.",
)
name_option = click.option(
    "--name", "player", type=NAME, help="Your name on the server.  [default: the remembered one]"
)
token_option = click.option(
    "--token",
    metavar="TOKEN",
    help="Its token, which is then remembered. Other users can see a command line, so let a "
    "terminal ask for it, or set BUSYACES_TOKEN.",
)


class Credentials(NamedTuple):
    name: str
    token: str
    is_remembered: bool
    is_optional: bool = False  # Nobody asked for it, so the command goes on if it is refused.


def find_login(
    address: str, name: str | None, token: str | None, *, needed: bool
) -> Credentials | None:
    """As given, or else as remembered for this server, or else as typed on a terminal."""
    from busyaces_client.terminal.account import typed_token
    from busyaces_client.terminal.saved_state import ServerState, StateFile, data_folder

    kept = ServerState()
    if (data_folder() / StateFile.NAME).exists():
        kept = StateFile(data_folder(), print_note).state.server(address)
    if not (name or token or needed):
        if not (kept.name and kept.token):
            return None
        return Credentials(kept.name, kept.token, is_remembered=True, is_optional=True)
    parse_address(address).require_fit_for_tokens()
    if name := name or kept.only_name():
        remembered = None if token else kept.token_of(name)
        if token := token or remembered or typed_token(name):
            return Credentials(name, token, is_remembered=bool(remembered))
    raise Failure(
        f"no login{f' of {name}' if name else ''} is remembered for {address}: give --name, and "
        "the token when a terminal asks or in BUSYACES_TOKEN. The organiser has your token, or "
        "`busyaces tournament register` makes one"
    )


@contextmanager
def editing_logins(address: str) -> Iterator["ServerState"]:
    from busyaces_client.terminal.saved_state import StateFile, data_folder

    with StateFile(data_folder(), print_note).editing() as state:
        yield state.server(address)


def on_server(
    address: str,
    work: Callable[["InternalClient"], Awaitable[T]],
    *,
    login: Credentials | None = None,
    patience: float = 60,
    wait_for_start: float = 0,
) -> T:
    """Connect, log in, and run `work`.

    The first connection is tried for `wait_for_start` seconds, and later ones for `patience`.
    """
    import asyncio

    from busyaces_client.sdk.connection import ConnectionLost
    from busyaces_client.sdk.internal import InternalClient

    notice = ReconnectNotice(
        lambda cause: f"{cause}; trying again" if cause else f"{address} answers again"
    )

    async def session() -> T:
        client = InternalClient(address, patience=patience, on_trouble=notice)
        client.on_closing = cache(lambda: print_note(_CLOSING_NOTE))  # It is said only once.
        try:
            await client.connect(wait_for_start)
        except ConnectionLost as lost:
            raise Failure(f"{lost}: check --connect, and that the server runs") from None
        async with client:
            if login:
                await _log_in(client, address, login)
            return await work(client)

    return asyncio.run(session())


async def _log_in(client: "InternalClient", address: str, login: Credentials) -> None:
    from busyaces_client.terminal.account import token_after

    name, token = login.name, login.token
    try:
        await client.login(name, token)
    except Refusal as refusal:
        if refusal.code == ErrorCode.UNAVAILABLE or not login.is_remembered:
            raise
        if login.is_optional:
            print_note(f"You are not logged in as {name}: {refusal}.")
            return
        await client.login(name, token := token_after(refusal, name))
    with editing_logins(address) as logins:
        logins.keep_token(name, token)
