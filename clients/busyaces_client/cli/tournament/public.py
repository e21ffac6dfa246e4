"""The `busyaces tournament` commands that anybody may send to a server."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.progress import progress
from busyaces.text import counted
from busyaces.tournament.choices import Kind, TournamentStatus
from busyaces_client.cli.connecting import (
    NAME,
    connect_option,
    credentials,
    name_option,
    on_server,
    token_option,
)
from busyaces_client.cli.options import json_option, not_from_environment
from busyaces_client.cli.output import print_fields, print_note

if TYPE_CHECKING:
    from busyaces_client.sdk.internal import InternalClient

# This lets an organiser pass the same flags to every command. It would show them nothing more.
_ignored_admin_token = click.option("--admin-token", hidden=True, expose_value=False)


def _send(
    connect: str, as_json: bool, command: str, name: str, login: tuple[str, str] | None = None
) -> None:
    from busyaces.protocol.request_lines import request_line

    reply = on_server(
        connect, lambda client: client.request(request_line(command, name)), login=login
    )
    print_fields(reply.fields, as_json)


@click.command()
@click.argument("player", type=NAME)
@connect_option
@json_option
def register(player: str, connect: str, as_json: bool) -> None:
    """Make an account. Keep the token: it is shown once."""
    _send(connect, as_json, "register", player)


@click.command()
@click.argument("name", type=NAME)
@connect_option
@name_option
@token_option
@json_option
def enter(name: str, connect: str, player: str | None, token: str | None, as_json: bool) -> None:
    """Begin a further attempt. Only the latest counts."""
    _send(connect, as_json, "enter", name, credentials(player, token, needed=True))


@click.command()
@click.argument("name", type=NAME)
@connect_option
@_ignored_admin_token
@json_option
def show(name: str, connect: str, as_json: bool) -> None:
    """Print a tournament's settings and commitment."""
    print_fields(on_server(connect, lambda client: client.show_tournament(name)).fields, as_json)


@click.command()
@click.argument("name", type=NAME)
@connect_option
@name_option
@token_option
@click.option(
    "--roster",
    metavar="FILE",
    callback=not_from_environment,
    help="Print a grade sheet as CSV: the people in the file that invite wrote, with results.",
)
@_ignored_admin_token
@json_option
def standings(
    name: str,
    connect: str,
    player: str | None,
    token: str | None,
    roster: str | None,
    as_json: bool,
) -> None:
    """Print the ranking.

    Until a blind tournament closes, it shows only how many deals others have played.
    """
    from busyaces_client.cli.tournament.standings_output import print_standings

    if roster and as_json:
        raise click.UsageError("--roster prints CSV, so leave out --json")

    async def fetch(client: "InternalClient") -> None:
        if roster:
            from busyaces_client.cli.tournament.grade_sheet import print_grade_sheet

            await print_grade_sheet(client, name, roster, await client.standings(name))
            return
        settings = await client.tournament(name)
        is_dealing = settings.kind == Kind.BLIND and settings.status != TournamentStatus.CLOSED
        deals = None if is_dealing else settings.deals
        print_standings(await client.standings(name), deals, as_json)

    on_server(connect, fetch, login=credentials(player, token, needed=False))


@click.command()
@click.argument("name", type=NAME)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder to fill.",
)
@connect_option
@_ignored_admin_token
@json_option
def export(name: str, out: Path, connect: str, as_json: bool) -> None:
    """Save a closed tournament for audit. It needs no login."""
    from busyaces_client.results.export import export, fetch_manifest

    async def fetch(client: "InternalClient") -> None:
        manifest = await fetch_manifest(client, name)
        ranking = await client.standings(name)
        with progress("Exporting", sum(standing.played for standing in ranking)) as advance:
            count = await export(client, manifest, ranking, out, advance)
        if as_json:
            print(json.dumps({"name": name, "journals": count, "digest": manifest.digest}))
        print_note(
            f"Saved {counted(count, 'journal')} in {out}. `busyaces tournament audit` checks them."
        )

    on_server(connect, fetch)
