"""What the commands that need the admin token have in common."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import click

from busyaces.cli.options import Failure, admin_token_option
from busyaces.protocol.lines import MAX_LINE
from busyaces_client.cli.connecting import connect_option, on_server
from busyaces_client.cli.options import json_option
from busyaces_client.cli.output import print_fields
from busyaces_client.sdk.address import parse_address

if TYPE_CHECKING:
    from busyaces_client.sdk.internal import InternalClient

T = TypeVar("T")


def admin_command(function: Callable[..., None]) -> click.Command:
    return click.command()(connect_option(admin_token_option(json_option(function))))


def as_admin(
    connect: str, token: str | None, work: Callable[["InternalClient"], Awaitable[T]]
) -> T:
    if not token:
        raise Failure("set BUSYACES_ADMIN_TOKEN, or give --admin-token, to the server's own")
    parse_address(connect).require_fit_for_tokens()

    async def logged_in(client: "InternalClient") -> T:
        await client.admin(token)
        return await work(client)

    return on_server(connect, logged_in)


def send_as_admin(
    command: str,
    *arguments: str,
    connect: str,
    admin_token: str | None,
    as_json: bool,
    repeatable: bool = True,
    **fields: object,
) -> None:
    """Send one request, and print its reply."""
    from busyaces.protocol.request_lines import request_line

    line = request_line(command, *arguments, **fields)
    if len(line.encode(errors="replace")) > MAX_LINE:
        advice = ": use fewer seeds, or ranges" if fields.get("seeds") else ""
        raise Failure(f"a request has {MAX_LINE >> 10} KiB at most{advice}")
    reply = as_admin(connect, admin_token, lambda c: c.request(line, repeatable=repeatable))
    print_fields(reply.fields, as_json)
