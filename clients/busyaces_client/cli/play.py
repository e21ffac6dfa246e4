"""`busyaces play`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from busyaces.cli.options import Failure
from busyaces.game.seeds import daily_seed
from busyaces_client.cli.connecting import token_option
from busyaces_client.cli.options import ADDRESS, SEED, VARIANT
from busyaces_client.cli.plain_mode import can_draw, plain_option
from busyaces_client.sdk.address import parse_address

if TYPE_CHECKING:
    from busyaces_client.terminal.play_session import PlayOptions

# The line client stops reconnecting after this many seconds, so that a script always ends. The full
# screen keeps trying until the player closes it.
_PATIENCE = 60.0


@click.command()
@click.option("--connect", type=ADDRESS, help="The server.  [default: one of your own]")
@click.option("--seed", type=SEED, help="Play this deal: a number or a word.")
@click.option("--daily", is_flag=True, help="Play the deal of the day.")
@click.option("--variant", type=VARIANT, help="In soft, a run moves as one.  [default: classic]")
@click.option("--tournament", metavar="NAME", help="Play your next deal of a tournament.")
@click.option("--name", metavar="NAME", help="Who you are. A new name is registered.")
@token_option
@plain_option
def play(seed: str | None, daily: bool, plain: bool, **flags: Any) -> None:
    """Play Busy Aces.

    It takes up the game that you left. If you ask for another, that one is set aside, not lost.
    """
    import asyncio

    from busyaces_client.terminal.play_session import PlayOptions

    if daily and seed:
        raise Failure("choose one of --seed and --daily")
    if flags["tournament"] and (daily or flags["variant"]):
        raise Failure("a tournament chooses the deal: leave out --daily and --variant")
    if flags["tournament"] and not flags["connect"]:
        raise Failure("--tournament needs its server: add --connect HOST:PORT")
    if not flags["connect"]:
        flags["token"] = None  # One in the environment is for somebody else's server.
    elif flags["name"] or flags["token"] or flags["tournament"]:
        parse_address(flags["connect"]).require_fit_for_tokens()
    seed = daily_seed() if daily else seed
    # A script that names a deal expects its first position, not a game left half played.
    scripted = not (sys.stdin and sys.stdin.isatty())
    options = PlayOptions(seed=seed, from_start=scripted and seed is not None, **flags)
    asyncio.run(_play_full_screen(options) if can_draw() and not plain else _play_by_lines(options))


async def _play_by_lines(options: "PlayOptions") -> None:
    from busyaces_client.terminal.line_client import LineClient
    from busyaces_client.terminal.play_session import open_session

    async with open_session(options, _PATIENCE) as session:
        await LineClient(session).run()


async def _play_full_screen(options: "PlayOptions") -> None:
    from functools import partial

    from busyaces_client.terminal.play_session import open_session
    from busyaces_client.terminal.screens.play_screen import PlayScreen
    from busyaces_client.terminal.screens.window import Window

    async with open_session(options, float("inf")) as session:
        await Window(partial(PlayScreen.run, session), session.state_file).open()
