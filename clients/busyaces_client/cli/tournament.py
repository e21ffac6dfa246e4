"""`busyaces tournament`."""

import click

from busyaces_client.cli import LazyGroup


@click.group(
    cls=LazyGroup,
    homes={
        "run": "tournament_run",
        **dict.fromkeys(
            ("create", "invite", "remove", "reset", "deadline", "close"), "tournament_admin"
        ),
        **dict.fromkeys(("register", "enter", "show", "standings", "export"), "tournament_public"),
        **dict.fromkeys(("audit", "report"), "tournament_offline"),
    },
)
def tournament() -> None:
    """Compare bots, or hold a contest on a server."""
