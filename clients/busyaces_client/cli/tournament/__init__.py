"""`busyaces tournament`."""

import click

from busyaces_client.cli import LazyGroup


@click.group(
    cls=LazyGroup,
    modules={
        "run": ".tournament.run",
        **dict.fromkeys(("create", "close", "delete"), ".tournament.admin"),
        **dict.fromkeys(("invite", "reset"), ".tournament.invite"),
        **dict.fromkeys(("set", "extend", "retry", "remove"), ".tournament.rulings"),
        **dict.fromkeys(("list", "rulings", "activity"), ".tournament.listings"),
        **dict.fromkeys(("register", "enter", "show", "standings", "export"), ".tournament.public"),
        **dict.fromkeys(("audit", "report"), ".tournament.offline"),
    },
    unix_only=("run",),
)
def tournament() -> None:
    """Compare bots, or hold a tournament on a server."""
