"""The `busyaces tournament` commands that make a ruling. Each is public, with its reason."""

from typing import Any

import click

from busyaces.cli.consent import with_consent, yes_option
from busyaces.cli.options import Failure
from busyaces_client.cli.as_admin import admin_command, send_as_admin
from busyaces_client.cli.connecting import ENTRANT, NAME
from busyaces_client.cli.options import round_option
from busyaces_client.cli.output import print_note
from busyaces_client.cli.tournament.admin import given_settings, reason_option, setting_options

_name_argument = click.argument("name", type=NAME)
_player_argument = click.argument("player", type=ENTRANT)
_round_option = round_option("The round that this is for.  [default: the current one]")


@admin_command
@_name_argument
@click.argument("pairs", metavar="[SETTING=VALUE]...", nargs=-1)
@setting_options(to_change=True)
@round_option("With --closes, the round whose end moves.  [default: the current one]")
@reason_option
def set(name: str, pairs: tuple[str, ...], **options: Any) -> None:
    """Change settings.

    Until the first deal or submission, any can change that keeps the commitment and the number of
    rounds. After that, only --closes can, and --clock can grow. A - lifts either.
    """
    if not (settings := given_settings(pairs, options)):
        raise Failure("give a setting to change, such as --closes 2030-01-31T18:00:00Z")
    send_as_admin("tournament set", name, **options | settings)


@admin_command
@_name_argument
@_player_argument
@click.option(
    "--closes", metavar="TIME", required=True, help="Their deadline, such as 2030-01-31T18:00:00Z."
)
@_round_option
@reason_option
def extend(name: str, player: str, **options: Any) -> None:
    """Give one entrant a later deadline.

    Grant it before the deadline passes, since the secret is published then.
    """
    send_as_admin("tournament extend", name, player, **options)
    print_note(f"{player} can play until then, and the results wait for the last deadline.")


@admin_command
@_name_argument
@_player_argument
@_round_option
@reason_option
@yes_option
def retry(name: str, player: str, yes: bool, **options: Any) -> None:
    """Give one entrant a fresh attempt, on private deals.

    It counts in place of what they have played, even if it is worse. It asks before it drops an
    earlier retry.
    """

    def send(force: bool) -> None:
        send_as_admin("tournament retry", name, player, force="yes" if force else None, **options)

    with_consent(send, yes)
    print_note(f"{player} starts again from deal 1, on private deals, with the same token.")


@admin_command
@_name_argument
@_player_argument
@reason_option
def remove(name: str, player: str, **options: Any) -> None:
    """Take a player out of the standings, also after the close.

    Their games are kept, and an invitation lets them back in. If you have published the record,
    publish the new one that `show` prints.
    """
    send_as_admin("tournament remove", name, player, **options)
