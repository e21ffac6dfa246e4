"""What the commands for bots and tournaments share: options, signals, and a link to a server."""

import signal
import sys
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

import click

from busyaces.cli.options import Failure
from busyaces.protocol.lines import DEFAULT_PORT
from busyaces.text import printable
from busyaces.values import parse_name, parse_seconds
from busyaces_client.cli.options import ADDRESS, Parsed
from busyaces_client.sdk.reconnect_notice import ReconnectNotice

if TYPE_CHECKING:
    from busyaces_client.sdk.internal import InternalClient

T = TypeVar("T")


class _Bots(Parsed):
    envvar_list_splitter = "\n"  # Commands have spaces in them.


NAME = Parsed("name", parse_name)
SECONDS = Parsed("seconds", parse_seconds)
BOT = _Bots("bot", lambda text: import_module("busyaces_client.bots.bot_spec").parse_entry(text))

connect_option = click.option(
    "--connect",
    type=ADDRESS,
    default=f"127.0.0.1:{DEFAULT_PORT}",
    show_default=True,
    help="The server. Put tls:// in front for TLS.",
)
name_option = click.option("--name", "player", type=NAME, help="Your name on the server.")
token_option = click.option("--token", metavar="TOKEN", help="The token that goes with the name.")


def say(text: str) -> None:
    """For the person, beside the command's output."""
    print(printable(text), file=sys.stderr)


def unwind_on_signals() -> None:
    """Make each way of asking us to stop an exception, so that bots are ended before we go.

    It also keeps asyncio from putting Ctrl-C off for as long as a bot thinks.
    """
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # As it is under nohup.
            signal.signal(number, lambda number, frame: sys.exit(128 + number))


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
    """Connect, and do some work. Only a server that has answered once gets the full patience."""
    import asyncio
    import time
    from contextlib import AsyncExitStack

    from busyaces_client.sdk.connection import ConnectionLost
    from busyaces_client.sdk.internal import InternalClient

    notice = ReconnectNotice(
        lambda cause: f"{cause}; trying again" if cause else f"{address} answers again"
    )

    async def session() -> T:
        client = InternalClient(address, patience=patience, on_trouble=notice)
        deadline = time.monotonic() + wait_for_start
        async with AsyncExitStack() as stack:
            while True:
                try:
                    await stack.enter_async_context(client)
                    break
                except ConnectionLost as lost:
                    if time.monotonic() >= deadline:
                        raise Failure(
                            f"{lost}: check --connect, and that the server runs"
                        ) from None
                    notice(str(lost))
                    await asyncio.sleep(0.2)
            notice(None)
            if login:
                await client.login(*login)
            return await work(client)

    return asyncio.run(session())
