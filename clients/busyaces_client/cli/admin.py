"""`busyaces admin`: the operator's commands for a running server."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from busyaces.cli.consent import confirm, yes_option
from busyaces.protocol.addresses import parse_target
from busyaces.text import counted
from busyaces.values import MAX_REASON, format_time, not_a, parse_game_id, parse_time
from busyaces_client.cli.as_admin import admin_command, as_admin, send_as_admin
from busyaces_client.cli.connecting import NAME
from busyaces_client.cli.options import Parsed
from busyaces_client.cli.output import print_fields, print_note, print_rows

_SPAN = re.compile(r"([0-9]{1,5})([mhd])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}
_MAX_DAYS = 20_000


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _parse_end(text: str) -> str | None:
    if span := _SPAN.fullmatch(text.lower()):
        return format_time(_now() + timedelta(**{_UNITS[span[2]]: int(span[1])}))
    try:
        return format_time(parse_time(text))
    except ValueError:
        wanted = "a span such as 30m, 12h or 7d, or a time such as 2030-01-31T18:00:00Z"
        raise not_a(wanted, text) from None


_TARGET = Parsed("target", parse_target)


@admin_command
@click.argument("target", type=_TARGET, required=False)
def who(target: str | None, connect: str, admin_token: str | None, as_json: bool) -> None:
    """List the connections to the node that answers.

    TARGET narrows the list to an account, an address, or a range such as 203.0.113.0/24.
    """
    targets = [target] if target else []
    rows = as_admin(connect, admin_token, lambda client: client.all_rows("who", *targets))
    if not as_json:
        for row in rows:
            row |= {name: timedelta(seconds=row[name]) for name in ("connected", "idle")}
    columns = ("address", "player", "admin", "game", "connected", "idle")
    print_rows(rows, columns, as_json, f"{target} has no connection to this node.")


@admin_command
@click.argument("target", type=_TARGET)
def kick(target: str, **options: Any) -> None:
    """Close the connections of an account, an address or a range.

    They can come back at once, and their games are kept.
    """
    send_as_admin("kick", target, **options)


@admin_command
@click.argument("target", type=_TARGET)
@click.option(
    "--until",
    type=Parsed("time", _parse_end),
    help="When it ends: 30m, 12h, 7d, or a time with a zone.  [default: never]",
)
@click.option(
    "--reason",
    metavar="TEXT",
    help=f"What they are told, in up to {MAX_REASON} characters.",
)
def ban(target: str, **options: Any) -> None:
    """Keep an account, an address or a range out, on every node."""
    send_as_admin("ban", target, **options)


@admin_command
@click.argument("target", type=_TARGET)
def unban(target: str, **options: Any) -> None:
    """Lift a ban."""
    send_as_admin("unban", target, repeatable=False, **options)


@admin_command
def bans(connect: str, admin_token: str | None, as_json: bool) -> None:
    """List the bans in force."""
    rows = as_admin(connect, admin_token, lambda client: client.all_rows("bans"))
    print_rows(rows, ("target", "until", "reason"), as_json, "Nobody is banned.")


@admin_command
@click.argument("name", type=NAME)
@yes_option
def delete_player(name: str, yes: bool, as_json: bool, **server: Any) -> None:
    """Erase an account and its casual games, for good.

    It shows what will go, and asks first. Tournaments keep the name and its games.
    """
    found = _send(server, "player delete", name, preview="yes")
    risk = f"The account {name} will go, with {counted(found['games'], 'casual game')}."
    if entered := found["tournaments"]:
        risk += (
            f" {counted(entered, 'tournament')} will keep the name and its games there, "
            "so the name stays taken."
        )
    confirm(risk, yes)
    done = _send(server, "player delete", name)
    _report(done, as_json, f"Deleted {name} and {counted(done['games'], 'game')}.")


@admin_command
@click.argument("game", type=Parsed("game", parse_game_id))
@yes_option
def delete_game(game: str, yes: bool, as_json: bool, **server: Any) -> None:
    """Erase one casual game, for good. It asks first."""
    _send(server, "game delete", game, preview="yes")
    confirm(f"1 casual game will go: {game}.", yes)
    _report(_send(server, "game delete", game), as_json, f"Deleted {game}.")


@admin_command
@click.option(
    "--days",
    type=click.IntRange(0, _MAX_DAYS),
    metavar="N",
    required=True,
    help="Keep the games that ended in the last N days.",
)
@yes_option
def prune(days: int, yes: bool, as_json: bool, **server: Any) -> None:
    """Erase old casual games that have ended.

    It shows how many, and asks first. The server then works in the background. Unfinished games,
    tournaments and accounts stay.
    """
    before = format_time(_now() - timedelta(days=days))
    found = _send(server, "prune", before=before, preview="yes")
    if not found["games"]:
        _report(found, as_json, f"No casual game ended before {before}.")
        return
    confirm(f"{counted(found['games'], 'casual game')} ended before {before}, and will go.", yes)
    done = _send(server, "prune", before=before)
    _report(
        done, as_json, "The server is at work on it, and its log will say when it has finished."
    )


def _send(server: dict[str, Any], *words: str, **fields: object) -> dict[str, Any]:
    from busyaces.protocol.request_lines import request_line

    line = request_line(*words, **fields)
    return as_admin(server["connect"], server["admin_token"], lambda c: c.request(line)).fields


def _report(fields: dict[str, Any], as_json: bool, note: str) -> None:
    if as_json:
        print_fields(fields, as_json)
    print_note(note)


admin = click.Group(
    "admin",
    [
        *(who, kick, ban, unban, bans, prune),
        click.Group("player", {"delete": delete_player}, help="Delete an account."),
        click.Group("game", {"delete": delete_game}, help="Delete a casual game."),
    ],
    help="Keep order on a running server.",
)
