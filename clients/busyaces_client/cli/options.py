"""Options and their types that several commands share."""

import os
from collections.abc import Callable
from typing import Any

import click

from busyaces.game.seeds import VARIANTS, parse_seed, parse_seeds
from busyaces.text import describe_os_error, printable
from busyaces_client.cli.output import print_note
from busyaces_client.files.seed_lists import read_seed_file
from busyaces_client.sdk.address import parse_address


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
            self.fail(printable(describe_os_error(error)), param, ctx)


def _seed_list(text: str) -> list[str]:
    return read_seed_file(text[1:]) if text.startswith("@") else typed_seeds(text)


def typed_seeds(text: str) -> list[str]:
    """A file's name may also be a word seed, and then it is one, so a missing @ gets a note."""
    seeds = parse_seeds(text)
    if os.path.isfile(text):
        print_note(f"{text} is taken as a seed, not as the file: did you mean @{text}?")
    return seeds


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


def not_from_environment(ctx: click.Context, option: click.Parameter, value: object) -> object:
    """A callback for a flag whose variable may have been set for another command's sake."""
    source = ctx.get_parameter_source(option.name or "")
    return None if source is click.core.ParameterSource.ENVIRONMENT else value


def round_option(help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--round", type=click.IntRange(min=1), metavar="K", help=help, callback=not_from_environment
    )
