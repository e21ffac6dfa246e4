"""The `--plain` option, and the check that a terminal can show the full screen."""

import os
import sys

import click

from busyaces.cli.options import is_unix

plain_option = click.option(
    "--plain", is_flag=True, help="Use plain lines, as when there is no terminal."
)


def can_draw() -> bool:
    if not is_unix():
        return False
    streams = (sys.stdin, sys.stdout, sys.stderr)  # Textual draws on stderr.
    return all(stream and stream.isatty() for stream in streams) and os.getenv("TERM") != "dumb"
