"""The `busyaces tournament` commands that need the admin token."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click
from msgspec import structs

from busyaces.cli.options import Failure, admin_token_option
from busyaces.game.seeds import format_seeds, parse_seeds
from busyaces.protocol.lines import MAX_LINE
from busyaces.tournament.choices import Kind
from busyaces.tournament.settings import MAX_DEALS, SETTINGS, TournamentSettings
from busyaces_client.cli.connecting import NAME, connect_option, on_server
from busyaces_client.cli.options import SEEDS, json_option
from busyaces_client.cli.output import print_fields

if TYPE_CHECKING:
    from busyaces_client.sdk.internal import InternalClient

T = TypeVar("T")

_OTHER_SETTINGS = 300  # The characters to leave for the rest of a request that lists seeds.


def admin_command(function: Callable[..., None]) -> click.Command:
    return click.command()(connect_option(admin_token_option(json_option(function))))


def _setting_options(function: Callable[..., None]) -> Callable[..., None]:
    """A flag for each setting. The server checks the values."""
    defaults = {f.name: not f.required and f.default for f in structs.fields(TournamentSettings)}
    for name, setting in reversed(SETTINGS.items()):
        placeholder, _, choices = setting.type
        how: dict[str, Any] = {"metavar": placeholder}
        if choices:
            how = {"type": click.Choice(choices, case_sensitive=False)}
        elif name == "seeds":
            how = {"type": SEEDS}  # It also takes @FILE.
        kind = f" Only for {setting.only_for} tournaments." if setting.only_for else ""
        default = f"  [default: {defaults[name]}]" if defaults[name] else ""
        flag = "--" + name.replace("_", "-")
        function = click.option(flag, help=setting.help + kind + default, **how)(function)
    return function


def as_admin(
    connect: str, token: str | None, work: Callable[["InternalClient"], Awaitable[T]]
) -> T:
    if not token:
        raise Failure("give --admin-token, or set BUSYACES_ADMIN_TOKEN, to the server's own")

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


@admin_command
@click.argument("name", type=NAME)
@click.argument("pairs", metavar="[SETTING=VALUE]...", nargs=-1)
@_setting_options
def create(name: str, pairs: tuple[str, ...], **options: Any) -> None:
    """Start a tournament. Publish the commitment that this prints.

    Settings may also be written as on the wire: kind=blind deals=100.
    """
    common = {key: options.pop(key) for key in ("connect", "admin_token", "as_json")}
    for pair in pairs:
        key, _, value = pair.partition("=")
        if key not in options or not value:
            raise Failure(f"{pair} is not one of the settings {'=, '.join(options)}=")
        options[key] = parse_seeds(value) if key == "seeds" else value
    if not (options["deals"] or options["seeds"]):
        raise Failure("give --deals N for a blind tournament, or --seeds SEEDS for an open one")
    options["kind"] = options["kind"] or (Kind.BLIND if options["deals"] else Kind.OPEN)
    options["seeds"] = options["seeds"] and _written_seeds(options["seeds"])
    send_as_admin("tournament create", name, repeatable=False, **common, **options)


def _written_seeds(seeds: list[str]) -> str:
    if len(seeds) > MAX_DEALS:
        raise Failure(f"a tournament has {MAX_DEALS:,} seeds at most, and these are {len(seeds):,}")
    written = format_seeds(seeds)
    if len(written) > MAX_LINE:
        fitting = len(parse_seeds(written[: written.rindex(",", 0, MAX_LINE - _OTHER_SETTINGS)]))
        raise Failure(
            f"these {len(seeds):,} seeds take {len(written):,} characters, and must fit in a "
            f"request of {MAX_LINE >> 10} KiB: use the first {fitting:,}, or consecutive numbers, "
            f"which are sent as a range such as 1-{MAX_DEALS}"
        )
    return written


@admin_command
@click.argument("name", type=NAME)
@click.argument("player", type=NAME)
def remove(name: str, player: str, **common: Any) -> None:
    """Take a player out of the standings.

    Their games are kept, and an invitation lets them back in.
    """
    send_as_admin("tournament remove", name, player, **common)


@admin_command
@click.argument("name", type=NAME)
@click.argument("time")
def deadline(name: str, time: str, **common: Any) -> None:
    """Move the deadline to a TIME, or lift it with -."""
    send_as_admin("tournament set", name, closes=time, **common)


@admin_command
@click.argument("name", type=NAME)
def close(name: str, connect: str, admin_token: str | None, as_json: bool) -> None:
    """End all games. Publish the digest that this prints."""
    reply = as_admin(connect, admin_token, lambda client: client.close_tournament(name))
    print_fields(reply.fields, as_json)
