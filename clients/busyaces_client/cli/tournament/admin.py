"""Creating, closing and deleting a tournament, and the options for its settings."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click
from msgspec import structs

from busyaces.cli.consent import confirm, with_consent, yes_option
from busyaces.cli.options import Failure
from busyaces.game.seeds import format_seeds, parse_seeds
from busyaces.protocol.lines import MAX_LINE
from busyaces.text import counted
from busyaces.tournament.choices import DealPool, Kind
from busyaces.tournament.settings import MAX_DEALS, SETTINGS, TournamentSettings
from busyaces.values import MAX_REASON
from busyaces_client.cli.as_admin import admin_command, as_admin, send_as_admin
from busyaces_client.cli.connecting import NAME
from busyaces_client.cli.options import (
    SEEDS,
    encoding_option,
    round_option,
)
from busyaces_client.cli.output import print_fields, print_note

if TYPE_CHECKING:
    from busyaces.protocol.replies import TournamentLine
    from busyaces_client.sdk.internal import InternalClient

_OTHER_SETTINGS = 300  # The characters to leave for the rest of a request that lists seeds.

reason_option = click.option(
    "--reason",
    metavar="TEXT",
    help=f"Why, in up to {MAX_REASON} characters. Everybody can read it, for good.",
)


def setting_options(*, to_change: bool) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """A flag for each setting. The server checks the values."""
    defaults = {f.name: not f.required and f.default for f in structs.fields(TournamentSettings)}

    def add_options(function: Callable[..., None]) -> Callable[..., None]:
        function = encoding_option(function)
        function = click.option("--tight", is_flag=True, help="Short for --pool tight.")(function)
        for name, setting in reversed(SETTINGS.items()):
            placeholder, _, choices = setting.type
            how: dict[str, Any] = {"metavar": placeholder}
            if choices:
                how = {"type": click.Choice(choices, case_sensitive=False)}
            elif name == "seeds":
                how = {"type": SEEDS}  # It also takes @FILE.
            kind = f" Only for {setting.only_for} tournaments." if setting.only_for else ""
            default = f"  [default: {defaults[name]}]" if defaults[name] and not to_change else ""
            flag = "--" + name.replace("_", "-")
            function = click.option(flag, help=setting.help + kind + default, **how)(function)
        return function

    return add_options


def given_settings(pairs: tuple[str, ...], options: dict[str, Any]) -> dict[str, Any]:
    """Those given as flags or as SETTING=VALUE, ready for a request."""
    settings = {name: options[name] for name in SETTINGS}
    if options.pop("tight"):
        settings["pool"] = DealPool.TIGHT
    for pair in pairs:
        key, _, value = pair.partition("=")
        if key not in settings or not value:
            raise Failure(f"{pair} is not one of the settings {'=, '.join(settings)}=")
        try:
            settings[key] = SEEDS(value) if key == "seeds" else value
        except click.BadParameter as error:  # No flag is at fault, so the usage would not help.
            raise Failure(error.message) from None
    if not settings["kind"] and (settings["deals"] or settings["seeds"]):
        settings["kind"] = Kind.BLIND if settings["deals"] else Kind.OPEN
    settings["seeds"] = settings["seeds"] and _written_seeds(settings["seeds"])
    return {name: value for name, value in settings.items() if value is not None}


@admin_command
@click.argument("name", type=NAME)
@click.argument("pairs", metavar="[SETTING=VALUE]...", nargs=-1)
@setting_options(to_change=False)
def create(name: str, pairs: tuple[str, ...], **options: Any) -> None:
    """Start a tournament. Publish the commitment that this prints.

    Settings may also be written as on the wire: kind=blind deals=100.
    """
    settings = given_settings(pairs, options)
    if not (settings.get("deals") or settings.get("seeds")):
        raise Failure("give --deals N for a blind tournament, or --seeds SEEDS for an open one")
    send_as_admin("tournament create", name, repeatable=False, **options | settings)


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
@round_option("End only this round, and open the next at once.")
@yes_option
def close(
    name: str, round: int | None, yes: bool, connect: str, admin_token: str | None, as_json: bool
) -> None:
    """End all games now. Publish the digest and the record that it prints.

    It asks before it cancels later rounds or ends an extension.

    After --round, publish the record that `show NAME` prints, which covers the whole tournament.
    The hashes that --json prints then are the round's own.
    """

    async def close_and_tell(client: "InternalClient", force: bool) -> None:
        reply = await client.close_tournament(name, round, force=force)
        if as_json or not round:
            print_fields(reply.fields, as_json)
        else:
            print(_round_summary(await client.tournament(name), round))

    with_consent(
        lambda force: as_admin(connect, admin_token, lambda c: close_and_tell(c, force)), yes
    )


def _round_summary(whole: "TournamentLine", round: int) -> str:
    if whole.closed:
        state = "The whole tournament has closed too."
    elif whole.round:
        state = f"The tournament goes on, with round {whole.round} of {whole.rounds}."
    else:
        state = "No round is left, so the tournament closes with the last of the earlier ones."
    if round not in (whole.ended or ()):
        return f"Round {round} of {whole.name} is not held, as nobody was dealt a game. {state}"
    hashes = "digest and the record" if whole.closed else "record"
    return (
        f"Round {round} of {whole.name} has closed. {state}\n"
        f"Publish the {hashes} that `busyaces tournament show {whole.name}` prints."
    )


@admin_command
@click.argument("name", type=NAME)
@yes_option
def delete(name: str, yes: bool, connect: str, admin_token: str | None, as_json: bool) -> None:
    """Erase a tournament for good, and free its name.

    It shows what will go, and asks first. Accounts and exports stay.
    """
    risk = as_admin(connect, admin_token, lambda client: _what_would_go(client, name))
    confirm(risk, yes)

    async def delete_as_agreed(client: "InternalClient") -> bool:
        if not yes and await _what_would_go(client, name) != risk:
            raise Failure(f"{name} changed while you were asked, so it is kept: run this again")
        return await client.delete_tournament(name)

    is_erased = as_admin(connect, admin_token, delete_as_agreed)
    if as_json:
        print_fields({"name": name}, as_json)
    when = "" if is_erased else " once the server has erased its games"
    print_note(f"Deleted {name}. Its name is free{when}.")


async def _what_would_go(client: "InternalClient", name: str) -> str:
    shown = await client.tournament(name)
    standings = await client.standings(name)
    parts = [await client.standings(name, k + 1) for k in range(shown.rounds or 0)] or [standings]
    contents = (
        counted(len(standings), "entrant"),
        counted(sum(standing.played for part in parts for standing in part), "game"),
        counted(len(await client.rulings(name)), "ruling"),
    )
    rounds = f" of {counted(shown.rounds, 'round')}" if shown.rounds else ""
    return (
        f"{name} is a {shown.status} {shown.kind} tournament{rounds}, with {contents[0]}, "
        f"{contents[1]} in the standings and {contents[2]}. All its games and results will go, "
        "and this cannot be undone."
    )
