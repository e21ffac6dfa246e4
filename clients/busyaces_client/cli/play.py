"""`busyaces play`."""

import sys
from typing import TYPE_CHECKING, Any

import click

from busyaces.cli.options import Failure
from busyaces_client.cli.options import ADDRESS, SEED, VARIANT
from busyaces_client.cli.plain_mode import can_draw, plain_option

if TYPE_CHECKING:
    from busyaces_client.terminal.play_session import Wish

_PATIENCE = 60.0  # A script must end some time. The full screen tries until it is closed.


@click.command()
@click.option("--connect", type=ADDRESS, help="The server.  [default: one of your own]")
@click.option("--seed", type=SEED, help="Play this deal: a number or a word.")
@click.option("--daily", is_flag=True, help="Play the deal of the day.")
@click.option("--variant", type=VARIANT, help="In soft, a run moves as one.  [default: classic]")
@click.option("--tournament", metavar="NAME", help="Play your next deal of a blind tournament.")
@click.option("--name", metavar="NAME", help="Who you are. Without a token, this registers you.")
@click.option("--token", metavar="TOKEN", help="Your token. It is remembered, with the name.")
@plain_option
def play(seed: str | None, daily: bool, plain: bool, **wishes: Any) -> None:
    """Play Busy Aces.

    It takes up the game that you left. If you ask for another, that one is set aside, not lost.
    """
    import asyncio

    from busyaces_client.terminal.play_session import Wish, daily_seed

    if daily and seed:
        raise Failure("choose one of --seed and --daily")
    if wishes["tournament"] and (daily or seed or wishes["variant"]):
        raise Failure("a tournament chooses the deal: leave out --seed, --daily and --variant")
    if wishes["tournament"] and not wishes["connect"]:
        raise Failure("--tournament needs its server: add --connect HOST:PORT")
    seed = daily_seed() if daily else seed
    # A script that names a deal means it from the first move.
    scripted = not (sys.stdin and sys.stdin.isatty())
    wish = Wish(seed=seed, afresh=scripted and seed is not None, **wishes)
    asyncio.run(_on_screen(wish) if can_draw() and not plain else _by_lines(wish))


async def _by_lines(wish: "Wish") -> None:
    from busyaces_client.terminal.line_client import LineClient
    from busyaces_client.terminal.play_session import sit_down

    async with sit_down(wish, _PATIENCE) as sitting:
        await LineClient(sitting).run()


async def _on_screen(wish: "Wish") -> None:
    from functools import partial

    from busyaces_client.terminal.play_session import sit_down
    from busyaces_client.terminal.screens.play_screen import Playing
    from busyaces_client.terminal.screens.window import Window

    async with sit_down(wish, float("inf")) as sitting:
        await Window(partial(Playing.run, sitting), sitting.memory).open()
