"""What the commands that talk to a server have in common: their options, and connecting."""

from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import click

from busyaces.cli.options import Failure
from busyaces.protocol.lines import DEFAULT_PORT
from busyaces.values import parse_name
from busyaces_client.cli.options import ADDRESS, Parsed
from busyaces_client.cli.output import print_note
from busyaces_client.sdk.reconnect_notice import ReconnectNotice

if TYPE_CHECKING:
    from busyaces_client.sdk.internal import InternalClient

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
    help="The server. Put tls:// in front for TLS.",
)
name_option = click.option("--name", "player", type=NAME, help="Your name on the server.")
token_option = click.option("--token", metavar="TOKEN", help="The token that goes with the name.")


def credentials(player: str | None, token: str | None, *, needed: bool) -> tuple[str, str] | None:
    if player and token:
        return player, token
    if player or token or needed:
        raise Failure(
            "give both --name and --token: the organiser has your token, "
            "or `busyaces tournament register` makes one"
        )
    return None


def on_server(
    address: str,
    work: Callable[["InternalClient"], Awaitable[T]],
    *,
    login: tuple[str, str] | None = None,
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
                await client.login(*login)
            return await work(client)

    return asyncio.run(session())
