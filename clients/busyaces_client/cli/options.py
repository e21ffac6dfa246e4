"""Options and their types that several commands share."""

import io
import os
import re
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from busyaces.cli.options import Failure
from busyaces.game.seeds import VARIANTS, parse_seed, parse_seeds
from busyaces.text import describe_os_error, printable
from busyaces_client.cli.output import print_note
from busyaces_client.sdk.address import parse_address


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


SEEDS_FILE = "seeds file"  # The key of its path in the context's `meta`.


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


def _parse_encoding(name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), name).encoding
    except LookupError:
        raise ValueError(f"{name} is not an encoding: name one such as windows-1250") from None


def _keep_encoding(ctx: click.Context, option: click.Parameter, name: str | None) -> None:
    ctx.meta["encoding"] = name


def given_encoding() -> str | None:
    """That of `encoding_option`. Other options read tables while they are parsed, and need it."""
    name: str | None = click.get_current_context().meta.get("encoding")
    return name


def _seed_list(text: str) -> list[str]:
    if text.startswith("@"):
        from busyaces_client.files.seed_lists import read_seed_table, seeds_in
        from busyaces_client.files.tables import notes_on

        table = read_seed_table(text[1:], given_encoding())
        click.get_current_context().meta[SEEDS_FILE] = text[1:]
        for note in notes_on(table):
            print_note(note)
        return seeds_in(table)
    if os.path.isfile(text):  # A file's name may also be a word seed, which deals other cards.
        raise ValueError(f"{text} is a file: write @{text} to read it, or '{text},' for that seed")
    return parse_seeds(text)


def _parse_scheduler(text: str) -> str:
    if not re.fullmatch(r"(\w+://)?[^/\s]+:\d{1,5}", text):
        raise ValueError("give the scheduler's host and port, such as tcp://10.0.0.1:8786")
    return text


def _unless_cluster(ctx: click.Context, option: click.Parameter, jobs: int) -> int:
    is_given = ctx.get_parameter_source("jobs") is ParameterSource.COMMANDLINE
    if is_given and isinstance(ctx.params.get("cluster"), str):
        raise Failure("--cluster uses every thread of its workers: leave out --jobs")
    return jobs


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
    callback=_unless_cluster,
    help="Processes to use.  [default: one for each core]",
)
cluster_option = click.option(
    "--cluster",
    type=Parsed("address", _parse_scheduler),
    is_eager=True,  # It is known by the time that --jobs is read.
    help="Use the workers of this Dask scheduler, in place of --jobs.",
)
encoding_option = click.option(
    "--encoding",
    type=Parsed("name", _parse_encoding),
    is_eager=True,
    expose_value=False,
    callback=_keep_encoding,
    help="That of a table or journal which is not in Unicode, if the guess is wrong.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def round_option(help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("--round", type=click.IntRange(min=1), metavar="K", help=help)
