"""`busyaces replay`."""

import sys
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from busyaces.cli.options import Failure
from busyaces.game.errors import JournalError
from busyaces.game.verify import UNREADABLE
from busyaces.text import counted
from busyaces_client.cli.journal_picker import index_option, only_journal, pick_journals
from busyaces_client.cli.options import SEED, VARIANT
from busyaces_client.cli.plain_mode import can_draw, plain_option
from busyaces_client.files.containers import JournalOrError
from busyaces_client.files.journals import verdict_on

if TYPE_CHECKING:
    from busyaces_client.terminal.replay import Replay
    from busyaces_client.terminal.screens.window import Window

MAX_LISTED = 1000


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, readable=False))
@index_option
@click.option("--move", type=click.IntRange(0), metavar="N", help="Open after the Nth move.")
@click.option("--seed", type=SEED, help="The seed, for a journal that has none.")
@click.option("--variant", type=VARIANT, help="The variant, for a journal that has none.")
@plain_option
def replay(
    file: str, index: int | None, move: int | None, plain: bool, **requirements: str | None
) -> None:
    """Step through a journal, with the chance to win and the mistakes.

    An invalid one opens at its fault, and exits 1. A file with several gives a list.
    """
    from busyaces_client.terminal.replay import Replay

    def load(journal: JournalOrError) -> Replay:
        if isinstance(journal, JournalError):
            raise journal
        return Replay.of(journal, **requirements)

    found = pick_journals(file, index, MAX_LISTED + 1)
    on_screen = can_draw() and not plain
    if len(found) > 1 and move is None:
        sys.exit(_list(found, load, on_screen, requirements))
    try:
        loaded = load(only_journal(file, found))
    except JournalError as error:
        raise Failure(f"{file}: {error}") from None
    if move is not None and move > loaded.game.n:
        raise Failure(f"{file} has {counted(loaded.game.n, 'legal move')}, not {move}")
    if on_screen:
        from busyaces_client.terminal.screens.game_lists import replay_one

        _open(lambda window: replay_one(loaded, move, window))
    else:
        from busyaces.solver.analysis import analyse
        from busyaces_client.terminal.line_viewer import print_replay

        loaded.analysis = analyse(loaded.game)
        print_replay(loaded, move)
    sys.exit(1 if loaded.fault else 0)


def _list(
    found: list[JournalOrError],
    load: Callable[[JournalOrError], "Replay"],
    on_screen: bool,
    requirements: dict[str, str | None],
) -> int:
    """List a file's journals. Returns the exit status that `verify` would have."""
    from busyaces_client.terminal.printing import say
    from busyaces_client.terminal.wording import game_summary

    labels, status = [], 0
    for index, journal in enumerate(found[:MAX_LISTED], 1):
        verdict = verdict_on(journal, **requirements)
        severity = 0 if not verdict.error else 2 if verdict.error.code == UNREADABLE else 1
        status = max(status, severity)
        word = (verdict.status, "invalid", "unreadable")[severity]
        labels.append(f"{index:>4} {game_summary(asdict(verdict))}  {word}")
    heading = f"{len(labels):,} journals"
    if len(found) > MAX_LISTED:
        heading = f"The first {heading}"
    if on_screen:
        from busyaces_client.terminal.screens.game_lists import replay_from_list

        _open(lambda window: replay_from_list(heading, labels, lambda i: load(found[i]), window))
    else:
        say(*labels, f"{heading}. Choose one with --index N.")
    return status


def _open(script: Callable[["Window"], Awaitable[None]]) -> None:
    import asyncio

    from busyaces_client.terminal.screens.window import Window

    asyncio.run(Window(script).open())
