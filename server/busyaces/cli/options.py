"""The error and the options that the server's commands share with one another and the client's."""

import sys

import click

from busyaces.text import printable


class Failure(click.ClickException):
    """Bad usage or unreadable input. It prints one line on stderr, and exits with status 2."""

    exit_code = 2

    def format_message(self) -> str:
        return printable(self.message)


def is_unix() -> bool:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        return False
    return sys.platform != "win32"


admin_token_option = click.option("--admin-token", metavar="TOKEN", help="The organiser's token.")
store_option = click.option(
    "--store",
    default="busyaces.db",
    show_default=True,
    metavar="FILE|URL",
    help="An SQLite file, or postgresql://USER@HOST/DATABASE.",
)
