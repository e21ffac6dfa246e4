"""The `busyaces tournament` commands that list tournaments, rulings or an entrant's activity."""

import click

from busyaces_client.cli.as_admin import admin_command, as_admin
from busyaces_client.cli.connecting import ENTRANT, NAME, connect_option, on_server
from busyaces_client.cli.options import json_option
from busyaces_client.cli.output import print_rows
from busyaces_client.cli.tournament.public import ignored_admin_token

_WHY_ENDED = {
    "clock": "its clock ran out",
    "closed": "at the close or the deadline",
    "removed": "the entrant was removed",
    "new-attempt": "a new attempt began",
}


@click.command()
@connect_option
@ignored_admin_token
@json_option
def list(connect: str, as_json: bool) -> None:
    """List the tournaments on a server."""
    rows = on_server(connect, lambda client: client.all_rows("tournaments"))
    if not as_json:
        for row in rows:
            if row.get("rounds") and isinstance(row.get("deals"), int):
                row["deals"] = f"{row['deals']} a round"
    columns = ("name", "kind", "status", "entry", "deals", "rounds", "opens", "closes", "closed")
    print_rows(rows, columns, as_json, "There is no tournament on this server.")


@click.command()
@click.argument("name", type=NAME)
@connect_option
@ignored_admin_token
@json_option
def rulings(name: str, connect: str, as_json: bool) -> None:
    """List the organiser's decisions, with their reasons."""
    rows = on_server(connect, lambda client: client.all_rows("tournament rulings", name))
    columns = ("number", "time", "action", "player", "round", "change", "reason")
    print_rows(rows, columns, as_json, f"{name} has had no ruling.")


@admin_command
@click.argument("name", type=NAME)
@click.argument("player", type=ENTRANT)
def activity(name: str, player: str, connect: str, admin_token: str | None, as_json: bool) -> None:
    """Show when an entrant played, with no card or result."""
    rows = as_admin(connect, admin_token, lambda c: c.all_rows("tournament activity", name, player))
    if not as_json:
        for row in rows:
            row["last move"] = row.get("moved") or "none"
            row["ended by the server"] = _WHY_ENDED.get(str(row.get("reason")), row.get("reason"))
    columns = ("round", "attempt", "deal", "game", "dealt", "last move", "ended by the server")
    print_rows(rows, columns, as_json, f"{player} has had no game in {name}.")
