"""`busyaces watch`."""

import click

from busyaces_client.cli.connecting import connect_option
from busyaces_client.cli.plain_mode import can_draw, plain_option


@click.command()
@click.argument("game", required=False)
@connect_option
@plain_option
def watch(game: str | None, connect: str, plain: bool) -> None:
    """Follow a game as it is played.

    Without GAME, it lists the live games.
    """
    import asyncio

    if can_draw() and not plain:
        asyncio.run(_watch_full_screen(connect, game))
    else:
        from busyaces_client.terminal.line_viewer import print_live

        asyncio.run(print_live(connect, game))


async def _watch_full_screen(address: str, game: str | None) -> None:
    from functools import partial

    from busyaces_client.terminal.screens.game_lists import LiveGameBrowser
    from busyaces_client.terminal.screens.window import Window

    browser = LiveGameBrowser(address)
    async with browser.client:
        await Window(partial(browser.run, game)).open()
