"""Option types and errors that several commands share."""

import os
import sys
from collections.abc import Callable
from typing import Any

import click

from busyaces.game.journal import MAX_FILE_BYTES
from busyaces.game.seeds import VARIANTS, parse_seed, parse_seeds
from busyaces.game.text import decode, printable
from busyaces_client.address import parse_address
from busyaces_client.seed_files import read_seeds


class Failure(click.ClickException):
    """Bad usage or unreadable input: one line on stderr, and exit 2."""

    exit_code = 2

    def format_message(self) -> str:
        return printable(self.message)


def describe(error: OSError) -> str:
    cause = error.strerror or str(error) or type(error).__name__
    return f"{error.filename}: {cause}" if error.filename else cause


def missing_extra(what: str, extra: str) -> Failure:
    return Failure(f'{what} needs an extra: in the busyaces checkout, run pip install ".[{extra}]"')


def read_file(path: str | os.PathLike[str]) -> bytes:
    """A file that a user named, or stdin for `-`. A file past the limit is cut just beyond it."""
    if path == "-":
        return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    with open(path, "rb") as file:
        start = file.read(1 << 16)  # Asking for the limit at once would allocate it.
        return start if len(start) < 1 << 16 else start + file.read(MAX_FILE_BYTES)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Parsed(click.ParamType[Any]):
    """A value read by a function that raises ValueError with the cause."""

    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not isinstance(value, str):
            return value
        try:
            return self._parse(value)
        except ValueError as error:
            self.fail(printable(str(error)), param, ctx)
        except OSError as error:
            self.fail(printable(describe(error)), param, ctx)


def _seed_list(text: str) -> list[str]:
    if not text.startswith("@"):
        return parse_seeds(text)
    data = read_file(text[1:])
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"{text[1:]} is larger than {MAX_FILE_BYTES >> 20} MiB")
    return read_seeds(decode(data))


ADDRESS = Parsed("host:port", lambda text: str(parse_address(text)))
SEED = Parsed("seed", parse_seed)
SEEDS = Parsed("seeds", _seed_list)
VARIANT = click.Choice(VARIANTS, case_sensitive=False)

variant_option = click.option(
    "--variant",
    type=VARIANT,
    default="classic",
    show_default=True,
    help="In soft, a run moves as one.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    default=cores,
    metavar="N",
    help="Processes to use.  [default: one for each core]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
admin_token_option = click.option("--admin-token", metavar="TOKEN", help="The organiser's token.")
