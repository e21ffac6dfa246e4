"""The flags and the reading that the commands which take a roster share."""

from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces_client.cli.options import given_encoding
from busyaces_client.cli.output import print_note
from busyaces_client.files.reading import read_file

if TYPE_CHECKING:
    from busyaces_client.people.roster import Roster

roster_option = click.option(
    "--roster", metavar="FILE", help="A class list, a token file or an earlier entrants.csv."
)
column_option = click.option(
    "--column", metavar="HEADING", help="The roster's column of account names, which are public."
)
team_option = click.option(
    "--team", metavar="COLUMN", help="The roster's column of teams. Each team is one entrant."
)


def load_roster(
    path: str, column: str | None = None, team: str | None = None, *, pseudonyms: bool = False
) -> "Roster":
    """Says which rows were skipped, and exits with any question."""
    from busyaces_client.people.roster import read_roster
    from busyaces_client.people.token_file import MAX_TOKEN_FILE_BYTES

    try:
        data = read_file(path, MAX_TOKEN_FILE_BYTES)
        roster = read_roster(
            data, column, team=team, pseudonyms=pseudonyms, encoding=given_encoding()
        )
    except ValueError as error:
        raise Failure(f"{path}: {error}") from None
    for note in roster.notes:
        print_note(note)
    for line, why in roster.skipped:
        print_note(f"Skipped line {line}, {why}.")
    return roster
