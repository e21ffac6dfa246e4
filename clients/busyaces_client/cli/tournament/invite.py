"""`busyaces tournament invite` and `reset`, which hand out tokens."""

import csv
import json
import sys
from typing import TYPE_CHECKING, Any

import click

from busyaces.cli.options import Failure
from busyaces.game.errors import Refusal
from busyaces.text import cell, counted
from busyaces.tournament.settings import MAX_ENTRANTS
from busyaces_client.cli.connecting import NAME
from busyaces_client.cli.output import print_note
from busyaces_client.cli.tournament.admin import admin_command, as_admin, send_as_admin
from busyaces_client.files.reading import read_file

if TYPE_CHECKING:
    from busyaces_client.sdk.internal import InternalClient


@admin_command
@click.argument("name", type=NAME)
@click.argument("players", metavar="[PLAYER]...", type=NAME, nargs=-1)
@click.option("--roster", metavar="FILE", help="A CSV file with a column headed player or name.")
@click.option("--column", metavar="HEADING", help="The roster's column, if it has another heading.")
def invite(
    name: str,
    players: tuple[str, ...],
    roster: str | None,
    column: str | None,
    connect: str,
    admin_token: str | None,
    as_json: bool,
) -> None:
    """Let players in, and print their tokens as CSV.

    A token is shown only once, so keep the output.
    """
    from busyaces_client.files.rosters import MAX_ROSTER_BYTES, read_roster
    from busyaces_client.sdk.connection import ConnectionLost

    try:
        names = [
            *players,
            *(read_roster(read_file(roster, MAX_ROSTER_BYTES), column) if roster else ()),
        ]
    except ValueError as error:
        raise Failure(f"{roster}: {error}") from None
    if not names:
        raise Failure("name some players, or give --roster FILE")
    writer = csv.writer(sys.stdout, lineterminator="\n")

    async def invite_all(client: "InternalClient") -> None:
        entrants = {standing.player for standing in await client.standings(name)}
        if len(entrants) + len(new := set(names) - entrants) > MAX_ENTRANTS:
            raise Failure(
                f"nobody was invited: {name} has {counted(len(entrants), 'entrant')}, "
                f"{len(new):,} more were named, and a tournament takes {MAX_ENTRANTS:,} at most"
            )
        if not as_json:
            writer.writerow(["player", "token", "existing"])
            sys.stdout.flush()  # If the disk is full, fail before any token is made.
        for player in dict.fromkeys(names):
            try:
                account = await client.invite(name, player)
            except Refusal as refusal:
                raise Failure(f"stopped at {player}, who is not invited: {refusal}") from None
            except ConnectionLost as lost:
                raise Failure(
                    f"stopped at {player}: {lost}. Keep the tokens so far and invite again; "
                    f"if {player} then exists, `busyaces tournament reset` gives a new token"
                ) from None
            token = account.token or None
            row = {"player": player, "token": token, "existing": "no" if token else "yes"}
            if as_json:
                print(json.dumps(row))
            else:
                writer.writerow(map(cell, row.values()))
            sys.stdout.flush()  # Write each token before asking for the next one.
            if not token:
                print_note(
                    f"Warning: {player} is an existing account, and keeps its token. If somebody "
                    f"else may have taken the name, run: busyaces tournament reset {player}"
                )

    as_admin(connect, admin_token, invite_all)


@admin_command
@click.argument("player", type=NAME)
def reset(player: str, **common: Any) -> None:
    """Give a player a new token. The old one stops working."""
    send_as_admin("player reset", player, **common)
