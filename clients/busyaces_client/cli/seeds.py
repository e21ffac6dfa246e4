"""`busyaces seeds`."""

from functools import partial
from itertools import chain, count, islice

import click

from busyaces.cli.progress import progress
from busyaces.game.errors import Refusal
from busyaces.game.seeds import parse_seed, random_seed
from busyaces.text import quoted
from busyaces_client.cli.options import Parsed, cluster_option, jobs_option, variant_option
from busyaces_client.cli.output import make_stdout_private, print_note

MAX_COUNT = 100_000
MAX_PREFIX = 50  # This leaves room in a seed for the candidate's number.
_CANDIDATES_PER_TASK = 16  # Most take under a millisecond, which is too little to send to a worker.


def _parse_prefix(text: str) -> str:
    try:
        if len(text) <= MAX_PREFIX:
            parse_seed(f"{text}-1")
            return text
    except Refusal:
        pass
    raise ValueError(
        f"{quoted(text)} is not a prefix: use a word that starts with a letter and has up to "
        f"{MAX_PREFIX} of A-Z a-z 0-9 . _ -"
    )


@click.command()
@click.argument("wanted", metavar="N", type=click.IntRange(1, MAX_COUNT))
@click.option("--tight", is_flag=True, help="Only deals that can be won, but with little to spare.")
@click.option(
    "--prefix",
    type=Parsed("word", _parse_prefix),
    default=random_seed,
    help="Try WORD-1, WORD-2 and so on.  [default: a random word that nobody can guess]",
)
@variant_option
@jobs_option
@cluster_option
def seeds(
    wanted: int, tight: bool, prefix: str, variant: str, jobs: int, cluster: str | None
) -> None:
    """Print N seeds, one a line, to use as @FILE.

    N is 100,000 at most. Strong bots win nearly all ordinary deals, so use --tight to tell them
    apart. The same prefix and variant give the same list on every machine, for any --jobs.
    """
    make_stdout_private()  # Whoever reads the seeds before a run can solve the deals.
    if not tight:
        click.echo("\n".join(f"{prefix}-{number}" for number in range(1, wanted + 1)))
        return
    from busyaces_client.workers import open_workers

    firsts = count(1, _CANDIDATES_PER_TASK)
    with (
        open_workers(jobs, cluster=cluster, tell=print_note) as workers,
        progress("Finding tight deals", wanted) as advance,
    ):
        batches = workers.map(partial(_tight_seeds_from, prefix, variant), firsts)
        for seed in islice(chain.from_iterable(batches), wanted):
            print(seed, flush=True)
            advance(1)


def _tight_seeds_from(prefix: str, variant: str, first: int) -> list[str]:
    from busyaces.solver.tight import is_tight

    candidates = (f"{prefix}-{number}" for number in range(first, first + _CANDIDATES_PER_TASK))
    return [seed for seed in candidates if is_tight(seed, variant)]
