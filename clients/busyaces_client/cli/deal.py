"""`busyaces deal`."""

import click

from busyaces.game import deals
from busyaces.game.cards import NAMES
from busyaces_client.cli.options import SEEDS, encoding_option


@click.command()
@click.argument("lists", metavar="SEED...", type=SEEDS, nargs=-1, required=True)
@encoding_option
def deal(lists: tuple[list[str], ...]) -> None:
    """Print each seed's 104 cards.

    The first 12 go on the columns, and the rest are the stock in draw order.
    A list such as 1-10,xmas works too.
    """
    for seeds in lists:
        for seed in seeds:
            print(" ".join([NAMES[card] for card in deals.deal(seed)]))
