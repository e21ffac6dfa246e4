"""`busyaces tournament invite` and `reset`, which hand out tokens."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.game.errors import Refusal
from busyaces.text import quoted
from busyaces_client.cli.as_admin import admin_command, as_admin
from busyaces_client.cli.connecting import ENTRANT, NAME
from busyaces_client.cli.options import encoding_option, given_encoding
from busyaces_client.cli.output import make_stdout_private, print_fields, print_note
from busyaces_client.cli.roster_options import (
    column_option,
    load_roster,
    roster_option,
    team_option,
)
from busyaces_client.cli.tournament.admin import reason_option

if TYPE_CHECKING:
    from busyaces_client.people.roster import Roster
    from busyaces_client.people.token_file import Tokens
    from busyaces_client.sdk.internal import InternalClient

_out_option = click.option(
    "--out",
    # Replacing a link would leave the real file out of date.
    type=click.Path(path_type=Path, resolve_path=True),
    metavar="FILE",
    help="A CSV file of tokens to update. The other tokens in it are kept.",
)


@admin_command
@click.argument("name", type=NAME)
@click.argument("players", metavar="[PLAYER]...", type=NAME, nargs=-1)
@roster_option
@column_option
@team_option
@click.option("--pseudonyms", is_flag=True, help="Invent names even if the roster has some.")
@click.option("--existing", is_flag=True, help="Also seat accounts that others registered.")
@_out_option
@reason_option
@encoding_option
def invite(
    name: str,
    players: tuple[str, ...],
    roster: str | None,
    column: str | None,
    team: str | None,
    pseudonyms: bool,
    existing: bool,
    out: Path | None,
    reason: str | None,
    connect: str,
    admin_token: str | None,
    as_json: bool,
) -> None:
    """Let players in, and give their tokens as CSV.

    A private copy is kept, so the same command gives the same tokens again. A removed player
    comes back only if you name no others. That is a ruling, and --reason is for it.
    """
    from busyaces_client.cli.tournament.invitations import Invitations, InviteFlags
    from busyaces_client.people.token_copies import TokenCopies

    if not (players or roster):
        raise Failure("name some players, or give --roster FILE")
    if (pseudonyms or column or team) and not roster:
        raise Failure("--pseudonyms, --column and --team are for the people in a --roster FILE")
    if roster or as_json or not out:
        make_stdout_private()
    people = load_roster(roster, column, team, pseudonyms=pseudonyms) if roster else None
    flags = InviteFlags(name, out, reason, existing, pseudonyms, as_json)
    copies = TokenCopies(connect)
    with copies.lock:
        tokens = _open_tokens(out or copies.sheet_of(name))

        async def invite_all(client: "InternalClient") -> None:
            invitations = Invitations(client, flags, tokens, copies)
            try:
                wanted = await invitations.plan(players, people, admin_token or "")
            except Refusal:
                raise
            except ValueError as error:
                raise Failure(f"nobody was invited: {error}") from None
            if people:
                print_note(_source_of_names(people))
            await invitations.send(wanted)

        as_admin(connect, admin_token, invite_all)


@admin_command
@click.argument("player", type=ENTRANT)
@_out_option
@encoding_option
def reset(
    player: str, out: Path | None, connect: str, admin_token: str | None, as_json: bool
) -> None:
    """Give a player a new token. The old one stops working."""
    from busyaces_client.people.token_copies import TokenCopies

    line = f"player reset {player}"
    copies = TokenCopies(connect)
    make_stdout_private()
    with copies.lock:
        if out:
            tokens = _open_tokens(out)
            tokens.save(out)  # If it cannot be written, fail while the old token still works.
        reply = as_admin(connect, admin_token, lambda c: c.request(line, repeatable=True))
        try:
            copies.add(player, str(reply["token"]))
            if out:
                tokens.set_token(player, str(reply["token"]))
                tokens.save(out)
        finally:
            print_fields(reply.fields, as_json)


def _source_of_names(roster: "Roster") -> str:
    if not roster.account_column:
        columns = ", ".join(map(quoted, roster.person_columns))
        return f"New account names are pseudonyms. People are told apart by {columns}."
    taken = f"Took the account names, which are public, from {quoted(roster.account_column)}."
    if blank := sum(not person.account for person in roster.people):
        taken += f" Where it is blank ({blank:,} of {len(roster.people):,}), they are pseudonyms."
    return taken


def _open_tokens(path: Path) -> "Tokens":
    from busyaces_client.people.token_file import open_tokens
    from busyaces_client.results.folder import FolderError, load_manifest

    with suppress(FolderError):
        load_manifest(path.parent)
        raise Failure(f"{path.parent} holds results, which get published: keep tokens elsewhere")
    try:
        tokens = open_tokens(path, given_encoding())
    except ValueError as error:
        raise Failure(f"{path}: {error}") from None
    for note in tokens.notes:
        print_note(f"{path}: {note}")
    return tokens
