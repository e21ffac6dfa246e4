"""`busyaces tournament invite` and `reset`, which hand out tokens."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure, is_unix
from busyaces.text import quoted
from busyaces_client.cli.as_admin import admin_command, as_admin
from busyaces_client.cli.connecting import ENTRANT, NAME
from busyaces_client.cli.options import encoding_option, given_encoding
from busyaces_client.cli.output import print_fields, print_note
from busyaces_client.cli.tournament.admin import reason_option
from busyaces_client.files.reading import read_file

if TYPE_CHECKING:
    from busyaces_client.files.rosters import Roster
    from busyaces_client.files.token_file import TokenFile
    from busyaces_client.sdk.internal import InternalClient

_out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A CSV file of tokens to update. The other tokens in it are kept.",
)


@admin_command
@click.argument("name", type=NAME)
@click.argument("players", metavar="[PLAYER]...", type=NAME, nargs=-1)
@click.option("--roster", metavar="FILE", help="A list of people, as CSV or a workbook.")
@click.option("--column", metavar="HEADING", help="The roster's column of names, if it is missed.")
@click.option("--pseudonyms", is_flag=True, help="Invent account names that give nothing away.")
@_out_option
@reason_option
@encoding_option
def invite(
    name: str,
    players: tuple[str, ...],
    roster: str | None,
    column: str | None,
    pseudonyms: bool,
    out: Path | None,
    reason: str | None,
    connect: str,
    admin_token: str | None,
    as_json: bool,
) -> None:
    """Let players in, and give their tokens as CSV.

    A token is shown only once, so keep the output or use --out. Letting a removed player back in
    is a ruling, and --reason is for that.
    """
    from busyaces_client.cli.tournament.invitations import Invitations

    if not (players or roster):
        raise Failure("name some players, or give --roster FILE")
    if pseudonyms and not roster:
        raise Failure("--pseudonyms is for the people in a --roster FILE")
    people = _read_roster(roster, column, pseudonyms) if roster else None
    with _token_file(out) as file:
        if as_json or not file:
            _make_stdout_private()

        async def invite_all(client: "InternalClient") -> None:
            invitations = Invitations(client, name, file, as_json)
            entries = await invitations.plan(players, people, admin_token or "", pseudonyms)
            await invitations.send(entries, reason)
            if people:
                print_note(_source_of_names(people, pseudonyms))

        as_admin(connect, admin_token, invite_all)


@admin_command
@click.argument("player", type=ENTRANT)
@_out_option
@encoding_option
def reset(
    player: str, out: Path | None, connect: str, admin_token: str | None, as_json: bool
) -> None:
    """Give a player a new token. The old one stops working."""
    line = f"player reset {player}"
    with _token_file(out) as file:
        if file:
            file.save()  # If it cannot be written, fail while the old token still works.
        _make_stdout_private()
        reply = as_admin(connect, admin_token, lambda c: c.request(line, repeatable=True))
        try:
            if file:
                file.tokens.set_token(player, str(reply["token"]))
                file.save()
        finally:
            print_fields(reply.fields, as_json)


def _read_roster(path: str, column: str | None, pseudonyms: bool) -> "Roster":
    from busyaces_client.files.rosters import read_roster
    from busyaces_client.files.tables import MAX_TABLE_BYTES

    try:
        data = read_file(path, MAX_TABLE_BYTES)
        roster = read_roster(data, column, pseudonyms=pseudonyms, encoding=given_encoding())
    except ValueError as error:
        raise Failure(f"{path}: {error}") from None
    for note in roster.notes:
        print_note(note)
    for line, why in roster.skipped:
        print_note(f"Skipped line {line}, {why}.")
    return roster


def _source_of_names(roster: "Roster", pseudonyms: bool) -> str:
    columns = f"People are told apart by {', '.join(map(quoted, roster.person_columns))}."
    if pseudonyms:
        return f"New account names are invented. {columns}"
    if not roster.account_column:
        return f"New account names show people's initials, unless you give --pseudonyms. {columns}"
    blank = sum(not person.account for person in roster.people)
    others = f" Where it is blank ({blank:,} of {len(roster.people):,}), a name is derived."
    taken = f"Took the account names, which are public, from {quoted(roster.account_column)}."
    return taken + others * bool(blank)


@contextmanager
def _token_file(path: Path | None) -> Iterator["TokenFile | None"]:
    if not path:
        yield None
        return
    from busyaces_client.files.token_file import TokenFile, locked_folder

    with locked_folder(path):
        try:
            file = TokenFile(path, given_encoding())
        except ValueError as error:
            raise Failure(f"{path}: {error}") from None
        for note in file.tokens.notes:
            print_note(f"{path}: {note}")
        yield file


def _make_stdout_private() -> None:
    """A shell's `>` makes a file that everybody can read."""
    if not is_unix():
        return
    mode = os.fstat(sys.stdout.fileno()).st_mode
    if stat.S_ISREG(mode) and mode & 0o077:
        try:
            os.fchmod(sys.stdout.fileno(), mode & 0o700)
        except OSError as error:
            print_note(f"Warning: others may read the file of tokens: {error.strerror}")
