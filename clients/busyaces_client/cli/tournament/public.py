"""The `busyaces tournament` commands that anybody may send to a server."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from busyaces.cli.options import admin_token_option
from busyaces.cli.progress import progress
from busyaces.text import counted
from busyaces.tournament.choices import Kind, TournamentStatus
from busyaces.tournament.rounds import rounds_that_count
from busyaces_client.cli.as_admin import as_admin
from busyaces_client.cli.connecting import (
    NAME,
    connect_option,
    editing_logins,
    find_login,
    name_option,
    on_server,
    token_option,
)
from busyaces_client.cli.options import encoding_option, json_option, round_option
from busyaces_client.cli.output import print_fields, print_note
from busyaces_client.sdk.address import parse_address

if TYPE_CHECKING:
    from busyaces_client.sdk.internal import InternalClient

# This lets an organiser pass the same flags to every command. It would show them nothing more.
ignored_admin_token = click.option("--admin-token", hidden=True, expose_value=False)


@click.command()
@click.argument("player", type=NAME)
@connect_option
@json_option
def register(player: str, connect: str, as_json: bool) -> None:
    """Make an account, and remember it for the other commands.

    The token is shown once. You need it only on another machine.
    """
    parse_address(connect).require_fit_for_tokens()
    reply = on_server(connect, lambda client: client.request(f"register {player}"))
    with editing_logins(connect) as logins:
        logins.log_in(player, reply["token"])
    print_fields(reply.fields, as_json)


@click.command()
@click.argument("name", type=NAME)
@connect_option
@name_option
@token_option
@json_option
def enter(name: str, connect: str, player: str | None, token: str | None, as_json: bool) -> None:
    """Begin a further attempt. Only the latest counts."""
    login = find_login(connect, player, token, needed=True)
    reply = on_server(connect, lambda client: client.request(f"enter {name}"), login=login)
    print_fields(reply.fields, as_json)


@click.command()
@click.argument("name", type=NAME)
@connect_option
@round_option("That round's own times, commitment and, once it has ended, secret.")
@admin_token_option
@json_option
def show(
    name: str, round: int | None, connect: str, admin_token: str | None, as_json: bool
) -> None:
    """Print a tournament's settings and commitment.

    Until an open tournament opens, its seeds need the admin token.
    """
    reply = on_server(connect, lambda client: client.show_tournament(name, round))
    if admin_token and reply.fields["kind"] == Kind.OPEN and "seeds" not in reply.fields:
        if _is_token_meant_for(connect):
            reply = as_admin(connect, admin_token, lambda c: c.show_tournament(name, round))
            print_note("Only the admin sees these seeds until it opens, so do not publish them.")
        else:
            print_note("If this server is yours, name it in BUSYACES_CONNECT to see the seeds.")
    print_fields(reply.fields, as_json)
    if reply.fields.get("waiting"):
        print_note(
            "A deadline passed while the server was down. The results wait for the organiser to "
            "`close`, or to give more time with `set --closes` or `extend`."
            + (" Give `--round K` for each such round." if reply.fields.get("rounds") else "")
        )


def _is_token_meant_for(connect: str) -> bool:
    """Anybody may look at a stranger's server, which must not get the token of their own."""
    address = parse_address(connect)
    with suppress(ValueError):
        if address == parse_address(os.environ.get("BUSYACES_CONNECT", "")):
            return True
    source = click.get_current_context().get_parameter_source("admin_token")
    return source == ParameterSource.COMMANDLINE or address.is_loopback


@click.command()
@click.argument("name", type=NAME)
@connect_option
@name_option
@token_option
@round_option("Only this round.")
@click.option(
    "--roster",
    metavar="FILE",
    help="Print a grade sheet as CSV: the people in the file that invite wrote, with results.",
)
@ignored_admin_token
@json_option
@encoding_option
def standings(
    name: str,
    round: int | None,
    connect: str,
    player: str | None,
    token: str | None,
    roster: str | None,
    as_json: bool,
) -> None:
    """Print the ranking.

    Until a blind tournament closes, it shows only how many deals others have played. With
    rounds, it ranks those that have ended.
    """
    from busyaces_client.cli.tournament.standings_output import print_standings, rounds_note

    if roster and as_json:
        raise click.UsageError("--roster prints CSV, so leave out --json")

    async def fetch(client: "InternalClient") -> None:
        ranking, rounds = await client.standings_and_rounds(name, round)
        settings = await client.tournament(name, round)
        is_dealing = settings.kind == Kind.BLIND and settings.status != TournamentStatus.CLOSED
        is_ranked = any(standing.rank for standing in ranking)
        deals = settings.deals if is_ranked and not is_dealing else None
        if rounds:  # The tournament's own number of deals changes its meaning at the close.
            deals = rounds * (await client.tournament(name, 1)).deals
        if roster:
            from busyaces_client.cli.grades import print_standings_sheet

            part = f"Round {round}" if round else f"The tournament {name}"
            running = None if settings.status == TournamentStatus.CLOSED else part
            await print_standings_sheet(
                client, name, roster, ranking, running=running, has_figures=rounds != 0
            )
        else:
            print_standings(ranking, deals, as_json)
        if rounds is not None and settings.rounds:
            ended = rounds_that_count(settings.count, settings.ended or [])[:rounds]
            print_note(rounds_note(ended, settings.rounds))

    on_server(connect, fetch, login=find_login(connect, player, token, needed=False))


@click.command()
@click.argument("name", type=NAME)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    metavar="DIR",
    help="The folder to fill.",
)
@round_option("Only this round, as a results folder of its own.")
@connect_option
@ignored_admin_token
@json_option
def export(name: str, out: Path, round: int | None, connect: str, as_json: bool) -> None:
    """Save a closed tournament, or its ended rounds, for audit.

    It needs no login. Repeat it into the same folder after another round or a ruling.
    """
    from busyaces_client.results.export import export, fetch_results

    async def fetch(client: "InternalClient") -> None:
        results = await fetch_results(client, name, round)
        with progress("Exporting", results.game_count) as advance:
            count = await export(client, results, out, advance, print_note)
        manifest = results.manifest
        if as_json:
            hashes = {"digest": manifest.digest, "record": manifest.record}
            print(json.dumps({"name": name, "journals": count, **hashes}))
        rounds = f" of {counted(len(results.rounds), 'round')}" if manifest.rounds else ""
        print_note(
            f"Saved {counted(count, 'journal')}{rounds} in {out}. "
            "`busyaces tournament audit` checks them."
        )

    on_server(connect, fetch)
