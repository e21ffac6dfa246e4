"""The `--index` option, which picks one journal from a file that holds several."""

from itertools import islice

import click

from busyaces.cli.options import Failure
from busyaces.game.errors import JournalError
from busyaces.game.journal import Journal
from busyaces_client.cli.options import given_encoding
from busyaces_client.files.containers import JournalOrError
from busyaces_client.files.journals import journals_in

index_option = click.option(
    "--index", type=click.IntRange(1, 10**9), metavar="N", help="The file's Nth journal."
)


def pick_journals(file: str, index: int | None, limit: int = 2) -> list[JournalOrError]:
    """The journal that `--index` names or, without that option, the file's first `limit`."""
    start, stop = (index - 1, index) if index else (0, limit)
    found = list(islice(journals_in(file, given_encoding()), start, stop))
    if not found:
        raise Failure(f"{file} has no journal {index}")
    return found


def only_journal(file: str, picked: list[JournalOrError]) -> Journal:
    """The one journal that was picked. It is an error if there are more, or it is unreadable."""
    if len(picked) > 1:
        raise Failure(f"{file} has several journals: choose one with --index")
    if isinstance(picked[0], JournalError):
        raise Failure(f"{file}: {picked[0]}")
    return picked[0]
